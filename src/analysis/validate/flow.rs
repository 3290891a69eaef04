//! Rules for control flow: jumps, phis, conditions, and that a def dominates its uses.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Validator, counted};
use crate::{Dominance, Names};
use nir_ir::{
    BlockId, CfEvent, CfList, DefId, IfId, InstrId, InstrKind, Jump, OpaqueKind, Parent, Part,
    Problem, Release, Shape, Site,
};

/// What the walk over a body knows.
struct Flow {
    visited: Vec<bool>,
    /// The successor of each block that was visited last.
    pred_of: SecondaryMap<BlockId, PackedOption<BlockId>>,
    /// The last phi that had a source for each block.
    named_by: SecondaryMap<BlockId, PackedOption<InstrId>>,
}

impl<'a> Validator<'a> {
    pub(super) fn check_ssa(&mut self, dominance: Option<&'a Dominance>) {
        let body = self.body;
        self.dominance = dominance;
        let mut flow = Flow {
            visited: vec![false; body.instr_capacity()],
            pred_of: SecondaryMap::new(),
            named_by: SecondaryMap::new(),
        };
        for event in body.walk() {
            match event {
                CfEvent::Block(block) => self.check_block(block, &mut flow),
                CfEvent::If(id) => self.check_condition(id),
                _ => {}
            }
        }
    }

    /// Tells whether every jump is known and sound.
    pub(super) fn check_jumps(&mut self) -> bool {
        let (body, start) = (self.body, self.problems.len());
        let mut all_read = true;
        for id in body.instrs() {
            match &body[id].kind {
                InstrKind::Jump(jump) => self.check_jump(id, *jump),
                InstrKind::Opaque(opaque) if body[id].def.is_none() => {
                    all_read &= opaque.kind == OpaqueKind::UnknownIntrinsic;
                }
                _ => {}
            }
        }
        all_read && self.problems.len() == start
    }

    fn check_jump(&mut self, id: InstrId, jump: Jump) {
        let Some(block) = self.body.block_of(id) else { return };
        let fault = match jump {
            _ if self.shader.provenance.is_excerpt => None,
            _ if self.body.next_instr(id).is_some() => {
                Some("must be the last instruction of its block")
            }
            Jump::Break | Jump::Continue if self.cfg.innermost_loop(block).is_none() => {
                Some("is not inside a loop")
            }
            Jump::Continue
                if self.has_rule_of(Release(26, 1)) && self.continue_list(block).is_none() =>
            {
                Some("needs a loop with a continue construct, since Mesa 26.1")
            }
            Jump::Continue | Jump::Return | Jump::Halt | Jump::Abort
                if self.is_in_continue_list(block) =>
            {
                Some("cannot stand in a loop's continue construct")
            }
            Jump::Goto(_) | Jump::GotoIf { .. } if self.body[block].parent() != Parent::Body => {
                Some("cannot stand inside an `if` or a loop")
            }
            _ => None,
        };
        if let Some(fault) = fault {
            self.error("jump", id, Part::Whole, format!("`{}` {fault}", self.opcode(id)));
        }
        if matches!(jump, Jump::GotoIf { .. }) && self.expect_src_count(id, 1) {
            self.expect_shape(id, Part::Src(0), Shape::new(1, 0));
        }
    }

    fn continue_list(&self, block: BlockId) -> Option<CfList> {
        self.body[self.cfg.innermost_loop(block)?].continue_list()
    }

    fn is_in_continue_list(&self, block: BlockId) -> bool {
        self.continue_list(block)
            .is_some_and(|list| self.cfg.number(block) >= self.cfg.number(list.first))
    }

    fn check_block(&mut self, block: BlockId, flow: &mut Flow) {
        let body = self.body;
        self.cfg.preds(block).iter().for_each(|&pred| flow.pred_of[pred] = block.into());
        let mut past_phis = false;
        for id in body.instrs_in(block) {
            match &body[id].kind {
                InstrKind::Phi(_) if self.dominance.is_none() => {}
                InstrKind::Phi(_) if past_phis => {
                    let message = "a phi must come before the other instructions of its block";
                    self.error("phi-position", id, Part::Opcode, message.into());
                }
                InstrKind::Phi(_) => self.check_phi(id, block, flow),
                kind => {
                    past_phis |= !matches!(kind, InstrKind::Opaque(_));
                    for (index, src) in body[id].srcs().iter().enumerate() {
                        let site = || body[id].origin.site(Part::Src(index));
                        let is_passed = flow.visited[src.def.as_u32() as usize];
                        self.check_available(src.def, block, is_passed, site);
                    }
                }
            }
            flow.visited[id.as_u32() as usize] = true;
        }
    }

    fn check_condition(&mut self, id: IfId) {
        let node = &self.body[id];
        let site = || node.origin.site(Part::Src(0));
        self.check_available(node.condition(), node.before(), true, site);
        let width = self.shape(node.condition()).num_components;
        if width > 1 {
            let (name, found) = (self.name(node.condition()), counted(width, "component"));
            let message = format!("{name} has {found}, but a condition has one");
            self.problems.push(Problem::error("width", site(), message));
        }
    }

    fn check_phi(&mut self, phi: InstrId, block: BlockId, flow: &mut Flow) {
        let body = self.body;
        let mut all_are_preds = true;
        for (index, (pred, def)) in body[phi].phi_srcs().enumerate() {
            let message = if flow.pred_of[pred] != block.into() {
                format!("{} is not a predecessor of {}", self.block(pred), self.block(block))
            } else if std::mem::replace(&mut flow.named_by[pred], phi.into()) == phi.into() {
                format!("the phi has two sources for {}", self.block(pred))
            } else {
                let site = || body[phi].origin.site(Part::Src(index));
                self.check_available(def, pred, true, site);
                continue;
            };
            all_are_preds = false;
            self.error("phi-predecessor", phi, Part::Src(index), message);
        }
        let missing = self.cfg.preds(block).iter().find(|&&pred| flow.named_by[pred] != phi.into());
        if let Some(&pred) = missing.filter(|_| all_are_preds) {
            let message = format!("the phi has no source for the predecessor {}", self.block(pred));
            self.error("phi-predecessor", phi, Part::Opcode, message);
        }
    }

    fn block(&self, block: BlockId) -> String {
        match self.cfg.number(block) {
            u32::MAX => "this block".into(),
            number => Names::of(self.shader).block(number),
        }
    }

    /// Checks that `def` has been computed at a place in `block`. If it is of that block, `is_passed`
    /// tells.
    pub(super) fn check_available(
        &mut self,
        def: DefId,
        block: BlockId,
        is_passed: bool,
        site: impl FnOnce() -> Site,
    ) {
        let instr = &self.body[def];
        let fault = match self.body.block_of(def) {
            None if matches!(instr.kind, InstrKind::External | InstrKind::Const(_)) => return,
            None => "has been removed, but is still used".into(),
            Some(_) if instr.def.is_none() => "has no result to use".into(),
            Some(home) if home == block => {
                let is_excused = self.shader.provenance.is_excerpt && self.dominance.is_none();
                if is_passed || is_excused {
                    return;
                }
                "is used before it is defined".into()
            }
            Some(home) => {
                if self.dominance.is_none_or(|tree| tree.dominates(home, block)) {
                    return;
                }
                let (home, block) = (self.block(home), self.block(block));
                format!("is defined in {home}, and not every path to {block} passes through there")
            }
        };
        let message = format!("{} {fault}", self.name(def));
        self.problems.push(Problem::error("dominance", site(), message));
    }
}
