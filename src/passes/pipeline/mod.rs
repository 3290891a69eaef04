//! The passes of `nir_to_tgsi`, from a shader as it enters to one that can be emitted.

use super::{Failure, Pass, Runner, regs};
use crate::ir::{Body, InstrId, InstrKind, IntrinsicOp, Shader, TexSrcKind};

pub(super) const PASSES: &[Pass] = &[];

/// Whether `nir_legacy_trivialize` is all that stands between the shader and the emitter.
pub fn is_ready_to_emit(shader: &Shader) -> bool {
    shader.bodies().all(|body| body.instrs().all(|instr| !needs_lowering(body, instr)))
}

fn needs_lowering(body: &Body, instr: InstrId) -> bool {
    use TexSrcKind::*;
    body.bit_size(instr) == 1
        || match &body[instr].kind {
            InstrKind::Phi(_) | InstrKind::Deref(_) => true,
            InstrKind::Alu(alu) => alu.op.is_vec(),
            InstrKind::Intrinsic(intrinsic) => {
                matches!(intrinsic.op, IntrinsicOp::LoadUbo | IntrinsicOp::LoadUniform)
            }
            InstrKind::Tex(tex) => tex
                .src_kinds
                .iter()
                .any(|kind| matches!(kind, Coord | Projector | Comparator | Bias | MsIndex)),
            _ => false,
        }
}

/// Brings a shader to the form that the emitter takes, and tells whether that changed it.
pub fn to_trivial_registers(shader: &mut Shader, runner: &mut Runner) -> Result<bool, Failure> {
    let settings = &runner.settings.tgsi;
    let target = settings.target(shader.stage);
    runner.step("nir_legacy_trivialize", shader, |shader| {
        regs::legacy_trivialize(shader, !target.lower_fabs)
    })
}
