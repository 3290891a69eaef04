//! Shortens `IF`s.
//!
//! An `IF` whose arms only move becomes selects. An arm that only sets variables which the other
//! arm overwrites runs before the `IF`, which then needs no `ELSE`. Empty arms go, and the arms of
//! an inverted `IF` change places.

use std::ops::Range;

use super::body::{Body, Op};
use super::dataflow::Dataflow;
use crate::tgsi::{File, Opcode};

/// How many moves may run on a path that did not run them before.
const MAX_SPECULATED: usize = 3;

/// A piece of the result that is yet to be written.
enum Piece {
    Ops(Range<usize>),
    Made(Box<Op>),
}

pub(super) fn shorten_branches(body: &mut Body, dataflow: &Dataflow) {
    let mut ops = Vec::with_capacity(body.ops.len());
    let mut pending = vec![Piece::Ops(0..body.ops.len())];
    while let Some(piece) = pending.pop() {
        let range = match piece {
            Piece::Ops(range) => range,
            Piece::Made(op) => {
                ops.push(*op);
                continue;
            }
        };
        let branch = range.clone().find_map(|at| Branch::at(body, dataflow, at));
        ops.extend_from_slice(
            &body.ops[range.start..branch.as_ref().map_or(range.end, |branch| branch.at)],
        );
        if let Some(branch) = branch {
            pending.push(Piece::Ops(branch.end + 1..range.end));
            pending.extend(branch.rewritten().into_iter().rev());
        }
    }
    body.ops = ops;
}

struct Branch<'a> {
    body: &'a Body,
    dataflow: &'a Dataflow,
    at: usize,
    /// The arm that runs when the condition is not 0.
    taken: Range<usize>,
    other: Range<usize>,
    /// The `ENDIF`.
    end: usize,
}

impl<'a> Branch<'a> {
    fn at(body: &'a Body, dataflow: &'a Dataflow, at: usize) -> Option<Self> {
        let op = Some(&body.ops[at]).filter(|op| matches!(op.opcode, Opcode::IF | Opcode::UIF))?;
        let middle = dataflow.flow.closer(at)?;
        let end = dataflow.flow.closer(middle).unwrap_or(middle);
        let (first, second) = (at + 1..middle, middle + 1..end.max(middle + 1));
        let (taken, other) = if op.inverted { (second, first) } else { (first, second) };
        Some(Self { body, dataflow, at, taken, other, end })
    }

    fn rewritten(&self) -> Vec<Piece> {
        let made = |op| Piece::Made(Box::new(op));
        if let Some(selects) = self.as_selects() {
            return selects.into_iter().map(made).collect();
        }
        let head = made(Op { inverted: false, ..self.body.ops[self.at].clone() });
        let (taken, other) = (Piece::Ops(self.taken.clone()), Piece::Ops(self.other.clone()));
        let end = &self.body.ops[self.end];
        if self.other.is_empty() || self.can_hoist_other() {
            return vec![other, head, taken, made(end.clone())];
        }
        vec![
            head,
            taken,
            made(Op { opcode: Opcode::ELSE, ..end.clone() }),
            other,
            made(end.clone()),
        ]
    }

    /// The ops of an arm, if they are a few moves that are safe on any path and keep the condition.
    fn moves(&self, arm: &Range<usize>) -> Option<&[Op]> {
        let (body, ops) = (self.body, self.body.ops.get(arm.clone()).unwrap_or_default());
        let is_safe = |op: &Op| {
            op.opcode == Opcode::MOV
                && !body.is_in_file(&op.dst, File::Addr)
                && [&op.dst, &op.srcs[0]]
                    .iter()
                    .all(|operand| body.addresses(operand).next().is_none())
                && !body
                    .inputs(&body.ops[self.at])
                    .any(|input| body.storage(&op.dst).any(|var| var == input))
        };
        (ops.len() <= MAX_SPECULATED && ops.iter().all(is_safe)).then_some(ops)
    }

    fn can_hoist_other(&self) -> bool {
        let is_overwritten = |op: &Op| {
            let mut vars = op.dst.vars().peekable();
            vars.peek().is_some() && vars.all(|var| !self.is_live_into_taken(var))
        };
        self.moves(&self.other).is_some_and(|moves| moves.iter().all(is_overwritten))
    }

    fn is_live_into_taken(&self, var: super::body::Var) -> bool {
        self.dataflow.is_live_before(var, self.taken.start)
    }

    fn as_selects(&self) -> Option<Vec<Op>> {
        let (taken, other) = (self.moves(&self.taken)?, self.moves(&self.other)?);
        let head = &self.body.ops[self.at];
        if head.opcode != Opcode::UIF && taken.len() + other.len() > 0 {
            return None;
        }
        let select = |mov: &Op, when_set, when_clear| {
            let condition = head.srcs[0].picked(mov.dst.lanes.map(|lane| lane.map(|_| 0)));
            let mut op = mov.clone();
            op.become_op(Opcode::UCMP, &[condition, when_set, when_clear]);
            (!op.saturate).then_some(op)
        };
        let same_storage = |a: &Op, b: &Op| {
            a.dst.lanes.iter().zip(&b.dst.lanes).all(|(a, b)| {
                a == b
                    || a.and_then(|a| a.var())
                        .is_some_and(|var| Some(var) == b.and_then(|b| b.var()))
            })
        };
        if taken.len() == other.len()
            && taken.iter().zip(other).all(|(a, b)| same_storage(a, b) && !b.saturate)
        {
            return taken.iter().zip(other).map(|(a, b)| select(a, a.srcs[0], b.srcs[0])).collect();
        }
        // Each move keeps the old value on the other path, which an output cannot give.
        let old = |mov: &Op| mov.dst.vars().next().map(|_| mov.dst);
        let taken = taken.iter().map(|mov| select(mov, mov.srcs[0], old(mov)?));
        taken.chain(other.iter().map(|mov| select(mov, old(mov)?, mov.srcs[0]))).collect()
    }
}
