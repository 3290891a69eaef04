//! Structured control flow. As in NIR, a list starts and ends with a block, and a block stands
//! between any two `if`s or loops. Only a body with gotos has blocks that follow blocks.

use cranelift_entity::packed_option::PackedOption;
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

use super::Body;
use crate::{BlockId, DefId, IfId, InstrId, Jump, LoopId, Mark, Origin, Src};

/// A member of a [`CfList`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CfNode {
    Block(BlockId),
    If(IfId),
    Loop(LoopId),
}

/// A sequence of cf nodes, by its ends. A copy goes stale when the control flow is edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CfList {
    pub first: BlockId,
    pub last: BlockId,
}

/// The list that a block stands in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Parent {
    Body,
    Then(IfId),
    Else(IfId),
    Loop(LoopId),
    Continue(LoopId),
    /// The end block, or a block that was extracted or deleted.
    #[default]
    Detached,
}

/// A basic block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub origin: Origin,
    pub mark: Option<Mark>,
    /// The 7 of `b7`, in a text whose blocks are not numbered by their position.
    pub number: Option<u32>,
    pub(super) parent: Parent,
    pub(super) previous: Option<CfNode>,
    pub(super) next: Option<CfNode>,
    pub(super) first_instr: PackedOption<InstrId>,
    pub(super) last_instr: PackedOption<InstrId>,
}

impl Block {
    pub(super) fn new(parent: Parent, origin: Origin) -> Self {
        Self { origin, parent, ..Self::default() }
    }

    pub fn parent(&self) -> Parent {
        self.parent
    }

    /// The `if` or loop that it follows.
    pub fn previous(&self) -> Option<CfNode> {
        self.previous
    }

    /// The cf node after it in its list.
    pub fn next(&self) -> Option<CfNode> {
        self.next
    }

    pub fn first_instr(&self) -> Option<InstrId> {
        self.first_instr.expand()
    }

    pub fn last_instr(&self) -> Option<InstrId> {
        self.last_instr.expand()
    }

    pub fn is_empty(&self) -> bool {
        self.first_instr.is_none()
    }
}

/// An `if`. It always has an else.
#[derive(Clone, Debug, PartialEq)]
pub struct If {
    pub origin: Origin,
    /// Such as `flatten`.
    pub hint: Option<SmolStr>,
    pub(super) condition: Src,
    pub(super) before: BlockId,
    pub(super) after: BlockId,
    pub(super) then_list: CfList,
    pub(super) else_list: CfList,
}

impl If {
    pub fn condition(&self) -> DefId {
        self.condition.def
    }

    pub fn before(&self) -> BlockId {
        self.before
    }

    pub fn after(&self) -> BlockId {
        self.after
    }

    pub fn then_list(&self) -> CfList {
        self.then_list
    }

    pub fn else_list(&self) -> CfList {
        self.else_list
    }
}

/// A loop, which only a jump leaves.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub origin: Origin,
    /// Such as `don't unroll`.
    pub hint: Option<SmolStr>,
    pub mark: Option<Mark>,
    pub(super) before: BlockId,
    pub(super) after: BlockId,
    pub(super) list: CfList,
    pub(super) continue_list: Option<CfList>,
}

impl Loop {
    pub fn before(&self) -> BlockId {
        self.before
    }

    pub fn after(&self) -> BlockId {
        self.after
    }

    pub fn header(&self) -> BlockId {
        self.list.first
    }

    pub fn list(&self) -> CfList {
        self.list
    }

    pub fn continue_list(&self) -> Option<CfList> {
        self.continue_list
    }

    /// Where a `continue` goes.
    pub fn continue_target(&self) -> BlockId {
        self.continue_list.unwrap_or(self.list).first
    }
}

impl Body {
    /// The outermost list.
    pub fn top(&self) -> CfList {
        self.top
    }

    pub fn start_block(&self) -> BlockId {
        self.top.first
    }

    /// The empty block that the body ends in. It is in no list.
    pub fn end_block(&self) -> BlockId {
        self.end_block
    }

    /// False once the `if` was deleted.
    pub fn holds_if(&self, id: IfId) -> bool {
        self[self[id].then_list.first].parent == Parent::Then(id)
    }

    /// The block before the `if` or loop that holds `block`.
    pub fn outer_block(&self, block: BlockId) -> Option<BlockId> {
        match self[block].parent {
            Parent::Then(id) | Parent::Else(id) => Some(self[id].before),
            Parent::Loop(id) | Parent::Continue(id) => Some(self[id].before),
            Parent::Body | Parent::Detached => None,
        }
    }

    /// Takes time in the nesting depth; [`Cfg`](crate::Cfg) knows it for all blocks.
    pub fn innermost_loop(&self, block: BlockId) -> Option<LoopId> {
        std::iter::successors(Some(block), |&inner| self.outer_block(inner)).find_map(|block| {
            match self[block].parent {
                Parent::Loop(id) | Parent::Continue(id) => Some(id),
                _ => None,
            }
        })
    }

    /// The jump that ends `block`.
    pub fn jump(&self, block: BlockId) -> Option<Jump> {
        self[self[block].last_instr()?].as_jump()
    }

    /// Where control goes from `block`. A `break` or `continue` outside a loop goes nowhere.
    pub fn successors(&self, block: BlockId) -> SmallVec<[BlockId; 2]> {
        self.successors_in(block, || self.innermost_loop(block))
    }

    pub fn successors_in(
        &self,
        block: BlockId,
        innermost_loop: impl FnOnce() -> Option<LoopId>,
    ) -> SmallVec<[BlockId; 2]> {
        match self.jump(block) {
            Some(Jump::Break) => innermost_loop().map(|id| self[id].after).into_iter().collect(),
            Some(Jump::Continue) => {
                innermost_loop().map(|id| self[id].continue_target()).into_iter().collect()
            }
            Some(Jump::Return | Jump::Halt | Jump::Abort) => smallvec![self.end_block],
            Some(Jump::Goto(target)) => smallvec![target],
            Some(Jump::GotoIf { then, otherwise }) => smallvec![otherwise, then],
            None => self.fallthrough(block),
        }
    }

    /// Where control would go from `block` if it had no jump.
    pub fn fallthrough(&self, block: BlockId) -> SmallVec<[BlockId; 2]> {
        match (self[block].next, self[block].parent) {
            (Some(CfNode::Block(next)), _) => smallvec![next],
            (Some(CfNode::If(id)), _) => {
                smallvec![self[id].then_list.first, self[id].else_list.first]
            }
            (Some(CfNode::Loop(id)), _) | (None, Parent::Continue(id)) => {
                smallvec![self[id].header()]
            }
            (None, Parent::Then(id) | Parent::Else(id)) => smallvec![self[id].after],
            (None, Parent::Loop(id)) => smallvec![self[id].continue_target()],
            (None, Parent::Body) => smallvec![self.end_block],
            (None, Parent::Detached) => smallvec![],
        }
    }
}
