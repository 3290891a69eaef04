//! Packing temporaries, in the order that gives Mesa's numbers.
//!
//! A linear scan hands each interval the lowest free register. An instruction's sources give theirs
//! up before its destination takes one. Where a block starts, all intervals that start or end there
//! do so at once, in the order of their temporaries.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::Emitter;
use super::liveness::{Interval, temporary};
use crate::{Declaration, File, Register};

struct Scan {
    intervals: Vec<Option<Interval>>,
    assigned: Vec<Option<u32>>,
    free: BinaryHeap<Reverse<u32>>,
    /// The registers below this one hold arrays.
    first: u32,
    end: u32,
}

impl Scan {
    fn visit(&mut self, index: usize, at: u32) {
        let Some(interval) = self.intervals[index] else { return };
        let register = *self.assigned[index].get_or_insert_with(|| {
            let reused = self.free.pop().map(|Reverse(register)| register);
            reused.unwrap_or_else(|| {
                self.end += 1;
                self.end - 1
            })
        });
        if interval.end == at {
            self.intervals[index] = None;
            self.free.push(Reverse(register));
        }
    }

    fn rename(&mut self, register: &mut Register, at: u32) {
        let index = temporary(*register).and_then(|index| index.checked_sub(self.first as usize));
        if let Some(index) = index.filter(|&index| index < self.assigned.len()) {
            self.visit(index, at);
            register.index.offset = self.assigned[index].unwrap_or(0) as i32;
        }
    }
}

impl Emitter<'_> {
    pub(super) fn allocate_temporaries(&mut self) {
        let (first, count) = (self.temporaries.arrays_end, self.temporaries.count);
        // A register's index has 16 bits and a sign.
        let keep = self.target.unoptimized_ra && count <= i16::MAX as u32;
        let end = if keep { count } else { self.pack_temporaries() };
        if end > first {
            self.declarations.add(Declaration::new(File::Temp, first, end - 1));
        }
    }

    fn pack_temporaries(&mut self) -> u32 {
        let intervals = self.live_intervals();
        let mut starts_block = vec![false; self.instructions.len() + 1];
        self.body.blocks().for_each(|block| starts_block[self.block_starts[block] as usize] = true);
        let mut at_block_starts = (intervals.iter().enumerate())
            .flat_map(|(index, own)| {
                own.iter().flat_map(move |own| [(own.start, index), (own.end, index)])
            })
            .filter(|&(at, _)| starts_block[at as usize])
            .sorted()
            .peekable();

        let first = self.temporaries.arrays_end;
        let assigned = vec![None; intervals.len()];
        let mut scan = Scan { intervals, assigned, free: BinaryHeap::new(), first, end: first };
        for (at, instruction) in (0..).zip(&mut self.instructions) {
            while let Some((_, index)) = at_block_starts.next_if(|event| event.0 == at) {
                scan.visit(index, at);
            }
            instruction.operands_mut().for_each(|src| scan.rename(&mut src.register, at));
            instruction.dsts.iter_mut().for_each(|dst| scan.rename(&mut dst.register, at));
        }
        scan.end
    }
}
