//! The control-flow graph that a body's structure implies.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{BlockId, Body, CfEvent, LoopId};

#[derive(Clone, Debug, Default)]
struct Node {
    number: Option<u32>,
    innermost_loop: Option<LoopId>,
    preds: SmallVec<[BlockId; 2]>,
    succs: SmallVec<[BlockId; 2]>,
}

/// Edges and program order. It holds until control flow or a jump changes.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<BlockId>,
    nodes: SecondaryMap<BlockId, Node>,
}

impl Cfg {
    pub fn new(body: &Body) -> Self {
        let mut cfg = Self { order: Vec::new(), nodes: SecondaryMap::new() };
        cfg.nodes.resize(body.block_capacity());
        let mut loops = Vec::new();
        for event in body.walk().chain([CfEvent::Block(body.end_block())]) {
            match event {
                CfEvent::Loop(id) => loops.push(id),
                CfEvent::EndLoop(_) => _ = loops.pop(),
                CfEvent::Block(block) => cfg.add(body, block, loops.last().copied()),
                _ => {}
            }
        }
        cfg
    }

    fn add(&mut self, body: &Body, block: BlockId, innermost_loop: Option<LoopId>) {
        let succs = body.successors_in(block, || innermost_loop);
        for &succ in &succs {
            if self.nodes[succ].preds.last() != Some(&block) {
                self.nodes[succ].preds.push(block);
            }
        }
        let node = &mut self.nodes[block];
        (node.number, node.innermost_loop, node.succs) =
            (Some(self.order.len() as u32), innermost_loop, succs);
        self.order.push(block);
    }

    /// All blocks in program order, the end block last.
    pub fn blocks(&self) -> &[BlockId] {
        &self.order
    }

    /// The 2 of `b2`: the position in program order. `u32::MAX` if the block is not in the body.
    pub fn number(&self, block: BlockId) -> u32 {
        self.nodes[block].number.unwrap_or(u32::MAX)
    }

    /// In program order.
    pub fn preds(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].preds
    }

    pub fn succs(&self, block: BlockId) -> &[BlockId] {
        &self.nodes[block].succs
    }

    pub fn innermost_loop(&self, block: BlockId) -> Option<LoopId> {
        self.nodes[block].innermost_loop
    }

    /// Whether `block` is inside the loop, at any depth.
    pub fn loop_contains(&self, body: &Body, id: LoopId, block: BlockId) -> bool {
        (self.number(body[id].header())..self.number(body[id].after()))
            .contains(&self.number(block))
    }
}
