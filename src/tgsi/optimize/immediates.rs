//! Packs constants into as few immediates as it can.
//!
//! The constants of one operand must share an immediate. The largest sets go first, each into the
//! immediate that lacks the fewest of its words.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body::{Body, Op, Value};
use crate::{Immediate, ImmediateType};

/// How many immediates are tried for each word of a set, and how many with room.
const CANDIDATES: usize = 16;

/// The words that an operand needs. Those of a 64-bit operand keep their order and their place.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Need {
    words: SmallVec<[u32; 4]>,
    in_pairs: bool,
}

impl Need {
    fn of(op: &Op, n: usize) -> Self {
        let words = op.srcs[n].values().filter_map(Value::bits);
        let in_pairs = op.is_src_pinned(n);
        let words = if in_pairs { words.collect() } else { words.sorted().dedup().collect() };
        Self { words, in_pairs }
    }
}

#[derive(Default)]
pub(super) struct Immediates {
    rows: Vec<SmallVec<[u32; 4]>>,
    rows_with: FxHashMap<u32, Vec<usize>>,
    row_of: FxHashMap<Need, usize>,
    with_room: Vec<usize>,
}

impl Immediates {
    pub(super) fn pack(body: &Body) -> Self {
        let needs = body.ops.iter().flat_map(|op| {
            (0..op.srcs.len()).filter(|&n| op.srcs[n].is_const()).map(move |n| Need::of(op, n))
        });
        let mut packed = Self::default();
        for need in needs.unique().sorted_by_key(|need| Reverse((need.in_pairs, need.words.len())))
        {
            let row = packed.place(&need);
            packed.row_of.insert(need, row);
        }
        packed
    }

    fn place(&mut self, need: &Need) -> usize {
        let missing = |row: &[u32]| -> SmallVec<[u32; 4]> {
            need.words.iter().copied().filter(|word| need.in_pairs || !row.contains(word)).collect()
        };
        let sharing = need.words.iter().filter_map(|word| self.rows_with.get(word));
        let candidates =
            sharing.chain([&self.with_room]).flat_map(|rows| rows.iter().rev().take(CANDIDATES));
        let costs = candidates.map(|&row| (missing(&self.rows[row]).len(), row));
        let best = costs.filter(|&(cost, row)| self.rows[row].len() + cost <= 4).min();
        let row = best.map_or(self.rows.len(), |(_, row)| row);
        if best.is_none() {
            self.rows.push(SmallVec::new());
            self.with_room.push(row);
        }
        for word in missing(&self.rows[row]) {
            self.rows[row].push(word);
            self.rows_with.entry(word).or_default().push(row);
        }
        if self.rows[row].len() == 4
            && let Some(at) = self.with_room.iter().rev().take(CANDIDATES).position(|&r| r == row)
        {
            self.with_room.remove(self.with_room.len() - 1 - at);
        }
        row
    }

    /// The immediate that holds a constant source, and the channel of each of its lanes.
    pub(super) fn locate(&self, op: &Op, n: usize) -> (usize, [Option<u8>; 4]) {
        let need = Need::of(op, n);
        let row = self.row_of[&need];
        let bits = op.srcs[n].lanes.map(|lane| lane.and_then(Value::bits));
        let channel = |lane: usize| match need.in_pairs {
            true => {
                let pair = [bits[lane & 2]?, bits[lane | 1]?];
                self.rows[row].chunks(2).position(|held| held == pair).map(|at| 2 * at + lane % 2)
            }
            false => self.rows[row].iter().position(|&word| Some(word) == bits[lane]),
        };
        (row, std::array::from_fn(|lane| channel(lane).map(|channel| channel as u8)))
    }

    pub(super) fn declarations(&self, ty: ImmediateType) -> Vec<Immediate> {
        let padded =
            |row: &SmallVec<[u32; 4]>| std::array::from_fn(|n| row.get(n).copied().unwrap_or(0));
        self.rows.iter().map(|row| Immediate { ty, words: padded(row) }).collect()
    }
}
