//! Facts about a shader, in side tables.

pub mod divergence;
pub(crate) mod dominance;
pub(crate) mod liveness;
pub(crate) mod loops;

mod names;
mod needed;
mod validate;

pub use divergence::Divergence;
pub(crate) use dominance::Dominance;
pub(crate) use liveness::Liveness;
pub use liveness::Pressure;
pub(crate) use names::Names;
pub(crate) use needed::needed_instrs;
pub use validate::validate;
pub(crate) use validate::validate_ssa;

use crate::ir::VarMode;

/// Whether the shader cannot write memory of this mode.
fn is_read_only(mode: &VarMode) -> bool {
    use VarMode::*;
    matches!(mode, ShaderIn | Uniform | System | Constant | Ubo)
}
