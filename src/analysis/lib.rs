//! Facts about a shader, in side tables.

pub mod divergence;
pub mod dominance;
pub mod liveness;
pub mod loops;

mod names;
mod needed;
mod validate;

pub use divergence::Divergence;
pub use dominance::Dominance;
pub use liveness::{Liveness, Pressure};
pub use names::Names;
pub use needed::{Unneeded, needed_instrs};
pub use validate::{Validation, validate, validate_ssa};

use nir_ir::VarMode;

/// Whether the shader cannot write memory of this mode.
fn is_read_only(mode: &VarMode) -> bool {
    use VarMode::*;
    matches!(mode, ShaderIn | Uniform | System | Constant | Ubo)
}
