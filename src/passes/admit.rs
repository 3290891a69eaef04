//! What passes need of a shader beyond what the validator asks of an excerpt.

use cranelift_entity::EntitySet;

use super::Failure;
use crate::analysis::Dominance;
use crate::ir::{BlockId, Body, Cfg, InstrId, Problem, Shader, Use};

/// Refuses a shader that leaves out a value's size or where a phi's sources come from, or that is
/// not in SSA form. The validator excuses these, since missing lines could explain them.
pub(crate) fn admit(shader: &Shader) -> Result<(), Failure> {
    let mut problems = Vec::new();
    for body in shader.bodies() {
        let cfg = Cfg::new(body);
        let dominance = shader.is_excerpt.then(|| Dominance::new(&cfg));
        let mut flow = Flow { body, cfg: &cfg, dominance, passed: EntitySet::new() };
        for &block in cfg.blocks() {
            for instr in body.instrs_in(block) {
                flow.passed.insert(instr);
                let refusal = |need| {
                    Problem::error("incomplete", body[instr].origin, format!("passes need {need}"))
                };
                problems.extend(flow.unmet_need(block, instr).map(refusal));
            }
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
}

struct Flow<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    /// `None` for a whole dump, whose uses the validator has checked.
    dominance: Option<Dominance>,
    /// The instructions up to the current one.
    passed: EntitySet<InstrId>,
}

impl Flow<'_> {
    fn unmet_need(&self, block: BlockId, id: InstrId) -> Option<&'static str> {
        let (instr, cfg) = (&self.body[id], self.cfg);
        let is_pred = |pred| {
            cfg.preds(block).binary_search_by_key(&cfg.number(pred), |&own| cfg.number(own)).is_ok()
        };
        let is_in_reach =
            |dominance| self.body.uses(id).iter().all(|&at| self.reaches(dominance, block, at));
        if instr.def.is_some_and(|def| !def.shape.is_known()) {
            Some("the size of this value, which the text leaves out")
        } else if !instr.phi_srcs().all(|(pred, _)| is_pred(pred)) {
            Some("the blocks that this phi names, which the text leaves out")
        } else if !self.dominance.as_ref().is_none_or(is_in_reach) {
            Some("this value to be defined before each of its uses")
        } else {
            None
        }
    }

    /// Whether the current instruction, which is in `block`, has run by the time of a use.
    fn reaches(&self, dominance: &Dominance, block: BlockId, at: Use) -> bool {
        match self.body.use_block(at) {
            Some(same) if same == block => at
                .instr()
                .is_none_or(|user| self.body[user].is_phi() || !self.passed.contains(user)),
            Some(other) if dominance.is_reachable(other) => dominance.dominates(block, other),
            Some(other) => self.cfg.number(block) < self.cfg.number(other),
            None => true,
        }
    }
}
