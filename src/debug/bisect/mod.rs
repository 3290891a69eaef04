//! Finds the passes of a log that changed what a shader computes.
//!
//! Each dump is compared with the same shader's dump before it, so a step that cannot be judged
//! costs only itself. A difference is a pass's fault unless the log shows another cause: the dump
//! belongs to another variant of the shader, or the linker has been at work, which prints no dump.

mod linking;
mod nesting;
mod report;
mod variants;

use std::sync::OnceLock;

use itertools::Itertools;
use nir_ir::cancel::Cancelled;
use nir_run::Check;
use nir_settings::Settings;
use rayon::prelude::*;

pub use self::report::{Bisection, Covered, Culprit, StepVerdict, Unchecked};
use crate::equiv::{Candidate, judge};
use crate::{Finding, Log, LogDiff, LogDump, diff_logs, equiv, equiv_by_layout};

/// So many steps of a shader are one piece of work, in which each dump is read once.
const BATCH: usize = 12;

/// What [`bisect`] is asked.
#[derive(Debug, Default)]
pub struct Request<'a> {
    /// The number of the one shader to look at.
    pub only: Option<usize>,
    /// A log of the same shaders from a compiler that is known to be right.
    pub good: Option<&'a Log>,
    /// They may give the layout of AMD's arguments.
    pub settings: Option<&'a Settings>,
    pub check: Check,
}

/// Two consecutive dumps of one shader.
struct Step<'a> {
    before: &'a LogDump,
    after: &'a LogDump,
    finding: OnceLock<Finding>,
}

impl Step<'_> {
    /// What the two dumps alone show.
    fn finding(&self, check: &Check) -> &Finding {
        self.finding.get_or_init(|| equiv(self.before, self.after, check))
    }

    /// Whether it goes from the NIR that `nir_to_tgsi` prints to that TGSI.
    fn is_translation(&self) -> bool {
        self.after.region.language == nir_text::log::Language::Tgsi
            && self.before.region.title.as_ref().is_some_and(|title| title.contains("to TGSI"))
    }
}

struct Search<'a> {
    log: &'a Log,
    steps: Vec<Step<'a>>,
    check: &'a Check,
}

/// What a step comes to, and the dump that it was held against.
struct Judged<'a> {
    step: &'a Step<'a>,
    finding: Finding,
    reference: &'a LogDump,
    is_against_good: bool,
}

/// Judges every step of the log. `progress` is told of each, with the number of all.
pub fn bisect(
    log: &Log,
    request: &Request,
    progress: impl Fn(usize) + Sync,
) -> Result<Bisection, Cancelled> {
    let check = &request.check;
    let step = |[before, after]: [_; 2]| Step { before, after, finding: OnceLock::new() };
    let search = Search { log, steps: log.steps().into_iter().map(step).collect(), check };
    let is_wanted = |step: &&Step| request.only.is_none_or(|shader| step.after.shader == shader);
    let wanted = search.steps.iter().filter(is_wanted).collect_vec();
    let by_shader = wanted.iter().copied().sorted_by_key(|step| step.after.shader).collect_vec();
    let chains = by_shader.chunk_by(|a, b| a.after.number == b.before.number);
    let batches = chains.flat_map(|chain| chain.chunks(BATCH)).collect_vec();
    batches.into_par_iter().try_for_each(|batch| {
        let mut before = Candidate::read(batch[0].before, None);
        batch.iter().try_for_each(|step| {
            check.cancel.check()?;
            let after = Candidate::read(step.after, Some(&before));
            step.finding.get_or_init(|| judge([&before, &after], check));
            progress(wanted.len());
            before = after;
            Ok(())
        })
    })?;
    // A log that is held against itself would clear each of its steps.
    let good_is_same = match request.good {
        Some(good) => matches!(diff_logs(good, log, &check.cancel)?, LogDiff::Same { .. }),
        None => false,
    };
    let judged = wanted.par_iter().map(|step| {
        let judged = search.in_context(step, request.settings);
        let judged = match request.good {
            Some(good) if !good_is_same && !judged.finding.is_same() => {
                search.against_good(judged, good)
            }
            _ => judged,
        };
        check.cancel.check().map(|()| judged)
    });
    Ok(Bisection { good_is_same, ..Bisection::new(judged.collect::<Result<_, _>>()?) })
}

impl<'a> Search<'a> {
    fn in_context(&'a self, step: &'a Step<'a>, settings: Option<&Settings>) -> Judged<'a> {
        let judged =
            |finding, reference| Judged { step, finding, reference, is_against_good: false };
        let unknown = |reason: String| judged(Finding::Unknown { reason }, step.before);
        let finding = step.finding(self.check);
        if finding.is_same() {
            return judged(finding.clone(), step.before);
        }
        if let Some(outer) = self.repairing_pass(step) {
            let outer = outer.label();
            return unknown(format!("it is inside {outer}, which ends with the same results"));
        }
        if let Some((reference, finding)) = self.against_last_whole(step) {
            return judged(finding, reference);
        }
        if let Some(parent) = variants::closer_ancestor(self.log, step.before, step.after) {
            return match equiv(parent, step.after, self.check) {
                same if same.is_same() => judged(same, parent),
                _ => unknown(format!(
                    "it starts another variant, which is closest to dump {}",
                    parent.number
                )),
            };
        }
        match finding {
            Finding::Differs(_) if step.after.region.pass.is_none() && !step.is_translation() => {
                unknown(
                    "the results differ, but with no pass named this may be another variant".into(),
                )
            }
            Finding::Differs(difference) => {
                let explained = self.linked(step, &difference.witness.mismatch);
                judged(explained.unwrap_or_else(|| finding.clone()), step.before)
            }
            _ => {
                let by_layout = settings
                    .and_then(|own| equiv_by_layout(step.before, step.after, own, self.check));
                judged(by_layout.unwrap_or_else(|| finding.clone()), step.before)
            }
        }
    }

    /// Where the good log starts a step from the same dump, its next dump is the right result.
    fn against_good(&self, alone: Judged<'a>, good: &'a Log) -> Judged<'a> {
        let step = alone.step;
        let twins = good.steps().into_iter().filter(|[before, after]| {
            after.region.stage == step.after.region.stage
                && after.region.hash == step.after.region.hash
                && before.region.pass == step.before.region.pass
                && after.region.pass == step.after.region.pass
        });
        let twins = twins.filter(|[before, _]| crate::diff::are_equal(before, step.before));
        let findings = twins.map(|[_, after]| (after, equiv(after, step.after, self.check)));
        let Some((reference, finding)) = findings.max_by_key(|(_, finding)| finding.is_same())
        else {
            return alone;
        };
        let finding = match (finding, &alone.finding) {
            (Finding::Unknown { .. }, Finding::Unknown { .. })
                if !crate::diff::are_equal(reference, step.after) =>
            {
                let reason = format!(
                    "it differs from {} in the good log, which starts from the same dump, but no \
                     input showed other results",
                    reference.label()
                );
                Finding::Unknown { reason }
            }
            (Finding::Unknown { .. }, _) => return alone,
            (decided, _) => decided,
        };
        Judged { step, finding, reference, is_against_good: true }
    }
}
