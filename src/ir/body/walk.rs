//! Visiting control flow in program order, with no recursion.

use std::iter::successors;

use super::{BlockId, Body, CfList, CfNode, IfId, LoopId, Parent};

/// One step of a walk: a block, or a line of control flow as Mesa prints it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CfEvent {
    Block(BlockId),
    If(IfId),
    Else(IfId),
    EndIf(IfId),
    Loop(LoopId),
    Continue(LoopId),
    EndLoop(LoopId),
}

impl Body {
    /// The whole body, less the end block.
    pub fn walk(&self) -> impl Iterator<Item = CfEvent> {
        self.walk_list(self.top)
    }

    /// `list` and all that is nested in it.
    pub fn walk_list(&self, list: CfList) -> impl Iterator<Item = CfEvent> {
        let last = CfEvent::Block(list.last);
        successors(Some(CfEvent::Block(list.first)), move |&event| {
            if event == last { None } else { self.event_after(event) }
        })
    }

    /// The blocks in program order, less the end block.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.blocks_in(self.top)
    }

    /// The blocks of `list` at any depth.
    pub fn blocks_in(&self, list: CfList) -> impl Iterator<Item = BlockId> {
        self.walk_list(list)
            .filter_map(|event| if let CfEvent::Block(block) = event { Some(block) } else { None })
    }

    /// The blocks of `list` itself, without nested ones.
    pub fn direct_blocks(&self, list: CfList) -> impl Iterator<Item = BlockId> {
        successors(Some(list.first), move |&block| {
            Some(match self[block].next.filter(|_| block != list.last)? {
                CfNode::Block(next) => next,
                CfNode::If(id) => self[id].after,
                CfNode::Loop(id) => self[id].after,
            })
        })
    }

    /// Every `if`, inner ones first.
    pub fn ifs(&self) -> impl Iterator<Item = IfId> {
        self.walk().filter_map(|event| if let CfEvent::EndIf(id) = event { Some(id) } else { None })
    }

    /// Every loop, inner ones first.
    pub fn loops(&self) -> impl Iterator<Item = LoopId> {
        self.walk()
            .filter_map(|event| if let CfEvent::EndLoop(id) = event { Some(id) } else { None })
    }

    /// The step that follows `event`, for a walk that edits the body as it goes.
    pub fn event_after(&self, event: CfEvent) -> Option<CfEvent> {
        Some(match event {
            CfEvent::Block(block) => match (self[block].next, self[block].parent) {
                (Some(CfNode::Block(next)), _) => CfEvent::Block(next),
                (Some(CfNode::If(id)), _) => CfEvent::If(id),
                (Some(CfNode::Loop(id)), _) => CfEvent::Loop(id),
                (None, Parent::Then(id)) => CfEvent::Else(id),
                (None, Parent::Else(id)) => CfEvent::EndIf(id),
                (None, Parent::Loop(id)) if self[id].continue_list.is_some() => {
                    CfEvent::Continue(id)
                }
                (None, Parent::Loop(id) | Parent::Continue(id)) => CfEvent::EndLoop(id),
                (None, Parent::Body | Parent::Detached) => return None,
            },
            CfEvent::If(id) => CfEvent::Block(self[id].then_list.first),
            CfEvent::Else(id) => CfEvent::Block(self[id].else_list.first),
            CfEvent::EndIf(id) => CfEvent::Block(self[id].after),
            CfEvent::Loop(id) => CfEvent::Block(self[id].header()),
            CfEvent::Continue(id) => CfEvent::Block(self[id].continue_target()),
            CfEvent::EndLoop(id) => CfEvent::Block(self[id].after),
        })
    }
}
