//! Packs groups into as few temporaries as it can, channel by channel.
//!
//! A linear scan in the order in which groups come to life. A channel is free again after the last
//! use of its variable. A group takes the fullest register in whose free channels it fits.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use cranelift_entity::SecondaryMap;
use itertools::Itertools;

use super::body::{Body, Var};
use super::dataflow::Dataflow;
use super::groups::{Groups, Members, PERMUTATIONS};
use crate::WriteMask;

pub(super) struct Allocation {
    /// The register and the channel of each variable.
    pub(super) places: SecondaryMap<Var, (usize, u8)>,
    pub(super) register_count: usize,
}

#[derive(Default)]
struct Registers {
    free: Vec<WriteMask>,
    /// The registers, by their free channels.
    by_free: [BTreeSet<usize>; 16],
}

impl Registers {
    fn set_free(&mut self, register: usize, free: WriteMask) {
        self.by_free[usize::from(self.free[register].0)].remove(&register);
        self.by_free[usize::from(free.0)].insert(register);
        self.free[register] = free;
    }

    /// A register for a group, and the channel that each of its channels goes to.
    fn find(&mut self, groups: &Groups, members: &Members) -> (usize, [usize; 4]) {
        let needed = members.iter().flatten().count();
        let fit = |free: WriteMask| {
            let accepts = |n: usize, to: usize| {
                members[n].is_none_or(|var| {
                    free.contains(to as u8) && (to == n || !groups.is_pinned(var))
                })
            };
            PERMUTATIONS.into_iter().find(|order| (0..4).all(|n| accepts(n, order[n])))
        };
        let masks = (0..16).map(WriteMask).filter(|free| free.len() >= needed);
        let candidates = masks.filter_map(|free| {
            Some((free.len(), *self.by_free[usize::from(free.0)].first()?, fit(free)?))
        });
        if let Some((_, register, order)) = candidates.min() {
            return (register, order);
        }
        self.free.push(WriteMask::XYZW);
        (self.free.len() - 1, PERMUTATIONS[0])
    }
}

pub(super) fn allocate(body: &Body, dataflow: &Dataflow) -> Allocation {
    let start_of = |members: &Members| {
        let firsts = members.iter().flatten().filter_map(|&var| dataflow.segments(var).first());
        firsts.map(|first| first.start).min().unwrap_or(0)
    };
    let groups = body.groups.all().iter().filter(|members| members.iter().any(Option::is_some));
    let mut places = SecondaryMap::new();
    let mut registers = Registers::default();
    let mut releases = BinaryHeap::<Reverse<(usize, usize, u8)>>::new();
    let groups = groups.map(|members| (start_of(members), members));
    for (start, members) in groups.sorted_by_key(|entry| entry.0) {
        while let Some(&Reverse((_, register, channel))) =
            releases.peek().filter(|Reverse((end, ..))| *end <= start)
        {
            releases.pop();
            registers.set_free(register, registers.free[register] | WriteMask::of(channel));
        }
        let (register, order) = registers.find(&body.groups, members);
        for (member, channel) in members.iter().zip(order.map(|to| to as u8)) {
            let Some(var) = *member else { continue };
            places[var] = (register, channel);
            registers.set_free(register, registers.free[register] & !WriteMask::of(channel));
            let end = dataflow.segments(var).last().map_or(start, |last| last.end);
            releases.push(Reverse((end, register, channel)));
        }
    }
    Allocation { places, register_count: registers.free.len() }
}
