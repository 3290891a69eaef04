//! Passes that leave SSA form for registers.

mod legacy;
mod trivialize;

use super::Pass;

pub(crate) use legacy::{
    folded_saturate, folded_store, is_folded_modifier, legacy_trivialize, sole_use,
};

pub(super) const PASSES: &[Pass] = &[legacy::PASS, trivialize::PASS];
