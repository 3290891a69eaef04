//! `nir_lower_discard_if`: puts an unconditional `demote` or `terminate` in an `if` on the
//! condition, in place of the conditional one.

use crate::{Action, Param, Pass};
use nir_ir::{Builder, InstrId, Intrinsic, IntrinsicOp, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_discard_if",
    summary: "Turns demote_if and terminate_if into control flow.",
    params: &[
        Param::on("demote", "Lower demote_if."),
        Param::on("terminate", "Lower terminate_if and discard_if."),
    ],
    action: Action::Shader(|shader, context| {
        Ok(lower_discard_if(shader, context.flag("demote"), context.flag("terminate")))
    }),
};

pub fn lower_discard_if(shader: &mut Shader, demote: bool, terminate: bool) -> bool {
    let unconditional = |op| match op {
        IntrinsicOp::DemoteIf if demote => Some(IntrinsicOp::Demote),
        IntrinsicOp::TerminateIf if terminate => Some(IntrinsicOp::Terminate),
        IntrinsicOp::DiscardIf if terminate => Some(IntrinsicOp::Discard),
        _ => None,
    };
    shader.transform(|body| {
        let found: Vec<(InstrId, IntrinsicOp)> = body
            .instrs()
            .filter_map(|instr| Some((instr, unconditional(body[instr].intrinsic_op()?)?)))
            .collect();
        // Last first, so that splitting a block moves each instruction once.
        for &(instr, op) in found.iter().rev() {
            let condition = body[instr].src(0);
            let b = &mut Builder::before(body, instr);
            b.push_if(condition);
            b.effect(Intrinsic::new(op), []);
            body.remove(instr);
        }
        !found.is_empty()
    })
}
