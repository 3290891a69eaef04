//! Removes copies by giving both sides the same channels of the same register.
//!
//! The two groups of a copy are laid on each other in every order of channels that makes the copy
//! do nothing. An order will do if the variables that meet are never live at once with different
//! values. A copy has the value of its source, so a source that lives on is no obstacle.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, SecondaryMap};
use itertools::Itertools;
use smallvec::SmallVec;

use super::body::{Body, Def, Op, Value, Var};
use super::dataflow::{Dataflow, Site};
use super::groups::{Groups, PERMUTATIONS};
use super::rename::Sets;
use crate::Opcode;

/// How many later copies have a say in the order of channels.
const LOOKAHEAD: usize = 4;

/// Where a variable is live: from the start of each stretch to its end and its value.
#[derive(Default)]
struct LiveRange(BTreeMap<usize, (usize, Def)>);

impl LiveRange {
    fn overlapping(&self, start: usize, end: usize) -> impl Iterator<Item = (usize, usize, Def)> {
        let earlier = self.0.range(..end).rev().map(|(&start, &(end, value))| (start, end, value));
        earlier.take_while(move |&(_, end, _)| end > start)
    }

    fn interferes(&self, other: &Self) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().any(|(&start, &(end, value))| {
            many.overlapping(start, end).any(|(.., held)| held != value)
        })
    }

    fn absorb(&mut self, mut other: Self) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        for (mut start, (mut end, value)) in other.0 {
            for (from, to, _) in self.overlapping(start, end).collect_vec() {
                self.0.remove(&from);
                (start, end) = (start.min(from), end.max(to));
            }
            self.0.insert(start, (end, value));
        }
    }
}

pub(super) fn coalesce(body: &mut Body, dataflow: &Dataflow) -> bool {
    let mut coalescer = Coalescer {
        dataflow,
        values: number_values(body, dataflow),
        ranges: body.groups.vars().map(|_| None).collect(),
        same: Sets::new(body.groups.var_count()),
    };
    let is_candidate =
        |op: &&Op| op.is_copy() && op.dst.is_temporary() && op.srcs[0].is_temporary();
    let copies = body.ops.iter().filter(is_candidate).collect_vec();
    if copies.is_empty() {
        return false;
    }
    for (at, copy) in copies.iter().enumerate() {
        let later = &copies[at + 1..copies.len().min(at + 1 + LOOKAHEAD)];
        coalescer.try_copy(copy, later, &mut body.groups);
    }
    body.groups.commit();
    for op in &mut body.ops {
        for value in op.values_mut() {
            if let Value::Temp(var, _) = value {
                *var = coalescer.same.find(*var);
            }
        }
        if op.is_copy() {
            let var = |value: Option<Value>| value?.var();
            *op = op.narrowed(|n| {
                var(op.dst.lanes[n]).is_none_or(|dst| Some(dst) != var(op.srcs[0].lanes[n]))
            });
            if op.dst.width() == 0 {
                op.opcode = Opcode::NOP;
            }
        }
    }
    body.sweep();
    true
}

/// For each def, the earliest def that is known to hold the same bits.
fn number_values(body: &Body, dataflow: &Dataflow) -> SecondaryMap<Def, Option<Def>> {
    let mut values = SecondaryMap::<Def, Option<Def>>::with_capacity(dataflow.sites.len());
    let candidates = dataflow.sites.iter().filter_map(|(def, site)| match *site {
        Site::Merge { at, .. } => Some((2 * at, def)),
        Site::Op { at, .. } if body.ops[at].is_copy() => Some((2 * at + 1, def)),
        _ => None,
    });
    for (_, def) in candidates.sorted_by_key(|&(point, _)| point) {
        let value_of = |def: Def| values[def].unwrap_or(def);
        values[def] = match &dataflow.sites[def] {
            Site::Merge { inputs, .. } => {
                inputs.iter().map(|&input| value_of(input)).all_equal_value().ok()
            }
            &Site::Op { at, lane } => {
                body.ops[at].srcs[0].lanes[lane].and_then(Value::def).map(value_of)
            }
            Site::Undefined => None,
        };
    }
    values
}

struct Coalescer<'a> {
    dataflow: &'a Dataflow,
    values: SecondaryMap<Def, Option<Def>>,
    /// By variable, made when first needed.
    ranges: Vec<Option<LiveRange>>,
    same: Sets<Var>,
}

impl Coalescer<'_> {
    fn take_range(&mut self, var: Var) -> LiveRange {
        self.ranges[var.index()].take().unwrap_or_else(|| {
            let segments = self.dataflow.segments(var).iter();
            LiveRange(
                segments.map(|s| (s.start, (s.end, self.values[s.def].unwrap_or(s.def)))).collect(),
            )
        })
    }

    fn interfere(&mut self, a: Var, b: Var) -> bool {
        let ranges = [self.take_range(a), self.take_range(b)];
        let interfere = ranges[0].interferes(&ranges[1]);
        [self.ranges[a.index()], self.ranges[b.index()]] = ranges.map(Some);
        interfere
    }

    /// The destination and the source of each lane, as they are by now.
    fn lanes(&mut self, copy: &Op) -> SmallVec<[(Var, Var); 4]> {
        let lanes = copy.dst.vars().zip(copy.srcs[0].vars());
        lanes.map(|(dst, src)| (self.same.find(dst), self.same.find(src))).collect()
    }

    fn try_copy(&mut self, copy: &Op, later: &[&Op], groups: &mut Groups) {
        let pairs = self.lanes(copy);
        let Some(&(dst, src)) = pairs.first() else { return };
        let (group, other) = (groups.group(dst), groups.group(src));
        if group == other {
            return;
        }
        let (ours, theirs) = (groups.all()[group], groups.all()[other]);
        let meetings =
            |order: [usize; 4]| (0..4).filter_map(move |n| ours[order[n]].zip(theirs[n]));
        let voids_copy = |order: &[usize; 4]| {
            pairs.iter().all(|&(dst, src)| order[groups.channel(src)] == groups.channel(dst))
        };
        let orders = PERMUTATIONS.into_iter().filter(voids_copy);
        let wanted = later.iter().flat_map(|copy| self.lanes(copy)).collect_vec();
        let cost =
            |(a, b)| if wanted.contains(&(a, b)) || wanted.contains(&(b, a)) { -4 } else { 1 };
        for order in orders.sorted_by_cached_key(|&order| meetings(order).map(cost).sum::<i32>()) {
            if !meetings(order).any(|(a, b)| self.interfere(a, b))
                && groups.join(group, other, order)
            {
                for (kept, gone) in meetings(order) {
                    let mut range = self.take_range(kept);
                    range.absorb(self.take_range(gone));
                    self.ranges[kept.index()] = Some(range);
                    self.same.unite(kept, gone);
                }
                return;
            }
        }
    }
}
