//! Deciding a rule.
//!
//! Samples find most faults at once, and give counterexamples that read well. What they leave goes
//! to the solver, one instance at a time, and from the cheapest view of floats to the dearest.

use std::time::{Duration, Instant};

use itertools::Itertools;
use nir_ir::Scalar;
use nir_ir::cancel::Cancel;
use nir_ir::eval::Value;

use super::meaning::{self, Comparison, Lane, Scope};
use super::promise::Promise;
use super::typing::{self, Instance};
use super::{Assignment, Counterexample, Difference, Number, Proof, Rule, Verdict, samples};
use crate::solver::{Answer, Solver, SolverError};
use crate::term::{Floats, Graph};

/// Without a solver, an instance with no more bits of input is run on all of them.
const EXHAUSTIVE_BITS: u32 = 16;

/// The samples of each kind for an instance, with a solver and without.
const SAMPLES: [usize; 2] = [100, 2000];

#[derive(Clone, Copy, Debug)]
pub struct Prover<'a> {
    pub solver: Option<&'a Solver>,
    /// For each rule.
    pub time_limit: Duration,
    pub cancel: &'a Cancel,
}

impl Prover<'_> {
    pub fn prove(&self, rule: &Rule) -> Result<Verdict, SolverError> {
        let promise = Promise::of(rule);
        let instances = promise.other_mode.clone().map_or_else(|| typing::instances(rule), Err);
        let attempt = Attempt { prover: self, promise, deadline: Instant::now() + self.time_limit };
        instances.map_or_else(|reason| Ok(Verdict::unknown(reason)), |it| attempt.verdict(&it))
    }
}

/// Inputs on which the sides were run and differed.
#[derive(Clone)]
struct Finding {
    example: Counterexample,
    /// Why that may be no fault.
    doubt: Option<String>,
}

enum Outcome {
    Holds { is_over_reals: bool },
    Differs(Finding),
    Open(String),
}

struct Attempt<'a> {
    prover: &'a Prover<'a>,
    promise: Promise,
    deadline: Instant,
}

impl Attempt<'_> {
    fn verdict(&self, instances: &[Instance]) -> Result<Verdict, SolverError> {
        let mut sampled = Vec::new();
        for instance in instances {
            sampled.push(self.sample(instance));
            if let Some(Some(Finding { doubt: None, example })) = sampled.last() {
                let holds_at_32 = sampled.len() > 1
                    && match self.decide(&instances[0], sampled[0].clone())? {
                        Outcome::Differs(Finding { doubt: None, example }) => {
                            return Ok(Verdict::Wrong(example));
                        }
                        outcome => matches!(outcome, Outcome::Holds { .. }),
                    };
                return Ok(wrong(example.clone(), holds_at_32, instances));
            }
        }
        let (mut unknown, mut over_reals, mut holds_at_32) = (None, false, false);
        for (number, (instance, sampled)) in instances.iter().zip(sampled).enumerate() {
            let (reason, example) = match self.decide(instance, sampled)? {
                Outcome::Holds { is_over_reals } => {
                    holds_at_32 |= number == 0;
                    over_reals |= is_over_reals;
                    continue;
                }
                Outcome::Differs(Finding { doubt: None, example }) => {
                    return Ok(wrong(example, holds_at_32, instances));
                }
                Outcome::Differs(Finding { doubt: Some(doubt), example }) => (doubt, Some(example)),
                Outcome::Open(reason) => (reason, None),
            };
            unknown.get_or_insert(Verdict::Unknown { reason, example });
        }
        let bit_sizes =
            instances.iter().flat_map(|it| it.chosen.clone()).sorted().dedup().collect();
        Ok(unknown.unwrap_or(Verdict::Proved(Proof { bit_sizes, is_over_reals: over_reals })))
    }

    fn has_time(&self) -> bool {
        self.prover.cancel.check().is_ok() && Instant::now() < self.deadline
    }

    /// The most telling difference among the samples.
    fn sample(&self, instance: &Instance) -> Option<Finding> {
        let count = SAMPLES[usize::from(self.prover.solver.is_none())];
        let plain = samples::plain(instance).take(count).map(|inputs| (inputs, true));
        let edges = samples::edges(instance).take(count).map(|inputs| (inputs, false));
        let samples = plain.chain(edges).take_while(|_| self.has_time());
        let findings =
            samples.filter_map(|(inputs, is_plain)| self.run(instance, &inputs, is_plain));
        findings.min_by_key(|it| (it.doubt.is_some(), it.example.difference))
    }

    /// `is_plain` says that rounding cannot account for a large difference.
    fn run(&self, instance: &Instance, inputs: &[Scalar], is_plain: bool) -> Option<Finding> {
        let differing = |tries_choices| {
            let scope = Scope { is_finite: false, tries_choices };
            meaning::compare(instance, inputs, scope).ok().filter(|it| it.differs)
        };
        differing(false)?;
        let comparison = differing(true)?;
        let example = counterexample(instance, inputs, &comparison);
        let is_gross = is_plain && example.difference == Difference::Ordinary;
        let open_nan =
            comparison.seen.open_nan.then(|| "NIR leaves open what becomes of this NaN".into());
        let doubt =
            comparison.seen.gap.or(open_nan).or(self.promise.excuse(example.difference, is_gross));
        Some(Finding { example, doubt })
    }

    /// `sampled` is a difference that is no certain fault.
    fn decide(
        &self,
        instance: &Instance,
        mut sampled: Option<Finding>,
    ) -> Result<Outcome, SolverError> {
        for floats in [Floats::Abstract, Floats::Real, Floats::Exact] {
            let is_over_reals = floats == Floats::Real;
            let is_of_use = match is_over_reals {
                true => self.promise.is_inexact,
                false => sampled.is_none() || !self.promise.may_round(),
            };
            if !is_of_use {
                continue;
            }
            let graph = Graph::new(floats);
            let inputs = samples::components(instance).map(|it| graph.input(it.size)).collect_vec();
            let scope = Scope { is_finite: is_over_reals, tries_choices: true };
            let Comparison { differs, seen, .. } = match meaning::compare(instance, &inputs, scope)
            {
                Ok(comparison) => comparison,
                Err(reason) => return Ok(Outcome::Open(reason)),
            };
            let solver = match self.prover.solver {
                _ if differs.known() == Some(false) => return Ok(Outcome::Holds { is_over_reals }),
                Some(solver) if seen.gap.is_none() || sampled.is_none() || is_over_reals => solver,
                _ => continue,
            };
            let is_last = floats == Floats::Exact || floats == Floats::Abstract && graph.is_exact();
            let share = self.deadline.saturating_duration_since(Instant::now()) / 2;
            let deadline = if is_last { self.deadline } else { self.deadline - share };
            // After a difference that hangs on a NaN, one that does not is still worth finding.
            let goals = [differs, differs & !seen.open_nan];
            for goal in goals.into_iter().skip(usize::from(sampled.is_some() && !is_over_reals)) {
                let inputs = match solver.check(&graph, goal, deadline, self.prover.cancel)? {
                    Answer::Never if sampled.is_none() || is_over_reals => {
                        return Ok(Outcome::Holds { is_over_reals });
                    }
                    Answer::Never => {
                        return Ok(Outcome::Differs(sampled.expect("the arm above took none")));
                    }
                    Answer::Possible(inputs) if !is_over_reals => inputs,
                    _ => break,
                };
                match self.run(instance, &inputs, false) {
                    Some(finding) if finding.doubt.is_none() => {
                        return Ok(Outcome::Differs(finding));
                    }
                    Some(finding) => sampled = sampled.or(Some(finding)),
                    None if is_last && sampled.is_none() && !self.promise.is_inexact => {
                        return Ok(Outcome::Open(UNCONFIRMED.into()));
                    }
                    None => break,
                }
            }
            if is_last && !self.promise.is_inexact {
                break;
            }
        }
        Ok(sampled.map_or_else(|| self.exhaust(instance), Outcome::Differs))
    }

    fn exhaust(&self, instance: &Instance) -> Outcome {
        let sizes = instance.inputs.iter().map(|input| input.size).sorted().dedup().join(" and ");
        let open = Outcome::Open(match (self.prover.solver, self.has_time()) {
            (None, _) => format!("no sample differs; a proof at {sizes} bits needs a solver"),
            (_, true) => {
                format!("no sample differs, and the solver found no proof at {sizes} bits")
            }
            (_, false) => format!("no sample differs, and the time ran out at {sizes} bits"),
        });
        let Some(all) = samples::all(instance, EXHAUSTIVE_BITS) else { return open };
        for inputs in all {
            if !self.has_time() {
                return open;
            } else if let Some(finding) = self.run(instance, &inputs, false) {
                return Outcome::Differs(finding);
            }
        }
        Outcome::Holds { is_over_reals: false }
    }
}

const UNCONFIRMED: &str = "no sample differs; a proof needs more than the solver knows of a function such as `fexp2`, or of a NaN's payload";

fn wrong(mut example: Counterexample, holds_at_32: bool, instances: &[Instance]) -> Verdict {
    if holds_at_32 && instances[0].chosen.iter().all(|&size| size == 32) {
        example.difference = Difference::BitSize;
    }
    Verdict::Wrong(example)
}

fn counterexample(
    instance: &Instance,
    values: &[Scalar],
    comparison: &Comparison<Scalar>,
) -> Counterexample {
    let [expected, found] = &comparison.results;
    let differs = |(a, b): &(&Lane<Scalar>, &Lane<Scalar>)| {
        let are_nans = (a.is_float || b.is_float) && a.value.is_nan() && b.value.is_nan();
        !a.is_undefined && (b.is_undefined || a.value != b.value && !are_nans)
    };
    let (expected, found) =
        expected.iter().zip(found).find(differs).unwrap_or((&expected[0], &found[0]));
    let is_float_input =
        |value| samples::components(instance).zip(values).any(|it| it.0.is_float && *it.1 == value);
    let is_float = [expected, found]
        .iter()
        .any(|lane| lane.is_float || is_float_input(lane.value) && lane.value.as_uint() != 0);
    let (a, b) = (expected.value.as_float(), found.value.as_float());
    let tolerance = 0.5f64.powi(i32::from(expected.value.size().min(32)) / 4);
    let difference = match comparison.seen {
        _ if found.is_undefined => Difference::Undefined,
        meaning::Seen { nan: true, .. } => Difference::Nan,
        meaning::Seen { infinity: true, .. } => Difference::Infinity,
        _ if is_float && a == b => Difference::ZeroSign,
        _ if is_float && (a - b).abs() <= tolerance * a.abs().max(1.0) => Difference::Rounding,
        _ => Difference::Ordinary,
    };
    let names = instance.inputs.iter().flat_map(|input| {
        let letters = if input.components > 4 { "abcdefghijklmnop" } else { "xyzw" };
        letters.chars().take(input.components.into()).map(move |letter| match input.components {
            1 => (input.name.to_owned(), input.is_float),
            _ => (format!("{}.{letter}", input.name), input.is_float),
        })
    });
    let inputs = names
        .zip(values)
        .map(|((name, is_float), &bits)| Assignment { name, value: Number { bits, is_float } });
    let number = |lane: &Lane<Scalar>| Number { bits: lane.value, is_float };
    Counterexample {
        inputs: inputs.collect(),
        expected: number(expected),
        found: (!found.is_undefined).then(|| number(found)),
        difference,
    }
}
