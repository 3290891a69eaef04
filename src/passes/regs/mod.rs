//! Passes that leave SSA form for registers.

mod from_ssa;
mod legacy;
mod locals_to_regs;
mod regs_to_locals;
mod trivialize;
mod uses;
mod vec_to_regs;

use super::Pass;

pub use from_ssa::convert_from_ssa;
pub use legacy::{folded_saturate, folded_store, is_folded_modifier, legacy_trivialize};
pub use locals_to_regs::lower_locals_to_regs;
pub use regs_to_locals::lower_regs_to_locals;
pub use vec_to_regs::lower_vec_to_regs;

pub(super) const PASSES: &[Pass] =
    &[from_ssa::PASS, vec_to_regs::PASS, locals_to_regs::PASS, legacy::PASS, trivialize::PASS];
