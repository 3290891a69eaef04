//! The part of the graph in which two nodes can differ, and values on which they do.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Node, NodeId};
use crate::Value;

/// Two nodes and all that lies between them and their leaves, each list in the graph's order.
pub(super) struct Cone {
    pub pair: [NodeId; 2],
    pub leaves: Vec<NodeId>,
    pub inner: Vec<NodeId>,
}

impl Cone {
    /// Stops at the nodes that both reach and for which `is_free` holds.
    pub(super) fn new(graph: &Graph, pair: [NodeId; 2], is_free: impl Fn(NodeId) -> bool) -> Self {
        let (mut leaves, mut inner) = (Vec::new(), Vec::new());
        let mut reached = BTreeMap::from([(pair[0], 0b01), (pair[1], 0b10)]);
        while let Some((id, sides)) = reached.pop_last() {
            let entry = &graph[id];
            match entry.node {
                Node::Alu { .. } if sides == 0b11 && is_free(id) => leaves.push(id),
                _ if entry.node.is_input() => leaves.push(id),
                _ => {
                    inner.push(id);
                    entry.srcs().for_each(|src| *reached.entry(src).or_insert(0u8) |= sides);
                }
            }
        }
        leaves.reverse();
        inner.reverse();
        Self { pair, leaves, inner }
    }

    /// The nodes that the selections let through to the second of the pair.
    pub(super) fn selected(
        &self,
        graph: &Graph,
        values: &FxHashMap<NodeId, Value>,
    ) -> FxHashSet<NodeId> {
        let mut selected = FxHashSet::from_iter([self.pair[1]]);
        for id in self.inner.iter().rev() {
            match &graph[*id].node {
                _ if !selected.contains(id) => {}
                Node::Alu { alu, srcs, .. } if alu.op.name().contains("csel") => {
                    let is_taken = |arm: &NodeId| values[arm].scalar == values[id].scalar;
                    selected.extend(srcs[1..].iter().map(|src| src[0]).filter(is_taken));
                    selected.insert(srcs[0][0]);
                }
                _ => selected.extend(graph[*id].srcs()),
            }
        }
        selected
    }
}

/// Values on which two nodes differ.
#[derive(Clone)]
pub(super) struct Counterexample {
    pub leaves: Vec<(NodeId, Value)>,
    pub rarity: Rarity,
    /// The first node that was itself told apart from the one it resembles, or else the second.
    pub first_new: NodeId,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rarity {
    Ordinary,
    /// Ordinary values did not show it.
    Rare,
    /// Free inputs show it, but no sample of the values that they come from selected it.
    Hidden,
    /// The first node was never defined, or a new one never selected, so that was not compared.
    Untold,
}
