//! Which results of two runs differ by more than the first shader allows.

use itertools::Itertools;
use nir_ir::Scalar;

use super::Pair;
use crate::arithmetic::ROUGH_JITTER;
use crate::value::Type;
use crate::{Inputs, Options, Outcome, Place, Quality, Space, Value};

/// How many times the spread of the jittered runs a float may be off.
const SPREAD_FACTOR: f64 = 4.0;
/// One unit in the last place of a 16-bit float, and a little.
const HALF_TOLERANCE: f64 = 1.1e-3;

/// A search puts inputs right at thresholds, where only a few ways to round show a flip.
const THOROUGH_JITTERS: u64 = 3 * ROUGH_JITTER;

/// How far a value may be off.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    /// For any float, besides what rounding explains.
    pub relative: f64,
    /// Exact floats are held to the last bit.
    is_strict: bool,
}

impl Pair<'_> {
    /// `inputs` repeat the run `before`. The steps of further runs are added to `steps`. `None` if
    /// a result is unequal, but rounding decides whether it is written at all.
    pub(crate) fn differences(
        &self,
        inputs: &Inputs,
        options: &Options,
        before: &Outcome,
        after: &Outcome,
        steps: &mut u64,
    ) -> Option<Vec<Place>> {
        let written = before.writes.keys().merge(after.writes.keys()).dedup();
        let differing = written.filter(|place| self.differs(place, before, after, &[]));
        let (mut places, mut jittered) = (differing.cloned().collect_vec(), Vec::new());
        let unequal = places.clone();
        let runs = if self.trials.is_thorough { THOROUGH_JITTERS } else { 8 };
        for jitter in 1..=runs {
            if places.is_empty() {
                break;
            }
            let max_steps = 4 * before.steps + 1_000;
            let run = self.before.run(inputs, &Options { jitter, max_steps, ..options.clone() });
            // A made-up result changes wholly with its source's last bit, which would excuse anything.
            jittered.extend(run.ok().filter(|run| run.made_up_from == before.made_up_from));
            *steps += before.steps;
            places.retain(|place| self.differs(place, before, after, &jittered));
        }
        let is_unstable = |place| {
            let is_written = |run: &Outcome| run.writes.contains_key(place);
            jittered.iter().any(|run| is_written(run) != is_written(before))
        };
        (!places.is_empty() || !unequal.iter().any(is_unstable)).then_some(places)
    }

    /// Seeded integers are small, and no seeded float has the bits of one.
    pub(super) fn converted(&self, value: Value) -> Value {
        let int = value.scalar.as_int();
        let is_int = value.quality == Quality::Exact && int.abs() < 1 << 22;
        match self.trials.integers_become_floats && is_int {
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
        let is_output =
            matches!(place.region.space, Space::Output | Space::Emitted | Space::Shared);
        if place.slot().is_some_and(|slot| self.trials.ignored_slots.contains(&slot)) {
            return false;
        }
        // A store of what the word held already is as good as none.
        let initial = || before.reads.get(&Place { lane: None, ..place.clone() }).copied();
        let left = |run: &Outcome| run.writes.get(place).copied().or_else(initial);
        let is_defined = |run: &Outcome| left(run).map(Value::is_defined);
        let is_unstable = jittered.iter().any(|run| is_defined(run) != is_defined(before));
        let (expected, actual) = match (left(before), left(after)) {
            (Some(expected), _) if !expected.is_defined() => return false,
            (Some(expected), Some(actual)) => (expected, actual),
            (None, _) if is_output => return false,
            _ => return !is_unstable,
        };
        let others = jittered.iter().filter_map(left);
        if is_unstable || self.converted(expected).scalar == actual.scalar {
            return false;
        }
        let tolerance =
            Tolerance { relative: self.trials.tolerance, is_strict: self.trials.is_thorough };
        tolerance.word_differs(expected, actual, others)
    }
}

impl Tolerance {
    pub(crate) const THOROUGH: Self = Self { relative: 2e-6, is_strict: true };

    /// Whether `actual` is wrong. `jittered` computes `expected` again, with this jitter.
    pub(crate) fn tells_apart(
        self,
        expected: Value,
        actual: Value,
        jittered: impl FnMut(u64) -> Option<Value>,
    ) -> bool {
        let (mut others, mut runs) = (vec![expected], (1..=THOROUGH_JITTERS).filter_map(jittered));
        while others.iter().all(|own| own.is_defined())
            && self.word_differs(expected, actual, others.iter().copied())
        {
            let Some(other) = runs.next() else { return true };
            others.push(other);
        }
        false
    }

    /// `others` are what the jittered runs have for `expected`.
    fn word_differs(
        self,
        expected: Value,
        actual: Value,
        others: impl Iterator<Item = Value> + Clone,
    ) -> bool {
        if expected.ty != Type::Halves {
            return self.value_differs(expected, actual, others);
        }
        (0..2).any(|half| {
            let others = others.clone().map(|own| own.halves()[half]);
            let tolerance = Self { relative: HALF_TOLERANCE, ..self };
            tolerance.value_differs(expected.halves()[half], actual.halves()[half], others)
        })
    }

    fn value_differs(
        self,
        expected: Value,
        actual: Value,
        others: impl Iterator<Item = Value>,
    ) -> bool {
        let (wanted, got) = (expected.scalar.as_float(), actual.scalar.as_float());
        let is_rounded = |value: Value| value.quality == Quality::Rounded;
        let is_float = expected.ty == Type::Float
            || (actual.ty == Type::Float && is_rounded(actual))
            || (is_rounded(expected) && (wanted as f32).is_normal());
        let sign_is_free = wanted == got && (is_rounded(expected) || is_rounded(actual));
        let are_nans = wanted.is_nan() && got.is_nan() && (is_float || actual.ty == Type::Float);
        if expected.scalar == actual.scalar || (is_float && sign_is_free) || are_nans {
            return false;
        }
        let mut others = others.filter(|own| own.scalar != expected.scalar).peekable();
        let is_strict = self.is_strict && expected.ty == Type::Float;
        let is_exact = !is_rounded(expected) && (is_strict || !is_rounded(actual));
        // Backends move floats through integer opcodes. Rounding shifts such bits only a little.
        let holds_float = expected.ty == Type::Int && others.peek().is_some();
        if (is_exact || !is_float) && !holds_float || !wanted.is_finite() {
            return others.next().is_none();
        }
        let distance = |float: f64| Some((float - wanted).abs()).filter(|own| !own.is_nan());
        let spreads = others.map(|own| distance(own.scalar.as_float()).unwrap_or(f64::INFINITY));
        let allowed =
            self.relative * wanted.abs().max(0.1) + SPREAD_FACTOR * spreads.fold(0.0, f64::max);
        distance(got).unwrap_or(f64::MAX) > allowed
    }
}
