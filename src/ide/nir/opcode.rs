//! The hover on an opcode: its signature and meaning, and what lowerings make of the instruction.

use itertools::Itertools;

use super::signature::Op;
use super::{NirView, lowering, removal};
use crate::Markdown;
use nir_ir::{InstrId, InstrKind, Release, Tex, TexSrcKind};

pub(super) fn describe(view: &NirView, function: usize, id: InstrId) -> Markdown {
    let (body, mut text) = (view.body(function), Markdown::new());
    let instr = &body[id];
    match &instr.kind {
        InstrKind::Alu(alu) => reference(&mut text, view, Op::Alu(alu.op)),
        InstrKind::Intrinsic(intrinsic) => reference(&mut text, view, Op::Intrinsic(intrinsic.op)),
        InstrKind::Tex(tex) => texture(&mut text, tex),
        _ => {
            _ = text
                .code_block("text", instr.opcode_name())
                .prose(instr.description().unwrap_or_default())
        }
    }
    text.section(&view.amd().hover(function, body, id).unwrap_or_default());
    if instr.def.is_some() {
        let level = view.divergence().function(function).value(body, id);
        text.section(&view.amd().scalar_load(body, id, level).unwrap_or_default());
    }
    text.section(&removal::describe(view, body, id));
    text.section(&lowering::previews(view, body, id));
    text
}

fn reference(text: &mut Markdown, view: &NirView, op: Op) {
    text.code_block("text", op.signature(view).label)
        .append(&op.meaning().unwrap_or_default())
        .paragraph();
    let own = &view.shader().provenance.releases;
    let (properties, listed) = match op {
        Op::Alu(op) => {
            let info = op.info_in(own);
            let flags = [(info.commutative, "commutative"), (info.associative, "associative")];
            (flags, op.signatures().iter().map(|info| &info.releases).collect_vec())
        }
        Op::Intrinsic(op) => {
            let info = op.info_in(own);
            let flags =
                [(info.can_eliminate, "removable if unused"), (info.can_reorder, "free to move")];
            (flags, op.signatures().iter().map(|info| &info.releases).collect_vec())
        }
    };
    let holding =
        properties.into_iter().filter_map(|(holds, name)| holds.then_some(name)).join(" and ");
    if !holding.is_empty() {
        text.text(format!("It is {holding}. "));
    }
    let (first, last) = (*listed[0].start(), *listed[listed.len() - 1].end());
    if first > Release::LATEST {
        text.text(format!("It came after Mesa {}. ", Release::LATEST));
    } else if first > Release::REFERENCE {
        text.text(format!("Mesa has it from {first} on. "));
    }
    if last < Release::LATEST {
        text.text(format!("Mesa had it until {last}."));
    }
}

/// A texture instruction's signature is the roles of its sources.
fn texture(text: &mut Markdown, tex: &Tex) {
    let source =
        |(index, role): (usize, &TexSrcKind)| format!("{}: {}", role.as_ref(), tex.src_type(index));
    let sources = tex.src_kinds.iter().enumerate().map(source).join(", ");
    let result = tex.dest_type.map_or(String::new(), |ty| format!(" -> {ty}"));
    text.code_block("text", format!("{} ({sources}){result}", tex.op.as_ref()));
    text.prose(tex.op.description().unwrap_or_default());
}
