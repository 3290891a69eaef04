//! Whether the second of two shaders may stand for the first.
//!
//! Shaders with the same structure are equal whatever their instructions mean. Others are run on
//! samples, and where only arithmetic has changed, each rewrite is sampled on its own too. Equal
//! results count only if the samples could see the change, and unequal ones only if both shaders
//! certainly got the same inputs. Everything else is a [`Doubt`].

mod exports;
mod interface;
mod layout;
mod linked;
mod parting;
mod reach;
mod rewrites;
mod state;
mod structure;
mod unseen;
mod wave_size;

use std::collections::BTreeSet;
use std::sync::Arc;

use nir_ir::Origin;
use nir_ir::cancel::Cancel;
use nir_prove::Solver;

use self::interface::Interface;
pub use self::linked::linked_equivalence;
use self::rewrites::Rewrites;
use self::structure::Likeness;
use crate::compare::{Coverage, Pair};
use crate::value::Type;
use crate::{Given, Hazard, Mismatch, Place, Refusal, Subject, Trials, Verdict};

/// What a check takes for granted.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// Inputs that are not searched.
    pub given: Vec<Given>,
    /// Without it, the header or the code must tell.
    pub wave_size: Option<u8>,
    /// Output slots that are not compared.
    pub ignored_slots: BTreeSet<u32>,
    /// It proves rewrites, or finds the values for which one is wrong.
    pub solver: Option<Arc<Solver>>,
    pub cancel: Cancel,
}

/// The answer of [`equivalence`].
#[derive(Clone, Debug)]
pub enum Equivalence {
    /// Both make the same effects from expressions that are the same, or that a solver proved equal.
    Proved,
    /// They agree on this many sets of inputs.
    SameOnSamples(u64),
    Differs(Box<Witness>),
    Unknown(Doubt),
}

/// Inputs that tell two shaders apart.
#[derive(Clone, Debug)]
pub struct Witness {
    pub mismatch: Mismatch,
    /// In each shader, the first instruction on the way to a differing result that has another
    /// value than its counterpart, and that value.
    pub parting: Option<[(Origin, String); 2]>,
}

impl Witness {
    fn new(pair: &Pair, mismatch: Mismatch, twin: impl Fn(&Place) -> Place) -> Self {
        Self { parting: parting::find(pair, &mismatch, twin), mismatch }
    }
}

/// Why two shaders are not known to be the same or to differ. A side is 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Doubt {
    #[error("lines of the {} shader are missing", side(*.0))]
    Excerpt(usize),
    #[error("the shaders are of different stages")]
    Stages,
    #[error("{1}")]
    Refused(usize, Refusal),
    #[error("the results rest on undefined values for all inputs that were tried")]
    Undefined,
    #[error("`{0}` rests on undefined values for all inputs that were tried")]
    OpenResult(String),
    #[error("no input that was tried reaches the code that changed")]
    NotReached(usize, Origin),
    #[error("a rewrite is wrong for some values, but no input was found that shows it")]
    Suspect(Origin),
    #[error("runs cannot show the change of {0}")]
    Unseen(String),
    #[error("the results agree, but in the second shader {1}")]
    Hazard(Origin, Hazard),
    #[error("the results differ, but the interpreter does not model {0}")]
    StandIn(String),
    /// Says what came and went.
    #[error("the text does not say how the two are fed: {0}")]
    Interface(String),
    #[error("the results differ in waves of {0} lanes but not of {1}, and the text gives no size")]
    WaveSize(u8, u8),
    #[error("{0}, as the state of the API may ask")]
    State(&'static str),
}

fn side(side: usize) -> &'static str {
    ["first", "second"][side]
}

impl Check {
    fn trials(&self, wave_size: u8) -> Trials {
        Trials {
            count: 2_000,
            max_steps: 10_000,
            total_steps: 200_000,
            is_thorough: true,
            wave_size,
            given: self.given.clone(),
            ignored_slots: self.ignored_slots.clone(),
            cancel: self.cancel.clone(),
            ..Trials::default()
        }
    }
}

/// Checks two shaders, each NIR or TGSI. What the first leaves undefined may become anything.
pub fn equivalence<'a>(
    before: impl Into<Subject<'a>>,
    after: impl Into<Subject<'a>>,
    check: &Check,
) -> Equivalence {
    decide([before.into(), after.into()], check).unwrap_or_else(Equivalence::Unknown)
}

fn decide(subjects: [Subject; 2], check: &Check) -> Result<Equivalence, Doubt> {
    let nir = subjects.map(|own| if let Subject::Nir(shader) = own { Some(shader) } else { None });
    if let Some(side) = nir.iter().position(|own| own.is_some_and(|own| own.provenance.is_excerpt))
    {
        return Err(Doubt::Excerpt(side));
    }
    let is_one_language = nir[0].is_some() == nir[1].is_some();
    let prepare = |trials| {
        let pair = Pair::new(subjects[0], subjects[1], trials);
        let mut pair = pair.map_err(|(side, refusal)| Doubt::Refused(side, refusal))?;
        pair.has_slopes = is_one_language && pair.shaders().into_iter().all(unseen::interpolates);
        Ok(pair)
    };
    let mut pair = prepare(check.trials(crate::MAX_LANES))?;
    let [before, after] = pair.shaders();
    if before.stage != after.stage {
        return Err(Doubt::Stages);
    }
    // A translation of TGSI drops what the interpreter has no use for, so only runs can judge it.
    if let [Some(before), Some(after)] = nir {
        match structure::likeness(before, after) {
            Likeness::Same => return Ok(Equivalence::Proved),
            Likeness::LessExact => return Err(Doubt::Unseen("the float controls".into())),
            Likeness::Unlike => {}
        }
    }
    let sizes =
        check.wave_size.map_or_else(|| wave_size::candidates([before, after]), |size| vec![size]);
    let interface = Interface::between([before, after], is_one_language);
    pair.trials.wave_size = sizes[0];
    let rewrites = if nir.iter().all(Option::is_some) {
        rewrites::check(&pair, check.solver.as_deref())
    } else {
        Rewrites::Unclear
    };
    match &rewrites {
        Rewrites::Hold { .. } => pair.trials.total_steps /= 4,
        Rewrites::Suspect(suspect) => {
            (pair.trials.total_steps, pair.wishes) =
                (3 * pair.trials.total_steps, suspect.values.clone())
        }
        Rewrites::Unclear => {}
    }
    let agreed = |pair: &Pair, count, coverage: Coverage| {
        unseen::check(pair, &interface, &coverage, is_one_language)?;
        match &rewrites {
            Rewrites::Hold { are_proved: true, .. } => Ok(Equivalence::Proved),
            Rewrites::Hold { samples, .. } => Ok(Equivalence::SameOnSamples(count + samples)),
            Rewrites::Suspect(suspect) => Err(Doubt::Suspect(suspect.origin)),
            Rewrites::Unclear => {
                unseen::check_coverage(pair, &coverage).map(|()| Equivalence::SameOnSamples(count))
            }
        }
    };
    let needs_no_runs = matches!(
        rewrites,
        Rewrites::Hold { samples: 1.., .. } | Rewrites::Hold { are_proved: true, .. }
    );
    let mismatch = match sample(&pair) {
        Ok(Ok((count, coverage))) => return agreed(&pair, count, coverage),
        Ok(Err(mismatch)) if mismatch.before.made_up_from == 0 => mismatch,
        _ if needs_no_runs => return agreed(&pair, 0, Coverage::default()),
        Ok(Err(mismatch)) => mismatch,
        Err(doubt) => return Err(doubt),
    };
    for trials in other_readings(&pair, &interface, &mismatch) {
        let other = prepare(trials)?;
        if let Ok(Ok((count, coverage))) = sample(&other) {
            return agreed(&other, count, coverage);
        }
    }
    let runs = || std::iter::once(&mismatch.before).chain(&mismatch.after);
    if let Some(what) = runs().find_map(|run| run.stand_in.clone()) {
        return Err(Doubt::StandIn(what));
    }
    if let Some(change) = interface.change(&mismatch) {
        let fault = exports::misplaced(&pair).or_else(|| layout::overlap(&pair));
        return Ok(Equivalence::Differs(fault.ok_or(Doubt::Interface(change))?.into()));
    }
    if let Some(change) = state::explanation(pair.shaders(), &mismatch) {
        return Err(Doubt::State(change));
    }
    for &wave_size in &sizes[1..] {
        if sample(&prepare(check.trials(wave_size))?)?.is_ok() {
            return Err(Doubt::WaveSize(sizes[0], wave_size));
        }
    }
    Ok(Equivalence::Differs(Witness::new(&pair, mismatch, Place::clone).into()))
}

/// On how many inputs the two agree and what these reach, or else one on which they do not.
fn sample(pair: &Pair) -> Result<Result<(u64, Coverage), Mismatch>, Doubt> {
    match pair.sample() {
        (Verdict::Same(count), coverage) => Ok(Ok((count, coverage))),
        (Verdict::Different(mismatch), _) => Ok(Err(*mismatch)),
        (Verdict::Undefined, _) => Err(Doubt::Undefined),
        (Verdict::Refused(side, refusal), _) => Err(Doubt::Refused(side, refusal)),
    }
}

/// The text says neither in which unit a driver counts uniforms, nor whether it has integers.
fn other_readings(pair: &Pair, interface: &Interface, mismatch: &Mismatch) -> Vec<Trials> {
    let trials = || pair.trials.clone();
    let mut words = mismatch.before.reads.values().chain(mismatch.before.writes.values());
    let loses_integers = !mismatch.has_extremes
        && words.any(|own| own.ty == Type::Int)
        && state::loses_integers(pair.shaders());
    let packed = interface.moves_uniforms().then(|| Trials { packed_uniforms: true, ..trials() });
    let floats = loses_integers.then(|| Trials { integers_become_floats: true, ..trials() });
    packed.into_iter().chain(floats).collect()
}
