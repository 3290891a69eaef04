//! What a bisection found, and what it covered.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use nir_ir::diagnostic::counted;
use serde::Serialize;
use smol_str::SmolStr;

use super::Judged;
use crate::{Difference, DumpLabel, Finding};

/// So many shaders are listed in the text of a report.
const SHOWN_SHADERS: usize = 12;

/// What [`bisect`](super::bisect) found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Bisection {
    pub culprit: Option<Culprit>,
    /// Every dump that computes something else than the one before it. The first is the culprit.
    pub differing: Vec<DumpLabel>,
    /// How many dumps compute the same.
    pub checked: usize,
    /// How many of those need no run to show it.
    pub proved: usize,
    /// How many are right only because the good log computes the same.
    pub trusted: usize,
    /// The good log has the same dumps, and so was not used.
    pub good_is_same: bool,
    /// The sets of inputs on which the others were run, in all.
    pub samples: u64,
    /// The dumps of which neither is known.
    pub unchecked: Vec<Unchecked>,
    pub shaders: Vec<Covered>,
    /// Each step, by the number of the dump that it leads to.
    #[serde(skip)]
    pub verdicts: Vec<(usize, StepVerdict)>,
}

/// A [`Finding`] without its evidence, from the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub enum StepVerdict {
    Proved,
    /// On the inputs that were tried, or as in the good log.
    Same,
    Unknown {
        reason: String,
    },
    Differs,
}

impl From<&Finding> for StepVerdict {
    fn from(finding: &Finding) -> Self {
        match finding {
            Finding::Proved => Self::Proved,
            Finding::SameOnSamples { .. } => Self::Same,
            Finding::Unknown { reason } => Self::Unknown { reason: reason.clone() },
            Finding::Differs(_) => Self::Differs,
        }
    }
}

/// The first wrong dump, with inputs on which it goes wrong.
#[derive(Clone, Debug, Serialize)]
pub struct Culprit {
    #[serde(flatten)]
    pub wrong: DumpLabel,
    pub previous: DumpLabel,
    /// The dump of the good log that it differs from, where `previous` could not tell.
    pub good: Option<DumpLabel>,
    #[serde(flatten)]
    pub difference: Difference,
}

/// A dump that could not be compared with its predecessor.
#[derive(Clone, Debug, Serialize)]
pub struct Unchecked {
    #[serde(flatten)]
    pub label: DumpLabel,
    pub reason: String,
}

/// A shader that has at least two dumps.
#[derive(Clone, Debug, Serialize)]
pub struct Covered {
    /// As `list` numbers it.
    pub shader: usize,
    pub stage: Option<SmolStr>,
    pub name: Option<SmolStr>,
    pub steps: usize,
    pub judged: usize,
}

impl Bisection {
    pub(super) fn new(steps: Vec<Judged>) -> Self {
        let (mut all, mut shaders) = (Self::default(), BTreeMap::new());
        for Judged { step, finding, reference, is_against_good } in steps {
            let (shader, region, mut label) =
                (step.after.shader, &step.before.region, step.after.label());
            let (stage, name) = (region.stage.clone(), region.name.clone());
            let unseen = Covered { shader, stage, name, steps: 0, judged: 0 };
            let covered = shaders.entry(shader).or_insert(unseen);
            let is_trusted = is_against_good && finding.is_same();
            let verdict = if is_trusted { StepVerdict::Same } else { (&finding).into() };
            all.verdicts.push((label.dump, verdict));
            covered.steps += 1;
            covered.judged += usize::from(!matches!(finding, Finding::Unknown { .. }));
            all.checked += usize::from(finding.is_same());
            if step.is_translation() {
                label.pass = Some("nir_to_tgsi".into());
            }
            match finding {
                _ if is_trusted => all.trusted += 1,
                Finding::Proved => all.proved += 1,
                Finding::SameOnSamples { samples } => all.samples += samples,
                Finding::Unknown { reason } => all.unchecked.push(Unchecked { label, reason }),
                Finding::Differs(difference) => {
                    all.differing.push(label.clone());
                    let previous = if is_against_good { step.before } else { reference };
                    all.culprit.get_or_insert_with(|| Culprit {
                        wrong: label,
                        previous: previous.label(),
                        good: is_against_good.then(|| reference.label()),
                        difference: *difference,
                    });
                }
            }
        }
        Self { shaders: shaders.into_values().collect(), ..all }
    }

    /// Whether any step is known to be right or wrong.
    pub fn has_verdict(&self) -> bool {
        self.checked > 0 || self.culprit.is_some()
    }
}

impl fmt::Display for Bisection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { checked, proved, trusted, samples, .. } = *self;
        let steps: usize = self.shaders.iter().map(|own| own.steps).sum();
        match &self.culprit {
            Some(culprit) => write!(f, "{culprit}")?,
            None if steps == 0 => {
                return writeln!(
                    f,
                    "No shader has two dumps to compare. NIR_DEBUG=print dumps every pass."
                );
            }
            None if checked == 0 => writeln!(f, "No step could be judged.")?,
            None if checked == steps => writeln!(f, "No culprit in {}.", counted(steps, "step"))?,
            None => writeln!(f, "No culprit in the {checked} of {steps} steps that were judged.")?,
        }
        if self.good_is_same {
            writeln!(
                f,
                "\nThe good log has the same dumps, so it judges nothing. If its build works, the \
                 fault is not in these dumps."
            )?;
        }
        if let Some(later @ [_, ..]) = self.differing.get(1..) {
            writeln!(f, "\nLater steps that change the results too:")?;
            later.iter().try_for_each(|label| writeln!(f, "  {label}"))?;
        }
        writeln!(f, "\nSteps judged:")?;
        for Covered { shader, stage, name, steps, judged } in
            self.shaders.iter().take(SHOWN_SHADERS)
        {
            let title = [stage, name].into_iter().flatten().map(|own| own.escape_debug()).join(" ");
            writeln!(f, "  {judged} of {steps} in shader {shader}, {title}")?;
        }
        if let Some(rest @ 1..) = self.shaders.len().checked_sub(SHOWN_SHADERS) {
            writeln!(f, "  … and {rest} more shaders, which --json has")?;
        }
        let sampled = checked - proved - trusted;
        writeln!(f, "The same: {proved} by proof, {sampled} on {samples} sets of inputs in all.")?;
        if trusted > 0 {
            writeln!(f, "Right if the good log is: {}.", counted(trusted, "step"))?;
        }
        if !self.unchecked.is_empty() {
            writeln!(f, "\nNot judged, so a fault may be here:")?;
        }
        self.unchecked.iter().try_for_each(|own| writeln!(f, "  {}: {}", own.label, own.reason))
    }
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stage = self.previous.stage.as_deref().unwrap_or_default().to_lowercase();
        writeln!(f, "{} changed what the {stage} shader computes.", self.wrong)?;
        writeln!(f, "The last good dump is {}.", self.previous)?;
        if let Some(good) = &self.good {
            writeln!(f, "The results before are those of {good} in the good log.")?;
        }
        writeln!(
            f,
            "A change that printed no dump of its own, such as the linker's, counts for the next pass."
        )?;
        self.difference.fmt(f)
    }
}
