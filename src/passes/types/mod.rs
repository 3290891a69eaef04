//! Passes that replace one type of value with another.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
