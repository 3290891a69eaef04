//! Editing control flow. All of it comes down to splitting a block and joining two.
//!
//! Phis keep naming the right predecessor when an edge moves to another block. The caller sees to
//! phis whose edges it adds or removes. A split costs the instructions after the cursor, so a pass
//! that splits one block many times should go backwards.

use super::{
    Block, BlockId, Body, CfEvent, CfList, CfNode, Cursor, If, IfId, Loop, LoopId, Parent, Use,
};
use crate::{DefId, InstrId, Origin};

impl Body {
    /// Inserts an `if` with empty branches. The block before it keeps its id.
    pub fn insert_if(&mut self, cursor: Cursor, condition: DefId, origin: Origin) -> IfId {
        let (before, after) = self.split(self.resolve(cursor));
        let id = self.ifs.next_key();
        let then_list = self.new_list(Parent::Then(id), origin);
        let else_list = self.new_list(Parent::Else(id), origin);
        self.ifs.push(If {
            origin,
            hint: None,
            condition: condition.into(),
            before,
            after,
            then_list,
            else_list,
        });
        self.record(Use::of_if(id));
        self[before].next = Some(CfNode::If(id));
        self[after].previous = Some(CfNode::If(id));
        id
    }

    /// Inserts an empty loop. The block before it keeps its id.
    pub fn insert_loop(&mut self, cursor: Cursor, origin: Origin) -> LoopId {
        let (before, after) = self.split(self.resolve(cursor));
        let list = self.new_list(Parent::Loop(self.loops.next_key()), origin);
        let id = self.loops.push(Loop {
            origin,
            hint: None,
            mark: None,
            before,
            after,
            list,
            continue_list: None,
        });
        self[before].next = Some(CfNode::Loop(id));
        self[after].previous = Some(CfNode::Loop(id));
        id
    }

    /// Gives a loop its `continue` construct, and returns that construct's block.
    pub fn add_continue_list(&mut self, id: LoopId, origin: Origin) -> BlockId {
        let list = self.new_list(Parent::Continue(id), origin);
        self[id].continue_list = Some(list);
        list.first
    }

    /// Adds a block right after `block`, as only a body with gotos has them.
    pub fn append_block(&mut self, block: BlockId) -> BlockId {
        self.split(self.resolve(Cursor::BlockEnd(block))).1
    }

    /// Detaches all between two cursors of one list, and joins the blocks around the gap under the
    /// first one's id.
    pub fn extract(&mut self, from: Cursor, to: Cursor) -> CfList {
        let (from, to) = (self.resolve(from), self.resolve(to));
        let (last, after) = self.split(to);
        let (before, first) = self.split(from);
        let list = CfList { first, last: if last == before { first } else { last } };
        self.adjoin(before, after);
        self[list.last].next = None;
        self.set_parent(list, Parent::Detached);
        self.join(before, after);
        list
    }

    /// Detaches the contents of a branch or loop, which leaves it one empty block.
    pub fn extract_list(&mut self, list: CfList) -> CfList {
        self.extract(Cursor::BlockStart(list.first), Cursor::BlockEnd(list.last))
    }

    /// Puts a detached list at `cursor`, and returns the block in which its end now lies.
    pub fn reinsert(&mut self, list: CfList, cursor: Cursor) -> BlockId {
        let (before, after) = self.split(self.resolve(cursor));
        self.set_parent(list, self[before].parent);
        self.adjoin(before, list.first);
        self.adjoin(list.last, after);
        self.join(list.last, after);
        self.join(before, list.first);
        if list.first == list.last { before } else { list.last }
    }

    /// Drops a detached list with its instructions.
    pub fn delete(&mut self, list: CfList) {
        for event in self.walk_list(list).collect::<Vec<_>>() {
            match event {
                CfEvent::If(id) => self.forget(Use::of_if(id)),
                CfEvent::Block(block) => {
                    while let Some(instr) = self[block].last_instr() {
                        self.remove(instr);
                    }
                    self[block].parent = Parent::Detached;
                }
                _ => {}
            }
        }
    }

    /// Deletes the `if` or loop between two neighbouring blocks, and joins them as `before`.
    pub fn delete_between(&mut self, before: BlockId, after: BlockId) {
        let list = self.extract(Cursor::BlockEnd(before), Cursor::BlockStart(after));
        self.delete(list);
    }

    /// Exchanges the branches of an `if`, and leaves its condition.
    pub fn swap_branches(&mut self, id: IfId) {
        let (then_list, else_list) = (self[id].else_list, self[id].then_list);
        (self[id].then_list, self[id].else_list) = (then_list, else_list);
        self.set_parent(then_list, Parent::Then(id));
        self.set_parent(else_list, Parent::Else(id));
    }

    pub(super) fn new_list(&mut self, parent: Parent, origin: Origin) -> CfList {
        let block = self.blocks.push(Block::new(parent, origin));
        CfList { first: block, last: block }
    }

    fn set_parent(&mut self, list: CfList, parent: Parent) {
        for block in self.direct_blocks(list).collect::<Vec<_>>() {
            self[block].parent = parent;
        }
    }

    fn adjoin(&mut self, first: BlockId, second: BlockId) {
        self[first].next = Some(CfNode::Block(second));
    }

    /// Moves all after `last_kept` into a new block that follows `head`.
    fn split(&mut self, (head, last_kept): (BlockId, Option<InstrId>)) -> (BlockId, BlockId) {
        let tail = self.blocks.push(Block::new(self[head].parent, Origin::NONE));
        let keeps_jump = last_kept.is_some_and(|instr| self[instr].as_jump().is_some());
        if !keeps_jump {
            self.move_edges(head, tail);
        }
        let first_moved = last_kept.map_or(self[head].first_instr(), |kept| self.next_instr(kept));
        self.move_instrs(first_moved, tail);
        self.take_place_of(head, tail);
        self.adjoin(head, tail);
        (head, tail)
    }

    /// Appends `tail` to the block before it.
    fn join(&mut self, head: BlockId, tail: BlockId) {
        if self.jump(head).is_some() && self[tail].is_empty() {
            for successor in self.successors(tail) {
                self.remove_phi_pred(successor, tail);
            }
        } else {
            self.move_edges(tail, head);
        }
        self.move_instrs(self[tail].first_instr(), head);
        self.take_place_of(tail, head);
        self[tail] = Block::new(Parent::Detached, Origin::NONE);
    }

    fn move_edges(&mut self, from: BlockId, to: BlockId) {
        for successor in self.successors(from) {
            self.rename_phi_pred(successor, from, to);
        }
    }

    fn move_instrs(&mut self, mut next: Option<InstrId>, to: BlockId) {
        while let Some(instr) = next {
            next = self.next_instr(instr);
            self.move_to(instr, Cursor::BlockEnd(to));
        }
    }

    /// Makes `new` the block before whatever follows `old`, or the last of its list.
    fn take_place_of(&mut self, old: BlockId, new: BlockId) {
        self[new].next = self[old].next;
        match (self[old].next, self[old].parent) {
            (Some(CfNode::If(id)), _) => self[id].before = new,
            (Some(CfNode::Loop(id)), _) => self[id].before = new,
            (None, Parent::Body) => self.top.last = new,
            (None, Parent::Then(id)) => self[id].then_list.last = new,
            (None, Parent::Else(id)) => self[id].else_list.last = new,
            (None, Parent::Loop(id)) => self[id].list.last = new,
            (None, Parent::Continue(id)) => {
                self[id].continue_list.iter_mut().for_each(|list| list.last = new)
            }
            (Some(CfNode::Block(_)), _) | (None, Parent::Detached) => {}
        }
    }
}
