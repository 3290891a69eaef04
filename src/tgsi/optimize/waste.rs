//! Finds instructions that a small edit would save, for hints in an editor.

use rustc_hash::FxHashMap;

use super::body::{Body, Op};
use super::dataflow::{Dataflow, Readers};
use super::lift::{Arrays, lift};
use crate::{Dst, File, Opcode, Program, Src};

/// An instruction that the program can do without.
#[derive(Clone, Debug, PartialEq)]
pub struct Waste {
    pub at: usize,
    pub remedy: Remedy,
}

/// What has to change when the instruction goes.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Nothing, as nothing reads its result.
    Unread,
    /// Nothing, as it moves channels onto themselves.
    SelfMove,
    /// Its readers take its source: for each, the instruction, the operand and the new source.
    Fold(Vec<(usize, usize, Src)>),
    /// The instruction before it writes this destination instead.
    WriteDirectly(Dst),
}

/// Each remedy holds by itself. There are none for a program that the optimizer would skip.
pub fn find_waste(program: &Program) -> Vec<Waste> {
    let Ok(mut body) = lift(program, &Arrays::of(program)) else { return Vec::new() };
    let Ok(dataflow) = Dataflow::of(&mut body) else { return Vec::new() };
    let readers = dataflow.readers(&body);
    let mut folds = folds(program, &body, &dataflow);
    let mut remedy = |at: usize, op: &Op| {
        let is_local = op.opcode.is_pure() && op.dst.is_temporary() && !readers[at].merges;
        if op.is_copy() && op.dst.is_temporary() && op.dst.vars().eq(op.srcs[0].vars()) {
            Some(Remedy::SelfMove)
        } else if is_local && readers[at].count == 0 {
            Some(Remedy::Unread)
        } else if let Some(Some(edits)) = folds.remove(&at).filter(|_| is_local) {
            Some(Remedy::Fold(edits))
        } else {
            direct_write(program, &body, &dataflow, &readers, at).map(Remedy::WriteDirectly)
        }
    };
    let ops = body.ops.iter().enumerate();
    ops.filter_map(|(at, op)| Some(Waste { at, remedy: remedy(at, op)? })).collect()
}

/// For each `MOV` that is read, the new sources of its readers, or `None` if one cannot change.
type Folds = FxHashMap<usize, Option<Vec<(usize, usize, Src)>>>;

fn folds(program: &Program, body: &Body, dataflow: &Dataflow) -> Folds {
    let mut folds = Folds::default();
    for (at, op) in body.ops.iter().enumerate() {
        for (n, operand) in op.srcs.iter().enumerate() {
            let writers =
                operand.values().map(|value| dataflow.writer(value).map(|(from, _)| from));
            let mut writers: Vec<_> = writers.collect();
            writers.dedup();
            for &from in
                writers.iter().flatten().filter(|&&from| body.ops[from].opcode == Opcode::MOV)
            {
                let mov = &body.ops[from];
                let can_fold = writers.len() == 1
                    && !mov.saturate
                    && op.accepts(n, &mov.srcs[0])
                    && program.instructions[from].srcs[0].register.file != File::Addr
                    && (op.accepts_modifiers(n)
                        || !program.instructions[from].srcs[0].has_modifiers())
                    && dataflow.is_stable(body, &mov.srcs[0], from, at);
                let entry = folds.entry(from).or_insert(Some(Vec::new()));
                match entry {
                    Some(edits) if can_fold => edits.push((at, n, folded(program, from, at, n))),
                    _ => *entry = None,
                }
            }
        }
    }
    folds
}

/// Source `n` of the instruction `at`, reading through the `MOV` at `from`.
fn folded(program: &Program, from: usize, at: usize, n: usize) -> Src {
    let outer = program.instructions[at].srcs[n];
    let src = program.instructions[from].srcs[0].swizzled(outer.swizzle);
    let src = if outer.absolute { src.abs() } else { src };
    if outer.negate { src.negated() } else { src }
}

/// The destination of a copy that is the only reader of the instruction before it.
fn direct_write(
    program: &Program,
    body: &Body,
    dataflow: &Dataflow,
    readers: &[Readers],
    at: usize,
) -> Option<Dst> {
    let (copy, before) = (&body.ops[at], at.checked_sub(1)?);
    let in_place = |(lane, value)| dataflow.writer(value) == Some((before, lane));
    let writer = &body.ops[before];
    let is_possible = copy.is_copy()
        && readers[before].is_sole()
        && writer.opcode.is_pure()
        && writer.dst.width() == copy.dst.width()
        && copy.srcs[0].used().all(in_place)
        && !body.is_in_file(&copy.dst, File::Addr);
    program.instructions[at].dst().filter(|_| is_possible)
}
