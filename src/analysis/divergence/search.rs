//! The best cause of each node, by Dijkstra's search, and its repair after a few edges change.
//!
//! Causes have a total order, and each node has the best that its inputs offer. So the result does
//! not depend on the order of the search, and a repair ends with what a new search would find.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Level;
use super::graph::{Fact, Graph, Node};
use super::sources::Reason;
use nir_ir::DefId;

/// How sure a cause is, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u32);

impl Rank {
    const ALL_RELEASES: Self = Self(0);
    const SOME_RELEASES: Self = Self(u32::MAX - 1);
    const UNKNOWN: Self = Self(u32::MAX);

    /// An earlier mark explains those that follow from it.
    fn of_mark(nth: usize) -> Self {
        Self(1 + nth as u32)
    }
}

/// Why a node is not uniform. The lesser is the better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Cause {
    rank: Rank,
    steps: u32,
    /// That of the source where the chain starts.
    reason: Reason,
}

/// What a cause comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Verdict {
    pub level: Level,
    /// It is divergent in only some of the possible releases.
    pub is_disputed: bool,
}

impl Verdict {
    fn of(cause: Option<Cause>) -> Self {
        Self {
            level: cause.map_or(Level::Uniform, |cause| cause.reason.level()),
            is_disputed: cause.is_some_and(|cause| cause.rank == Rank::SOME_RELEASES),
        }
    }
}

/// The cause that a node gets from an input's.
fn passed_on(cause: Cause, to: Fact) -> Cause {
    match to {
        // Every cycle has one of these, so no chain can lead back to itself.
        Fact::Instr(_) | Fact::Branch(_) | Fact::Carried => {
            Cause { steps: cause.steps + 1, ..cause }
        }
        Fact::Disputed(_) => Cause { rank: cause.rank.max(Rank::SOME_RELEASES), ..cause },
        Fact::Any | Fact::Both | Fact::Gap(_) => cause,
    }
}

type Queue = BinaryHeap<Reverse<(Cause, Node)>>;

/// A graph with the result for every node.
#[derive(Clone, Debug, Default)]
pub(super) struct Solution {
    pub graph: Graph,
    causes: SecondaryMap<Node, Option<Cause>>,
}

impl Solution {
    pub(super) fn unsolved(graph: Graph) -> Self {
        Self { graph, causes: SecondaryMap::new() }
    }

    /// The `marked` defs are sources too.
    pub(super) fn solve(&mut self, marked: &[DefId], is_carried: impl Fn(Node) -> bool) {
        self.causes.clear();
        self.causes.resize(self.graph.len());
        let mut queue = Queue::new();
        for node in (0..self.graph.len()).map(Node::new) {
            self.offer(node, self.own_cause(node), &mut queue);
        }
        for (nth, &def) in marked.iter().enumerate() {
            let cause = Cause { rank: Rank::of_mark(nth), steps: 0, reason: Reason::Marked };
            self.offer(Node::of(def), Some(cause), &mut queue);
        }
        let mut has_one_input = vec![false; self.graph.len()];
        self.spread(queue, |solution, node, reason| match solution.graph.fact(node) {
            // The replay of Mesa's visits does not start from marks.
            Fact::Carried => {
                reason.level() != Level::Divergent || reason == Reason::Marked || is_carried(node)
            }
            _ => solution.graph.is_satisfied(node, &mut has_one_input),
        });
    }

    /// Follows a change to the inputs of some nodes, in a solution that has no marked defs. The
    /// causes that have lost their ground are dropped, and the search resumes around them.
    ///
    /// Gives the nodes that have another verdict now, each with its old one. `None` if the change
    /// gets to a node that does more than pass on its best input.
    pub(super) fn repair(&mut self, rewired: &[Node]) -> Option<Vec<(Node, Verdict)>> {
        let mut old = FxHashMap::default();
        let mut suspects = rewired.to_vec();
        while let Some(node) = suspects.pop() {
            let is_groundless =
                |&cause: &Cause| self.best_offer(node).is_none_or(|best| cause < best);
            let Some(cause) = self.causes[node].filter(is_groundless) else { continue };
            old.insert(node, self.causes[node].take());
            let users = self.graph.edges_from(node).map(|edge| edge.to);
            suspects.extend(
                users.filter(|&to| Some(passed_on(cause, self.graph.fact(to))) <= self.causes[to]),
            );
        }

        let mut queue = Queue::new();
        for node in old.keys().chain(rewired).copied().collect::<Vec<_>>() {
            let cause = self.causes[node];
            if self.offer(node, self.best_offer(node), &mut queue) {
                old.entry(node).or_insert(cause);
            }
        }
        self.spread(queue, |solution, node, _| {
            old.entry(node).or_insert(solution.causes[node]);
            true
        });

        let is_gate =
            |node| matches!(self.graph.fact(node), Fact::Both | Fact::Carried | Fact::Disputed(_));
        if old.keys().any(|&node| self.graph.edges_from(node).any(|edge| is_gate(edge.to))) {
            return None;
        }
        let verdicts = old.into_iter().map(|(node, cause)| (node, Verdict::of(cause)));
        Some(verdicts.filter(|&(node, old)| old != self.verdict(node)).collect())
    }

    /// `admits` is asked before a node gets a better cause, and may refuse it.
    fn spread(&mut self, mut queue: Queue, mut admits: impl FnMut(&Self, Node, Reason) -> bool) {
        while let Some(Reverse((cause, node))) = queue.pop() {
            if self.causes[node] != Some(cause) {
                continue;
            }
            for to in self.graph.edges_from(node).map(|edge| edge.to) {
                let cause = passed_on(cause, self.graph.fact(to));
                if self.causes[to].is_none_or(|own| cause < own) && admits(self, to, cause.reason) {
                    self.causes[to] = Some(cause);
                    queue.push(Reverse((cause, to)));
                }
            }
        }
    }

    /// Tells whether the cause is better than the node's.
    fn offer(&mut self, node: Node, cause: Option<Cause>, queue: &mut Queue) -> bool {
        let Some(cause) = cause.filter(|&cause| self.causes[node].is_none_or(|own| cause < own))
        else {
            return false;
        };
        self.causes[node] = Some(cause);
        queue.push(Reverse((cause, node)));
        true
    }

    fn own_cause(&self, node: Node) -> Option<Cause> {
        let reason = self.graph.own_reason(node)?;
        let rank =
            if reason.level() == Level::Unknown { Rank::UNKNOWN } else { Rank::ALL_RELEASES };
        let cause = passed_on(Cause { rank, steps: 0, reason }, self.graph.fact(node));
        Some(Cause { steps: 0, ..cause })
    }

    fn offer_of(&self, input: Node, node: Node) -> Option<Cause> {
        Some(passed_on(self.causes[input]?, self.graph.fact(node)))
    }

    fn best_offer(&self, node: Node) -> Option<Cause> {
        let offers = self.graph.inputs(node).filter_map(|input| self.offer_of(input, node));
        offers.chain(self.own_cause(node)).min()
    }

    pub(super) fn reason(&self, node: Node) -> Option<Reason> {
        self.causes[node].map(|cause| cause.reason)
    }

    pub(super) fn verdict(&self, node: Node) -> Verdict {
        Verdict::of(self.causes[node])
    }

    pub(super) fn level(&self, node: Node) -> Level {
        self.verdict(node).level
    }

    /// From `node` back to its source. Of equal inputs, it takes the first.
    pub(super) fn chain(&self, node: Node) -> impl Iterator<Item = Fact> {
        let previous = |&node: &Node| {
            let cause = self.causes[node].filter(|&cause| Some(cause) != self.own_cause(node))?;
            let inputs = self.graph.inputs(node);
            inputs.filter(|&input| self.offer_of(input, node) == Some(cause)).last()
        };
        std::iter::successors(Some(node), previous).map(|node| self.graph.fact(node))
    }
}
