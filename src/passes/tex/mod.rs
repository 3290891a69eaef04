//! Passes on texture instructions.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
