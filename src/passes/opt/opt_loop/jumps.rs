//! Making one jump of several.

use super::Editor;
use crate::opt::branches::{ends, is_bare, node_before, remove_jump, resolve_phis};
use nir_ir::{BlockId, Builder, CfNode, Cursor, IfId, InstrId, Jump, LoopId};

impl Editor<'_> {
    pub(super) fn merge_branch_jumps(&mut self, id: IfId, outer: LoopId) -> bool {
        let (ends, after) = (ends(self.body, id), self.body[id].after());
        let [Some(jump @ (Jump::Break | Jump::Continue)), other] =
            ends.map(|end| self.body.jump(end))
        else {
            return false;
        };
        if other != Some(jump) || !self.body[after].is_empty() || self.body[after].next().is_some()
        {
            return false;
        }
        self.spill_target(jump, outer);
        for successor in self.body.fallthrough(after) {
            self.body.remove_phi_pred(successor, after);
        }
        ends.into_iter().for_each(|end| remove_jump(self.body, end));
        Builder::new(self.body, Cursor::BlockEnd(after), self.body[id].origin).jump(jump);
        true
    }

    pub(super) fn absorb_jumps_before(&mut self, instr: InstrId, outer: LoopId) -> bool {
        match (self.body.block_of(instr), self.body[instr].as_jump()) {
            (Some(block), Some(jump @ (Jump::Break | Jump::Continue))) => {
                let mut inner = Vec::new();
                self.absorb(block, jump, outer, &mut inner) | self.absorb_all(inner, jump, outer)
            }
            _ => false,
        }
    }

    pub(super) fn absorb_continues(&mut self, id: LoopId) -> bool {
        self.absorb_all(vec![self.body[id].list().last], Jump::Continue, id)
    }

    /// `pending` has the ends of lists from which control would go straight on to `jump`.
    fn absorb_all(&mut self, mut pending: Vec<BlockId>, jump: Jump, outer: LoopId) -> bool {
        let mut progress = false;
        while let Some(end) = pending.pop() {
            match self.body.jump(end) {
                None => progress |= self.absorb(end, jump, outer, &mut pending),
                Some(own) if own == jump && !self.is_cut_off(end) => {
                    self.spill_target(jump, outer);
                    remove_jump(self.body, end);
                    progress = true;
                }
                Some(_) => {}
            }
        }
        progress
    }

    /// For each `if` before `end` with a branch that ends in `jump`, moves all between the two into
    /// the other branch. If that leaves the list's end bare, the branches' ends become `pending`.
    fn absorb(
        &mut self,
        mut end: BlockId,
        jump: Jump,
        outer: LoopId,
        pending: &mut Vec<BlockId>,
    ) -> bool {
        if self.is_cut_off(end) {
            return false;
        }
        let (mut progress, mut previous) = (false, self.body[end].previous());
        while let Some(node) = previous {
            previous = node_before(self.body, node);
            let CfNode::If(id) = node else { continue };
            let other = match ends(self.body, id).map(|end| (end, self.body.jump(end))) {
                [(other, None), (_, Some(own))] | [(_, Some(own)), (other, None)]
                    if own == jump =>
                {
                    other
                }
                _ => continue,
            };
            let after = self.body[id].after();
            resolve_phis(self.body, after, other);
            self.spill_target(jump, outer);
            let rest = self.body.extract(Cursor::BlockStart(after), self.body.before_jump(end));
            self.body.reinsert(rest, Cursor::BlockEnd(other));
            (end, progress) = (after, true);
        }
        if let (Some(CfNode::If(id)), true) = (self.body[end].previous(), is_bare(self.body, end)) {
            pending.extend(ends(self.body, id));
        }
        progress
    }

    /// Whether it follows an `if` that control never comes out of.
    fn is_cut_off(&self, block: BlockId) -> bool {
        let Some(CfNode::If(id)) = self.body[block].previous() else { return false };
        ends(self.body, id).iter().all(|&end| self.body.jump(end).is_some())
    }
}
