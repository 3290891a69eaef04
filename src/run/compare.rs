//! Whether two shaders compute the same, judged on seeded inputs.
//!
//! The first shader is the reference: what it leaves undefined or open may become anything. When
//! floats differ, the reference runs again with jitter in its rounding. A difference that the jitter
//! can also cause, be it through cancellation or a flipped comparison, is no difference.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;

use super::{
    Executable, Inputs, Options, Outcome, Place, Quality, Reason, Refusal, Region, Space, Subject,
    Value, mix,
};
use nir_ir::cancel::Cancel;
use nir_ir::{Scalar, Stage};

const JITTERED_RUNS: u64 = 8;
/// How many times the spread of the jittered runs a float may be off.
const SPREAD_FACTOR: f64 = 4.0;
/// The lanes of a shader whose lanes affect each other.
const SUBGROUP_LANES: u8 = 8;

/// How hard to try.
#[derive(Clone, Debug)]
pub struct Trials {
    /// The number of seeds.
    pub count: u64,
    /// The relative error that any float may have, besides what rounding explains.
    pub tolerance: f64,
    /// A seed on which the reference takes more steps for each lane is skipped.
    pub max_steps: u64,
    /// No further seed is tried once the runs have taken this many steps, and eight were tried.
    pub total_steps: u64,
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
            tolerance: 2e-6,
            max_steps: 50_000,
            total_steps: u64::MAX,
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
    /// They agree on this many seeds, at least one.
    Same(u64),
    Different(Box<Mismatch>),
    /// On every seed, the reference depends on values that are not defined.
    Undefined,
    /// The first (0) or the second (1) shader cannot be run.
    Refused(usize, Refusal),
}

/// A seed on which two shaders part.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub seed: u64,
    pub before: Outcome,
    /// `None` if it does not end.
    pub after: Option<Outcome>,
    pub places: Vec<Place>,
    /// Set if the second shader reaches data in a way that cannot be matched with the first's, such
    /// as by address instead of by member. That alone can explain the difference.
    pub unmatched: Option<Region>,
}

/// Runs both shaders on the same inputs.
pub fn compare<'a>(
    before: impl Into<Subject<'a>>,
    after: impl Into<Subject<'a>>,
    trials: &Trials,
) -> Verdict {
    let (before, after) = (before.into(), after.into());
    match (Executable::beside(before, after, true), Executable::beside(after, before, false)) {
        (Ok(mut before), Ok(mut after)) => {
            if trials.packed_uniforms {
                (before.uniform_unit, after.uniform_unit) = (4, 4);
            }
            Pair { before, after, trials }.judge()
        }
        (Err(refusal), _) => Verdict::Refused(0, refusal),
        (_, Err(refusal)) => Verdict::Refused(1, refusal),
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

struct Pair<'a> {
    before: Executable<'a>,
    after: Executable<'a>,
    trials: &'a Trials,
}

impl Pair<'_> {
    fn judge(&self) -> Verdict {
        let (mut agreed, mut steps, mut endless) = (0, 0, None);
        for seed in 0..self.trials.count {
            if seed >= 8 && steps > self.trials.total_steps {
                break;
            }
            let before = match self.before.run(&Inputs::seeded(seed), &self.options(seed)) {
                Ok(before) => before,
                Err(refusal @ Refusal { reason: Reason::StepLimit(limit), .. }) => {
                    (steps, endless) = (steps + limit, Some(refusal));
                    continue;
                }
                Err(refusal) => return Verdict::Refused(0, refusal),
            };
            steps += 2 * before.steps;
            let is_telling =
                before.writes.is_empty() || before.writes.values().any(|own| own.is_defined());
            if before.undefined_at.is_none() && is_telling {
                match self.try_seed(seed, before) {
                    Ok(None) => agreed += 1,
                    Ok(Some(mismatch)) => return Verdict::Different(mismatch.into()),
                    Err(refusal) => return Verdict::Refused(1, refusal),
                }
            }
        }
        match (agreed, endless) {
            (0, Some(refusal)) => Verdict::Refused(0, refusal),
            (0, None) => Verdict::Undefined,
            _ => Verdict::Same(agreed),
        }
    }

    fn options(&self, seed: u64) -> Options {
        let (lanes, first_invocation) =
            match self.before.has_lane_traffic() || self.after.has_lane_traffic() {
                true => (SUBGROUP_LANES.min(self.before.workgroup_lanes()), 0),
                false if !self.before.shader.stage.is_some_and(Stage::has_workgroups) => (1, 0),
                false => (1, if seed.is_multiple_of(2) { seed / 2 } else { mix(seed, 0) }),
            };
        let (max_steps, cancel) =
            (self.trials.max_steps.saturating_mul(lanes.into()), self.trials.cancel.clone());
        Options { first_invocation, max_steps, cancel, ..Options::with_lanes(lanes) }
    }

    fn try_seed(&self, seed: u64, before: Outcome) -> Result<Option<Mismatch>, Refusal> {
        let inputs = Inputs::seeded(seed).replaying(&before);
        let mut converted = inputs.clone();
        converted.known.values_mut().for_each(|value| *value = self.converted(*value));
        let options = Options { max_steps: 50 * before.steps + 10_000, ..self.options(seed) };
        let after = match self.after.run(&converted, &options) {
            Ok(after) => Some(after),
            Err(Refusal { reason: Reason::StepLimit(_), .. }) => None,
            Err(refusal) => return Err(refusal),
        };
        let mut places = Vec::new();
        if let Some(after) = &after {
            places = before.writes.keys().merge(after.writes.keys()).dedup().cloned().collect();
            places.retain(|place| self.differs(place, &before, after, &[]));
            if !places.is_empty() {
                let jittered =
                    |jitter| self.before.run(&inputs, &Options { jitter, ..options.clone() });
                let runs: Vec<_> =
                    (1..=JITTERED_RUNS).filter_map(|jitter| jittered(jitter).ok()).collect();
                places.retain(|place| self.differs(place, &before, after, &runs));
            }
            if places.is_empty() {
                return Ok(None);
            }
        }
        let unmatched = self.unmatched(seed, after.as_ref());
        Ok(Some(Mismatch { seed, before, after, places, unmatched }))
    }

    /// Seeded integers are small, and no seeded float has the bits of one.
    fn converted(&self, value: Value) -> Value {
        let int = value.scalar.as_int();
        match self.trials.integers_become_floats
            && value.quality == Quality::Exact
            && int.abs() < 1 << 22
        {
            true => Value::exact(Scalar::from_float(int as f64, 32)),
            false => value,
        }
    }

    fn differs(
        &self,
        place: &Place,
        before: &Outcome,
        after: &Outcome,
        jittered: &[Outcome],
    ) -> bool {
        let is_output = matches!(place.region.space, Space::Output | Space::Emitted);
        if place.slot().is_some_and(|slot| self.trials.ignored_slots.contains(&slot)) {
            return false;
        }
        // A store of what the word held already is as good as none.
        let initial = Place { lane: None, ..place.clone() };
        let left = |run: &Outcome| run.writes.get(place).or(before.reads.get(&initial)).copied();
        let is_unstable = jittered.iter().any(|run| left(run).is_some() != left(before).is_some());
        let (expected, actual) = match (left(before), left(after)) {
            (Some(expected), _) if !expected.is_defined() => return false,
            (Some(expected), Some(actual)) => (expected, actual),
            (None, _) if is_output => return false,
            _ => return !is_unstable,
        };
        if [expected, self.converted(expected)].iter().any(|own| own.scalar == actual.scalar)
            || is_unstable
        {
            return false;
        }
        let others = jittered.iter().filter_map(left).filter(|own| own.scalar != expected.scalar);
        let float = |value: Value| value.scalar.as_float();
        if expected.quality == Quality::Exact && actual.quality != Quality::Rounded {
            return others.count() == 0;
        }
        let distance =
            |value| Some((float(value) - float(expected)).abs()).filter(|own| !own.is_nan());
        let spread = others.map(|own| distance(own).unwrap_or(f64::INFINITY)).fold(0.0, f64::max);
        let allowed =
            self.trials.tolerance * float(expected).abs().max(0.1) + SPREAD_FACTOR * spread;
        distance(actual).unwrap_or(f64::MAX) > allowed
    }

    /// A region of a kind that only one of the shaders uses, and that may stand for another.
    fn unmatched(&self, seed: u64, after: Option<&Outcome>) -> Option<Region> {
        let regions = |run: &Outcome| {
            run.reads
                .keys()
                .chain(run.writes.keys())
                .map(|place| place.region.clone())
                .collect_vec()
        };
        let used_by = |shader: &Executable| -> BTreeSet<Region> {
            let seeds = (0..self.trials.count.min(16)).chain([seed]);
            let runs = seeds
                .filter_map(|seed| shader.run(&Inputs::seeded(seed), &self.options(seed)).ok());
            runs.flat_map(|run| regions(&run)).collect()
        };
        let (old, mut new) = (used_by(&self.before), used_by(&self.after));
        new.extend(after.map(regions).unwrap_or_default());
        let kinds = |regions: &BTreeSet<Region>| regions.iter().map(kind).collect::<BTreeSet<_>>();
        let (old_kinds, new_kinds) = (kinds(&old), kinds(&new));
        let is_data = |region: &&Region| region.space != Space::Discarded;
        let appeared = new.iter().filter(is_data).find(|own| !old_kinds.contains(&kind(own)));
        // Members that became addresses are gone, in a space that was also addressed before.
        let is_member = |own: &&Region| own.name.contains('.');
        let vanished = old.iter().filter(is_member).find(|own| !new_kinds.contains(&kind(own)));
        appeared.or(vanished).cloned()
    }
}

/// What two forms of a shader must share for their accesses to be matched.
fn kind(region: &Region) -> (Space, bool, String) {
    let root = region.name.split(['.', '+']).next().unwrap_or_default();
    (region.space, region.name.contains('.'), root.into())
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
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "with seed {}, on the inputs", self.seed)?;
        self.before.inputs().iter().try_for_each(|row| writeln!(f, "  {row}"))?;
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
