//! Discards, between their conditional form and an `if`.
//!
//! `nir_opt_conditional_discard` turns an `if` that holds one discard and nothing else into a
//! conditional discard. `nir_lower_discard_if` does the reverse, last discard first so that no
//! instruction changes block twice.

use super::branches::remove_if;
use crate::ir::{
    AluOp, Body, Builder, Cursor, DefId, IfId, InstrId, InstrKind, Intrinsic, IntrinsicOp, Shader,
};
use crate::passes::{Action, Param, ParamKind, Pass};

pub(super) const OPT_PASS: Pass = Pass {
    name: "nir_opt_conditional_discard",
    summary: "Turns an if around a lone terminate or demote into terminate_if or demote_if.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(conditional_discard(shader))),
};

pub(super) const LOWER_PASS: Pass = Pass {
    name: "nir_lower_discard_if",
    summary: "Turns a conditional discard into an if around an unconditional one.",
    params: &[Param {
        name: "options",
        summary: "The discards to lower.",
        kind: ParamKind::Set(&["demote_if", "terminate_if", "discard_if"]),
        default: "demote_if+terminate_if+discard_if",
    }],
    action: Action::Shader(|shader, context| {
        let ops: Vec<_> = context.words("options").filter_map(IntrinsicOp::from_name).collect();
        Ok(lower_to_ifs(shader, &ops))
    }),
};

/// Each discard with its conditional form.
const FORMS: [(IntrinsicOp, IntrinsicOp); 3] = [
    (IntrinsicOp::Terminate, IntrinsicOp::TerminateIf),
    (IntrinsicOp::Demote, IntrinsicOp::DemoteIf),
    (IntrinsicOp::Discard, IntrinsicOp::DiscardIf),
];

pub(super) fn unconditional_form(op: IntrinsicOp) -> Option<IntrinsicOp> {
    FORMS.iter().find(|forms| forms.1 == op).map(|forms| forms.0)
}

/// The conditional opcode for a discard of either form.
pub(super) fn conditional_form(body: &Body, instr: InstrId) -> Option<IntrinsicOp> {
    let op = body[instr].intrinsic_op()?;
    FORMS.iter().find(|forms| forms.0 == op || forms.1 == op).map(|forms| forms.1)
}

/// Makes a discard happen only if `condition` holds too.
pub(super) fn guard(body: &mut Body, discard: InstrId, mut condition: DefId) {
    let Some(op) = conditional_form(body, discard) else { return };
    if let Some(own) = body[discard].srcs().first().copied() {
        condition = Builder::before(body, discard).alu(AluOp::Iand, [condition, own.def]);
    }
    body[discard].kind = InstrKind::Intrinsic(Intrinsic::new(op));
    body.set_srcs(discard, [condition.into()]);
}

pub(crate) fn conditional_discard(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let mut progress = false;
        for id in body.ifs().collect::<Vec<_>>() {
            let Some(discard) = lone_discard(body, id) else { continue };
            body.move_to(discard, Cursor::BlockEnd(body[id].before()));
            guard(body, discard, body[id].condition());
            remove_if(body, id);
            progress = true;
        }
        progress
    })
}

fn lone_discard(body: &Body, id: IfId) -> Option<InstrId> {
    let (then, otherwise) = (body[id].then_list(), body[id].else_list());
    let discard = body[then.first].first_instr()?;
    let is_alone = then.first == then.last
        && otherwise.first == otherwise.last
        && body.next_instr(discard).is_none()
        && body[otherwise.first].is_empty()
        && body.phis(body[id].after()).next().is_none()
        && body.jump(body[id].before()).is_none();
    conditional_form(body, discard).filter(|_| is_alone).map(|_| discard)
}

/// Lowers `demote_if`, which TGSI lacks.
pub(crate) fn lower_discard_if(shader: &mut Shader) -> bool {
    lower_to_ifs(shader, &[IntrinsicOp::DemoteIf])
}

fn lower_to_ifs(shader: &mut Shader, ops: &[IntrinsicOp]) -> bool {
    shader.transform(|body| {
        let lowered = |instr: InstrId| {
            let op = body[instr].intrinsic_op().filter(|op| ops.contains(op))?;
            Some((instr, unconditional_form(op)?))
        };
        let discards: Vec<_> = body.instrs().filter_map(lowered).collect();
        for &(discard, op) in discards.iter().rev() {
            let condition = body[discard].src(0);
            let mut builder = Builder::before(body, discard);
            builder.push_if(condition);
            builder.effect(Intrinsic::new(op), []);
            body.remove(discard);
        }
        !discards.is_empty()
    })
}
