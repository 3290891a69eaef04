//! Grouping the carriers and values that can share a register.

use std::collections::BTreeMap;
use std::iter::successors;

use cranelift_entity::SecondaryMap;

use super::ranges::{Ranges, Span};
use nir_ir::{Body, DefId, InstrId, InstrKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Member {
    Carrier(InstrId),
    Value(DefId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Group(usize);

/// A union-find forest. A root holds its group's spans, from start to end.
#[derive(Default)]
pub(super) struct Groups {
    carriers: SecondaryMap<InstrId, Option<usize>>,
    values: SecondaryMap<DefId, Option<usize>>,
    parents: Vec<Option<usize>>,
    spans: Vec<BTreeMap<u32, u32>>,
}

impl Groups {
    pub(super) fn of(&self, member: Member) -> Option<Group> {
        let node = match member {
            Member::Carrier(phi) => self.carriers[phi],
            Member::Value(def) => self.values[def],
        };
        successors(node, |&node| self.parents[node]).last().map(Group)
    }

    fn add(&mut self, member: Member, spans: Vec<Span>) {
        *match member {
            Member::Carrier(phi) => &mut self.carriers[phi],
            Member::Value(def) => &mut self.values[def],
        } = Some(self.parents.len());
        self.parents.push(None);
        self.spans.push(spans.into_iter().map(|span| (span.start, span.end)).collect());
    }

    /// The smaller group joins the larger, which keeps both the work and the trees small.
    fn merge_if_disjoint(&mut self, a: Member, b: Member) {
        let (Some(Group(a)), Some(Group(b))) = (self.of(a), self.of(b)) else { return };
        let (small, large) =
            if self.spans[a].len() < self.spans[b].len() { (a, b) } else { (b, a) };
        let overlaps = |(&start, &end): (&u32, &u32)| {
            self.spans[large].range(..end).next_back().is_some_and(|(_, &other)| other > start)
        };
        if a != b && !self.spans[small].iter().any(overlaps) {
            let spans = std::mem::take(&mut self.spans[small]);
            self.spans[large].extend(spans);
            self.parents[small] = Some(large);
        }
    }
}

pub(super) fn coalesce(body: &Body, phis: &[InstrId]) -> Groups {
    let (mut ranges, mut groups) = (Ranges::new(body), Groups::default());
    for &phi in phis {
        groups.add(Member::Carrier(phi), ranges.of_carrier(phi));
    }
    // A constant is free to read anywhere, and would only take up the register for longer.
    let is_computed =
        |def: DefId| !matches!(body[def].kind, InstrKind::Const(_) | InstrKind::Undef);
    let sources = phis.iter().flat_map(|&phi| body[phi].phi_srcs().map(move |src| (phi, src.1)));
    let defs = phis.iter().map(|&phi| (phi, phi));
    for (phi, value) in defs.chain(sources).filter(|&(_, value)| is_computed(value)) {
        if groups.of(Member::Value(value)).is_none()
            && let Some(spans) = ranges.of_value(value)
        {
            groups.add(Member::Value(value), spans);
        }
        groups.merge_if_disjoint(Member::Carrier(phi), Member::Value(value));
    }
    groups
}
