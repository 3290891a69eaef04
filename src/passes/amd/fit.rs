//! Matching an order against the argument loads of a dump and the registers of `p_startpgm`.
//!
//! The order is run like an automaton whose state is the next index, SGPR and VGPR. A walk forwards
//! finds the states that nothing contradicts. A walk backwards finds those from which the rest can
//! still explain everything, and the least unlikely way to do so.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::args::Role;
use super::load::Load;
use super::order::{Slot, Step};
use nir_ir::amd::{ArgPlace, RegisterFile, Registers};

/// Eight of the system's, 32 of the user's, and a few after them.
const MOST_SGPRS: u16 = 48;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct State {
    index: u16,
    sgpr: u16,
    vgpr: u16,
}

impl State {
    /// Gives the slot its place, after the padding that it needs.
    fn advance(&mut self, slot: &Slot) -> ArgPlace {
        let (file, size) = (slot.info.file, u16::from(slot.size));
        if slot.info.role == Role::Descriptor {
            let padding = self.sgpr.next_multiple_of(size) - self.sgpr;
            self.index += padding;
            self.sgpr += padding;
        }
        let next = if file == RegisterFile::Sgpr { &mut self.sgpr } else { &mut self.vgpr };
        let register = slot.is_enabled.then(|| std::mem::replace(next, *next + size));
        self.index += 1;
        ArgPlace { index: self.index - 1, file, size: slot.size, register }
    }
}

/// What a layout must agree with.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub loads: &'a BTreeMap<u16, Load>,
    pub registers: Option<&'a [Registers]>,
    pub can_read: &'a dyn Fn(&Load, &Slot) -> bool,
}

impl Evidence<'_> {
    /// `None` if the slot cannot come next.
    fn after(&self, before: State, slot: &Slot) -> Option<State> {
        let mut state = before;
        let place = state.advance(slot);
        let can_read =
            |(&index, load)| index == place.index && slot.is_enabled && (self.can_read)(load, slot);
        let is_defined = self.registers.zip(place.registers()).is_none_or(|(all, own)| {
            // ACO defines SGPRs that are not aligned one by one.
            let alignment = u16::from(own.size.next_power_of_two().min(4));
            let is_split = own.file == RegisterFile::Sgpr && own.first % alignment != 0;
            let mut each = (own.first..).take(own.size.into());
            match is_split {
                true => each.all(|first| all.contains(&Registers { first, size: 1, ..own })),
                false => all.contains(&own),
            }
        });
        let mut loads = self.loads.range(before.index..state.index);
        (state.sgpr <= MOST_SGPRS && is_defined && loads.all(can_read)).then_some(state)
    }

    fn is_past_loads(&self, state: State) -> bool {
        self.loads.last_key_value().is_none_or(|(&last, _)| state.index > last)
    }

    fn can_end(&self, state: State) -> bool {
        let count = |all: &[Registers]| all.iter().map(|own| u32::from(own.size)).sum::<u32>();
        let used = u32::from(state.sgpr + state.vgpr);
        self.is_past_loads(state) && self.registers.is_none_or(|all| count(all) == used)
    }
}

/// The driver declares `slots` in one step.
struct Edge<'a> {
    from: usize,
    to: usize,
    slots: &'a [Slot],
    cost: usize,
}

pub(super) struct Fit<'a> {
    /// Those of all steps. `None` stands for every state after which there is nothing to check.
    states: Vec<Option<State>>,
    /// In the order of their steps. Those of one state and run are next to each other.
    edges: Vec<Edge<'a>>,
    /// For each state, the least cost of the rest, and the edge that starts it.
    best: Vec<Option<(usize, usize)>>,
}

impl<'a> Fit<'a> {
    /// `None` if no choice explains the evidence.
    pub(super) fn new(steps: &'a [Step], evidence: Evidence) -> Option<Self> {
        let (mut states, mut edges) = (vec![Some(State::default())], Vec::new());
        let (mut current, mut reached) = (0..1, FxHashMap::default());
        for step in steps {
            reached.clear();
            for (from, run) in itertools::iproduct!(current.clone(), step) {
                let mut state = states[from];
                for length in 0..=run.slots.len() {
                    state.take_if(|own| {
                        evidence.registers.is_none() && evidence.is_past_loads(*own)
                    });
                    if let Some(cost) = run.cost(length) {
                        let to = *reached.entry(state).or_insert_with(|| {
                            states.push(state);
                            states.len() - 1
                        });
                        edges.push(Edge { from, to, slots: &run.slots[..length], cost });
                    }
                    if let Some((before, slot)) = state.zip(run.slots.get(length)) {
                        let Some(after) = evidence.after(before, slot) else { break };
                        state = Some(after);
                    }
                }
            }
            current = current.end..states.len();
            if current.is_empty() {
                return None;
            }
        }

        let mut best = vec![None; states.len()];
        for last in current.filter(|&last| states[last].is_none_or(|own| evidence.can_end(own))) {
            best[last] = Some((0, usize::MAX));
        }
        for (index, edge) in edges.iter().enumerate().rev() {
            let cost = best[edge.to].map(|(rest, _)| (edge.cost + rest, index));
            best[edge.from] = best[edge.from].into_iter().chain(cost).min();
        }
        best[0].map(|_| Self { states, edges, best })
    }

    /// The most likely layout.
    pub(super) fn likely(&self) -> impl Iterator<Item = (&'a Slot, ArgPlace)> {
        let from = |state: usize| self.edges.get(self.best[state]?.1);
        let path = std::iter::successors(from(0), move |edge| from(edge.to));
        let mut state = State::default();
        path.flat_map(|edge| edge.slots).map(move |slot| (slot, state.advance(slot)))
    }

    /// Every place that a slot has in some layout, up to the last load.
    pub(super) fn places(&self) -> impl Iterator<Item = (&'a Slot, ArgPlace)> {
        let is_same_run = |a: &Edge, b: &Edge| {
            a.from == b.from && a.slots.len() < b.slots.len() && b.slots.starts_with(a.slots)
        };
        self.edges.chunk_by(is_same_run).flat_map(|run| {
            let longest = run.iter().rfind(|edge| self.best[edge.to].is_some());
            let start = longest.and_then(|edge| Some((self.states[edge.from]?, edge.slots)));
            let (mut state, slots) = start.unwrap_or_default();
            slots.iter().map(move |slot| (slot, state.advance(slot)))
        })
    }
}
