//! The values of a function, by the numbers that the text gives them.

use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use nir_ir::DefId;

/// Mesa counts values up from zero, so a table holds them in the order in which they are asked for.
#[derive(Clone, Debug, Default)]
pub(super) struct Numbered {
    table: Vec<PackedOption<DefId>>,
    /// Numbers past the table, as an excerpt has or an edit adds.
    others: FxHashMap<u32, DefId>,
}

impl Numbered {
    /// For a function whose written numbers are all below `end`.
    pub(super) fn new(lines: usize, end: u32) -> Self {
        // Passes leave gaps in the numbering.
        Self {
            table: vec![None.into(); (end as usize).min(4 * lines)],
            others: FxHashMap::default(),
        }
    }

    #[inline]
    pub(super) fn get(&self, number: u32) -> Option<DefId> {
        let other = || self.others.get(&number).copied();
        self.table.get(number as usize).map_or_else(other, |def| def.expand())
    }

    pub(super) fn remove(&mut self, number: u32) {
        match self.table.get_mut(number as usize) {
            Some(slot) => *slot = None.into(),
            None => _ = self.others.remove(&number),
        }
    }

    pub(super) fn insert(&mut self, number: u32, def: DefId) {
        match self.table.get_mut(number as usize) {
            Some(slot) => *slot = def.into(),
            None => _ = self.others.insert(number, def),
        }
    }
}
