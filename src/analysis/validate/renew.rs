//! Validation after a patch. No rule looks further than an instruction's sources, and control flow
//! is as it was. So only the new instructions and their users are checked again.

use std::iter::successors;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Declarations, Validation};
use nir_ir::{Body, InstrId, Part, Patch, Problem, Shader};

impl Validation {
    /// `None` if the patch bears on a rule for control flow.
    pub fn renewed(mut self, shader: &Shader, patch: &Patch) -> Option<Self> {
        let body = patch.body(shader);
        let is_condition = |id| {
            let mut users = body.uses(id).iter().map(|at| at.instr());
            users.any(|user| user.is_none_or(|user| body[user].as_jump().is_some()))
        };
        if patch.old.iter().any(|(&id, old)| old.shape() != body.shape(id) && is_condition(id)) {
            return None;
        }
        let users = patch.new.iter().flat_map(|&id| body.uses(id)).filter_map(|at| at.instr());
        let affected =
            patch.new.iter().copied().chain(users).unique_by(|&id| body[id].origin).collect_vec();
        let lines: FxHashSet<_> = affected.iter().map(|&id| body[id].origin).collect();
        let follow = |problem: &mut Problem| {
            patch.moved(problem.site.origin).map(|line| problem.site.origin = line).is_some()
        };
        self.of_flow.retain_mut(follow);
        self.of_instrs
            .retain_mut(|problem| follow(problem) && !lines.contains(&problem.site.origin));

        let (declarations, (cfg, dominance)) =
            (Declarations::new(shader), &self.graphs[&patch.function]);
        let mut validator = declarations.validator(patch.function, body, cfg);
        validator.dominance = dominance.as_ref();
        for &id in &patch.new {
            for (index, src) in body[id].srcs().iter().enumerate() {
                let site = || body[id].origin.site(Part::Src(index));
                validator.check_available(src.def, body.block_of(id)?, true, site);
            }
        }
        self.of_flow.append(&mut validator.problems);
        for id in affected.into_iter().flat_map(|id| whole_line(body, id)) {
            validator.check_instr(id);
        }
        self.of_instrs.append(&mut validator.problems);
        Some(self)
    }
}

/// In old syntax a line holds several instructions.
fn whole_line(body: &Body, id: InstrId) -> impl Iterator<Item = InstrId> {
    let is_on_line = move |&other: &InstrId| body[other].origin == body[id].origin;
    let first = successors(Some(id), |&own| body.prev_instr(own)).take_while(is_on_line).last();
    successors(first, |&own| body.next_instr(own)).take_while(is_on_line)
}
