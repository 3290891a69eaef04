//! The graph along which divergence spreads, and the search over it.

use std::collections::VecDeque;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::Level;
use super::sources::Reason;
use nir_ir::{DefId, IfId, InstrId, LoopId, Origin, Release};

/// Something that may be divergent. The first nodes are the instructions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node(u32);
entity_impl!(Node, "node");

impl Node {
    pub(super) fn of(instr: InstrId) -> Self {
        Self(instr.as_u32())
    }
}

/// What a node stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fact {
    /// A def, or a jump that only some lanes take.
    Instr(DefId),
    Branch(IfId),
    /// Any of its inputs.
    Any,
    /// Both of its two inputs.
    Both,
    /// Its input, but only if Mesa iterates over the loop again afterwards.
    Carried,
    /// Lines that are missing.
    Gap(Origin),
    /// Its instruction, as only some of the possible releases see it.
    Disputed(Dispute),
}

/// A rule that changed between the releases that a dump may be of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dispute {
    pub change: Release,
    pub is_newly_divergent: bool,
}

/// Edges order as Mesa comes to them in one visit of the body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub position: u32,
    pub to: Node,
    /// It leads back to a phi in this loop's header.
    pub closes: PackedOption<LoopId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct EdgeId(u32);
entity_impl!(EdgeId);

pub(super) struct Graph {
    facts: PrimaryMap<Node, Fact>,
    last_edges: PrimaryMap<Node, PackedOption<EdgeId>>,
    /// Each with the previous edge from the same node.
    edges: PrimaryMap<EdgeId, (Edge, PackedOption<EdgeId>)>,
    pub sources: Vec<(Edge, Reason)>,
    /// Given to new edges.
    pub position: u32,
}

impl Graph {
    pub(super) fn new(num_instrs: usize) -> Self {
        Self {
            facts: (0..num_instrs).map(|index| Fact::Instr(InstrId::new(index))).collect(),
            last_edges: vec![None.into(); num_instrs].into(),
            edges: PrimaryMap::with_capacity(2 * num_instrs),
            sources: Vec::new(),
            position: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.facts.len()
    }

    pub(super) fn fact(&self, node: Node) -> Fact {
        self.facts[node]
    }

    pub(super) fn add(&mut self, fact: Fact) -> Node {
        self.last_edges.push(None.into());
        self.facts.push(fact)
    }

    /// An edge to `to` at the current position.
    pub(super) fn edge(&self, to: Node) -> Edge {
        Edge { position: self.position, to, closes: None.into() }
    }

    pub(super) fn add_edge(&mut self, from: Node, edge: Edge) {
        self.last_edges[from] = self.edges.push((edge, self.last_edges[from])).into();
    }

    pub(super) fn link(&mut self, from: impl Into<Option<Node>>, to: Node) {
        if let Some(from) = from.into() {
            self.add_edge(from, self.edge(to));
        }
    }

    pub(super) fn add_source(&mut self, node: Node, reason: Reason) {
        self.sources.push((self.edge(node), reason));
    }

    /// `None` stands for what is never divergent.
    pub(super) fn any(&mut self, a: Option<Node>, b: Option<Node>) -> Option<Node> {
        if a.is_none() || b.is_none() || a == b {
            return a.or(b);
        }
        let node = self.add(Fact::Any);
        self.link(a, node);
        self.link(b, node);
        Some(node)
    }

    pub(super) fn edges_from(&self, node: Node) -> impl Iterator<Item = Edge> {
        let ids =
            std::iter::successors(self.last_edges[node].expand(), |&id| self.edges[id].1.expand());
        ids.map(|id| self.edges[id].0)
    }

    /// Notes that one input has arrived, and tells whether that is enough.
    pub(super) fn is_satisfied(&self, node: Node, has_one_input: &mut [bool]) -> bool {
        self.facts[node] != Fact::Both || std::mem::replace(&mut has_one_input[node.index()], true)
    }

    /// Searches from the surest sources to the least sure: those that are divergent in all
    /// releases, the `marked` defs, what is divergent in some releases, and the unknown.
    pub(super) fn solve(&self, marked: &[DefId], is_carried: impl Fn(Node) -> bool) -> Solution {
        let mut search = Search {
            graph: self,
            is_carried,
            causes: vec![None; self.len()],
            has_one_input: vec![false; self.len()],
            disputed: Vec::new(),
        };
        let start = |reason| Cause { reason, is_disputed: false, from: None.into() };
        let sources = |level| {
            let sources = self.sources.iter().filter(move |(_, reason)| reason.level() == level);
            sources.map(move |&(edge, reason)| (edge.to, start(reason)))
        };
        search.spread(sources(Level::Divergent));
        // One at a time, so that a mark explains those that follow from it.
        marked.iter().for_each(|&def| search.spread([(Node::of(def), start(Reason::Marked))]));
        let disputed = std::mem::take(&mut search.disputed).into_iter();
        search.spread(disputed.map(|(node, cause)| (node, Cause { is_disputed: true, ..cause })));
        search.spread(sources(Level::Unknown));
        Solution { facts: PrimaryMap::new(), causes: search.causes }
    }
}

struct Search<'a, F> {
    graph: &'a Graph,
    is_carried: F,
    causes: Vec<Option<Cause>>,
    has_one_input: Vec<bool>,
    /// What waits until all that is divergent in every release has been found.
    disputed: Vec<(Node, Cause)>,
}

impl<F: Fn(Node) -> bool> Search<'_, F> {
    fn spread(&mut self, starts: impl IntoIterator<Item = (Node, Cause)>) {
        let mut queue: VecDeque<_> =
            starts.into_iter().filter(|&(node, cause)| self.reach(node, cause)).collect();
        while let Some((node, cause)) = queue.pop_front() {
            let cause = Cause { from: node.into(), ..cause };
            for Edge { to, .. } in self.graph.edges_from(node) {
                if !self.reach(to, cause) {
                    continue;
                }
                // Only instructions and branches count as steps of a chain.
                match self.graph.facts[to] {
                    Fact::Instr(_) | Fact::Branch(_) => queue.push_back((to, cause)),
                    _ => queue.push_front((to, cause)),
                }
            }
        }
    }

    /// Tells whether `cause` is the first to get through to `node`.
    fn reach(&mut self, node: Node, cause: Cause) -> bool {
        if self.causes[node.index()].is_some() {
            return false;
        }
        let is_divergent = cause.reason.level() == Level::Divergent;
        match self.graph.facts[node] {
            // The replay of Mesa's visits does not start from marks.
            Fact::Carried
                if is_divergent && cause.reason != Reason::Marked && !(self.is_carried)(node) =>
            {
                return false;
            }
            Fact::Disputed(_) if is_divergent && !cause.is_disputed => {
                self.disputed.push((node, cause));
                return false;
            }
            _ if !self.graph.is_satisfied(node, &mut self.has_one_input) => return false,
            _ => {}
        }
        self.causes[node.index()] = Some(cause);
        true
    }
}

/// Why a node is not uniform.
#[derive(Clone, Copy, Debug)]
struct Cause {
    /// That of the source where the chain starts.
    reason: Reason,
    is_disputed: bool,
    from: PackedOption<Node>,
}

/// The result for every node.
#[derive(Clone, Debug, Default)]
pub(super) struct Solution {
    facts: PrimaryMap<Node, Fact>,
    causes: Vec<Option<Cause>>,
}

impl Solution {
    /// Chains can be followed only after this.
    pub(super) fn keep_facts_of(&mut self, graph: Graph) {
        self.facts = graph.facts;
    }

    pub(super) fn reason(&self, node: Node) -> Option<Reason> {
        self.causes[node.index()].map(|cause| cause.reason)
    }

    pub(super) fn level(&self, node: Node) -> Level {
        self.reason(node).map_or(Level::Uniform, Reason::level)
    }

    pub(super) fn is_disputed(&self, node: Node) -> bool {
        self.causes[node.index()].is_some_and(|cause| cause.is_disputed)
    }

    /// From `node` back to its source.
    pub(super) fn chain(&self, node: Node) -> impl Iterator<Item = Fact> {
        std::iter::successors(Some(node), |node| self.causes[node.index()]?.from.expand())
            .map(|node| self.facts[node])
    }
}
