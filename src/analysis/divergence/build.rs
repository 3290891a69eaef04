//! Mesa's rules as edges, added in the order in which Mesa applies them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::graph::{Edge, Fact, Graph, Node};
use super::invariance::LoopScopes;
use super::sources::{Reason, Rules};
use nir_ir::op::Variation;
use nir_ir::{
    Access, BlockId, Body, CfEvent, Cfg, DefId, DerefKind, IfId, IndexKey, InstrId, InstrKind,
    Intrinsic, IntrinsicOp, Jump, LoopId, OpaqueKind, Release, Tex, TexSrcKind,
};
use nir_settings::divergence::DivergenceOption;

#[derive(Clone, Copy)]
pub(super) struct LoopNodes {
    /// Whether it has a divergent break.
    pub breaks: Node,
    /// Whether it has a divergent continue.
    pub continues: Node,
    /// Leads to a divergent continue that Mesa remembers from an earlier visit.
    pub carried: Edge,
    /// The position of the last edge back to the header.
    pub end: u32,
}

pub(super) type Loops = FxHashMap<LoopId, LoopNodes>;

/// The nodes that stand for control flow.
#[derive(Default)]
pub(super) struct Flow {
    pub branches: FxHashMap<IfId, Node>,
    pub loops: Loops,
    pub has_gotos: bool,
}

/// The ways in which lanes can be missing here.
#[derive(Clone, Copy, Default)]
struct Control {
    /// They are elsewhere in this iteration of the innermost loop.
    split: Option<Node>,
    /// They have gone on to the next iteration.
    continued: Option<Node>,
    /// For any reason, since the function's start.
    partial: Option<Node>,
}

struct Builder<'a, 's> {
    body: &'a Body,
    cfg: Cfg,
    rules: &'a mut Rules<'s>,
    graph: Graph,
    flow: Flow,
    scopes: LoopScopes,
    control: Control,
    outer: Vec<Control>,
    /// Old registers say nothing reliable of their divergence, so it follows from their writes.
    infers_registers: bool,
}

pub(super) fn graph_of(body: &Body, rules: &mut Rules) -> (Graph, Flow) {
    let mut builder = Builder {
        body,
        cfg: Cfg::new(body),
        infers_registers: *rules.shader.provenance.releases.end() <= Release(23, 2),
        rules,
        graph: Graph::new(body.instr_capacity()),
        flow: Flow::default(),
        scopes: LoopScopes::default(),
        control: Control::default(),
        outer: Vec::new(),
    };
    builder.add_externals();
    let mut previous = None;
    for event in body.walk() {
        builder.graph.position += 1;
        match event {
            CfEvent::Block(block) => builder.add_block(block, previous),
            CfEvent::If(id) => builder.enter_if(id),
            CfEvent::Else(_) => builder.enter_else(),
            CfEvent::EndIf(id) => builder.leave_if(id),
            CfEvent::Loop(id) => builder.enter_loop(id),
            CfEvent::Continue(id) => builder.enter_continue_list(id),
            CfEvent::EndLoop(id) => builder.leave_loop(id),
        }
        previous = Some(event);
    }
    (builder.graph, builder.flow)
}

impl Builder<'_, '_> {
    fn add_externals(&mut self) {
        for id in (0..self.body.instr_capacity() as u32).map(InstrId::from_u32) {
            if self.body.block_of(id).is_none() && self.body[id].as_const().is_none() {
                self.graph.add_source(Node::of(id), Reason::External);
            }
        }
    }

    fn follow_along(&mut self, def: DefId, edge: Edge) {
        self.graph.add_edge(Node::of(def), edge);
        if let Some(exits) = self.scopes.exits_since(def, &mut self.graph) {
            self.graph.add_edge(exits, edge);
        }
    }

    /// Makes `user` divergent if `def` is divergent here.
    fn follow(&mut self, def: DefId, user: Node) {
        self.follow_along(def, self.graph.edge(user));
    }

    fn follow_srcs(&mut self, id: InstrId, is_followed: impl Fn(usize) -> bool) {
        for (index, src) in self.body[id].srcs().iter().enumerate() {
            if is_followed(index) {
                self.follow(src.def, Node::of(id));
            }
        }
    }

    fn add_block(&mut self, block: BlockId, previous: Option<CfEvent>) {
        let body = self.body;
        let is_join = matches!(
            previous,
            Some(CfEvent::EndIf(_) | CfEvent::Loop(_) | CfEvent::Continue(_) | CfEvent::EndLoop(_))
        );
        let first = if is_join { body.phis(block).count() } else { 0 };
        let runs_once =
            self.scopes.current.is_some_and(|id| self.cfg.preds(body[id].header()).len() == 1);
        for id in body.instrs_in(block).skip(first) {
            self.graph.position += 1;
            let is_invariant =
                runs_once || self.scopes.computes_invariant(self.rules.shader, body, id);
            self.scopes.define(id, self.graph.position, is_invariant);
            if let Some(reason) = self.add_instr(id) {
                self.graph.add_source(Node::of(id), reason);
            }
        }
    }

    /// Adds the edges into an instruction, and tells whether it is a source itself.
    fn add_instr(&mut self, id: InstrId) -> Option<Reason> {
        let instr = &self.body[id];
        let reason = match &instr.kind {
            InstrKind::Intrinsic(intrinsic) => return self.add_intrinsic(id, intrinsic),
            InstrKind::Tex(tex) => return self.add_tex(id, tex),
            InstrKind::Jump(jump) => return self.add_jump(id, *jump),
            InstrKind::Deref(deref) => match deref.kind {
                DerefKind::Var(var) => self.rules.variable(&self.rules.shader.variables[var]),
                // Mesa 25.0 reads a cast's mode from a variable that it does not have. What it
                // finds there is never a uniform mode.
                DerefKind::Cast { .. } => Some(Reason::Cast),
                _ => None,
            },
            InstrKind::Opaque(opaque) if opaque.kind != OpaqueKind::UnknownAlu => {
                return Some(Reason::Opaque);
            }
            InstrKind::Opaque(_) => instr.srcs().is_empty().then_some(Reason::Opaque),
            InstrKind::Phi(_) => (instr.srcs().len() > 1).then_some(Reason::NoStructure),
            _ => None,
        };
        self.follow_srcs(id, |_| true);
        reason
    }

    fn add_intrinsic(&mut self, id: InstrId, intrinsic: &Intrinsic) -> Option<Reason> {
        if self.body[id].def.is_none() {
            self.add_register_write(id);
            return None;
        }
        if self.infers_registers && intrinsic.op == IntrinsicOp::DeclReg {
            return self.rules.shader.provenance.is_excerpt.then_some(Reason::UnseenWrites);
        }
        let rule = intrinsic.op.info().divergence;
        match rule.variation {
            Variation::Reduction if intrinsic.int(IndexKey::ClusterSize).unwrap_or(0) == 0 => {
                return None;
            }
            Variation::FlaggedSources
                if intrinsic.has(IndexKey::ResourceAccessIntel, "non-uniform") =>
            {
                self.follow_srcs(id, |_| true);
            }
            Variation::BothSources => {
                let both = self.graph.add(Fact::Both);
                self.graph.link(both, Node::of(id));
                for src in self.body[id].srcs() {
                    let input = self.graph.add(Fact::Any);
                    self.follow(src.def, input);
                    self.graph.link(input, both);
                }
            }
            _ => {
                let picks_resource = rule.has_resource && intrinsic.is(Access::NON_UNIFORM);
                self.follow_srcs(id, |index| rule.follows(index) || index == 0 && picks_resource);
            }
        }
        self.rules.intrinsic(intrinsic)
    }

    fn add_register_write(&mut self, id: InstrId) {
        let Some(store) = self.body.reg_store(id).filter(|_| self.infers_registers) else { return };
        let reg = Node::of(store.reg);
        store.value.into_iter().chain(store.indirect).for_each(|def| self.follow(def, reg));
        self.graph.link(self.control.partial, reg);
    }

    fn add_tex(&mut self, id: InstrId, tex: &Tex) -> Option<Reason> {
        use TexSrcKind::*;
        self.follow_srcs(id, |index| match tex.src_kinds.get(index) {
            Some(SamplerDeref | SamplerHandle | SamplerOffset) => tex.sampler_non_uniform,
            Some(TextureDeref | TextureHandle | TextureOffset) => tex.texture_non_uniform,
            _ => true,
        });
        None
    }

    fn add_jump(&mut self, id: InstrId, jump: Jump) -> Option<Reason> {
        let node = Node::of(id);
        self.graph.link(self.control.split, node);
        match (jump, self.scopes.current) {
            (Jump::Break, Some(id)) => self.graph.link(node, self.flow.loops[&id].breaks),
            (Jump::Continue, Some(_)) => {
                self.control.continued = self.graph.any(self.control.continued, Some(node));
            }
            (Jump::Goto(_) | Jump::GotoIf { .. }, _) => self.flow.has_gotos = true,
            _ => {}
        }
        None
    }

    fn narrow(&mut self, by: Node) {
        if self.infers_registers {
            self.control.partial = self.graph.any(self.control.partial, Some(by));
        }
    }

    fn enter_if(&mut self, id: IfId) {
        let branch = self.graph.add(Fact::Branch(id));
        self.flow.branches.insert(id, branch);
        self.follow(self.body[id].condition(), branch);
        self.outer.push(self.control);
        if self.scopes.current.is_some() {
            self.control.split = self.graph.any(self.control.split, Some(branch));
        }
        self.narrow(branch);
        self.outer.push(self.control);
    }

    fn enter_else(&mut self) {
        let at_start = self.outer.last_mut().expect("an `if` is open");
        std::mem::swap(at_start, &mut self.control);
    }

    fn leave_if(&mut self, id: IfId) {
        let body = self.body;
        let (then, before) = self.outer.pop().zip(self.outer.pop()).expect("an `if` is open");
        let continued = self.graph.any(then.continued, self.control.continued);
        self.control =
            Control { split: self.graph.any(before.split, continued), continued, ..before };

        let is_invariant = self.scopes.is_invariant(body[id].condition());
        for phi in body.phis(body[id].after()) {
            self.follow_srcs(phi, |_| true);
            let defined = body[phi].srcs().iter().filter(|src| !body[src.def].is_undef()).count();
            if defined > 1 || !self.rules.has(DivergenceOption::IgnoreUndefIfPhiSrcs) {
                self.graph.link(self.flow.branches[&id], Node::of(phi));
            }
            let is_invariant = is_invariant && self.scopes.has_invariant_srcs(body, phi);
            self.scopes.define(phi, self.graph.position, is_invariant);
        }
    }

    fn enter_loop(&mut self, id: LoopId) {
        let body = self.body;
        let [breaks, continues, carried] =
            [Fact::Any, Fact::Any, Fact::Carried].map(|fact| self.graph.add(fact));
        self.graph.link(continues, carried);
        let nodes = LoopNodes { breaks, continues, carried: self.graph.edge(carried), end: 0 };
        self.flow.loops.insert(id, nodes);
        self.outer.push(self.control);
        (self.control.split, self.control.continued) = (None, Some(carried));
        self.narrow(breaks);
        self.narrow(continues);

        self.scopes.enter(id, self.graph.position);
        for phi in body.phis(body[id].header()) {
            for (_, def) in body[phi].phi_srcs().filter(|&(pred, _)| pred == body[id].before()) {
                self.follow(def, Node::of(phi));
            }
            self.scopes.define(phi, self.graph.position, false);
        }
    }

    /// Mesa lowers continue constructs first. Their phis then act as those of a header do.
    fn enter_continue_list(&mut self, id: LoopId) {
        let body = self.body;
        for phi in body.phis(body[id].continue_target()) {
            self.follow_srcs(phi, |_| true);
            if !body[phi].srcs().iter().all_equal() {
                self.graph.link(self.control.continued, Node::of(phi));
            }
            self.scopes.define(phi, self.graph.position, false);
        }
    }

    fn leave_loop(&mut self, id: LoopId) {
        let body = self.body;
        let nodes = self.flow.loops[&id];
        self.graph.link(self.control.continued, nodes.continues);
        for phi in body.phis(body[id].header()) {
            self.graph.position += 1;
            let edge = Edge { closes: id.into(), ..self.graph.edge(Node::of(phi)) };
            let carried = || {
                let srcs = body[phi].phi_srcs();
                srcs.filter(|&(pred, _)| pred != body[id].before()).map(|(_, def)| def)
            };
            carried().for_each(|def| self.follow_along(def, edge));
            if !carried().all_equal() {
                self.graph.add_edge(nodes.continues, edge);
            }
        }
        self.flow.loops.insert(id, LoopNodes { end: self.graph.position, ..nodes });

        self.graph.position += 1;
        for phi in body.phis(body[id].after()) {
            self.follow_srcs(phi, |_| true);
            if !(self.scopes.has_invariant_srcs(body, phi) && body[phi].srcs().iter().all_equal()) {
                self.graph.link(nodes.breaks, Node::of(phi));
            }
        }
        self.scopes.leave(id, nodes.breaks);
        self.control = self.outer.pop().expect("a loop is open");
        body.phis(body[id].after())
            .for_each(|phi| self.scopes.define(phi, self.graph.position, false));
    }
}
