//! Passes on inputs, outputs and uniforms.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
