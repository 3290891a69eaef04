//! What passes need of a shader beyond what the validator asks of an excerpt.

use cranelift_entity::EntitySet;

use super::{Failure, outside};
use crate::analysis::Dominance;
use crate::ir::{BlockId, Body, Cfg, InstrId, IntrinsicOp, Problem, Shader, Use};

/// Refuses a shader that leaves out a value's size or where a phi's sources come from, or that is
/// not in SSA form: the validator excuses these, since missing lines could explain them. Also
/// refuses a register that serves as a value.
pub(crate) fn admit(shader: &mut Shader) -> Result<(), Failure> {
    if shader.is_excerpt {
        outside::imply_bit_sizes(shader)?;
    }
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
        } else if self.is_register_used_as_value(id) {
            Some("this register to be used only through `load_reg` and `store_reg`")
        } else {
            None
        }
    }

    fn is_register_used_as_value(&self, id: InstrId) -> bool {
        let is_access = |user| {
            self.body.reg_access(user).is_some_and(|access| {
                access.reg == id && access.value != Some(id) && access.indirect != Some(id)
            })
        };
        self.body[id].intrinsic_op() == Some(IntrinsicOp::DeclReg)
            && !self.body.uses(id).iter().all(|at| at.instr().is_some_and(is_access))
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
