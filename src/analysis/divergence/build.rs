//! Mesa's rules as edges, added in the order in which Mesa applies them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::gaps::{Gaps, Passed, is_gap, is_goto};
use super::graph::{Dispute, Edge, Fact, Graph, Node};
use super::instr::Dependence;
use super::invariance::{self, LoopScopes};
use super::registers::Registers;
use super::renew::Walk;
use super::rules::{Older, Rules};
use super::sources::Reason;
use nir_ir::{BlockId, Body, CfEvent, Cfg, DefId, IfId, InstrId, Jump, LoopId, Origin, Release};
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
    /// Whether the blocks of a loop are marked as since 26.1.
    pub marks_whole_loops: bool,
    has_continues: bool,
    /// The first block that may stand in control flow which the text does not show.
    pub first_adrift: Option<BlockId>,
}

impl Flow {
    /// Whether any result depends on how often Mesa iterates over a loop.
    pub(super) fn depends_on_order(&self) -> bool {
        !self.loops.is_empty() && (self.has_continues || !self.marks_whole_loops)
    }
}

/// The ways in which lanes can be missing here.
#[derive(Clone, Copy, Default)]
struct Control {
    /// They are elsewhere in this iteration of the innermost loop.
    split: Option<Node>,
    /// They have gone on to the next iteration.
    continued: Option<Node>,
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
    gaps: Gaps,
    /// Where each open construct began.
    openings: Vec<Passed>,
    registers: Registers,
}

pub(super) fn graph_of(body: &Body, rules: &mut Rules) -> (Graph, Flow, Option<Walk>) {
    let mut builder = Builder {
        body,
        cfg: Cfg::new(body),
        graph: Graph::new(body.instr_capacity()),
        flow: Flow::default(),
        scopes: LoopScopes::default(),
        control: Control::default(),
        outer: Vec::new(),
        gaps: Gaps::new(body, body.origin == Origin::NONE && rules.shader.provenance.is_excerpt),
        openings: Vec::new(),
        registers: Registers::default(),
        rules,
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
    let Builder { mut graph, flow, scopes, gaps, registers, .. } = builder;
    registers.add_edges(&mut graph, rules.shader.provenance.is_excerpt);
    let depends_on_order = flow.depends_on_order();
    // A store to a register reaches back to loads that Mesa has visited before.
    let reaches_back = depends_on_order && registers.exist();
    let can_resume = !(gaps.exist || gaps.is_adrift || reaches_back);
    (graph, flow, can_resume.then_some(Walk { scopes, depends_on_order }))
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
        if let Some(gap) = self.gaps.between(def) {
            self.graph.add_edge(gap, edge);
        }
    }

    /// Makes `user` divergent if `def` is divergent here.
    fn follow(&mut self, def: DefId, user: Node) {
        self.follow_along(def, self.graph.edge(user));
    }

    /// A phi follows all its sources, and the gap that puts its construct in doubt.
    fn add_phi(&mut self, phi: InstrId, gap: Option<Node>) {
        self.body[phi].srcs().iter().for_each(|src| self.follow(src.def, Node::of(phi)));
        self.graph.link(gap, Node::of(phi));
    }

    /// Adds the edges for a rule's answers. What only some releases say goes through a node of its own.
    fn depend(&mut self, id: InstrId, (newest, older): (Dependence, Option<Older<Dependence>>)) {
        let Some(Older { answer, change }) = older else {
            return self.add_edges(id, newest, Node::of(id));
        };
        let is_newly_divergent = newest.covers(answer);
        let (agreed, wider) = if is_newly_divergent { (answer, newest) } else { (newest, answer) };
        let disputed = self.disputed(id, Dispute { change, is_newly_divergent });
        self.add_edges(id, agreed, Node::of(id));
        self.add_edges(id, wider, disputed);
    }

    fn disputed(&mut self, id: InstrId, dispute: Dispute) -> Node {
        let node = self.graph.add(Fact::Disputed(dispute));
        self.graph.link(node, Node::of(id));
        node
    }

    fn add_edges(&mut self, id: InstrId, dependence: Dependence, to: Node) {
        let both = dependence.needs_both.then(|| self.graph.add(Fact::Both));
        self.graph.link(both, to);
        for (index, src) in self.body[id].srcs().iter().enumerate() {
            if let Some(both) = both {
                let input = self.graph.add(Fact::Any);
                self.follow(src.def, input);
                self.graph.link(input, both);
            } else if dependence.follows(index) {
                self.follow(src.def, to);
            }
        }
        if let Some(reason) = dependence.own {
            self.graph.add_source(to, reason);
        }
    }

    fn add_block(&mut self, block: BlockId, previous: Option<CfEvent>) {
        let body = self.body;
        let is_join = matches!(
            previous,
            Some(CfEvent::EndIf(_) | CfEvent::Loop(_) | CfEvent::Continue(_) | CfEvent::EndLoop(_))
        );
        if let Some(CfEvent::Block(before)) = previous
            && is_goto(body.jump(before))
        {
            self.gaps.pass(body[block].origin, Reason::NoStructure, &mut self.graph);
        }
        if self.gaps.is_adrift {
            self.flow.first_adrift.get_or_insert(block);
        }
        if is_join && self.gaps.exist {
            self.link_gap_above(block);
        }
        let joined = if is_join { body.phis(block).count() } else { 0 };
        for (index, id) in body.instrs_in(block).enumerate() {
            let shader = self.rules.shader;
            if index < joined {
                self.check_preds(id, block);
            } else {
                self.graph.position += 1;
                let is_invariant = self.scopes.computes_invariant(shader, body, id);
                self.scopes.define(id, self.graph.position, is_invariant);
                self.add_instr(id, block);
            }
            if body[id].is_partial() {
                self.graph.add_source(Node::of(id), Reason::Incomplete);
            }
            let is_pure = || !body[id].is_phi() && invariance::is_pure(shader, body, id);
            self.gaps.define(body, id, self.scopes.current.is_some(), is_pure);
        }
    }

    /// A phi that names other predecessors than its block has belongs to other control flow than
    /// the text shows. Only a sketch without block headers may name any.
    fn check_preds(&mut self, phi: InstrId, block: BlockId) {
        let (body, preds) = (self.body, self.cfg.preds(block));
        let is_pred = |(pred, _)| self.cfg.succs(pred).contains(&block);
        let fits = body[phi].srcs().len() == preds.len()
            && (body[phi].phi_srcs().all(is_pred)
                || preds.iter().all(|&pred| body[pred].origin == Origin::NONE));
        if !fits {
            self.graph.add_source(Node::of(phi), Reason::NoStructure);
        }
    }

    fn add_instr(&mut self, id: InstrId, block: BlockId) {
        let (body, instr) = (self.body, &self.body[id]);
        if let Some((reg, value, indirect)) =
            self.registers.note(body, id, block, self.graph.position)
        {
            [value].into_iter().chain(indirect).for_each(|def| self.follow(def, Node::of(reg)));
        }
        if let Some(jump) = instr.as_jump() {
            self.add_jump(id, jump);
        } else if instr.def.is_some() {
            let answers = self.rules.ask(|rules| rules.dependence(body, id));
            self.depend(id, answers);
        } else if is_gap(instr) {
            self.gaps.pass(instr.origin, Reason::Gap, &mut self.graph);
        }
    }

    fn add_jump(&mut self, id: InstrId, jump: Jump) {
        let node = Node::of(id);
        self.graph.link(self.control.split, node);
        match (jump, self.scopes.current) {
            (Jump::Break, Some(id)) => self.graph.link(node, self.flow.loops[&id].breaks),
            (Jump::Continue, Some(_)) => {
                self.flow.has_continues = true;
                self.control.continued = self.graph.any(self.control.continued, Some(node));
                self.registers.note_continue(self.graph.position);
            }
            _ => {}
        }
    }

    fn enter_if(&mut self, id: IfId) {
        let body = self.body;
        let branch = self.graph.add(Fact::Branch(id));
        self.flow.branches.insert(id, branch);
        self.follow(body[id].condition(), branch);
        self.openings.push(self.gaps.passed);
        self.outer.push(self.control);
        if self.scopes.current.is_some() {
            self.control.split = self.graph.any(self.control.split, Some(branch));
        }
        self.outer.push(self.control);
        let leaves =
            |block| matches!(body.jump(block), Some(Jump::Break | Jump::Halt | Jump::Abort));
        let joins = !leaves(body[id].then_list().last) && !leaves(body[id].else_list().last);
        self.registers.enter(joins.then_some(branch), None, &mut self.graph);
    }

    fn enter_else(&mut self) {
        let at_start = self.outer.last_mut().expect("an `if` is open");
        std::mem::swap(at_start, &mut self.control);
        self.registers.enter_else(&mut self.graph);
    }

    /// Gives the gap that puts the construct in doubt.
    fn close(&mut self) -> Option<Node> {
        self.registers.leave(&self.graph);
        self.gaps.close(self.openings.pop().expect("a construct is open"))
    }

    /// A gap that stands above a phi in its block may hold the construct that the phi belongs to.
    fn link_gap_above(&mut self, block: BlockId) {
        let body = self.body;
        let Some(gap) = body.instrs_in(block).find(|&id| is_gap(&body[id])) else { return };
        for phi in body.phis(block).filter(|&phi| body[gap].origin < body[phi].origin) {
            self.graph.add_source(Node::of(phi), Reason::NoStructure);
        }
    }

    fn leave_if(&mut self, id: IfId) {
        let body = self.body;
        let gap = self.close();
        let (then, before) = self.outer.pop().zip(self.outer.pop()).expect("an `if` is open");
        let continued = self.graph.any(then.continued, self.control.continued);
        self.control = Control { split: self.graph.any(before.split, continued), continued };

        let is_invariant = self.scopes.is_invariant(body[id].condition());
        for phi in body.phis(body[id].after()) {
            self.add_phi(phi, gap);
            let merger = match self.rules.ask(|rules| merges(rules, body, phi)) {
                (_, Some(Older { change, .. })) => {
                    Some(self.disputed(phi, Dispute { change, is_newly_divergent: true }))
                }
                (merges, None) => merges.then_some(Node::of(phi)),
            };
            merger.into_iter().for_each(|to| self.graph.link(self.flow.branches[&id], to));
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
        self.flow.marks_whole_loops = self.rules.ask(|rules| rules.since(Release(26, 1))).0;
        self.openings.push(self.gaps.passed);
        self.outer.push(self.control);
        self.control = Control { split: None, continued: Some(carried) };
        self.registers.enter(Some(breaks), Some(continues), &mut self.graph);

        let runs_once = self.cfg.preds(body[id].header()).len() == 1;
        self.scopes.enter(id, self.graph.position, runs_once, breaks);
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
        let gap = self.openings.last().and_then(|&opened| self.gaps.since(opened));
        for phi in body.phis(body[id].continue_target()) {
            self.add_phi(phi, gap);
            if !body[phi].srcs().iter().all_equal() {
                self.graph.link(self.control.continued, Node::of(phi));
            }
            self.scopes.define(phi, self.graph.position, false);
        }
    }

    fn leave_loop(&mut self, id: LoopId) {
        let body = self.body;
        let (nodes, gap) = (self.flow.loops[&id], self.close());
        self.graph.link(gap, nodes.breaks);
        self.graph.link(self.control.continued, nodes.continues);
        for phi in body.phis(body[id].header()) {
            self.graph.position += 1;
            let edge = Edge { closes: id.into(), ..self.graph.edge(Node::of(phi)) };
            let carried = || {
                let srcs = body[phi].phi_srcs();
                srcs.filter(|&(pred, _)| pred != body[id].before()).map(|(_, def)| def)
            };
            carried().for_each(|def| self.follow_along(def, edge));
            self.graph.link(gap, Node::of(phi));
            if !carried().all_equal() {
                self.graph.add_edge(nodes.continues, edge);
            }
        }
        self.flow.loops.insert(id, LoopNodes { end: self.graph.position, ..nodes });

        self.graph.position += 1;
        for phi in body.phis(body[id].after()) {
            self.add_phi(phi, gap);
            if !(self.scopes.has_invariant_srcs(body, phi) && body[phi].srcs().iter().all_equal()) {
                self.graph.link(nodes.breaks, Node::of(phi));
            }
        }
        self.scopes.leave(id);
        self.control = self.outer.pop().expect("a loop is open");
        body.phis(body[id].after())
            .for_each(|phi| self.scopes.define(phi, self.graph.position, false));
    }
}

/// Whether a divergent `if` makes the phi after it divergent.
fn merges(rules: &mut Rules, body: &Body, phi: InstrId) -> bool {
    body[phi].srcs().iter().filter(|src| !body[src.def].is_undef()).count() > 1
        || !rules.has(DivergenceOption::IgnoreUndefIfPhiSrcs)
        || body.bit_size(phi) == 1 && rules.since(Release(25, 1))
}
