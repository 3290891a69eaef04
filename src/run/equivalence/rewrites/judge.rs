//! Tells two nodes apart on made-up values of the nodes that both are computed from.

use rustc_hash::FxHashMap;

use super::cone::{Cone, Counterexample, Rarity};
use super::graph::{Graph, NodeId};
use super::proof::Proofs;
use crate::compare::Tolerance;
use crate::seeds::Extremes;
use crate::{Quality, Value, mix};

/// So many samples have no extreme values.
const ORDINARY: u64 = 8;
/// How many nodes are evaluated for one pair, and for all.
const STEPS_PER_PAIR: usize = 6_000;
const STEPS: usize = 1_500_000;
/// How many times as many samples a pair gets while they have not shown all of it.
const PATIENCE: usize = 4;

/// Boolean nodes, each with the value that a difference needs.
type Switches = Vec<(NodeId, bool)>;

pub(super) struct Judge<'a> {
    pub graph: Graph<'a>,
    /// For a new node, the rare values that told it from a lookalike. Its users meet them again.
    lessons: FxHashMap<NodeId, Vec<(NodeId, Value)>>,
    steps: usize,
    pub samples: u64,
    /// It gets the pairs that no sample tells apart.
    pub proofs: Option<Proofs<'a>>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(graph: Graph<'a>, proofs: Option<Proofs<'a>>) -> Self {
        Self { graph, lessons: FxHashMap::default(), steps: 0, samples: 0, proofs }
    }

    /// `None` if a node cannot be evaluated, or all steps are spent.
    pub(super) fn tell_apart(&mut self, pair: [NodeId; 2]) -> Option<Option<Counterexample>> {
        if pair[0] == pair[1] {
            return Some(None);
        }
        let near = Cone::new(&self.graph, pair, |_| true);
        let mut found = self.sample(&near, &mut None)?;
        // A pass may know the range of a value from the way it is computed.
        if let Some(first) = found.clone()
            && let far = Cone::new(&self.graph, pair, |id| self.graph.is_scrambled(id))
            && far.leaves != near.leaves
        {
            let mut unmet = (first.rarity != Rarity::Untold).then(|| self.switches(&near, &first));
            let hidden = Counterexample { rarity: Rarity::Hidden, ..first };
            found = self.sample(&far, &mut unmet)?.or(unmet.map(|_| hidden));
        }
        let found = found.or_else(|| self.proofs.as_mut()?.refute(&self.graph, &near));
        if let Some(found) = found.as_ref().filter(|found| found.rarity == Rarity::Rare) {
            self.lessons.insert(pair[1], found.leaves.clone());
        }
        Some(found)
    }

    /// Samples that never select what differs say nothing of it.
    fn switches(&self, cone: &Cone, found: &Counterexample) -> Switches {
        let agrees_if_flipped = |id: NodeId, old: bool| {
            let mut values: FxHashMap<_, _> = found.leaves.iter().copied().collect();
            values.insert(id, Value::exact(nir_ir::Scalar::from_bool(!old, 1)));
            for &id in &cone.inner {
                values.insert(id, self.graph.evaluate(id, 0, true, |src| values[&src])?);
            }
            Some(values[&cone.pair[0]].scalar == values[&cone.pair[1]].scalar)
        };
        let booleans = found.leaves.iter().filter(|own| self.graph[own.0].bit_size == 1);
        let booleans = booleans.map(|&(id, value)| (id, value.scalar.as_bool()));
        booleans.filter(|&(id, old)| agrees_if_flipped(id, old) == Some(true)).collect()
    }

    /// `unmet` becomes `None` once a sample has set all its switches.
    fn sample(
        &mut self,
        cone: &Cone,
        unmet: &mut Option<Switches>,
    ) -> Option<Option<Counterexample>> {
        let constants = cone.inner.iter().filter_map(|&id| self.graph[id].node.as_const());
        let constants = constants.filter(|own| own.bit_size() > 1).collect();
        let mut extremes = Extremes { constants, share: 0 };
        let lessons: Vec<_> =
            cone.inner.iter().filter_map(|id| Some((*id, self.lessons.get(id)?))).collect();
        let count = if cone.leaves.is_empty() {
            1
        } else {
            (STEPS_PER_PAIR / cone.inner.len().max(6)).max(96)
        };
        let (mut values, mut is_telling) = (FxHashMap::default(), false);
        let is_new = |&id: &NodeId| self.graph.is_new_arithmetic(id);
        // Each new node that no ordinary sample has selected, and whether a rare one has. Extreme
        // values mask most differences. With known ranges, an arm may be dead.
        let mut unselected: Vec<_> =
            cone.inner.iter().copied().filter(is_new).map(|id| (id, unmet.is_some())).collect();
        let last = (count * PATIENCE) as u64;
        for seed in 0..=last {
            if seed >= count as u64 && is_telling && unselected.is_empty() {
                break;
            }
            let is_rare = (ORDINARY..count as u64).contains(&seed);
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
                Some(cone.pair.map(|id| values[&id]))
            };
            let [expected, actual] = run(0)?;
            is_telling |= expected.quality != Quality::Open;
            let differs =
                Tolerance::THOROUGH.tells_apart(expected, actual, |jitter| Some(run(jitter)?[0]));
            if expected.quality != Quality::Open && !unselected.is_empty() {
                let selected = cone.selected(&self.graph, &values);
                unselected.retain(|own| is_rare || !selected.contains(&own.0));
                unselected.iter_mut().for_each(|own| own.1 |= selected.contains(&own.0));
            }
            let is_set = |(id, wanted): &(NodeId, bool)| {
                values.get(id).is_none_or(|own: &Value| own.scalar.as_bool() == *wanted)
            };
            unmet.take_if(|switches| expected.is_defined() && switches.iter().all(is_set));
            // Patience with one pair must not end the check of the others.
            self.steps += if seed < count as u64 { steps } else { 0 };
            self.samples += 1;
            if differs || (seed == last && !(is_telling && unselected.iter().all(|own| own.1))) {
                let leaves = cone.leaves.iter().map(|&id| (id, values[&id])).collect();
                let first_new = lesson.map_or(cone.pair[1], |own| own.0);
                let rarity = match (differs, is_rare) {
                    (false, _) => Rarity::Untold,
                    (_, true) => Rarity::Rare,
                    (_, false) => Rarity::Ordinary,
                };
                return Some(Some(Counterexample { leaves, rarity, first_new }));
            }
        }
        (self.steps < STEPS).then_some(None)
    }
}
