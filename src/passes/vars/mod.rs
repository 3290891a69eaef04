//! Passes on variables and derefs.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
