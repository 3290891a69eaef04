//! The search for the pass that changed a shader's results, and the reports that rest on it.

use std::fmt::Display;

use nir_debug::{Bisection, Culprit, LogDump, Request};
use nir_ir::diagnostic::counted;
use nir_run::Check;

use super::links::{NextStep, PLACE, Page, Side};
use super::report::{Written, short_name};
use super::{LogView, Question};
use crate::{LaneSetup, PreviewKind, Refusal, lock};

impl Question<'_> {
    fn check(&self) -> Check {
        let wave_size = self.settings.amd.wave_size.map(|size| u32::from(size) as u8);
        let (solver, cancel) = (self.solver.clone(), self.cancel.clone());
        Check { wave_size, solver, cancel, ..Check::default() }
    }
}

impl LogView {
    pub(super) fn bisect(
        &self,
        question: &Question,
        only: Option<usize>,
        progress: impl Fn(usize) + Sync + Send,
        page: &mut Page,
    ) -> Written {
        let count = self.log.shader_count();
        let subject = match only {
            None => format!("all of {}", question.name),
            Some(shader) if (1..=count).contains(&shader) => {
                format!("shader {shader} of {}", question.name)
            }
            Some(shader) => return Err(Refusal::new(format!("The log has no shader {shader}."))),
        };
        let found = self.search(question, only, progress)?;

        let extent = only.map_or(counted(count, "shader"), |shader| self.shader_name(shader));
        let good = question.good.map(|(name, _)| format!(", against {name}")).unwrap_or_default();
        page.push(format!("Bisect of {subject} ({extent}){good}\n\n"));
        // Of the two values that part, the first is in the dump that the culprit was held against.
        let is_against_good = found.culprit.as_ref().is_some_and(|culprit| culprit.good.is_some());
        if let Some(culprit) = &found.culprit {
            page.next_steps = next_steps(only, culprit);
        }
        page.next_steps.extend(question.kind.good_log().map(|good| NextStep {
            title: "Compare the logs",
            kind: PreviewKind::CompareLogs { good: good.into() },
            line: 0,
        }));
        page.push(found).link_by(PLACE, |rest| {
            let is_good = rest.trim_start_matches(')').starts_with(" in the good log")
                || is_against_good && rest.starts_with(", and then");
            if is_good { Side::Good } else { Side::Own }
        });
        Ok(subject + &good)
    }

    pub(super) fn reduction(
        &self,
        question: &Question,
        progress: impl Fn(usize) + Sync + Send,
        page: &mut Page,
    ) -> Written {
        let found = self.search(question, None, progress)?;
        let missing = || Refusal::new(format!("There is nothing to reduce.\n{found}"));
        let culprit = found.culprit.as_ref().ok_or_else(missing)?;
        let dumps =
            [&culprit.previous, &culprit.wrong].map(|label| &self.log.dumps[label.dump - 1]);
        let reduced = in_own_pool(|| nir_debug::reduce_pair(dumps, &question.check(), |_| ()))?;
        question.cancel.check().map_err(Refusal::new)?;
        let heading = format!("// Reduced from {}: {}\n", culprit.wrong, reduced.progress);
        page.push(heading).link(&[PLACE], Side::Own).push(reduced.text);
        Ok(short_name(dumps[1]))
    }

    fn search(
        &self,
        question: &Question,
        only: Option<usize>,
        progress: impl Fn(usize) + Sync + Send,
    ) -> Result<Bisection, Refusal> {
        let request = Request {
            only,
            good: question.good.map(|(_, good)| &good.log),
            settings: Some(question.settings),
            check: question.check(),
        };
        let found = in_own_pool(|| nir_debug::bisect(&self.log, &request, progress))?;
        self.log.check().map_err(Refusal::new)?;
        lock(&self.verdicts).extend(found.verdicts.iter().cloned());
        if let Some(culprit) = &found.culprit {
            let shader = self.log.dumps[culprit.wrong.dump - 1].shader;
            lock(&self.culprits).insert(shader, culprit.clone());
        }
        Ok(found)
    }

    /// The inputs on which the shader at the cursor goes wrong.
    pub fn counterexample(
        &self,
        question: &Question,
        progress: impl Fn(usize) + Sync + Send,
    ) -> Result<LaneSetup, Refusal> {
        let &LogDump { shader, number, .. } = self.at_cursor(question)?;
        if let Some(known) = lock(&self.culprits).get(&shader) {
            return Ok(LaneSetup::of_culprit(known, number));
        }
        let found = self.search(question, Some(shader), progress)?;
        let (judged, steps) = (found.checked, found.checked + found.unchecked.len());
        let none = format!(
            "Bisect has no counterexample for this shader. It judged {judged} of {steps} steps."
        );
        Ok(LaneSetup::of_culprit(&found.culprit.ok_or_else(|| Refusal::new(none))?, number))
    }
}

/// What someone who has found the culprit looks at next.
fn next_steps(only: Option<usize>, culprit: &Culprit) -> Vec<NextStep> {
    let step = |title, kind, line: usize| NextStep { title, kind, line: line - 1 };
    let at_dump = |title, kind| step(title, kind, culprit.wrong.line);
    let parting = culprit.difference.parting.as_ref().and_then(|[_, wrong]| wrong.line);
    let lanes = PreviewKind::Lanes(LaneSetup::of_culprit(culprit, culprit.wrong.dump));
    let steps = [
        Some(at_dump("Diff", PreviewKind::Diff { against: Some(culprit.previous.dump) })),
        parting.map(|line| step("Lanes of the wrong value", lanes, line)),
        (culprit.good.is_none() && only.is_none()).then(|| at_dump("Reduce", PreviewKind::Reduce)),
    ];
    steps.into_iter().flatten().collect()
}

/// A search keeps every thread of a pool busy, and the editor's requests need the shared one.
fn in_own_pool<T: Send, E: Display + Send>(
    search: impl FnOnce() -> Result<T, E> + Send,
) -> Result<T, Refusal> {
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(Refusal::new)?;
    pool.install(search).map_err(Refusal::new)
}
