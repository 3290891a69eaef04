//! The interval of instructions over which each temporary must keep its register.
//!
//! It reaches from the first mention to the last. Only a loop makes it longer: a temporary that is
//! live at the loop's header lasts to its last back edge, and if the loop itself writes it, from
//! the header on. A value is written before all its reads, so the loops around its last read
//! decide that. For a register, a search goes back from the reads, channel by channel, and touches
//! only the blocks in which it is live.

use std::iter::successors;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Emitter;
use crate::{File, Instruction, Kind, Opcode, Register, WriteMask};
use nir_ir::{BlockId, Body, Cfg, LoopId};

/// Both ends are included.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub start: u32,
    pub end: u32,
}

/// What one block does to one temporary.
#[derive(Clone, Copy)]
struct Mention {
    block: BlockId,
    /// Read before the block writes them.
    exposed: WriteMask,
    written: WriteMask,
}

#[derive(Clone, Default)]
struct Mentions {
    interval: Option<Interval>,
    /// In program order.
    blocks: SmallVec<[Mention; 2]>,
}

impl Mentions {
    fn note(&mut self, block: BlockId, at: u32, read: WriteMask, written: WriteMask) {
        self.interval =
            Some(Interval { start: self.interval.map_or(at, |own| own.start), end: at });
        match self.blocks.last_mut().filter(|last| last.block == block) {
            Some(last) => {
                last.exposed |= read & !last.written;
                last.written |= written;
            }
            None => self.blocks.push(Mention { block, exposed: read, written }),
        }
    }
}

pub(super) fn temporary(register: Register) -> Option<usize> {
    usize::try_from(register.index.offset).ok().filter(|_| register.file == File::Temp)
}

/// Mesa takes some operands to be read whole, which can lengthen an interval.
fn reads(instruction: &Instruction) -> impl Iterator<Item = (Register, WriteMask)> {
    instruction.reads().enumerate().map(|(n, (src, channels))| {
        let is_whole = match instruction.opcode.info().kind {
            Kind::Store => n == 1,
            Kind::Atomic => n > 1,
            _ => matches!(instruction.opcode, Opcode::I2F | Opcode::U2F),
        };
        let channels = match (n >= instruction.srcs.len(), is_whole) {
            (true, _) => WriteMask::XYZW,
            (_, true) => src.swizzle.sources_of(WriteMask::XYZW),
            _ => channels,
        };
        (src.register, channels)
    })
}

struct Layout<'a> {
    body: &'a Body,
    cfg: Cfg,
    starts: &'a SecondaryMap<BlockId, u32>,
}

impl Layout<'_> {
    fn instructions(&self, block: BlockId) -> Range<u32> {
        let next = self.cfg.blocks().get(self.cfg.number(block) as usize + 1);
        self.starts[block]..self.starts[*next.unwrap_or(&block)]
    }

    /// Inner loops first.
    fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        successors(self.cfg.innermost_loop(block), |&id| {
            self.cfg.innermost_loop(self.body[id].before())
        })
    }

    fn end_of_last_back_edge(&self, id: LoopId) -> Option<u32> {
        let last = *self.cfg.preds(self.body[id].header()).last()?;
        (last != self.body[id].before()).then(|| self.instructions(last).end)
    }

    fn interval(&self, mentions: &Mentions, is_register: bool) -> Option<Interval> {
        let Interval { mut start, mut end } = mentions.interval?;
        let (first, last) = (mentions.blocks.first()?.block, mentions.blocks.last()?.block);
        let all = |channels: fn(&Mention) -> WriteMask| {
            mentions.blocks.iter().fold(WriteMask::NONE, |all, own| all | channels(own))
        };
        let (exposed, written) = (all(|own| own.exposed), all(|own| own.written));
        let in_loop = [first, last].iter().any(|&block| self.cfg.innermost_loop(block).is_some());
        if !in_loop || exposed.is_empty() || written.is_empty() {
            return mentions.interval;
        }
        let live_in = is_register.then(|| self.live_in(mentions, written));
        // A channel that nothing writes is live all the way up from where it is read.
        let never_written = exposed.intersects(!written);
        for id in self.loops_around(last) {
            let is_live = match &live_in {
                Some(live_in) => live_in.contains_key(&self.body[id].header()),
                None => !self.cfg.loop_contains(self.body, id, first),
            };
            let back_edge = self.end_of_last_back_edge(id).filter(|_| is_live || never_written);
            end = end.max(back_edge.unwrap_or(0));
        }
        if let Some(live_in) = live_in {
            let carried = self.written_and_live_in(mentions, &live_in);
            start = carried.keys().map(|&block| self.starts[block]).fold(start, u32::min);
        }
        Some(Interval { start, end })
    }

    /// The search stops where the outermost loop around the first mention begins.
    fn live_in(&self, mentions: &Mentions, channels: WriteMask) -> FxHashMap<BlockId, WriteMask> {
        let first = mentions.blocks[0].block;
        let top = self.loops_around(first).last().map_or(first, |id| self.body[id].header());
        let written: FxHashMap<_, _> =
            mentions.blocks.iter().map(|own| (own.block, own.written)).collect();
        let reads = mentions.blocks.iter().map(|own| (own.block, own.exposed & channels));
        flood(reads.collect(), |block, live, work| {
            let preds = self.cfg.preds(block).iter();
            for &pred in preds.filter(|&&pred| self.cfg.number(pred) >= self.cfg.number(top)) {
                work.push((pred, live & !written.get(&pred).copied().unwrap_or_default()));
            }
        })
    }

    /// The live channels that a write can reach.
    fn written_and_live_in(
        &self,
        mentions: &Mentions,
        live_in: &FxHashMap<BlockId, WriteMask>,
    ) -> FxHashMap<BlockId, WriteMask> {
        let pass_on = |block, channels: WriteMask, work: &mut Vec<_>| {
            let succs = self.cfg.succs(block).iter();
            work.extend(succs.filter_map(|succ| Some((*succ, channels & *live_in.get(succ)?))));
        };
        let mut work = Vec::new();
        mentions.blocks.iter().for_each(|own| pass_on(own.block, own.written, &mut work));
        flood(work, pass_on)
    }
}

/// Spreads channels from block to block. `spread` gets those that are new to a block.
fn flood(
    mut work: Vec<(BlockId, WriteMask)>,
    spread: impl Fn(BlockId, WriteMask, &mut Vec<(BlockId, WriteMask)>),
) -> FxHashMap<BlockId, WriteMask> {
    let mut reached: FxHashMap<BlockId, WriteMask> = FxHashMap::default();
    while let Some((block, channels)) = work.pop() {
        let new = channels & !reached.get(&block).copied().unwrap_or_default();
        if !new.is_empty() {
            *reached.entry(block).or_default() |= new;
            spread(block, new, &mut work);
        }
    }
    reached
}

impl Emitter<'_> {
    /// By temporary, from the end of the arrays on. One that is never mentioned has none.
    pub(super) fn live_intervals(&self) -> Vec<Option<Interval>> {
        let layout =
            Layout { body: self.body, cfg: Cfg::new(self.body), starts: &self.block_starts };
        let first = self.temporaries.arrays_end as usize;
        let mut mentions = vec![Mentions::default(); self.temporaries.count as usize - first];
        for &block in layout.cfg.blocks() {
            for at in layout.instructions(block) {
                let instruction = &self.instructions[at as usize];
                let reads =
                    reads(instruction).map(|(register, read)| (register, read, WriteMask::NONE));
                let write = instruction.dst().map(|dst| (dst.register, WriteMask::NONE, dst.mask));
                for (register, read, written) in reads.chain(write) {
                    let index = temporary(register).and_then(|index| index.checked_sub(first));
                    if let Some(own) = index.and_then(|index| mentions.get_mut(index)) {
                        own.note(block, at, read, written);
                    }
                }
            }
        }
        let registers = self.temporaries.registers_end as usize - first;
        let numbered = mentions.iter().enumerate();
        numbered.map(|(index, own)| layout.interval(own, index < registers)).collect()
    }
}
