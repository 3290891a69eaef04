//! Passes that leave SSA form for registers.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
