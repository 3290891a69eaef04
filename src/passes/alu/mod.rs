//! Passes that rewrite arithmetic.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
