//! Tells two nodes apart on made-up values of the nodes that both are computed from.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::graph::{Graph, Node, NodeId};
use crate::compare::Tolerance;
use crate::seeds::Extremes;
use crate::{Quality, Value, mix};

/// So many samples have no extreme values.
const ORDINARY: u64 = 8;
/// How many nodes are evaluated for one pair, and for all.
const STEPS_PER_PAIR: usize = 6_000;
const STEPS: usize = 1_500_000;

/// Values on which two nodes differ.
#[derive(Clone)]
pub(super) struct Counterexample {
    pub leaves: Vec<(NodeId, Value)>,
    /// Ordinary values did not show it.
    pub is_rare: bool,
    /// The first node that was itself told apart from the one it resembles, or else the second.
    pub first_new: Option<NodeId>,
}

pub(super) struct Prover<'a> {
    pub graph: Graph<'a>,
    /// For a new node, the rare values that told it from a lookalike. Its users meet them again.
    lessons: FxHashMap<NodeId, Vec<(NodeId, Value)>>,
    steps: usize,
    pub samples: u64,
}

/// Two nodes and all that lies between them and their leaves, each list in the graph's order.
struct Cone {
    leaves: Vec<NodeId>,
    inner: Vec<NodeId>,
}

impl<'a> Prover<'a> {
    pub(super) fn new(graph: Graph<'a>) -> Self {
        Self { graph, lessons: FxHashMap::default(), steps: 0, samples: 0 }
    }

    /// `None` if a node cannot be evaluated, or all steps are spent.
    pub(super) fn tell_apart(&mut self, pair: [NodeId; 2]) -> Option<Option<Counterexample>> {
        if pair[0] == pair[1] {
            return Some(None);
        }
        let near = self.cone(pair, |_| true);
        let Some(found) = self.sample(pair, &near)? else { return Some(None) };
        // A pass may know the range of a value from the way it is computed.
        let far = self.cone(pair, |id| self.graph.is_scrambled(id));
        let found = if far.leaves == near.leaves { Some(found) } else { self.sample(pair, &far)? };
        if let Some(found) = found.as_ref().filter(|found| found.is_rare) {
            self.lessons.insert(pair[1], found.leaves.clone());
        }
        Some(found)
    }

    /// Stops at the nodes that both reach and for which `is_free` holds.
    fn cone(&self, pair: [NodeId; 2], is_free: impl Fn(NodeId) -> bool) -> Cone {
        let (mut leaves, mut inner) = (Vec::new(), Vec::new());
        let mut reached = BTreeMap::from([(pair[0], 0b01), (pair[1], 0b10)]);
        while let Some((id, sides)) = reached.pop_last() {
            let entry = &self.graph[id];
            match entry.node {
                Node::Fixed(..) => leaves.push(id),
                Node::Alu { .. } if sides == 0b11 && is_free(id) => leaves.push(id),
                _ => {
                    inner.push(id);
                    entry.srcs().for_each(|src| *reached.entry(src).or_insert(0u8) |= sides);
                }
            }
        }
        leaves.reverse();
        inner.reverse();
        Cone { leaves, inner }
    }

    fn sample(&mut self, pair: [NodeId; 2], cone: &Cone) -> Option<Option<Counterexample>> {
        let constant = |&id: &NodeId| {
            if let Node::Const(own) = self.graph[id].node { Some(own) } else { None }
        };
        let constants =
            cone.inner.iter().filter_map(constant).filter(|own| own.bit_size() > 1).collect();
        let mut extremes = Extremes { constants, share: 0 };
        let lessons: Vec<_> =
            cone.inner.iter().filter_map(|id| Some((*id, self.lessons.get(id)?))).collect();
        let count = if cone.leaves.is_empty() {
            1
        } else {
            (STEPS_PER_PAIR / cone.inner.len().max(6)).max(96)
        };
        let (mut values, mut is_telling) = (FxHashMap::default(), false);
        for seed in 0..count as u64 {
            let is_rare = seed >= ORDINARY;
            extremes.share = [8, 12, 16, 16][seed as usize % 4];
            let made_up = |&id: &NodeId| {
                (id, self.graph.made_up(id, seed, Some(&extremes).filter(|_| is_rare)))
            };
            values.extend(cone.leaves.iter().map(made_up));
            let lesson = lessons
                .get((mix(seed, 0) % (2 * lessons.len().max(1)) as u64) as usize)
                .filter(|_| is_rare);
            let taught = lesson.into_iter().flat_map(|own| own.1.iter().copied());
            values.extend(taught.filter(|(id, _)| cone.leaves.contains(id)));
            let mut steps = 0;
            let mut run = |jitter| {
                for &id in &cone.inner {
                    let value = self.graph.evaluate(id, jitter, is_rare, |src| values[&src])?;
                    values.insert(id, value);
                }
                steps += cone.inner.len();
                Some(pair.map(|id| values[&id]))
            };
            let [expected, actual] = run(0)?;
            is_telling |= expected.quality != Quality::Open;
            let differs =
                Tolerance::THOROUGH.tells_apart(expected, actual, |jitter| Some(run(jitter)?[0]));
            (self.steps, self.samples) = (self.steps + steps, self.samples + 1);
            if differs || (!is_telling && seed + 1 == count as u64) {
                let leaves = cone.leaves.iter().map(|&id| (id, values[&id])).collect();
                let first_new = lesson.map_or(pair[1], |own| own.0);
                let first_new = Some(first_new).filter(|&id| self.graph[id].side == 1);
                return Some(Some(Counterexample {
                    leaves,
                    is_rare: is_rare && differs,
                    first_new,
                }));
            }
        }
        (self.steps < STEPS).then_some(None)
    }
}
