//! Values that are the same in every iteration of a loop, and values that are used after one.
//!
//! Lanes that leave a loop in different iterations take different values with them, even of a def
//! that is uniform within each iteration. Only an invariant def is safe from that.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::graph::{Graph, Node};
use nir_ir::{
    Access, Body, DefId, InstrId, InstrKind, Intrinsic, IntrinsicOp, LoopId, Shader, VarMode,
};

#[derive(Clone, Copy, Debug, Default)]
struct Value {
    position: u32,
    innermost_loop: PackedOption<LoopId>,
    is_invariant: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Scope {
    position: u32,
    parent: Option<LoopId>,
    /// Nothing leads back to its header.
    runs_once: bool,
    breaks: Option<Node>,
    /// Once the loop has ended: whether it, or a loop around it short of `beyond`, has a
    /// divergent break.
    exit: Option<Node>,
    beyond: Option<LoopId>,
}

/// What a walk in program order has seen of loops and their defs.
#[derive(Clone, Debug, Default)]
pub(super) struct LoopScopes {
    pub current: Option<LoopId>,
    values: SecondaryMap<DefId, Value>,
    scopes: SecondaryMap<LoopId, Scope>,
}

impl LoopScopes {
    pub(super) fn enter(&mut self, id: LoopId, position: u32, runs_once: bool, breaks: Node) {
        let (parent, breaks) = (self.current.replace(id), Some(breaks));
        self.scopes[id] = Scope { position, parent, runs_once, breaks, exit: None, beyond: parent };
    }

    pub(super) fn leave(&mut self, id: LoopId) {
        self.scopes[id].exit = self.scopes[id].breaks;
        self.current = self.scopes[id].parent;
    }

    pub(super) fn has_loops(&self) -> bool {
        self.scopes.values().any(|scope| scope.breaks.is_some())
    }

    /// Goes back to an instruction after the walk has ended, and defines it. Tells whether it is as
    /// invariant as it was.
    pub(super) fn redefine(&mut self, shader: &Shader, body: &Body, id: InstrId) -> bool {
        self.current = body.block_of(id).and_then(|block| body.innermost_loop(block));
        let (was, is) = (self.values[id].is_invariant, self.computes_invariant(shader, body, id));
        // Positions are only ever compared with those of loops.
        self.define(id, self.current.map_or(0, |own| self.scopes[own].position), is);
        was == is
    }

    pub(super) fn define(&mut self, def: DefId, position: u32, is_invariant: bool) {
        if self.current.is_some() {
            self.values[def] =
                Value { position, innermost_loop: self.current.into(), is_invariant };
        }
    }

    /// Whether `def` is the same in every iteration of the current loop.
    pub(super) fn is_invariant(&self, def: DefId) -> bool {
        let value = self.values[def];
        self.current.is_some_and(|id| {
            value.position < self.scopes[id].position
                || value.is_invariant && value.innermost_loop == id.into()
        })
    }

    pub(super) fn has_invariant_srcs(&self, body: &Body, id: InstrId) -> bool {
        body[id].srcs().iter().all(|src| self.is_invariant(src.def))
    }

    pub(super) fn computes_invariant(&self, shader: &Shader, body: &Body, id: InstrId) -> bool {
        self.current.is_some_and(|own| {
            self.scopes[own].runs_once
                || self.has_invariant_srcs(body, id) && is_pure(shader, body, id)
        })
    }

    /// The innermost loop from one iteration of which to the next `def` can change.
    fn varies_in(&self, def: DefId) -> Option<LoopId> {
        let value = self.values[def];
        let home = value.innermost_loop.expand()?;
        if value.is_invariant { self.scopes[home].parent } else { Some(home) }
    }

    /// The inputs of [`Self::exits_since`], after [`Self::redefine`] of a user below `def`.
    pub(super) fn breaks_since(&self, def: DefId) -> impl Iterator<Item = Node> {
        let outwards = |first| std::iter::successors(first, |&id: &LoopId| self.scopes[id].parent);
        let has_ended = move |id: &LoopId| outwards(self.current).all(|open| open != *id);
        outwards(self.varies_in(def)).take_while(has_ended).filter_map(|id| self.scopes[id].breaks)
    }

    /// A node for the divergent breaks that lie between `def` and a use here.
    pub(super) fn exits_since(&mut self, def: DefId, graph: &mut Graph) -> Option<Node> {
        let first = self.varies_in(def)?;
        self.scopes[first].exit?;

        // Shortening the path keeps many uses after deep nests linear.
        let ended = |id: &LoopId| self.scopes[*id].exit.is_some();
        let path: smallvec::SmallVec<[LoopId; 4]> =
            std::iter::successors(Some(first), |&id| self.scopes[id].beyond.filter(ended))
                .collect();
        for pair in path.windows(2).rev() {
            let (outer, inner) = (self.scopes[pair[1]], &mut self.scopes[pair[0]]);
            (inner.exit, inner.beyond) = (graph.any(inner.exit, outer.exit), outer.beyond);
        }
        self.scopes[first].exit
    }
}

/// Whether equal sources give an equal result in any iteration.
pub(super) fn is_pure(shader: &Shader, body: &Body, id: InstrId) -> bool {
    match &body[id].kind {
        InstrKind::Intrinsic(intrinsic) => can_reorder(shader, body, id, intrinsic),
        InstrKind::Opaque(_) => false,
        _ => true,
    }
}

fn can_reorder(shader: &Shader, body: &Body, id: InstrId, intrinsic: &Intrinsic) -> bool {
    let is_pure = |op: IntrinsicOp| {
        let info = op.info_in(&shader.provenance.possible());
        info.can_eliminate && info.can_reorder
    };
    if intrinsic.is(Access::VOLATILE) {
        return false;
    }
    if intrinsic.is(Access::REORDERABLE) {
        return true;
    }
    let pointer = body[id].srcs().first().filter(|_| intrinsic.op == IntrinsicOp::LoadDeref);
    let Some((pointer, deref)) = pointer.and_then(|src| Some((src.def, body[src.def].as_deref()?)))
    else {
        return is_pure(intrinsic.op);
    };
    if deref.mode_is(&VarMode::System) {
        let location = body.deref_var(pointer).and_then(|var| shader.variables[var].location());
        return location.is_some_and(|own| own.system_value_intrinsic().is_none_or(is_pure));
    }
    deref.modes.iter().all(crate::is_read_only)
}
