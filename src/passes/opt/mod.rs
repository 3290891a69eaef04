//! Optimisations.

mod copy_prop;
mod dce;

pub(crate) use copy_prop::copy_prop;
pub(crate) use dce::dce;

use super::Pass;

pub(super) const PASSES: &[Pass] = &[copy_prop::PASS, dce::PASS];
