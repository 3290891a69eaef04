//! Divergence after a patch: the new instructions get their edges, and the causes are repaired from
//! there for as far as they change.
//!
//! That holds while the rest of the graph, and what is derived from it, stay as they are. So the
//! repair gives up where a branch or a jump gets another level, or where the edges of other
//! instructions would change.

use super::graph::{Fact, Node};
use super::invariance::LoopScopes;
use super::marks::{self, MarkCount};
use super::rules::Rules;
use super::search::Verdict;
use super::sources::Reason;
use super::{BodyDivergence, Divergence, Level, resources};
use nir_ir::{Body, Instr, InstrId, InstrKind, IntrinsicOp, Patch, Shader};

/// What a repair needs of the walk that built the graph.
#[derive(Clone, Debug)]
pub(super) struct Walk {
    pub scopes: LoopScopes,
    /// Results depend on the visit of a loop in which something becomes divergent.
    pub depends_on_order: bool,
}

impl Divergence {
    /// Under the same assumption. `None` if that takes a new analysis.
    pub fn renewed(mut self, shader: &Shader, patch: &Patch) -> Option<Self> {
        let mut rules = Rules::new(shader, &self.assumption);
        self.functions[patch.function].renew(patch.body(shader), patch, &mut rules)?;
        Some(self)
    }
}

impl BodyDivergence {
    fn renew(&mut self, body: &Body, patch: &Patch, rules: &mut Rules) -> Option<()> {
        let mut walk = self.walk.take()?;
        let old = patch.old.iter().map(|(&id, instr)| (id, instr));
        let mut all = old.clone().chain(patch.new.iter().map(|&id| (id, &body[id])));
        let bears_on_others = |(id, instr)| {
            !self.solution.graph.has_node_for(id)
                || is_of_register(instr)
                || body.is_used(id) && is_asked_by_users(instr, walk.scopes.has_loops())
        };
        if all.any(bears_on_others) {
            return None;
        }

        let mut rewired = Vec::new();
        for (id, instr) in old {
            self.marks = self.marks - MarkCount::of(instr, self.solution.verdict(Node::of(id)));
            if body.block_of(id).is_none() {
                self.solution.graph.rewire(Node::of(id), None, &[]);
                rewired.push(Node::of(id));
            }
        }
        for &id in &patch.new {
            rewired.extend(self.rewire(body, id, rules, &mut walk)?.then_some(Node::of(id)));
        }
        for (node, old) in self.solution.repair(&rewired)? {
            let Fact::Instr(id) = self.solution.graph.fact(node) else { return None };
            if body[id].as_jump().is_some() || walk.depends_on_order && body.is_used(id) {
                return None;
            }
            if !patch.old.contains_key(&id) && !patch.new.contains(&id) {
                self.recount(body, id, Some(old))?;
            }
        }
        patch.new.iter().try_for_each(|&id| self.recount(body, id, None))?;

        self.resource_users.retain(|id| !patch.old.contains_key(id));
        self.resource_users.extend(patch.new.iter().filter(|&&id| resources::lacks_flag(body, id)));
        self.walk = Some(walk);
        Some(())
    }

    /// Gives an instruction its edges, and tells whether they are others than it had.
    fn rewire(
        &mut self,
        body: &Body,
        id: InstrId,
        rules: &mut Rules,
        walk: &mut Walk,
    ) -> Option<bool> {
        if body[id].def.is_none() {
            return Some(false);
        }
        let (dependence, older) = rules.ask(|rules| rules.dependence(body, id));
        let keeps_invariance = walk.scopes.redefine(rules.shader, body, id);
        if older.is_some() || dependence.needs_both || body.is_used(id) && !keeps_invariance {
            return None;
        }
        let followed =
            body[id].srcs().iter().enumerate().filter(|&(index, _)| dependence.follows(index));
        let inputs_of = |def| [Node::of(def)].into_iter().chain(walk.scopes.breaks_since(def));
        let inputs: Vec<Node> = followed.flat_map(|(_, src)| inputs_of(src.def)).collect();
        let incomplete = body[id].is_partial().then_some(Reason::Incomplete);
        let own = dependence.own.into_iter().chain(incomplete).min();

        let (node, graph) = (Node::of(id), &mut self.solution.graph);
        if graph.own_reason(node) == own && graph.inputs(node).eq(inputs.iter().rev().copied()) {
            return Some(false);
        }
        graph.rewire(node, own, &inputs);
        let may_change_visit =
            walk.scopes.current.is_some() && self.computed(id) == Level::Divergent;
        (!(walk.depends_on_order && may_change_visit && body.is_used(id))).then_some(true)
    }

    /// Counts a def's mark, in place of what it counted as. `None` if it would stand against the rules.
    fn recount(&mut self, body: &Body, id: InstrId, old: Option<Verdict>) -> Option<()> {
        let verdict = self.solution.verdict(Node::of(id));
        let old = old.map(|old| MarkCount::of(&body[id], old)).unwrap_or_default();
        self.marks = self.marks + MarkCount::of(&body[id], verdict) - old;
        (!marks::stands(&body[id], verdict.level, self.freshness, &[])).then_some(())
    }
}

fn is_of_register(instr: &Instr) -> bool {
    use IntrinsicOp::*;
    matches!(instr.kind, InstrKind::ParallelCopy(_))
        || matches!(
            instr.intrinsic_op(),
            Some(DeclReg | LoadReg | LoadRegIndirect | StoreReg | StoreRegIndirect)
        )
}

/// Whether the rule for some user looks at what this is, and not only at its level.
fn is_asked_by_users(instr: &Instr, has_loops: bool) -> bool {
    instr.is_undef()
        || instr.intrinsic_op() == Some(IntrinsicOp::LoadLocalInvocationId)
        || has_loops && instr.as_deref().is_some()
}
