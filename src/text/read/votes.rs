//! From the releases that could have printed each line to those of the text.
//!
//! For a dump as Mesa wrote it, they are those that all lines allow. People edit dumps and pastes
//! mix releases, so in general they are those that most lines allow, and one odd line does not
//! change a dump's rules.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::statement::{Action, Dest, Meaning, Statement};
use crate::releases::{Releases, clues, position, release_at, since, until};
use nir_ir::{HeaderKey, Release, Stage};

/// The releases of a whole text.
pub(super) fn elect(statements: &[Statement]) -> Releases {
    let (mut header, mut code, mut context) = (Votes::new(), Votes::new(), Context::default());
    for statement in statements {
        for &releases in context.ruled_out(&statement.meaning) {
            code.add(releases, -1);
        }
        let is_field = matches!(statement.meaning, Meaning::Field(_));
        let mut releases = statement.releases;
        releases.narrow(context.clue(&statement.meaning));
        if is_field { &mut header } else { &mut code }.add(releases, 1);
    }
    // No edit of a few lines outvotes the header, but a conversion of all the code does.
    code.add(header.winners(), code.cast / 2 + 1);
    code.winners()
}

const FUTURE: usize = position(Release::FUTURE);

/// How many lines allow each release.
struct Votes {
    /// By position: how many more lines allow this release than the one before.
    steps: [isize; FUTURE + 2],
    cast: isize,
}

impl Votes {
    fn new() -> Self {
        Self { steps: [0; FUTURE + 2], cast: 0 }
    }

    fn add(&mut self, releases: Releases, weight: isize) {
        if releases != Releases::ANY {
            self.steps[position(releases.first)] += weight;
            self.steps[position(releases.last) + 1] -= weight;
            self.cast += weight.abs();
        }
    }

    /// From the first to the last release that has the most votes.
    fn winners(&self) -> Releases {
        let totals = self.steps[..=FUTURE].iter().scan(0, |total, step| {
            *total += step;
            Some(*total)
        });
        let best = totals.enumerate().max_set_by_key(|&(_, total)| total);
        let (first, last) = (best[0].0, best[best.len() - 1].0);
        let last = if last == FUTURE { Release::FUTURE } else { release_at(last) };
        Releases { first: release_at(first), last }
    }
}

/// What earlier lines said, for the clues that lie in what a later line lacks.
#[derive(Default)]
struct Context<'a> {
    /// The header has a field that Mesa always prints, so nobody wrote it by hand.
    has_mesas_header: bool,
    stage: Option<Stage>,
    says_analysis_ran: bool,
    has_unmarked_def: bool,
    with_precision: FxHashSet<&'a str>,
}

impl<'a> Context<'a> {
    fn ruled_out(&mut self, meaning: &Meaning) -> &'static [Releases] {
        let Meaning::Field(field) = meaning else { return &[] };
        if field.name == "shader" {
            self.stage = field.value.as_deref().and_then(Stage::from_name);
        }
        let mask = field.number().filter(|_| field.key == Some(HeaderKey::SystemValuesRead));
        self.stage.zip(mask).map_or(&[], |(stage, mask)| clues::against_system_values(stage, mask))
    }

    fn clue(&mut self, meaning: &'a Meaning) -> Releases {
        match meaning {
            Meaning::Field(field) => {
                self.has_mesas_header |= field.key == Some(HeaderKey::SubgroupSize);
                self.says_analysis_ran |= field.key == Some(HeaderKey::DivergenceAnalysisRun);
            }
            Meaning::Variable(variable) if variable.precision.is_some() => {
                self.with_precision.insert(&variable.name);
            }
            Meaning::Instruction(operation) => {
                if let Action::DerefVar(named) = &operation.action
                    && named.precision.is_none()
                    && self.with_precision.contains(named.name.as_str())
                {
                    return until(25, 1);
                }
                let Dest::Value(def) = operation.dest else { return Releases::ANY };
                self.has_unmarked_def |= def.mark.is_none();
                if self.has_mesas_header && !self.says_analysis_ran && !self.has_unmarked_def {
                    return since(25, 1);
                }
            }
            _ => {}
        }
        Releases::ANY
    }
}
