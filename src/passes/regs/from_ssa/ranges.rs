//! Exact live ranges, as spans of positions in program order.
//!
//! A block's positions are its top, the handover from carriers to phis, its instructions, the
//! copies into carriers, and its branch. A span ends at the last read, so the instruction there may
//! write the same register.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use nir_ir::{BlockId, Body, Cfg, DefId, InstrId, Use};

pub(super) type Span = Range<u32>;

/// How many blocks may be searched for each position, over all values. It keeps the pass linear
/// when very many values live across very many blocks; the rest then keep their copies.
const EFFORT: usize = 32;

pub(super) struct Ranges<'a> {
    body: &'a Body,
    cfg: Cfg,
    blocks: SecondaryMap<BlockId, Span>,
    positions: SecondaryMap<InstrId, u32>,
    budget: usize,
}

impl<'a> Ranges<'a> {
    pub(super) fn new(body: &'a Body) -> Self {
        let (mut blocks, mut positions) = (SecondaryMap::new(), SecondaryMap::new());
        let mut next = 0;
        for block in body.blocks() {
            let top = next;
            next += 2;
            for instr in body.instrs_in(block) {
                positions[instr] = if body[instr].is_phi() { top + 1 } else { next };
                next += 1;
            }
            next += 2;
            blocks[block] = top..next;
        }
        Self { body, cfg: Cfg::new(body), blocks, positions, budget: EFFORT * next as usize }
    }

    fn copies_at(&self, block: BlockId) -> u32 {
        self.blocks[block].end - 2
    }

    pub(super) fn of_carrier(&self, phi: InstrId) -> Vec<Span> {
        let handover = self.positions[phi];
        let srcs = self.body[phi].phi_srcs().filter(|&(_, value)| !self.body[value].is_undef());
        let exits = srcs.map(|(pred, _)| self.copies_at(pred)..self.blocks[pred].end);
        exits.chain(std::iter::once(handover - 1..handover)).collect()
    }

    fn position_of(&self, at: Use, block: BlockId) -> u32 {
        match at.instr() {
            Some(user) if self.body[user].is_phi() => self.copies_at(block),
            Some(user) if self.body[user].as_jump().is_none() => self.positions[user],
            _ => self.copies_at(block) + 1,
        }
    }

    /// Searches back from each use to the def.
    pub(super) fn of_value(&mut self, def: DefId) -> Option<Vec<Span>> {
        let (body, home) = (self.body, self.body.block_of(def)?);
        let mut ends = FxHashMap::from_iter([(home, self.positions[def] + 1)]);
        let reads = body.uses(def).iter().filter_map(|&at| Some((at, body.use_block(at)?)));
        let mut work: Vec<_> =
            reads.map(|(at, block)| (block, self.position_of(at, block))).collect();
        while let Some((block, end)) = work.pop() {
            self.budget = self.budget.checked_sub(1)?;
            let known = ends.entry(block).or_insert_with(|| {
                work.extend(
                    self.cfg.preds(block).iter().map(|&pred| (pred, self.blocks[pred].end)),
                );
                end
            });
            *known = end.max(*known);
        }
        let start =
            |block| if block == home { self.positions[def] } else { self.blocks[block].start };
        Some(ends.into_iter().map(|(block, end)| start(block)..end).collect())
    }
}
