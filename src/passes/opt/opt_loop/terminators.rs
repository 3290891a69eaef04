//! The `if`s that end a loop.

use super::Editor;
use crate::opt::branches::{following_if, is_empty, remove_jump, resolve_phis};
use nir_ir::{
    AluOp, Body, Builder, CfList, Cursor, IfId, InstrId, InstrKind, IntrinsicOp, Jump, LoopId, Use,
};

/// The branch that ends in `break`, and the other one.
pub(super) fn branches(body: &Body, id: IfId) -> Option<(CfList, CfList)> {
    let (then, otherwise) = (body[id].then_list(), body[id].else_list());
    let orders = [(then, otherwise), (otherwise, then)];
    orders.into_iter().find(|(first, _)| body.jump(first.last) == Some(Jump::Break))
}

/// Whether the `break` is in the then branch, if the `if` holds nothing else and has no phis.
fn lone_break(body: &Body, id: IfId) -> Option<bool> {
    let (breaking, other) = branches(body, id)?;
    let is_alone = body[breaking.first].first_instr() == body[breaking.last].last_instr()
        && breaking.first == breaking.last
        && is_empty(body, other)
        && body.phis(body[id].after()).next().is_none();
    is_alone.then(|| breaking == body[id].then_list())
}

impl Editor<'_> {
    pub(super) fn empty_other_branch(&mut self, id: IfId, outer: LoopId) -> bool {
        let after = self.body[id].after();
        let Some((_, other)) = branches(self.body, id).filter(|own| !is_empty(self.body, own.1))
        else {
            return false;
        };
        if let Some(jump) = self.body.jump(other.last) {
            if !self.body[after].is_empty() || self.body[after].next().is_some() {
                return false;
            }
            self.spill_target(jump, outer);
        }
        resolve_phis(self.body, after, other.last);
        let contents = self.body.extract_list(other);
        self.body.reinsert(contents, Cursor::BlockStart(after));
        true
    }

    /// `first` loses its `break` and guards what lies before the next terminator, which then tests
    /// both conditions.
    pub(super) fn merge_terminators(&mut self, first: IfId, outer: LoopId) -> Option<()> {
        let body = &mut *self.body;
        let between = body[first].after();
        let second = following_if(body, between)?;
        let in_then =
            lone_break(body, first).filter(|&own| lone_break(body, second) == Some(own))?;
        let is_cheap = |instr: InstrId| {
            matches!(
                body[instr].kind,
                InstrKind::Alu(_) | InstrKind::Const(_) | InstrKind::Deref(_)
            ) || body[instr].intrinsic_op() == Some(IntrinsicOp::LoadDeref)
        };
        let has_exit_phis = body.phis(body[outer].after()).next().is_some();
        if has_exit_phis || !body.instrs_in(between).all(is_cheap) {
            return None;
        }
        let (breaking, other) = branches(body, first)?;
        remove_jump(body, breaking.last);
        while let Some(instr) = body[between].first_instr() {
            body.move_to(instr, Cursor::BlockEnd(other.last));
        }
        let conditions = [second, first].map(|id| body[id].condition());
        let join = if in_then { AluOp::Ior } else { AluOp::Iand };
        let origin = body[second].origin;
        let both = Builder::new(body, Cursor::BlockEnd(between), origin).alu(join, conditions);
        body.rewrite_use(Use::of_if(second), both);
        self.spills.spill_branch_values(body, other.last, breaking.last);
        Some(())
    }
}
