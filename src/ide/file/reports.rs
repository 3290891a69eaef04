//! The debugger's answers, as previews.

use rustc_hash::FxHashMap;

use super::{Dump, File, Preview, Refusal};

impl File {
    /// For each dump, a number from 1 that the other dumps of its shader have too.
    pub fn shader_numbers(&self) -> Vec<usize> {
        let mut seen = FxHashMap::default();
        let number = |region: &crate::log::Region| {
            let next = seen.len() + 1;
            *seen.entry((region.stage.clone(), region.name.clone())).or_insert(next)
        };
        self.regions().map(number).collect()
    }
}

impl Dump<'_> {
    pub(super) fn report(&self) -> Result<Preview, Refusal> {
        Err(Refusal::new("This report is not implemented."))
    }
}
