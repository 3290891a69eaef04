//! Quick fixes for a misspelt opcode and a wrong size.

use itertools::Itertools;

use super::NirView;
use super::rename::is_written_whole;
use crate::{Action, TextEdit};
use nir_ir::diagnostic::{Diagnostic, Span};
use nir_ir::op::Width;
use nir_ir::{AluOp, Body, InstrId, InstrKind, Origin, Shape, Swizzle};
use nir_text::read::{Entity, TokenKind, closest_opcode};

pub(super) fn within(view: &NirView, span: Span) -> Vec<Action> {
    let line_at = |offset| view.map().origin_at(offset);
    let lines = line_at(span.start)..=line_at(span.end);
    let fix = |found: &Diagnostic| {
        let line = Some(line_at(found.span.start)).filter(|line| lines.contains(line))?;
        let (title, edit) = match found.code {
            "unknown-opcode" => spelling(view, found.span.clone()),
            "width" | "bit-size" | "swizzle" | "swizzle-length" => size(view, line),
            _ => None,
        }
        .filter(|(_, edit)| is_written_whole(view, edit.span.clone()))?;
        Some(Action { title, edits: vec![edit], fixes: Some(found.clone()) })
    };
    view.problems().iter().filter_map(fix).dedup_by(|a, b| a.edits == b.edits).collect()
}

fn spelling(view: &NirView, opcode: Span) -> Option<(String, TextEdit)> {
    let is_intrinsic = view.map().token_at(opcode.start)?.kind == TokenKind::IntrinsicName;
    let written = view.slice(opcode.clone());
    let name = written.trim_start_matches('@').split(['!', '.']).next()?;
    let start = opcode.start + usize::from(written.starts_with('@'));
    let right = closest_opcode(name, is_intrinsic)?;
    Some((format!("Change to {right}"), TextEdit::new(start..start + name.len(), right)))
}

fn size(view: &NirView, line: Origin) -> Option<(String, TextEdit)> {
    let Entity::Instr { function, instr, .. } = view.map().entity(line) else { return None };
    let (body, span) = (view.body(function), view.token(line, TokenKind::Size)?);
    let written = body.shape(instr);
    let (num_components, bit_size) = implied_size(view, body, instr);
    let right = Shape::new(
        num_components.unwrap_or(written.num_components),
        bit_size.unwrap_or(written.bit_size),
    );
    let text = if view.slice(span.clone()).starts_with("vec") {
        format!("vec{} {}", right.num_components, right.bit_size)
    } else {
        right.to_string()
    };
    (right != written && right.is_known())
        .then(|| (format!("Change the size to {text}"), TextEdit { span, text }))
}

/// The width and the bit size, as far as the opcode and the sources agree on them.
fn implied_size(view: &NirView, body: &Body, id: InstrId) -> (Option<u8>, Option<u8>) {
    match &body[id].kind {
        InstrKind::Alu(alu) => alu_size(view, body, id, alu.op),
        InstrKind::Intrinsic(intrinsic) => {
            let info = intrinsic.op.info();
            let width =
                if let Some(Width::Fixed(width)) = info.result { Some(width) } else { None };
            (width, info.result_bit_sizes.iter().copied().exactly_one().ok())
        }
        InstrKind::Phi(_) => {
            let shapes = body[id].srcs().iter().map(|src| body.shape(src.def));
            agreed(shapes).map(|shape| (shape.num_components, shape.bit_size)).unzip()
        }
        _ => (None, None),
    }
}

fn alu_size(view: &NirView, body: &Body, id: InstrId, op: AluOp) -> (Option<u8>, Option<u8>) {
    let info = op.info();
    let srcs = || itertools::izip!(&info.srcs, body[id].srcs(), view.map().srcs(body[id].origin));
    let widths =
        srcs().filter(|(operand, ..)| operand.num_components.is_none()).map(|(_, src, span)| {
            let suffix =
                view.slice(span).rsplit_once('.').map(|(_, suffix)| suffix.trim_end_matches(')'));
            let swizzle = suffix.filter(|letters| Swizzle::from_letters(letters).is_some());
            swizzle.map_or(body.num_components(src.def), |letters| letters.len() as u8)
        });
    let bit_sizes = srcs().filter(|(operand, ..)| operand.ty.bit_size.is_none());
    let bit_sizes = bit_sizes.map(|(_, src, _)| body.bit_size(src.def));
    (info.result.num_components.or(agreed(widths)), info.result.ty.bit_size.or(agreed(bit_sizes)))
}

fn agreed<T: PartialEq>(values: impl Iterator<Item = T>) -> Option<T> {
    values.dedup().exactly_one().ok()
}
