//! `nir_opt_find_array_copies`: finds arrays that are copied element by element.
//!
//! A copy, or a whole store of a loaded value, that has the same constant index on both sides is
//! one element of the copy with a wildcard there. When a block has all elements of such a copy in
//! order, and the [`Timeline`] shows that nothing else got in between, the whole copy is added
//! after the last. It may in turn be an element of a larger one. `nir_opt_dead_write_vars` then
//! removes the single writes. The destination must be local, and the source local or read-only.

use rustc_hash::FxHashMap;

use super::path::{self, Access, Path, Step};
use super::timeline::{Effect, Time, Timeline, is_read_only};
use crate::{Action, Pass};
use nir_ir::{
    ArrayIndex, Body, Builder, ComponentMask, DefId, InstrId, Intrinsic, IntrinsicOp, Shader,
    VarMode, Variables,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_find_array_copies",
    summary: "Adds one copy of a whole array where a block copies each of its elements.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(opt_find_array_copies(shader))),
};

/// How far from the end of a path the array may be, which bounds the work for each write.
const INNERMOST_LEVELS: usize = 8;

pub fn opt_find_array_copies(shader: &mut Shader) -> bool {
    shader.transform_with_variables(|body, variables| {
        let Some(timeline) = Timeline::new(body, variables) else { return false };
        let mut finder = Finder { variables, timeline, runs: FxHashMap::default() };
        let mut progress = false;
        for block in body.blocks().collect::<Vec<_>>() {
            finder.runs = FxHashMap::default();
            for instr in body.instrs_in(block).collect::<Vec<_>>() {
                let mut next = finder.transfer(body, instr);
                while let Some(whole) = next.and_then(|element| finder.complete(body, element)) {
                    (next, progress) = (Some(whole), true);
                }
            }
        }
        progress
    })
}

/// Data that moves from one deref to another.
#[derive(Clone, Copy)]
struct Transfer {
    /// The instruction that ends it.
    write: InstrId,
    to: DefId,
    from: DefId,
    first_read: Time,
    first_write: Time,
    last_write: Time,
}

struct Finder<'a> {
    variables: &'a Variables,
    timeline: Timeline<'a>,
    /// For each copy with a wildcard, the next index and the elements so far.
    runs: FxHashMap<(Path, Path), (i64, Transfer)>,
}

impl Finder<'_> {
    fn transfer(&self, body: &Body, write: InstrId) -> Option<Transfer> {
        let (to, read) = match Access::of(body, write)? {
            Access::Copy { to, .. } => (to, write),
            Access::Store { to, value } => {
                let all = ComponentMask::first(body.num_components(value));
                let is_whole = body[write].as_intrinsic()?.write_mask() == Some(all);
                (is_whole && body.block_of(value) == body.block_of(write)).then_some((to, value))?
            }
            Access::Load { .. } => return None,
        };
        let from = Access::of(body, read)?.read()?;
        let mode = |access, deref| {
            Some(&self.variables[self.timeline.path(body, access, deref)?.var].mode)
        };
        let (to_mode, from_mode) = (mode(write, to)?, mode(read, from)?);
        let now = self.timeline.time(write);
        (*to_mode == VarMode::FunctionTemp
            && (from_mode == to_mode || is_read_only(from_mode))
            && path::deref_type(body, to) == path::deref_type(body, from))
        .then_some(Transfer {
            write,
            to,
            from,
            first_read: self.timeline.time(read),
            first_write: now,
            last_write: now,
        })
    }

    /// Counts `element` towards each array that it may belong to, and copies one that is complete.
    fn complete(&mut self, body: &mut Body, element: Transfer) -> Option<Transfer> {
        let (to_chain, from_chain) = (body.deref_path(element.to), body.deref_path(element.from));
        let levels = to_chain[1..].iter().rev().zip(from_chain[1..].iter().rev());
        let (steps, whole) =
            levels.take(INNERMOST_LEVELS).enumerate().find_map(|(level, (&to, &from))| {
                Some(([to, from], self.extend_run(body, element, level, [to, from])?))
            })?;
        let b = &mut Builder::after(body, element.write);
        let [to, from] =
            [(element.to, steps[0]), (element.from, steps[1])].map(|(deref, index)| {
                path::rebuild(b, deref, |_, step| (step == index).then_some(Step::Wildcard))
            });
        let write = b.effect(Intrinsic::new(IntrinsicOp::CopyDeref), [to, from]);
        Some(Transfer { write, to, from, ..whole })
    }

    /// Adds `element` to the run over the steps `level` from the end, and returns the finished run.
    fn extend_run(
        &mut self,
        body: &Body,
        element: Transfer,
        level: usize,
        steps: [DefId; 2],
    ) -> Option<Transfer> {
        let [to_step, from_step] =
            steps.map(|step| Some((Step::of(body, step)?, path::indexed_length(body, step)?)));
        let (Step::Index(ArrayIndex::Const(index)), length) =
            to_step.filter(|to| Some(to) == from_step.as_ref())?
        else {
            return None;
        };
        let array = path::deref_type(body, body.deref_parent(steps[0])?)?;
        if length < 2 || array.shape().is_some() {
            return None;
        }
        let (to, from) =
            (with_wildcard(body, element.to, level)?, with_wildcard(body, element.from, level)?);
        let key = (to, from);
        let earlier = self.runs.remove(&key).filter(|&(next, _)| next == index);
        let mut run = element;
        if index != 0 {
            let (_, Transfer { first_read, first_write, last_write, .. }) = earlier?;
            if self.timeline.happens(Effect::Write, &key.0, last_write, element.first_write) {
                return None;
            }
            (run.first_read, run.first_write) = (first_read.min(element.first_read), first_write);
        }
        if index + 1 < length.into() {
            self.runs.insert(key, (index + 1, run));
            return None;
        }
        let end = run.last_write + 1;
        let disturbed = self.timeline.happens(Effect::Write, &key.1, run.first_read - 1, end)
            || self.timeline.happens(Effect::Read, &key.0, run.first_write, end);
        (!disturbed).then_some(run)
    }
}

fn with_wildcard(body: &Body, deref: DefId, level: usize) -> Option<Path> {
    let mut path = Path::of(body, deref)?;
    *path.steps.iter_mut().nth_back(level)? = Step::Wildcard;
    Some(path)
}
