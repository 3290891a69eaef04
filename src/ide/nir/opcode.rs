//! The hover on an opcode: its signature and meaning, and what lowerings make of the instruction.

use itertools::Itertools;

use super::signature::Op;
use super::{NirView, lowering};
use crate::ide::Markdown;
use crate::ir::{InstrId, InstrKind, Release};

pub(super) fn describe(view: &NirView, function: usize, id: InstrId) -> Markdown {
    let (body, mut text) = (view.body(function), Markdown::new());
    let instr = &body[id];
    match &instr.kind {
        InstrKind::Alu(alu) => reference(&mut text, Op::Alu(alu.op)),
        InstrKind::Intrinsic(intrinsic) => reference(&mut text, Op::Intrinsic(intrinsic.op)),
        _ => _ = text.code_block("text", instr.opcode_name()),
    }
    text.section(&view.amd().hover(function, body, id).unwrap_or_default());
    text.section(&lowering::previews(view, body, id));
    text
}

fn reference(text: &mut Markdown, op: Op) {
    text.code_block("text", op.signature().label)
        .append(&meaning(op).unwrap_or_default())
        .paragraph();
    let (properties, releases) = match op {
        Op::Alu(op) => {
            let info = op.info();
            (
                vec![(info.commutative, "commutative"), (info.associative, "associative")],
                &info.releases,
            )
        }
        Op::Intrinsic(op) => {
            let info = op.info();
            let flags =
                [(info.can_eliminate, "removable if unused"), (info.can_reorder, "free to move")];
            (flags.into(), &info.releases)
        }
    };
    let holding =
        properties.into_iter().filter_map(|(holds, name)| holds.then_some(name)).join(" and ");
    if !holding.is_empty() {
        text.text(format!("It is {holding}. "));
    }
    if *releases.end() < Release::REFERENCE {
        text.text(format!("Mesa had it until {}.", releases.end()));
    }
}

pub(super) fn meaning(_op: Op) -> Option<Markdown> {
    None
}

pub(super) fn texture_source(_role: &str) -> Option<Markdown> {
    None
}
