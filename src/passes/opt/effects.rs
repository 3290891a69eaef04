//! What may be moved, shared or run when it was not asked for.

use nir_ir::{
    Access, Body, CfEvent, InstrId, InstrKind, IntrinsicOp, Jump, Problem, Shader, VarMode,
};

/// Whether the result depends on the sources alone: `nir_intrinsic_can_reorder`, for any
/// instruction.
pub fn can_reorder(body: &Body, instr: InstrId) -> bool {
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
    !body.blocks().any(|block| body.jump(block).is_some_and(is_goto))
}

fn is_goto(jump: Jump) -> bool {
    matches!(jump, Jump::Goto(_) | Jump::GotoIf { .. })
}

/// Refuses gotos, and gaps in loops, for a pass that rearranges control flow.
pub(super) fn require_known_edges(shader: &Shader, pass: &str) -> Result<(), Vec<Problem>> {
    for body in shader.bodies() {
        let mut open_loops = 0;
        for event in body.walk() {
            match event {
                CfEvent::Loop(_) => open_loops += 1,
                CfEvent::EndLoop(_) => open_loops -= 1,
                CfEvent::Block(block) => {
                    for instr in body.instrs_in(block).map(|instr| &body[instr]) {
                        let need = if instr.as_jump().is_some_and(is_goto) {
                            "structured control flow"
                        } else if open_loops > 0 && instr.is_gap() {
                            "all of this loop, since its missing lines may hold a jump"
                        } else {
                            continue;
                        };
                        let message = format!("{pass} needs {need}");
                        return Err(vec![Problem::error("incomplete", instr.origin, message)]);
                    }
                }
                _ => {}
            }
        }
    }
    Ok(())
}
