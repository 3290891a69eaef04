//! Rewrites each op in terms of what the ops before it read.
//!
//! One sweep folds moves into their readers, moves an op into the `MOV` that is its only reader,
//! applies the rules of `algebra.rs` and `conditions.rs`, and reuses earlier results. No write
//! changes its place, so one dataflow analysis serves the whole sweep. What loses its last reader
//! is left for dead code removal.

mod algebra;
mod conditions;

use itertools::Itertools;
use nir_ir::FloatControls;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body::{Body, Def, Op, Operand, Value};
use super::dataflow::{Dataflow, Readers, Site};
use crate::{File, Kind, Opcode, Type};
use nir_settings::tgsi::Target;

/// How many rules may follow each other on one op.
const MAX_STEPS: usize = 6;

/// What a rule may ask about the op at `at`.
pub(super) struct Context<'a> {
    pub(super) body: &'a Body,
    pub(super) target: &'a Target,
    dataflow: &'a Dataflow,
    readers: &'a [Readers],
    /// For each op so far, whether its lanes are all 0 or all ones.
    booleans: &'a [bool],
    latest: &'a FxHashMap<Computation, usize>,
    at: usize,
}

/// An opcode, whether it saturates, its controls and its sources.
type Computation = (Opcode, bool, FloatControls, SmallVec<[Operand; 3]>);

fn computation(op: &Op) -> Computation {
    (op.opcode, op.saturate, op.controls, op.srcs.clone())
}

pub(super) fn simplify(body: &mut Body, dataflow: &Dataflow, target: &Target) -> bool {
    let mut changed = false;
    let readers = dataflow.readers(body);
    let mut booleans = Vec::with_capacity(body.ops.len());
    let mut latest = FxHashMap::default();
    for at in 0..body.ops.len() {
        let context = Context {
            body,
            target,
            dataflow,
            readers: &readers,
            booleans: &booleans,
            latest: &latest,
            at,
        };
        let mut op = body.ops[at].clone();
        context.fold_moves(&mut op);
        for _ in 0..MAX_STEPS {
            let rewritten = context.absorb_into_move(&op);
            let rewritten = rewritten.or_else(|| algebra::rewrite(&context, &op));
            let Some(better) = rewritten.or_else(|| conditions::rewrite(&context, &op)) else {
                break;
            };
            op = better;
        }
        let is_boolean = conditions::gives_boolean(&context, &op);
        if op.is_alu() && op.opcode != Opcode::MOV {
            match context.reuse(&op) {
                Some(replacement) => op = replacement,
                None => _ = latest.insert(computation(&op), at),
            }
        }
        booleans.push(is_boolean);
        changed |= body.ops[at] != op;
        body.ops[at] = op;
    }
    changed
}

impl Context<'_> {
    /// The op that wrote all lanes of an operand, and which of its lanes they are.
    fn writer(&self, operand: &Operand) -> Option<(usize, [Option<usize>; 4])> {
        let (at, _) = self.dataflow.writer(operand.first()?)?;
        let mut picks = [None; 4];
        for (lane, value) in operand.used() {
            picks[lane] = Some(self.dataflow.writer(value).filter(|writer| writer.0 == at)?.1);
        }
        Some((at, picks))
    }

    /// The op that computes an operand, before its modifiers, with its lanes in the operand's
    /// order. `None` unless it could be computed here just as well.
    pub(super) fn producer(&self, operand: &Operand) -> Option<Op> {
        let (from, picks) = self.writer(operand)?;
        let (flow, original) = (&self.dataflow.flow, &self.body.ops[from]);
        let may_move = match original.is_alu() {
            true => flow.block_at(from).in_loop == flow.block_at(self.at).in_loop,
            false => original.opcode.is_pure() && flow.block_of(from) == flow.block_of(self.at),
        };
        let op = may_move.then(|| original.picked(picks))?;
        self.dataflow.has_stable_srcs(self.body, &op, from, self.at).then_some(op)
    }

    /// Whether this op is the only reader of the op that wrote the operand.
    pub(super) fn is_sole_reader(&self, operand: &Operand) -> bool {
        self.writer(operand).is_some_and(|(from, _)| self.readers[from].is_sole())
    }

    /// Whether each lane is known to be 0 or all ones.
    pub(super) fn is_boolean(&self, operand: &Operand) -> bool {
        let is_boolean = |value| match value {
            Value::Const(bits) => bits == 0 || bits == !0,
            _ => self.dataflow.writer(value).is_some_and(|(at, _)| self.booleans[at]),
        };
        operand.is_plain() && operand.values().all(is_boolean)
    }

    fn fold_moves(&self, op: &mut Op) {
        for n in 0..op.srcs.len() {
            let src = op.srcs[n];
            match self.through_moves(&src).filter(|source| op.accepts(n, source)) {
                Some(source) if op.accepts_modifiers(n) => {
                    op.srcs[n] = source.modified(src.negate, src.absolute)
                }
                Some(source) => op.srcs[n].lanes = source.lanes,
                None => {}
            }
        }
    }

    /// The operand that reads what the moves behind this one read, if one operand can.
    fn through_moves(&self, operand: &Operand) -> Option<Operand> {
        let mut result: Option<Operand> = None;
        for (lane, value) in operand.used() {
            let mut own = Operand::default();
            own.lanes[lane] = Some(value);
            let source = self.moved_from(value, lane).unwrap_or(own);
            let result = result.get_or_insert(source);
            if !self.body.can_merge(result, &source) {
                return None;
            }
            result.lanes[lane] = source.lanes[lane];
        }
        result
    }

    /// What the `MOV` that wrote a value read, as lane `lane` of an operand. Where paths meet,
    /// their moves must all have read the same.
    fn moved_from(&self, value: Value, lane: usize) -> Option<Operand> {
        let def = value.def()?;
        let defs = match &self.dataflow.sites[def] {
            Site::Merge { inputs, .. } if inputs.len() == 2 => &inputs[..],
            _ => &[def],
        };
        let source_of = |&def: &Def| {
            let Site::Op { at: from, lane: written } = self.dataflow.sites[def] else {
                return None;
            };
            let mov = Some(&self.body.ops[from])
                .filter(|op| op.opcode == Opcode::MOV && !op.saturate && from < self.at)?;
            let source = mov.srcs[0].lane_as(written, lane);
            let is_readable = !self.body.is_in_file(&source, File::Addr);
            (is_readable && self.dataflow.is_stable(self.body, &source, from, self.at))
                .then_some(source)
        };
        defs.iter().map(source_of).all_equal_value().ok()?
    }

    /// An earlier op that computes the same, and whose result is still there.
    fn twin(&self, op: &Op) -> Option<&Op> {
        let Self { body, dataflow, at, .. } = *self;
        let from = *self.latest.get(&computation(op))?;
        let body_end =
            dataflow.flow.block_at(from).in_body.and_then(|opener| dataflow.flow.closer(opener));
        let is_available = body_end.is_none_or(|end| at < end)
            && dataflow.has_stable_srcs(body, op, from, at)
            && dataflow.is_stable(body, &body.ops[from].dst, from + 1, at);
        is_available.then(|| &body.ops[from])
    }

    /// The operand that holds what an op would compute, in the op's lanes.
    pub(super) fn computed(&self, op: &Op) -> Option<Operand> {
        let result = self.twin(op)?.dst;
        let (first, _) = result.used().next().filter(|(_, value)| value.var().is_some())?;
        let pick =
            |lane: usize| op.dst.lanes[lane].map(|_| if op.is_per_lane() { lane } else { first });
        Some(result.picked(std::array::from_fn(pick)))
    }

    /// An op that repeats an earlier one becomes a move, or nothing if it reloads an address.
    fn reuse(&self, op: &Op) -> Option<Op> {
        if self.body.is_in_file(&op.dst, File::Addr) {
            return (self.twin(op)?.dst == op.dst)
                .then(|| Op { opcode: Opcode::NOP, ..op.clone() });
        }
        Some(Op { saturate: false, ..op.rewritten(Opcode::MOV, &[self.computed(op)?]) })
    }

    /// `MOV d, t` becomes the op that computed `t`, if only moves read that.
    fn absorb_into_move(&self, mov: &Op) -> Option<Op> {
        let src = mov.srcs.first().filter(|src| mov.opcode == Opcode::MOV && !src.absolute)?;
        let (from, picks) = self.writer(src)?;
        let mut op = self.producer(src)?;
        if !can_absorb(self.body, mov, &op, self.readers[from], picks) {
            return None;
        }
        op.inherit(mov);
        if src.negate {
            op = algebra::negated(op)?;
        }
        op.saturate |= mov.saturate;
        op.dst = mov.dst;
        Some(op)
    }
}

/// Whether `op` can write the destination of `mov`, whose lanes read its lanes `picks`.
pub(super) fn can_absorb(
    body: &Body,
    mov: &Op,
    op: &Op,
    readers: Readers,
    picks: [Option<usize>; 4],
) -> bool {
    let stays_in_channel = |(lane, value)| {
        picks[lane] == Some(lane) && matches!(value, Value::Fixed(_, c) if usize::from(c) == lane)
    };
    let can_write =
        op.has_free_dst() || op.kind() != Kind::Pairs && mov.dst.used().all(stays_in_channel);
    // Only lanes that are computed one by one cost no more when the op is split among its readers.
    let is_worthwhile =
        readers.is_sole() || op.kind() == Kind::PerChannel && !readers.computes && !readers.merges;
    let can_saturate = op.is_alu() && op.opcode.info().dsts == [Type::Float];
    can_write
        && is_worthwhile
        && (!mov.saturate || can_saturate)
        && !body.is_in_file(&mov.dst, File::Addr)
}
