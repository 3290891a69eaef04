//! From the releases that could have printed each line to those of the text.
//!
//! For a dump as Mesa wrote it, they are those that all lines allow. People edit dumps and pastes
//! mix releases, so in general they are those that most lines allow, and one odd line does not
//! change a dump's rules.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::statement::{Action, Dest, Meaning, Operation, Statement};
use crate::releases::{Releases, clues, position, release_at, since, until};
use nir_ir::{HeaderKey, Release, Stage};

/// The votes of a text's lines.
#[derive(Clone, Debug)]
pub(super) struct Election {
    header: Votes,
    code: Votes,
    context: Context,
}

impl Election {
    pub(super) fn new(statements: &[Statement]) -> Self {
        let mut election =
            Self { header: Votes::new(), code: Votes::new(), context: Context::default() };
        for (line, statement) in statements.iter().enumerate() {
            for &releases in election.context.ruled_out(&statement.meaning) {
                election.code.rule_out(releases);
            }
            election.context.note(line, &statement.meaning);
        }
        election.count(statements, 1);
        election
    }

    /// Whether what stands from this line on can be [counted](Self::count) anew, declarations aside.
    pub(super) fn is_settled_before(&self, line: usize) -> bool {
        self.context.first_def.is_some_and(|(own, _)| own < line)
    }

    /// Adds the votes of these lines, or with a `weight` of -1 takes them back.
    pub(super) fn count(&mut self, statements: &[Statement], weight: isize) {
        for statement in statements {
            let mut releases = statement.releases;
            releases.narrow(self.context.clue(&statement.meaning));
            let is_field = matches!(statement.meaning, Meaning::Field(_));
            if is_field { &mut self.header } else { &mut self.code }.add(releases, weight);
        }
    }

    pub(super) fn winners(&self) -> Releases {
        // No edit of a few lines outvotes the header, but a conversion of all the code does.
        let mut all = self.code.clone();
        all.add(self.header.winners(), self.code.cast / 2 + 1);
        all.winners()
    }
}

const FUTURE: usize = position(Release::FUTURE);

/// How many lines allow each release.
#[derive(Clone, Debug)]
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
            self.cast += weight;
        }
    }

    /// A vote against, which counts as cast like any other.
    fn rule_out(&mut self, releases: Releases) {
        let cast = self.cast + 1;
        self.add(releases, -1);
        self.cast = cast;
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

/// What the text says as a whole, for the clues that lie in what a line lacks.
#[derive(Clone, Debug, Default)]
struct Context {
    /// The header has a field that Mesa always prints, so nobody wrote it by hand.
    has_mesas_header: bool,
    stage: Option<Stage>,
    says_analysis_ran: bool,
    /// Its line, and whether it has a mark. Mesa marks all values or none.
    first_def: Option<(usize, bool)>,
    with_precision: FxHashSet<SmolStr>,
}

impl Context {
    fn ruled_out(&mut self, meaning: &Meaning) -> &'static [Releases] {
        let Meaning::Field(field) = meaning else { return &[] };
        if field.name == "shader" {
            self.stage = field.value.as_deref().and_then(Stage::from_name);
        }
        let mask = field.number().filter(|_| field.key == Some(HeaderKey::SystemValuesRead));
        self.stage.zip(mask).map_or(&[], |(stage, mask)| clues::against_system_values(stage, mask))
    }

    fn note(&mut self, line: usize, meaning: &Meaning) {
        match meaning {
            Meaning::Field(field) => {
                self.has_mesas_header |= field.key == Some(HeaderKey::SubgroupSize);
                self.says_analysis_ran |= field.key == Some(HeaderKey::DivergenceAnalysisRun);
            }
            Meaning::Variable(variable) if variable.precision.is_some() => {
                self.with_precision.insert(variable.name.clone());
            }
            Meaning::Instruction(Operation { dest: Dest::Value(def), .. }) => {
                self.first_def.get_or_insert((line, def.mark.is_some()));
            }
            _ => {}
        }
    }

    fn clue(&self, meaning: &Meaning) -> Releases {
        let Meaning::Instruction(operation) = meaning else { return Releases::ANY };
        if let Action::DerefVar(named) = &operation.action
            && named.precision.is_none()
            && self.with_precision.contains(&named.name)
        {
            return until(25, 1);
        }
        let is_marked = matches!(self.first_def, Some((_, true)))
            && matches!(operation.dest, Dest::Value(def) if def.mark.is_some());
        if is_marked && self.has_mesas_header && !self.says_analysis_ran {
            since(25, 1)
        } else {
            Releases::ANY
        }
    }
}
