//! The passes that `nir_to_tgsi` runs, in its order.

use super::Pass;

pub(super) const PASSES: &[Pass] = &[];
