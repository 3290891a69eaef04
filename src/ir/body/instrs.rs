//! The order of instructions: a doubly linked list in each block.

use std::iter::successors;

use cranelift_entity::packed_option::PackedOption;

use super::{BlockId, Body};
use crate::{Instr, InstrId};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Link {
    block: PackedOption<BlockId>,
    prev: PackedOption<InstrId>,
    next: PackedOption<InstrId>,
}

/// A place between instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    BlockStart(BlockId),
    BlockEnd(BlockId),
    Before(InstrId),
    After(InstrId),
}

impl Body {
    /// `None` for a removed instruction or an external value.
    pub fn block_of(&self, instr: InstrId) -> Option<BlockId> {
        self.links[instr].block.expand()
    }

    pub fn next_instr(&self, instr: InstrId) -> Option<InstrId> {
        self.links[instr].next.expand()
    }

    /// `None` for the first of a block.
    pub fn prev_instr(&self, instr: InstrId) -> Option<InstrId> {
        self.links[instr].prev.expand()
    }

    pub fn instrs_in(&self, block: BlockId) -> impl Iterator<Item = InstrId> + Clone {
        successors(self[block].first_instr(), |&instr| self.next_instr(instr))
    }

    pub fn instrs_in_reverse(&self, block: BlockId) -> impl Iterator<Item = InstrId> + Clone {
        successors(self[block].last_instr(), |&instr| self.prev_instr(instr))
    }

    /// The phis at the top of `block`.
    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = InstrId> + Clone {
        self.instrs_in(block).take_while(|&instr| self[instr].is_phi())
    }

    /// Every instruction in program order.
    pub fn instrs(&self) -> impl Iterator<Item = InstrId> {
        self.blocks().flat_map(|block| self.instrs_in(block))
    }

    /// Calls `visit` on each instruction that is there now and is not removed before its turn, and
    /// tells whether any call made progress.
    pub fn rewrite_instrs(&mut self, mut visit: impl FnMut(&mut Self, InstrId) -> bool) -> bool {
        let instrs: Vec<InstrId> = self.instrs().collect();
        instrs.into_iter().fold(false, |progress, instr| {
            (self.block_of(instr).is_some() && visit(self, instr)) | progress
        })
    }

    pub fn after_phis(&self, block: BlockId) -> Cursor {
        self.phis(block).last().map_or(Cursor::BlockStart(block), Cursor::After)
    }

    pub fn before_jump(&self, block: BlockId) -> Cursor {
        let jump = self[block].last_instr().filter(|&last| self[last].as_jump().is_some());
        jump.map_or(Cursor::BlockEnd(block), Cursor::Before)
    }

    /// The cursor's block, and the instruction before it.
    pub fn resolve(&self, cursor: Cursor) -> (BlockId, Option<InstrId>) {
        let block_of = |instr| self.block_of(instr).expect("a cursor is in a block");
        match cursor {
            Cursor::BlockStart(block) => (block, None),
            Cursor::BlockEnd(block) => (block, self[block].last_instr()),
            Cursor::Before(instr) => (block_of(instr), self.prev_instr(instr)),
            Cursor::After(instr) => (block_of(instr), Some(instr)),
        }
    }

    /// Adds an instruction that is in no block. Ids count up from zero, and sources may name
    /// instructions that are yet to be made.
    pub fn create(&mut self, instr: Instr) -> InstrId {
        if let Some(def) = instr.def {
            self.next_number = self.next_number.max(def.number.saturating_add(1));
        }
        let id = self.instrs.push(instr);
        self.record_uses(id);
        id
    }

    pub fn insert(&mut self, cursor: Cursor, instr: Instr) -> InstrId {
        let id = self.create(instr);
        self.move_to(id, cursor);
        id
    }

    /// Moves or places an instruction.
    pub fn move_to(&mut self, instr: InstrId, cursor: Cursor) {
        let (block, prev) = self.resolve(cursor);
        if prev == Some(instr) {
            return;
        }
        self.unlink(instr);
        let next = prev.map_or(self[block].first_instr(), |prev| self.next_instr(prev));
        self.links[instr].block = block.into();
        self.chain(block, prev, Some(instr));
        self.chain(block, Some(instr), next);
    }

    /// Takes an instruction out and drops its sources. The caller sees to its uses.
    pub fn remove(&mut self, instr: InstrId) {
        self.unlink(instr);
        self.set_srcs(instr, []);
    }

    fn unlink(&mut self, instr: InstrId) {
        let Link { block, prev, next } = std::mem::take(&mut self.links[instr]);
        if let Some(block) = block.expand() {
            self.chain(block, prev.expand(), next.expand());
        }
    }

    /// Makes `next` follow `prev`, where `None` is the edge of the block.
    fn chain(&mut self, block: BlockId, prev: Option<InstrId>, next: Option<InstrId>) {
        match prev {
            Some(prev) => self.links[prev].next = next.into(),
            None => self[block].first_instr = next.into(),
        }
        match next {
            Some(next) => self.links[next].prev = prev.into(),
            None => self[block].last_instr = prev.into(),
        }
    }
}
