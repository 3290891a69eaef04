//! Conditional discards: an `if` that holds one discard and nothing else becomes that discard's
//! conditional form, on the `if`'s condition and its own.

use super::branches::{is_empty, remove_if};
use crate::{Action, Pass};
use nir_ir::{
    AluOp, Body, Builder, Cursor, DefId, IfId, InstrId, InstrKind, Intrinsic, IntrinsicOp, Shader,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_conditional_discard",
    summary: "Turns an if around a lone terminate or demote into terminate_if or demote_if.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(conditional_discard(shader))),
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

pub fn conditional_discard(shader: &mut Shader) -> bool {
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
        && body.next_instr(discard).is_none()
        && is_empty(body, otherwise)
        && body.phis(body[id].after()).next().is_none()
        && body.jump(body[id].before()).is_none();
    conditional_form(body, discard).filter(|_| is_alone).map(|_| discard)
}
