//! Registers that are stored to by only some lanes, and then loaded by more.
//!
//! Mesa believes a register's `divergent` index, but a driver that left SSA without running the
//! analysis sets it to 0 everywhere. So the stores decide too. Of the branches and loops around a
//! store, those count that a load can look into from outside, as a phi after them would. Where the
//! driver did run the analysis, this agrees with its index.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Node};
use super::sources::Reason;
use nir_ir::{
    BlockId, Body, ComponentMask, DefId, InstrId, InstrKind, IntrinsicOp, OpaqueKind, RegDecl,
};

/// Further out than this, all control flow counts, so that deep nests take linear time.
const MOST_LEVELS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
struct ScopeId(u32);
entity_impl!(ScopeId);

/// A branch of an `if`, or a loop. Its numbers are positions in the graph.
struct Scope {
    parent: Option<ScopeId>,
    start: u32,
    end: u32,
    /// The other branch, if that comes later.
    sibling: Option<ScopeId>,
    /// Whether it is inside a loop.
    repeats: bool,
    /// Whether lanes that part here meet again after it.
    parting: Option<Node>,
    /// Any parting or `continue`, here or further out.
    any_parting: Option<Node>,
    /// Of a loop: whether it has a divergent `continue`, and where its first and last stand.
    continues: Option<Node>,
    continue_positions: Option<(u32, u32)>,
    innermost_loop: Option<ScopeId>,
}

#[derive(Default)]
struct Register {
    /// The first and last load that may see a store in another block.
    loads: Option<(u32, u32)>,
    overwritten_in: Option<BlockId>,
}

/// What a walk in program order has seen of registers and the control flow around their stores.
#[derive(Default)]
pub(super) struct Registers {
    /// Until there is one, no scope and no access is noted.
    declared: Vec<DefId>,
    /// A line that may have been a store cannot be read.
    has_lost_store: bool,
    scopes: PrimaryMap<ScopeId, Scope>,
    current: Option<ScopeId>,
    registers: FxHashMap<DefId, Register>,
    stores: Vec<(DefId, ScopeId, u32)>,
}

impl Registers {
    pub(super) fn exist(&self) -> bool {
        !self.declared.is_empty()
    }

    /// `continues` is given for a loop.
    pub(super) fn enter(
        &mut self,
        parting: Option<Node>,
        continues: Option<Node>,
        graph: &mut Graph,
    ) {
        if !self.exist() {
            return;
        }
        let parent = self.current.map(|id| &self.scopes[id]);
        let outer_loop = parent.and_then(|parent| parent.innermost_loop);
        let own = graph.any(parting, continues);
        let scope = Scope {
            parent: self.current,
            start: graph.position,
            end: u32::MAX,
            sibling: None,
            repeats: outer_loop.is_some(),
            parting,
            any_parting: graph.any(own, parent.and_then(|parent| parent.any_parting)),
            continues,
            continue_positions: None,
            innermost_loop: continues.map(|_| self.scopes.next_key()).or(outer_loop),
        };
        self.current = Some(self.scopes.push(scope));
    }

    pub(super) fn enter_else(&mut self, graph: &mut Graph) {
        let Some(then) = self.current else { return };
        self.leave(graph);
        self.enter(self.scopes[then].parting, None, graph);
        self.scopes[then].sibling = self.current;
    }

    pub(super) fn leave(&mut self, graph: &Graph) {
        let Some(id) = self.current else { return };
        self.scopes[id].end = graph.position;
        self.current = self.scopes[id].parent;
    }

    pub(super) fn note_continue(&mut self, position: u32) {
        if let Some(id) = self.current.and_then(|id| self.scopes[id].innermost_loop) {
            self.scopes[id].continue_positions.get_or_insert((position, position)).1 = position;
        }
    }

    /// Notes what an instruction does to registers. Of a store, gives the register, the value and
    /// the indirect offset.
    pub(super) fn note(
        &mut self,
        body: &Body,
        id: InstrId,
        block: BlockId,
        position: u32,
    ) -> Option<(DefId, DefId, Option<DefId>)> {
        let is_register = |def: DefId| body[def].intrinsic_op() == Some(IntrinsicOp::DeclReg);
        if let Some(access) = body.reg_access(id) {
            let covers = |decl: RegDecl| {
                decl.num_array_elems == 0
                    && access.write_mask == ComponentMask::first(decl.shape.num_components)
            };
            let overwrites = || body.reg_decl(access.reg).is_some_and(covers).then_some(block);
            match access.value {
                Some(_) => self.note_store(access.reg, overwrites(), position),
                None => self.note_load(access.reg, block, position),
            }
            return Some((access.reg, access.value?, access.indirect));
        }
        match (&body[id].kind, body[id].srcs()) {
            (InstrKind::ParallelCopy(copy), [value, rest @ ..]) => {
                if copy.src_is_reg {
                    self.note_load(value.def, block, position);
                }
                let [reg] = rest else { return None };
                self.note_store(reg.def, None, position);
                return Some((reg.def, value.def, None));
            }
            (InstrKind::Opaque(opaque), srcs) if body[id].def.is_none() => {
                self.has_lost_store |= opaque.kind != OpaqueKind::UnknownIntrinsic
                    || srcs.iter().any(|src| is_register(src.def));
            }
            _ => self.declared.extend(is_register(id).then_some(id)),
        }
        None
    }

    fn note_load(&mut self, reg: DefId, block: BlockId, position: u32) {
        if !self.exist() {
            return;
        }
        let register = self.registers.entry(reg).or_default();
        if register.overwritten_in != Some(block) {
            register.loads.get_or_insert((position, position)).1 = position;
        }
    }

    /// `overwrites` is the block, if the store leaves nothing of the old value.
    fn note_store(&mut self, reg: DefId, overwrites: Option<BlockId>, position: u32) {
        if self.exist() && overwrites.is_some() {
            self.registers.entry(reg).or_default().overwritten_in = overwrites;
        }
        self.stores.extend(self.current.map(|scope| (reg, scope, position)));
    }

    pub(super) fn add_edges(&self, graph: &mut Graph, is_excerpt: bool) {
        for &(reg, innermost, position) in &self.stores {
            let Some((first, last)) = self.registers.get(&reg).and_then(|own| own.loads) else {
                continue;
            };
            let mut scopes = std::iter::successors(Some(&self.scopes[innermost]), |scope| {
                scope.parent.map(|id| &self.scopes[id])
            });
            for scope in scopes.by_ref().take(MOST_LEVELS) {
                let join = scope.sibling.map_or(scope.end, |id| self.scopes[id].end);
                let has_all_loads = scope.start <= first && last < scope.end;
                if last >= join || scope.repeats && !has_all_loads {
                    graph.link(scope.parting, Node::of(reg));
                }
                if scope.continue_positions.is_some_and(|(from, to)| from < position && first < to)
                {
                    graph.link(scope.continues, Node::of(reg));
                }
            }
            graph.link(scopes.next().and_then(|scope| scope.any_parting), Node::of(reg));
        }
        for &reg in self.declared.iter().filter(|_| is_excerpt || self.has_lost_store) {
            graph.add_source(Node::of(reg), Reason::UnseenWrites);
        }
    }
}
