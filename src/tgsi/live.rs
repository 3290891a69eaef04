//! Where the most temporaries are live at once.
//!
//! A temporary is live where some path leads to a read of a channel with no write of it before.
//! That spreads backwards from block to block until nothing changes. An array is
//! live as a whole, from its first write on, since an index may name any element.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{File, Flow, Opcode, Program, Register, WriteMask};

/// The instruction after which the most temporaries are live.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Crowd {
    pub instruction: usize,
    /// Each temporary or array, with its live channels.
    pub live: Vec<(RangeInclusive<u32>, WriteMask)>,
}

/// Live channels, by the first register of a temporary or array.
type Live = FxHashMap<u32, WriteMask>;

/// What an instruction does to temporaries.
struct Accesses {
    reads: Vec<(u32, WriteMask)>,
    writes: Vec<(u32, WriteMask)>,
}

struct Temporaries {
    /// The last register of each array, by its first.
    arrays: BTreeMap<u32, u32>,
    accesses: Vec<Accesses>,
    /// The instruction that first writes each.
    first_writes: FxHashMap<u32, usize>,
}

impl Program {
    /// `None` if it has no instruction, or if a call or an index outside an array hides what is read.
    pub fn most_live_temporaries(&self) -> Option<Crowd> {
        let temporaries = Temporaries::of(self)?;
        let flow = Flow::new(&self.instructions.iter().map(|own| own.opcode).collect_vec());
        let live_out = temporaries.live_out(&flow);
        let mut peak = None;
        for (block, mut live) in flow.blocks.iter().zip(live_out.iter().cloned()) {
            let mut count: u64 = live.keys().map(|&first| temporaries.length(first)).sum();
            for at in (block.start..block.end).rev() {
                peak = peak.max(Some((count, Reverse(at))));
                count = count.wrapping_add_signed(temporaries.step_back(at, &mut live));
            }
        }
        let (_, Reverse(instruction)) = peak?;
        let block = flow.block_of(instruction);
        let live =
            temporaries.live_before(instruction + 1..flow.blocks[block].end, &live_out[block]);
        let live = live.into_iter().sorted_by_key(|own| own.0);
        let live = live.map(|(first, mask)| (temporaries.range(first), mask)).collect();
        Some(Crowd { instruction, live })
    }
}

impl Temporaries {
    fn of(program: &Program) -> Option<Self> {
        let arrays = program.declarations_in(File::Temp).filter(|own| own.array_id.is_some());
        let arrays: BTreeMap<u32, u32> = arrays.map(|own| (own.first, own.last)).collect();
        let unit = |(register, mask): (Register, WriteMask)| {
            let index = u32::try_from(register.index.offset).ok()?;
            let array = arrays.range(..=index).next_back().filter(|&(_, &last)| index <= last);
            let first = array.map(|(&first, _)| first).or(register.is_direct().then_some(index))?;
            Some((first, mask))
        };
        let units = |all: &mut dyn Iterator<Item = (Register, WriteMask)>| {
            all.filter(|(register, mask)| register.file == File::Temp && !mask.is_empty())
                .map(unit)
                .collect::<Option<Vec<_>>>()
        };
        let (mut accesses, mut first_writes) = (Vec::new(), FxHashMap::default());
        for (at, own) in program.instructions.iter().enumerate() {
            if own.opcode == Opcode::CAL || !own.is_well_formed() {
                return None;
            }
            let indices = own.registers().flat_map(|register| register.indirects());
            let indices = indices
                .map(|own| (Register::new(own.file, own.index.into()), WriteMask::of(own.channel)));
            let reads =
                units(&mut own.reads().map(|(src, mask)| (src.register, mask)).chain(indices))?;
            let writes = units(&mut own.dsts.iter().map(|dst| (dst.register, dst.mask)))?;
            writes.iter().for_each(|&(first, _)| _ = first_writes.entry(first).or_insert(at));
            accesses.push(Accesses { reads, writes });
        }
        Some(Self { arrays, accesses, first_writes })
    }

    fn range(&self, first: u32) -> RangeInclusive<u32> {
        first..=self.arrays.get(&first).copied().unwrap_or(first)
    }

    fn length(&self, first: u32) -> u64 {
        u64::from(self.range(first).end() - first) + 1
    }

    /// Turns what is live after an instruction into what is live before it, and gives the change
    /// in the number of temporaries.
    fn step_back(&self, at: usize, live: &mut Live) -> i64 {
        let mut change = 0;
        for &(first, written) in &self.accesses[at].writes {
            let Some(channels) = live.get_mut(&first) else { continue };
            *channels = match self.arrays.contains_key(&first) {
                true if self.first_writes[&first] < at => *channels,
                true => WriteMask::NONE,
                false => *channels & !written,
            };
            if channels.is_empty() {
                live.remove(&first);
                change -= self.length(first) as i64;
            }
        }
        for &(first, read) in
            self.accesses[at].reads.iter().filter(|own| self.first_writes.contains_key(&own.0))
        {
            *live.entry(first).or_insert_with(|| {
                change += self.length(first) as i64;
                WriteMask::NONE
            }) |= read;
        }
        change
    }

    fn live_before(&self, instructions: Range<usize>, after: &Live) -> Live {
        let mut live = after.clone();
        instructions.rev().for_each(|at| _ = self.step_back(at, &mut live));
        live
    }

    /// By block.
    fn live_out(&self, flow: &Flow) -> Vec<Live> {
        let mut live_out = vec![Live::default(); flow.blocks.len()];
        let mut waiting: BTreeSet<usize> = (0..flow.blocks.len()).collect();
        while let Some(index) = waiting.pop_last() {
            let block = &flow.blocks[index];
            let live = self.live_before(block.start..block.end, &live_out[index]);
            for (&pred, (&first, &channels)) in itertools::iproduct!(&block.preds, &live) {
                // Before its first write a temporary holds nothing, unless a loop comes back.
                let is_set = self.first_writes[&first] < flow.blocks[pred].end
                    || flow.blocks[pred].in_loop.is_some();
                let known = live_out[pred].get(&first).copied().unwrap_or_default();
                if is_set && known | channels != known {
                    live_out[pred].insert(first, known | channels);
                    waiting.insert(pred);
                }
            }
        }
        live_out
    }
}
