//! Whether two shaders compute the same, judged on samples of their inputs.
//!
//! The first shader is the reference: what it leaves undefined or open may become anything. When
//! floats differ, the reference runs again with jitter in its rounding. A difference that the jitter
//! can also cause, be it through cancellation or a flipped comparison, is no difference.

mod results;
mod search;
mod steering;

use std::collections::BTreeSet;
use std::fmt;

use nir_ir::cancel::Cancel;
use nir_ir::{Channel, Scalar, Shader};

pub(crate) use self::results::Tolerance;
pub(crate) use self::search::{Coverage, Search};
use crate::{
    Executable, Given, Inputs, Launch, MAX_LANES, Options, Outcome, Place, Reason, Refusal, Row,
    Subject, Value,
};

/// How hard to try.
#[derive(Clone, Debug)]
pub struct Trials {
    /// The most sets of inputs.
    pub count: u64,
    /// The relative error that any float may have, besides what rounding explains.
    pub tolerance: f64,
    /// Inputs on which the reference takes more steps for each lane are skipped.
    pub max_steps: u64,
    /// The search ends after about this many steps, or later if it still reaches new blocks.
    pub total_steps: u64,
    /// Try extreme values and whole workgroups, and hold exact floats to the last bit.
    pub is_thorough: bool,
    pub wave_size: u8,
    /// Inputs that are not searched.
    pub given: Vec<Given>,
    /// The second shader is for a target with no integers, where inputs and outputs hold floats.
    pub integers_become_floats: bool,
    /// Uniform locations count words, not `vec4`s.
    pub packed_uniforms: bool,
    /// Output slots that are not compared.
    pub ignored_slots: BTreeSet<u32>,
    pub cancel: Cancel,
}

impl Default for Trials {
    fn default() -> Self {
        Self {
            count: 8,
            tolerance: Tolerance::THOROUGH.relative,
            max_steps: 50_000,
            total_steps: u64::MAX,
            is_thorough: false,
            wave_size: MAX_LANES,
            given: Vec::new(),
            integers_become_floats: false,
            packed_uniforms: false,
            ignored_slots: BTreeSet::new(),
            cancel: Cancel::default(),
        }
    }
}

/// The answer of [`compare`].
#[derive(Clone, Debug)]
pub enum Verdict {
    /// They agree on this many sets of inputs, at least one.
    Same(u64),
    Different(Box<Mismatch>),
    /// On all inputs, the reference depends on values that are not defined.
    Undefined,
    /// The first (0) or the second (1) shader cannot be run.
    Refused(usize, Refusal),
}

/// Inputs on which two shaders part.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub seed: u64,
    pub launch: Launch,
    pub before: Outcome,
    /// `None` if it does not end.
    pub after: Option<Outcome>,
    pub places: Vec<Place>,
    /// Ordinary inputs did not show it.
    pub has_extremes: bool,
}

/// Runs both shaders on the same inputs.
pub fn compare<'a>(
    before: impl Into<Subject<'a>>,
    after: impl Into<Subject<'a>>,
    trials: &Trials,
) -> Verdict {
    match Pair::new(before.into(), after.into(), trials.clone()) {
        Ok(pair) => pair.sample().0,
        Err((side, refusal)) => Verdict::Refused(side, refusal),
    }
}

/// For tests: panics, with `context` in the message, unless both run and compute the same.
#[track_caller]
pub fn assert_same<'a>(
    before: impl Into<Subject<'a>>,
    after: impl Into<Subject<'a>>,
    context: impl fmt::Display,
) {
    let verdict = compare(before, after, &Trials::default());
    assert!(matches!(verdict, Verdict::Same(_)), "{verdict}\n{context}");
}

/// Two shaders, prepared to see the same inputs.
pub(crate) struct Pair<'a> {
    pub before: Executable<'a>,
    pub after: Executable<'a>,
    pub trials: Trials,
    /// Both interpolate their inputs, so these may differ between vertices.
    pub has_slopes: bool,
    /// Values of the first shader that may make the second go wrong.
    pub wishes: Vec<(Channel, Scalar)>,
}

impl<'a> Pair<'a> {
    pub(crate) fn new(
        before: Subject<'a>,
        after: Subject<'a>,
        mut trials: Trials,
    ) -> Result<Self, (usize, Refusal)> {
        let (mut before, mut after) = (
            Executable::beside(before, after, true).map_err(|refusal| (0, refusal))?,
            Executable::beside(after, before, false).map_err(|refusal| (1, refusal))?,
        );
        if trials.packed_uniforms {
            (before.uniform_unit, after.uniform_unit) = (4, 4);
        }
        let resolve = |given: Given| after.resolve(before.resolve(given));
        trials.given = trials.given.into_iter().map(resolve).collect();
        Ok(Self { before, after, trials, has_slopes: false, wishes: Vec::new() })
    }

    pub(crate) fn shaders(&self) -> [&Shader; 2] {
        [&self.before.shader, &self.after.shader]
    }

    pub(crate) fn sample(&self) -> (Verdict, Coverage) {
        let mut search = Search::new(self);
        let verdict = self.search(&mut search);
        (verdict, search.coverage)
    }

    fn search(&self, search: &mut Search) -> Verdict {
        let (mut agreed, mut clear, mut clouded, mut unstable, mut endless) = (0, 0, 0, 0, None);
        while let Some((inputs, options)) = search.next_trial() {
            let before = match self.before.run(&inputs, &options) {
                Ok(before) => before,
                Err(refusal @ Refusal { reason: Reason::StepLimit(limit), .. }) => {
                    (search.steps, endless) = (search.steps + limit, Some(refusal));
                    continue;
                }
                Err(refusal) => return Verdict::Refused(0, refusal),
            };
            search.steps += before.steps;
            let is_telling =
                before.writes.is_empty() || before.writes.values().any(|own| own.is_defined());
            if before.undefined_at.is_some() || !is_telling {
                continue;
            }
            let (has_extremes, inputs) = (inputs.extremes.is_some(), inputs.replaying(&before));
            let after = match self.run_after(&inputs, &options, &before) {
                Ok(after) => after,
                Err(refusal) => return Verdict::Refused(1, refusal),
            };
            // After a race or a broken promise, a correct compiler may give anything.
            let is_binding = before.hazard.is_none() || !self.trials.is_thorough;
            let mut places = Vec::new();
            if let Some(after) = &after {
                search.steps += after.steps;
                let Some(found) =
                    self.differences(&inputs, &options, &before, after, &mut search.steps)
                else {
                    unstable += 1;
                    continue;
                };
                if found.is_empty() {
                    (agreed, clear) = (agreed + 1, clear + u64::from(is_binding));
                    search.learn(before, after, options.launch);
                    continue;
                }
                places = found;
            }
            if is_binding {
                let (seed, launch) = (inputs.seed, options.launch);
                let mismatch = Mismatch { seed, launch, before, after, places, has_extremes };
                return Verdict::Different(mismatch.into());
            }
            clouded += 1;
        }
        match (agreed, endless) {
            (0, Some(refusal)) => Verdict::Refused(0, refusal),
            _ if agreed <= unstable || clear < clouded => Verdict::Undefined,
            _ => Verdict::Same(agreed),
        }
    }

    /// `None` if it runs far longer than the reference.
    pub(crate) fn run_after(
        &self,
        inputs: &Inputs,
        options: &Options,
        before: &Outcome,
    ) -> Result<Option<Outcome>, Refusal> {
        let max_steps = 50 * before.steps + 10_000 * u64::from(before.lanes);
        let converted = self.trials.integers_become_floats.then(|| {
            let mut inputs = inputs.clone();
            inputs.known.values_mut().for_each(|value| *value = self.converted(*value));
            inputs
        });
        let options = Options { max_steps, ..options.clone() };
        match self.after.run(converted.as_ref().unwrap_or(inputs), &options) {
            Err(Refusal { reason: Reason::StepLimit(_), .. }) => Ok(None),
            result => result.map(Some),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same(seeds) => write!(f, "the same on {seeds} seeds"),
            Self::Different(mismatch) => mismatch.fmt(f),
            Self::Undefined => f.write_str("the results rest on undefined values on every seed"),
            Self::Refused(side, refusal) => {
                write!(f, "{} shader: {refusal}", ["first", "second"][*side])
            }
        }
    }
}

impl Mismatch {
    /// Of two runs that ended, with no claim that it takes extreme inputs.
    pub(crate) fn new(
        seed: u64,
        launch: Launch,
        before: Outcome,
        after: Outcome,
        places: Vec<Place>,
    ) -> Self {
        Self { seed, launch, before, after: Some(after), places, has_extremes: false }
    }

    /// Each word that differs, with its value before and after.
    pub fn changes(&self) -> impl Iterator<Item = [String; 3]> {
        self.places.iter().map(|place| {
            let value = |run: Option<&Outcome>| {
                run.and_then(|run| run.writes.get(place))
                    .map_or("not written".into(), Value::to_string)
            };
            [self.before.name_of(place), value(Some(&self.before)), value(self.after.as_ref())]
        })
    }

    /// Every word that either shader read.
    pub fn inputs(&self) -> Vec<Row> {
        self.before.rows(&self.replay().known.into_iter().collect())
    }

    /// The words in which the second shader found something else than the first, as it does when
    /// the stage before it has changed too.
    pub fn inputs_after(&self) -> Vec<Row> {
        let reads = self.after.iter().flat_map(|run| &run.reads);
        let others = reads.filter(|(place, value)| {
            self.before.reads.get(place).is_some_and(|old| old.scalar != value.scalar)
        });
        self.before.rows(&others.map(|(place, &value)| (place.clone(), value)).collect())
    }

    /// Inputs on which both runs come out as they did, with the same `launch`.
    pub fn replay(&self) -> Inputs {
        let runs = self.after.iter().chain([&self.before]);
        let inputs = runs.fold(Inputs::seeded(self.seed), |inputs, run| inputs.replaying(run));
        let has_slopes = inputs.known.keys().any(|own| own.slot().and(own.region.index).is_some());
        Inputs { has_slopes, ..inputs }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "with seed {}, on the inputs", self.seed)?;
        self.inputs().iter().try_for_each(|row| writeln!(f, "  {row}"))?;
        f.write_str(if self.after.is_some() {
            "these results change"
        } else {
            "it no longer ends"
        })?;
        self.changes().try_for_each(|[name, old, new]| {
            write!(f, "\n  {}: {old} -> {new}", name.escape_debug())
        })
    }
}
