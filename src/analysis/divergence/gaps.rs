//! What the lines that an excerpt lacks may do to the values that it has.
//!
//! A gap can hold jumps and braces, so an `if` or a loop with a gap in it need not be the one that
//! it seems to be, and its phis are unknown. A gap can also end a loop that lanes leave at different
//! times, and so can the closing brace of such a construct. A value gets past either only if it is
//! *steady*: the same in every iteration of whatever loops are around it.

use cranelift_entity::SecondaryMap;

use super::graph::{Fact, Graph, Node};
use super::sources::Reason;
use nir_ir::{Body, DefId, Instr, InstrKind, Jump, OpaqueKind, Origin};

/// How many gaps and doubtful braces a walk has passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Passed(u32);

/// What a walk in program order has seen of gaps.
#[derive(Default)]
pub(super) struct Gaps {
    /// Most bodies have none, and pay nothing for them.
    pub exist: bool,
    pub passed: Passed,
    /// Whether control flow that the text does not show may be open here.
    pub is_adrift: bool,
    latest: Option<Node>,
    /// Where each value that is not steady was defined.
    unsteady: SecondaryMap<DefId, Option<Passed>>,
}

/// Whether a line that was left out or not understood may have been a jump or a brace.
pub(super) fn is_gap(instr: &Instr) -> bool {
    matches!(&instr.kind, InstrKind::Opaque(opaque) if instr.def.is_none()
        && opaque.kind != OpaqueKind::UnknownIntrinsic
        && !opaque.name.starts_with('@'))
}

pub(super) fn is_goto(jump: Option<Jump>) -> bool {
    matches!(jump, Some(Jump::Goto(_) | Jump::GotoIf { .. }))
}

impl Gaps {
    /// `lacks_start` says that the text begins inside the body.
    pub(super) fn new(body: &Body, lacks_start: bool) -> Self {
        let exist = body.instrs().any(|id| is_gap(&body[id]) || is_goto(body[id].as_jump()));
        Self { exist, is_adrift: lacks_start, ..Self::default() }
    }

    pub(super) fn pass(&mut self, origin: Origin, reason: Reason, graph: &mut Graph) {
        let node = graph.add(Fact::Gap(origin));
        graph.add_source(node, reason);
        (self.latest, self.is_adrift) = (Some(node), true);
        self.passed.0 += 1;
    }

    /// The latest gap, if there was one since then.
    pub(super) fn since(&self, then: Passed) -> Option<Node> {
        self.latest.filter(|_| then != self.passed)
    }

    /// At the closing brace of a construct that opened then: the gap that puts it in doubt.
    pub(super) fn close(&mut self, opened: Passed) -> Option<Node> {
        let gap = self.since(opened)?;
        self.passed.0 += 1;
        Some(gap)
    }

    /// `is_pure` says whether equal sources give an equal result at any time.
    pub(super) fn define(
        &mut self,
        body: &Body,
        def: DefId,
        is_in_loop: bool,
        is_pure: impl FnOnce() -> bool,
    ) {
        let may_be_in_loop = self.exist && (is_in_loop || self.is_adrift);
        let has_steady_srcs =
            || body[def].srcs().iter().all(|src| self.unsteady[src.def].is_none());
        if may_be_in_loop && !(has_steady_srcs() && is_pure()) {
            self.unsteady[def] = Some(self.passed);
        }
    }

    /// The gap that may have changed what lanes hold of `def` before a use here.
    pub(super) fn between(&self, def: DefId) -> Option<Node> {
        self.since(self.unsteady[def]?)
    }
}
