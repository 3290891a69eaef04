//! Pairs the lines of two dumps.
//!
//! Lines are aligned by one likeness, and what lies between the pairs by the next looser one. No
//! single start suits every change, so three are tried, and the one with the fewest changes wins.

use std::time::{Duration, Instant};

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::outline::{Entry, Likeness, Operand};

/// After this long, an alignment settles for a larger difference.
const PATIENCE: Duration = Duration::from_millis(500);

/// Which entry of the second dump stands for which of the first.
pub(crate) struct Alignment {
    /// In the order of both dumps.
    pub pairs: Vec<(usize, usize)>,
    /// For each entry of the first dump. It includes values that only moved.
    pub counterparts: Vec<Option<usize>>,
    /// The same, for each entry of the second dump.
    pub origins: Vec<Option<usize>>,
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
        let pairs = align(old, new, order, Instant::now() + PATIENCE);
        let (counterparts, origins) = (vec![None; old.len()], vec![None; new.len()]);
        let mut alignment = Self { pairs: Vec::new(), counterparts, origins };
        pairs.iter().for_each(|&(from, to)| alignment.join(from, to));
        alignment.pairs = pairs;
        alignment.find_moved(old, new, order[0]);
        alignment.find_moved(old, new, Likeness::Deep);
        alignment.find_moved_sources(old, new);
        alignment
    }

    fn join(&mut self, from: usize, to: usize) {
        (self.counterparts[from], self.origins[to]) = (Some(to), Some(from));
    }

    /// Pairs the values that are left over and alike, wherever they stand.
    fn find_moved(&mut self, old: &[Entry], new: &[Entry], likeness: Likeness) {
        if matches!(likeness, Likeness::Shallow) {
            return;
        }
        let free =
            (0..new.len()).rev().filter(|&at| self.origins[at].is_none() && new[at].is_value());
        let mut free = free.into_group_map_by(|&at| new[at].key(likeness));
        for (from, entry) in old.iter().enumerate() {
            let alike =
                free.get_mut(&entry.key(likeness)).filter(|_| self.counterparts[from].is_none());
            alike.and_then(Vec::pop).into_iter().for_each(|to| self.join(from, to));
        }
    }

    /// Pairs the values that are left over, have one opcode, and are read by a pair.
    fn find_moved_sources(&mut self, old: &[Entry], new: &[Entry]) {
        for user in (0..old.len()).rev() {
            let Some(other) = self.counterparts[user] else { continue };
            for operands in old[user].operands.iter().zip(&new[other].operands) {
                if let (&Operand::Entry(from), &Operand::Entry(to)) = operands
                    && self.counterparts[from].is_none()
                    && self.origins[to].is_none()
                    && old[from].is_value()
                    && old[from].key(Likeness::Shallow) == new[to].key(Likeness::Shallow)
                {
                    self.join(from, to);
                }
            }
        }
    }

    /// Whether a line has nothing to show: it agrees, or reads as before while all that differs is
    /// in lines that went and came.
    pub(crate) fn is_kept(&self, old: &Entry, new: &Entry) -> bool {
        let is_shown = |pair| match pair {
            (&Operand::Entry(from), &Operand::Entry(to)) => {
                self.counterparts[from] == Some(to)
                    || self.counterparts[from].is_none()
                    || self.origins[to].is_none()
            }
            (&Operand::Outside(from), &Operand::Outside(to)) => from == to,
            _ => true,
        };
        let reads_alike = || old.line.text.split_whitespace().eq(new.line.text.split_whitespace());
        self.agree(old, new)
            || (reads_alike() && old.operands.iter().zip(&new.operands).all(is_shown))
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

/// The indices of the entries that are alike, in order.
fn align(old: &[Entry], new: &[Entry], order: &[Likeness], until: Instant) -> Vec<(usize, usize)> {
    let Some((&likeness, looser)) = order.split_first() else { return Vec::new() };
    // Values of one size are each other's counterparts only if nothing else could be.
    if looser.is_empty() && (old.len(), new.len()) != (1, 1) {
        return Vec::new();
    }
    let keys = |entries: &[Entry]| entries.iter().map(|entry| entry.key(likeness)).collect_vec();
    let mut pairs = Vec::new();
    for op in capture_diff_slices_deadline(Algorithm::Myers, &keys(old), &keys(new), Some(until)) {
        match op.as_tag_tuple() {
            (DiffTag::Equal, from, to) => pairs.extend(from.zip(to)),
            (DiffTag::Replace, from, to) => {
                let between = align(&old[from.clone()], &new[to.clone()], looser, until);
                pairs.extend(between.into_iter().map(|(a, b)| (from.start + a, to.start + b)));
            }
            _ => {}
        }
    }
    pairs
}
