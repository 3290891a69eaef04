//! Pairs the lines of two dumps.
//!
//! Lines are aligned by one likeness, and what lies between the pairs by the next looser one. No
//! single start suits every change, so three are tried, and the one with the fewest changes wins.

use std::ops::Range;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::outline::{Entry, Likeness, Operand};

/// After this long, an alignment settles for a larger difference.
const PATIENCE: Duration = Duration::from_millis(500);

/// Which entry of the second dump stands for which of the first.
pub(crate) struct Alignment {
    /// In the order of both dumps.
    pub pairs: Vec<(usize, usize)>,
    /// For each entry of the first dump. It includes values that only moved.
    pub counterparts: Vec<Option<usize>>,
}

impl Alignment {
    pub(crate) fn new(old: &[Entry], new: &[Entry]) -> Self {
        use Likeness::*;
        let orders: [&[Likeness]; 3] = [
            &[Number, Deep, Shallow, Opcode, Size],
            &[Deep, Shallow, Opcode, Size],
            &[Shallow, Opcode, Size],
        ];
        let alignments = orders.into_iter().map(|order| Self::in_order(old, new, order));
        alignments.min_by_key(|alignment| alignment.cost(old, new)).expect("three alignments")
    }

    fn in_order(old: &[Entry], new: &[Entry], order: &[Likeness]) -> Self {
        let mut aligner =
            Aligner { old, new, pairs: Vec::new(), deadline: Instant::now() + PATIENCE };
        aligner.align(0..old.len(), 0..new.len(), order);
        let (mut counterparts, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
        for &(from, to) in &aligner.pairs {
            (counterparts[from], is_taken[to]) = (Some(to), true);
        }
        let free = (0..new.len()).filter(|&at| !is_taken[at]);
        let mut moved: FxHashMap<u64, usize> =
            free.map(|at| (new[at].key(Likeness::Deep), at)).collect();
        for (counterpart, entry) in counterparts.iter_mut().zip(old) {
            *counterpart = counterpart.or_else(|| moved.remove(&entry.key(Likeness::Deep)));
        }
        Self { pairs: aligner.pairs, counterparts }
    }

    /// Whether two entries are the same line, with operands that stand for each other.
    pub(crate) fn agree(&self, old: &Entry, new: &Entry) -> bool {
        let same = |pair| match pair {
            (&Operand::Entry(from), &Operand::Entry(to)) => self.counterparts[from] == Some(to),
            (&Operand::Outside(from), &Operand::Outside(to)) => from == to,
            _ => false,
        };
        old.key(Likeness::Shallow) == new.key(Likeness::Shallow)
            && old.operands.len() == new.operands.len()
            && old.operands.iter().zip(&new.operands).all(same)
    }

    /// How many lines a diff would show. Of equals, one with more pairs is better.
    fn cost(&self, old: &[Entry], new: &[Entry]) -> (usize, usize) {
        let same =
            self.pairs.iter().filter(|&&(from, to)| self.agree(&old[from], &new[to])).count();
        (old.len() + new.len() - 2 * same, old.len() - self.pairs.len())
    }
}

struct Aligner<'a> {
    old: &'a [Entry],
    new: &'a [Entry],
    pairs: Vec<(usize, usize)>,
    deadline: Instant,
}

impl Aligner<'_> {
    fn align(&mut self, old: Range<usize>, new: Range<usize>, order: &[Likeness]) {
        let Some((&likeness, looser)) = order.split_first() else { return };
        // Values of one size are each other's counterparts only if nothing else could be.
        if looser.is_empty() && (old.len(), new.len()) != (1, 1) {
            return;
        }
        let keys =
            |entries: &[Entry]| entries.iter().map(|entry| entry.key(likeness)).collect::<Vec<_>>();
        let (old_keys, new_keys) = (keys(&self.old[old.clone()]), keys(&self.new[new.clone()]));
        for op in capture_diff_slices_deadline(
            Algorithm::Myers,
            &old_keys,
            &new_keys,
            Some(self.deadline),
        ) {
            let shifted = |range: Range<usize>, by: usize| range.start + by..range.end + by;
            let (from, to) =
                (shifted(op.old_range(), old.start), shifted(op.new_range(), new.start));
            match op {
                DiffOp::Equal { .. } => self.pairs.extend(from.zip(to)),
                DiffOp::Replace { .. } => self.align(from, to, looser),
                _ => {}
            }
        }
    }
}
