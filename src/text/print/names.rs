//! The names of blocks.

use cranelift_entity::SecondaryMap;

use nir_ir::{BlockId, Body, Cfg};

/// Mesa numbers blocks by their position. A text that does not, such as an excerpt, keeps its
/// numbers, since its untouched lines and those outside it name them.
pub(super) struct BlockNames<'a> {
    body: &'a Body,
    numbers: SecondaryMap<BlockId, Option<u32>>,
}

impl<'a> BlockNames<'a> {
    pub(super) fn new(body: &'a Body, cfg: &Cfg, keeps_written: bool) -> Self {
        let written = |block: BlockId| body[block].number.filter(|_| keeps_written);
        let all = (0..body.block_capacity() as u32).map(BlockId::from_u32);
        let mut fresh = all.filter_map(written).max().map_or(0, |highest| highest + 1)..;
        let mut numbers = SecondaryMap::new();
        for &block in cfg.blocks() {
            numbers[block] = written(block).or_else(|| fresh.next());
        }
        Self { body, numbers }
    }

    /// A block that the text names and does not have is in no list, but has its written number.
    pub(super) fn name(&self, block: BlockId) -> String {
        let number = self.numbers[block].or(self.body[block].number);
        number.map_or("b?".to_owned(), |number| format!("b{number}"))
    }
}
