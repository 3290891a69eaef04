//! What may be moved, shared or run when it was not asked for.

use nir_ir::{Access, Body, InstrId, InstrKind, IntrinsicOp, Jump, VarMode};

/// Whether the result depends on the sources alone: `nir_intrinsic_can_reorder`, for any
/// instruction.
pub(super) fn can_reorder(body: &Body, instr: InstrId) -> bool {
    let InstrKind::Intrinsic(intrinsic) = &body[instr].kind else {
        return body.can_eliminate(instr)
            && !matches!(body[instr].kind, InstrKind::Phi(_) | InstrKind::ParallelCopy(_));
    };
    let info = intrinsic.op.info();
    info.can_eliminate
        && !intrinsic.is(Access::VOLATILE)
        && (info.can_reorder
            || intrinsic.is(Access::REORDERABLE)
            || intrinsic.op == IntrinsicOp::LoadDeref && is_read_only(body, body[instr].src(0)))
}

fn is_read_only(body: &Body, deref: InstrId) -> bool {
    use VarMode::*;
    body[deref].as_deref().is_some_and(|deref| {
        matches!(deref.modes[..], [ShaderIn | Uniform | Ubo | Constant | PushConst])
    })
}

/// Whether it is a derivative intrinsic, which reads the neighbouring lanes and nothing else.
pub(super) fn is_derivative(body: &Body, instr: InstrId) -> bool {
    use IntrinsicOp::*;
    matches!(
        body[instr].intrinsic_op(),
        Some(Ddx | DdxFine | DdxCoarse | Ddy | DdyFine | DdyCoarse)
    )
}

/// Whether the body has no gotos, so that its nesting tells all about its edges.
pub(super) fn is_structured(body: &Body) -> bool {
    !body
        .blocks()
        .any(|block| matches!(body.jump(block), Some(Jump::Goto(_) | Jump::GotoIf { .. })))
}
