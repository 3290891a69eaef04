//! Shortens `IF`s.
//!
//! A small one is flattened. Otherwise, what both arms start with runs once before it. An arm that
//! only moves values which the other arm overwrites runs before it too, and then needs no `ELSE`.
//! The arms of an inverted `IF` change places.

mod flatten;

use std::ops::Range;

use self::flatten::flatten;
use super::body::{Body, Op, Value};
use super::dataflow::Dataflow;
use crate::Opcode;
use nir_settings::tgsi::Target;

/// How many moves may run on a path that overwrites them.
const MAX_HOISTED: usize = 3;

/// A piece of the result that is yet to be written.
enum Piece {
    Ops(Range<usize>),
    Made(Vec<Op>),
}

pub(super) fn shorten_branches(body: &mut Body, dataflow: &Dataflow, target: &Target) -> bool {
    let mut ops = Vec::with_capacity(body.ops.len());
    let mut pending = vec![Piece::Ops(0..body.ops.len())];
    while let Some(piece) = pending.pop() {
        let range = match piece {
            Piece::Ops(range) => range,
            Piece::Made(made) => {
                ops.extend(made);
                continue;
            }
        };
        let Some(branch) = range.clone().find_map(|at| Branch::at(body, dataflow, at)) else {
            ops.extend_from_slice(&body.ops[range]);
            continue;
        };
        ops.extend_from_slice(&body.ops[range.start..branch.at]);
        pending.push(Piece::Ops(branch.end + 1..range.end));
        match flatten(body, dataflow, &branch, target) {
            Some(flat) => ops.extend(flat),
            None => pending.extend(branch.rewritten(body, dataflow).into_iter().rev()),
        }
    }
    std::mem::replace(&mut body.ops, ops) != body.ops
}

pub(super) struct Branch {
    /// The `IF` or `UIF`.
    pub(super) at: usize,
    /// The arm that runs when the condition is not 0.
    pub(super) taken: Range<usize>,
    pub(super) other: Range<usize>,
    /// The `ENDIF`.
    pub(super) end: usize,
}

impl Branch {
    fn at(body: &Body, dataflow: &Dataflow, at: usize) -> Option<Self> {
        let op = Some(&body.ops[at]).filter(|op| matches!(op.opcode, Opcode::IF | Opcode::UIF))?;
        let middle = dataflow.flow.closer(at)?;
        let end = dataflow.flow.closer(middle).unwrap_or(middle);
        let (first, second) = (at + 1..middle, end.min(middle + 1)..end);
        let (taken, other) = if op.inverted { (second, first) } else { (first, second) };
        Some(Self { at, taken, other, end })
    }

    fn rewritten(&self, body: &Body, dataflow: &Dataflow) -> Vec<Piece> {
        let head = Piece::Made(vec![Op { inverted: false, ..body.ops[self.at].clone() }]);
        let closer = |opcode| {
            let own = if opcode == Opcode::ELSE { dataflow.flow.closer(self.at) } else { None };
            Piece::Made(vec![Op { opcode, ..body.ops[own.unwrap_or(self.end)].clone() }])
        };
        let (taken, other) = (Piece::Ops(self.taken.clone()), Piece::Ops(self.other.clone()));
        if self.taken.is_empty() && self.other.is_empty() {
            Vec::new()
        } else if self.other.is_empty() || self.can_hoist_other(body, dataflow) {
            vec![other, head, taken, closer(Opcode::ENDIF)]
        } else {
            // The other arm's twin is left for `simplify`, which finds it computed already.
            let common = self.taken.start + usize::from(self.arms_start_alike(body, dataflow));
            let (before, rest) =
                (Piece::Ops(self.taken.start..common), Piece::Ops(common..self.taken.end));
            vec![before, head, rest, closer(Opcode::ELSE), other, closer(Opcode::ENDIF)]
        }
    }

    /// Whether an op can leave its arm for the place before the `IF`, without harm to `arm`.
    fn can_hoist(&self, body: &Body, dataflow: &Dataflow, op: &Op, arm: &Range<usize>) -> bool {
        let is_overwritten =
            |value: Value| value.var().is_some_and(|var| !dataflow.is_live_before(var, arm.start));
        self.can_speculate(body, op) && op.dst.values().all(is_overwritten)
    }

    fn can_hoist_other(&self, body: &Body, dataflow: &Dataflow) -> bool {
        let is_hoistable =
            |op: &Op| op.opcode == Opcode::MOV && self.can_hoist(body, dataflow, op, &self.taken);
        !self.taken.is_empty()
            && self.other.len() <= MAX_HOISTED
            && body.ops[self.other.clone()].iter().all(is_hoistable)
    }

    fn arms_start_alike(&self, body: &Body, dataflow: &Dataflow) -> bool {
        let (a, b) = (&body.ops[self.taken.start], &body.ops[self.other.start]);
        !self.taken.is_empty()
            && (a.opcode, a.saturate, &a.srcs) == (b.opcode, b.saturate, &b.srcs)
            && self.can_hoist(body, dataflow, a, &self.other)
    }
}
