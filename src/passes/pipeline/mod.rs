//! The passes of `nir_to_tgsi`, from a shader as it enters to one that can be emitted.

mod conditions;
mod stages;
mod varyings;

use super::admit::require_whole;
use super::{Failure, Runner, admit};
use nir_ir::{Body, InstrId, InstrKind, IntrinsicOp, Shader, TexSrcKind};
use nir_settings::tgsi::Start;

/// Whether `nir_legacy_trivialize` is all that stands between the shader and the emitter.
pub fn is_ready_to_emit(shader: &Shader) -> bool {
    !shader.instr_ids().any(|(body, instr)| needs_lowering(body, instr))
}

fn needs_lowering(body: &Body, instr: InstrId) -> bool {
    use TexSrcKind::*;
    match &body[instr].kind {
        _ if body.bit_size(instr) == 1 => true,
        InstrKind::Phi(_) | InstrKind::Deref(_) => true,
        InstrKind::Alu(alu) => alu.op.is_vec(),
        InstrKind::Intrinsic(intrinsic) => {
            matches!(intrinsic.op, IntrinsicOp::LoadUbo | IntrinsicOp::LoadUniform)
        }
        InstrKind::Tex(tex) => {
            let is_packed =
                |kind| matches!(kind, &(Coord | Projector | Comparator | Bias | MsIndex));
            tex.src_kinds.iter().any(is_packed)
        }
        _ => false,
    }
}

/// Brings a valid shader to the form that the emitter takes, and tells whether that changed it.
/// One that is ready to emit is only trivialized, unless `tgsi.from` says otherwise.
pub fn to_trivial_registers(shader: &mut Shader, runner: &mut Runner) -> Result<bool, Failure> {
    require_whole(shader, "nir_to_tgsi")?;
    admit(shader)?;
    let settings = &runner.settings.tgsi;
    let lowers =
        settings.from.map_or_else(|| !is_ready_to_emit(shader), |from| from == Start::Entry);
    stages::run(shader, runner, lowers)
}
