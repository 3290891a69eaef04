//! The order in which Mesa finds things divergent.
//!
//! Mesa visits a loop again whenever a header phi has become divergent, and keeps the divergent
//! breaks and continues that it has met. They then mark blocks that stand before them. Taking the
//! graph's edges from a heap, by position, gives the same order without revisiting anything.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use super::build::{LoopNodes, Loops};
use super::graph::{Edge, Fact, Graph, Node};
use nir_ir::LoopId;

/// When things happened, counted from one. Zero is never.
#[derive(Default)]
pub(super) struct Timeline {
    reached: SecondaryMap<Node, u32>,
    pub last_repeat: SecondaryMap<LoopId, u32>,
}

impl Timeline {
    pub(super) fn has_reached(&self, node: Node) -> bool {
        self.reached[node] != 0
    }

    pub(super) fn reached_before(&self, node: Node, time: u32) -> bool {
        (1..time).contains(&self.reached[node])
    }
}

pub(super) fn replay(graph: &Graph, first_visits: Vec<Edge>, loops: &Loops) -> Timeline {
    let mut timeline = Timeline::default();
    let Some(end) = loops.values().map(|nodes| nodes.end).max() else { return timeline };
    timeline.reached.resize(graph.len());
    let mut pending: BinaryHeap<_> = first_visits.into_iter().map(Reverse).collect();
    let mut has_one_input = vec![false; graph.len()];
    let (mut time, mut repeating, mut for_next_visit) = (0, None, Vec::new());
    loop {
        time += 1;
        let next = pending.peek().map_or(u32::MAX, |next| next.0.position);
        if let Some(id) = repeating.take_if(|id| next > loops[id].end) {
            let LoopNodes { continues, carried, .. } = loops[&id];
            timeline.last_repeat[id] = time;
            pending.extend(for_next_visit.drain(..));
            if timeline.has_reached(continues) {
                pending.push(Reverse(carried));
            }
            continue;
        }
        let Some(Reverse(edge)) = pending.pop().filter(|_| next <= end) else { return timeline };
        if timeline.has_reached(edge.to) || !graph.is_satisfied(edge.to, &mut has_one_input) {
            continue;
        }
        timeline.reached[edge.to] = time;
        repeating = repeating.or(edge.closes.expand());
        for out in graph.edges_from(edge.to) {
            if timeline.has_reached(out.to) || graph.fact(out.to) == Fact::Carried {
                continue;
            }
            if repeating.is_some() && out.position <= edge.position {
                for_next_visit.push(Reverse(out));
            } else {
                pending.push(Reverse(out));
            }
        }
    }
}
