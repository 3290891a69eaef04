//! The graph along which divergence spreads.

use std::iter::successors;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::Level;
use super::sources::Reason;
use nir_ir::{DefId, IfId, InstrId, LoopId, Origin, Release};

/// Something that may be divergent. The first nodes are the instructions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
entity_impl!(EdgeId, "edge");

#[derive(Clone, Copy, Debug)]
struct Vertex {
    fact: Fact,
    /// Why it is not uniform, whatever its inputs are.
    own: Option<Reason>,
    last_out: PackedOption<EdgeId>,
    last_in: PackedOption<EdgeId>,
}

/// An edge in the lists of its two ends.
#[derive(Clone, Copy, Debug)]
struct Link {
    from: Node,
    edge: Edge,
    previous_out: PackedOption<EdgeId>,
    previous_in: PackedOption<EdgeId>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Graph {
    vertices: PrimaryMap<Node, Vertex>,
    links: PrimaryMap<EdgeId, Link>,
    /// Given to new edges.
    pub position: u32,
    /// Where Mesa first comes to each node that is divergent by itself.
    pub first_visits: Vec<Edge>,
}

impl Graph {
    /// It has nodes to spare for the instructions that patches add.
    pub(super) fn new(num_instrs: usize) -> Self {
        let mut graph = Self {
            vertices: PrimaryMap::with_capacity(2 * num_instrs),
            links: PrimaryMap::with_capacity(3 * num_instrs),
            ..Self::default()
        };
        for index in 0..num_instrs + num_instrs / 64 + 16 {
            graph.add(Fact::Instr(InstrId::new(index)));
        }
        graph
    }

    pub(super) fn len(&self) -> usize {
        self.vertices.len()
    }

    pub(super) fn has_node_for(&self, instr: InstrId) -> bool {
        self.vertices.get(Node::of(instr)).is_some_and(|own| own.fact == Fact::Instr(instr))
    }

    pub(super) fn fact(&self, node: Node) -> Fact {
        self.vertices[node].fact
    }

    pub(super) fn own_reason(&self, node: Node) -> Option<Reason> {
        self.vertices[node].own
    }

    pub(super) fn add(&mut self, fact: Fact) -> Node {
        self.vertices.push(Vertex { fact, own: None, last_out: None.into(), last_in: None.into() })
    }

    /// An edge to `to` at the current position.
    pub(super) fn edge(&self, to: Node) -> Edge {
        Edge { position: self.position, to, closes: None.into() }
    }

    pub(super) fn add_edge(&mut self, from: Node, edge: Edge) {
        let id = self.links.next_key().into();
        let previous_out = std::mem::replace(&mut self.vertices[from].last_out, id);
        let previous_in = std::mem::replace(&mut self.vertices[edge.to].last_in, id);
        self.links.push(Link { from, edge, previous_out, previous_in });
    }

    pub(super) fn link(&mut self, from: impl Into<Option<Node>>, to: Node) {
        if let Some(from) = from.into() {
            self.add_edge(from, self.edge(to));
        }
    }

    pub(super) fn add_source(&mut self, node: Node, reason: Reason) {
        let own = &mut self.vertices[node].own;
        *own = Some(own.map_or(reason, |own| own.min(reason)));
        if reason.level() == Level::Divergent {
            self.first_visits.push(self.edge(node));
        }
    }

    /// Replaces all that a node depends on. The new edges have no true position.
    pub(super) fn rewire(&mut self, node: Node, own: Option<Reason>, inputs: &[Node]) {
        let mut next = self.vertices[node].last_in.take();
        while let Some(id) = next {
            let Link { from, previous_out, previous_in, .. } = self.links[id];
            let later = self.ids_from(from).take_while(|&other| other != id).last();
            match later {
                Some(later) => self.links[later].previous_out = previous_out,
                None => self.vertices[from].last_out = previous_out,
            }
            next = previous_in.expand();
        }
        self.vertices[node].own = own;
        inputs.iter().for_each(|&from| self.link(from, node));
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

    fn ids_from(&self, node: Node) -> impl Iterator<Item = EdgeId> {
        successors(self.vertices[node].last_out.expand(), |&id| {
            self.links[id].previous_out.expand()
        })
    }

    pub(super) fn edges_from(&self, node: Node) -> impl Iterator<Item = Edge> {
        self.ids_from(node).map(|id| self.links[id].edge)
    }

    /// The nodes that lead to `node`, from the last that was linked to the first.
    pub(super) fn inputs(&self, node: Node) -> impl Iterator<Item = Node> {
        let previous = |&id: &EdgeId| self.links[id].previous_in.expand();
        successors(self.vertices[node].last_in.expand(), previous).map(|id| self.links[id].from)
    }

    /// Notes that one input has arrived, and tells whether that is enough.
    pub(super) fn is_satisfied(&self, node: Node, has_one_input: &mut [bool]) -> bool {
        self.fact(node) != Fact::Both || std::mem::replace(&mut has_one_input[node.index()], true)
    }
}
