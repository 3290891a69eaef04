//! Optimisations.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
