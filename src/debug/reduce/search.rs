//! Delta debugging over lists of edits.
//!
//! A strategy lists its moves. They are tried all at once, then in halves, and so on down to one.
//! The strategies repeat until none helps, which ends, since every step lowers a weight. Several
//! chunks are tested at a time, but only the first that passes counts, so the result does not
//! depend on the number of cores.

use std::hash::BuildHasher;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use nir_ir::cancel::{Cancel, Cancelled};
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{Body, Cfg, InstrId, InstrKind, Provenance, Release, Shader};
use nir_text::log::Region;
use nir_text::print;
use nir_text::read::read_dump;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::edit::{self, Edit};
use super::{Irreducible, Progress, Shrinkage};
use crate::shaders::is_valid;

/// Edits that are made together, each to the shader with this index.
pub(super) type Move = Vec<(usize, Edit)>;

/// A shader as a user would get it.
pub(super) struct Printed {
    pub text: String,
    /// Read back from the text.
    pub shader: Shader,
}

/// What to try, and what to keep.
pub(super) trait Task: Sync {
    type Strategy: Copy + 'static;
    const STRATEGIES: &'static [Self::Strategy];
    /// Drops lines of the header. That comes last: they date the dump, and once they have gone an
    /// instruction may have to stay just for that.
    const HEADER: Self::Strategy;

    /// The likeliest to succeed come first.
    fn moves(&mut self, strategy: Self::Strategy, shaders: &[Shader]) -> Vec<Move>;

    /// What follows every move, on each valid shader.
    fn tidy(_: &mut Shader) {}

    fn accepts(&self, candidate: &[Printed]) -> Result<bool, Cancelled>;
}

pub(super) struct Search<'a> {
    pub best: Vec<Shader>,
    /// The one that the settings name.
    release: Option<Release>,
    /// What no candidate may change in each shader.
    traits: Vec<Traits>,
    first_counts: Vec<usize>,
    /// Hashes of the texts.
    rejected: Mutex<FxHashSet<u64>>,
    tests: AtomicUsize,
    cancel: &'a Cancel,
    report: &'a (dyn Fn(Progress) + Sync),
}

struct Traits {
    /// The one that the text alone is taken for.
    release: Release,
    endless_loops: usize,
}

impl Traits {
    fn of(shader: &Shader) -> Self {
        let endless = |body: &Body| {
            let cfg = Cfg::new(body);
            body.loops().filter(|&id| cfg.preds(body[id].after()).is_empty()).count()
        };
        let alone = Provenance::new(shader.provenance.releases.clone(), &Default::default(), None);
        Self { release: alone.release, endless_loops: shader.bodies().map(endless).sum() }
    }
}

impl Printed {
    /// `None` unless the text reads back as a whole, valid shader.
    fn of(shader: &Shader, release: Option<Release>) -> Option<Self> {
        let text = print::shader(shader);
        let reading =
            read_dump(&text, &Region { has_header: true, ..Region::default() }, release, None);
        let is_sound = !reading.diagnostics.iter().any(Diagnostic::is_error)
            && !reading.shader.provenance.is_excerpt;
        (is_sound && is_valid(&reading.shader)).then_some(Self { text, shader: reading.shader })
    }
}

impl<'a> Search<'a> {
    /// Also gives the originals as they are printed.
    pub(super) fn new(
        shaders: &[&Shader],
        release: Option<Release>,
        cancel: &'a Cancel,
        report: &'a (dyn Fn(Progress) + Sync),
    ) -> Result<(Self, Vec<Printed>), Irreducible> {
        if shaders.iter().any(|shader| shader.provenance.is_excerpt) {
            return Err(Irreducible::Excerpt);
        }
        let printed =
            shaders.iter().map(|shader| Printed::of(shader, release).ok_or(Irreducible::Invalid));
        let printed: Vec<Printed> = printed.try_collect()?;
        let best = printed.iter().map(|own| own.shader.clone()).collect_vec();
        let (traits, first_counts) =
            best.iter().map(|own| (Traits::of(own), value_count(own))).unzip();
        let (rejected, tests) = Default::default();
        Ok((Self { best, release, traits, first_counts, rejected, tests, cancel, report }, printed))
    }

    pub(super) fn progress(&self) -> Progress {
        let counts = self.first_counts.iter().zip(&self.best);
        let values = counts.map(|(&from, own)| Shrinkage { from, to: value_count(own) });
        Progress { tests: self.tests.load(Ordering::Relaxed), values: values.collect() }
    }

    /// When it is cancelled, `best` still passes the test.
    pub(super) fn run<T: Task>(&mut self, task: &mut T) -> Result<(), Cancelled> {
        loop {
            let start = Weight::of(&self.best);
            for &strategy in T::STRATEGIES {
                let moves = task.moves(strategy, &self.best);
                self.try_moves(task, moves)?;
            }
            if Weight::of(&self.best) == start {
                let moves = task.moves(T::HEADER, &self.best);
                return self.try_moves(task, moves);
            }
        }
    }

    fn try_moves(&mut self, task: &impl Task, mut moves: Vec<Move>) -> Result<(), Cancelled> {
        let mut size = moves.len();
        while !moves.is_empty() {
            let mut at = 0;
            while at < moves.len() {
                let chunks =
                    moves[at..].chunks(size).take(rayon::current_num_threads()).collect_vec();
                let passed = chunks.par_iter().enumerate().find_map_first(|(index, chunk)| {
                    Some((index, self.attempt(task, chunk).transpose()?))
                });
                let Some((index, candidate)) = passed else {
                    at += chunks.len() * size;
                    continue;
                };
                self.best = candidate?;
                at += index * size;
                moves.drain(at..moves.len().min(at + size));
            }
            if size == 1 {
                break;
            }
            size = size.div_ceil(2).min(moves.len());
        }
        Ok(())
    }

    /// The shaders after `moves`, if they are better than the best.
    fn attempt<T: Task>(&self, task: &T, moves: &[Move]) -> Result<Option<Vec<Shader>>, Cancelled> {
        self.cancel.check()?;
        let Some((shaders, printed)) = self.candidate::<T>(moves) else { return Ok(None) };
        let rejected = || self.rejected.lock().expect("no thread panics with the lock");
        let key = FxBuildHasher.hash_one(printed.iter().map(|own| &own.text).collect_vec());
        if rejected().contains(&key) {
            return Ok(None);
        }
        let is_accepted = task.accepts(&printed)?;
        self.tests.fetch_add(1, Ordering::Relaxed);
        (self.report)(self.progress());
        if !is_accepted {
            rejected().insert(key);
        }
        Ok(is_accepted.then_some(shaders))
    }

    fn candidate<T: Task>(&self, moves: &[Move]) -> Option<(Vec<Shader>, Vec<Printed>)> {
        let mut shaders = self.best.clone();
        for (side, shader) in shaders.iter_mut().enumerate() {
            let edits = moves.iter().flatten().filter(|own| own.0 == side).map(|own| &own.1);
            edit::apply(shader, edits);
            is_valid(shader).then(|| T::tidy(shader))?;
        }
        if Weight::of(&shaders) >= Weight::of(&self.best) {
            return None;
        }
        let printed = shaders.iter().zip(&self.traits).map(|(shader, first)| {
            Printed::of(shader, self.release).filter(|printed| {
                let own = Traits::of(&printed.shader);
                own.release == first.release && own.endless_loops <= first.endless_loops
            })
        });
        let printed = printed.collect::<Option<_>>()?;
        Some((shaders, printed))
    }
}

fn value_count(shader: &Shader) -> usize {
    shader.instrs().filter(|instr| instr.def.is_some()).count()
}

/// What is to be small, in order of importance.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    /// Control flow, and the instructions that are no leaves.
    code: usize,
    leaves: usize,
    /// Those that are defined or stored.
    components: usize,
    declarations: usize,
    /// Marks, and constants other than zero.
    details: usize,
}

impl Weight {
    fn of(shaders: &[Shader]) -> Self {
        let mut weight = Self::default();
        for shader in shaders {
            weight.declarations += shader.header.fields.len()
                + shader.structs.len()
                + shader.globals.len()
                + shader.functions.len();
            for body in shader.bodies() {
                weight.code += body.ifs().count() + body.loops().count();
                weight.declarations += body.locals.len();
                body.instrs().for_each(|id| weight.add(body, id));
            }
        }
        weight
    }

    fn add(&mut self, body: &Body, id: InstrId) {
        let instr = &body[id];
        let is_leaf = matches!(instr.kind, InstrKind::Const(_) | InstrKind::Undef)
            || edit::input_offset(instr).is_some();
        *(if is_leaf { &mut self.leaves } else { &mut self.code }) += 1;
        let stored = instr.as_intrinsic().and_then(|own| own.write_mask()).unwrap_or_default();
        self.components += usize::from(instr.shape().num_components + stored.count());
        self.details +=
            instr.as_const().into_iter().flatten().filter(|own| own.as_uint() != 0).count();
        self.details += usize::from(instr.def.is_some_and(|def| def.mark.is_some()));
    }
}
