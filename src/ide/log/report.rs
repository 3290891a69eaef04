//! The debugger's answers about a log. The first line of each says what it is about.

use std::sync::Arc;

use nir_debug::{Census, Diff, LogDiff, LogDump, SizeChart, Stats};
use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::counted;
use nir_prove::Solver;
use nir_settings::Settings;
use nir_text::log::Language;

use super::LogView;
use super::links::{ADDED, BARS, EVENTS, Link, NextStep, PLACE, Page, REMOVED, Side};
use crate::{NirView, PreviewKind, Refusal};

/// What a report is asked of.
#[derive(Debug)]
pub struct Question<'a> {
    pub kind: &'a PreviewKind,
    /// What the user calls the log.
    pub name: &'a str,
    /// The number of the dump at the cursor, and the cursor's offset in it.
    pub cursor: Option<(usize, usize)>,
    /// The log that `kind` names as the good one, with its name.
    pub good: Option<(&'a str, &'a LogView)>,
    pub settings: &'a Settings,
    pub solver: Option<Arc<Solver>>,
    pub cancel: &'a Cancel,
}

/// A text about a log.
#[derive(Debug)]
pub struct Report {
    /// A few words for its tab.
    pub subject: String,
    pub text: String,
    pub links: Vec<Link>,
    pub next_steps: Vec<NextStep>,
}

/// The subject of what was written to the page.
pub(super) type Written = Result<String, Refusal>;

impl LogView {
    /// `progress` is told of each step of a bisection, with the number of all.
    pub fn report(
        &self,
        question: &Question,
        progress: impl Fn(usize) + Sync + Send,
    ) -> Result<Report, Refusal> {
        let good = question.good.map(|(_, good)| &good.log);
        let mut page = Page::new(&self.log, good);
        let subject = match *question.kind {
            PreviewKind::Stats => self.statistics(question, &mut page),
            PreviewKind::Diff { against } => self.diff(question, against, &mut page),
            PreviewKind::History => self.history(question, &mut page),
            PreviewKind::Bisect { shader, .. } => {
                self.bisect(question, shader, progress, &mut page)
            }
            PreviewKind::Reduce => self.reduction(question, progress, &mut page),
            PreviewKind::CompareStats { .. } => self.compared_statistics(question, &mut page),
            _ => self.comparison(question, &mut page),
        };
        for log in good.into_iter().chain([&self.log]) {
            log.check().map_err(Refusal::new)?;
        }
        let Page { text, links, next_steps, .. } = page;
        Ok(Report { subject: subject?, text, links, next_steps })
    }

    pub(super) fn at_cursor(&self, question: &Question) -> Result<&LogDump, Refusal> {
        let dump = question.cursor.and_then(|(number, _)| self.log.get(number));
        dump.ok_or_else(|| Refusal::new("This document has no NIR."))
    }

    fn statistics(&self, question: &Question, page: &mut Page) -> Written {
        let dump = self.at_cursor(question)?;
        let stats = Stats::of(&dump.text(), &dump.region, question.settings);
        page.push(format!("Statistics of {}\n\n", dump.label())).link(&[PLACE], Side::Own);
        page.push(stats).link(&[PLACE], Side::Own);
        let rows = self.dumps_of(dump.shader, question.cancel)?;
        let sizes = self.log.all_dumps_of(dump.shader).zip(rows);
        let sizes = sizes.filter(|(own, _)| own.region.language == dump.region.language);
        let chart = SizeChart(sizes.map(|(own, row)| (own.label(), row.instructions)).collect());
        if chart.0.len() > 1 {
            page.push("\nInstructions by pass:\n").push(chart).link(&BARS, Side::Own);
        }
        Ok(short_name(dump))
    }

    fn compared_statistics(&self, question: &Question, page: &mut Page) -> Written {
        let (name, before) = question.good.ok_or_else(|| Refusal::new("Name another log."))?;
        let subject = format!("{} against {name}", question.name);
        let comparison = nir_debug::compare(&before.census(question)?, &self.census(question)?);
        page.push(format!("Statistics of {subject}\n\n")).push(comparison);
        Ok(subject)
    }

    fn census(&self, question: &Question) -> Result<Census, Refusal> {
        let mut census = Census::default();
        for dump in &self.log.dumps {
            question.cancel.check().map_err(Refusal::new)?;
            let stats = Stats::of(&dump.text(), &dump.region, question.settings);
            census.add("", dump.number, &dump.region, stats);
        }
        Ok(census)
    }

    fn diff(&self, question: &Question, against: Option<usize>, page: &mut Page) -> Written {
        let dump = self.at_cursor(question)?;
        let [before, after] = match against {
            Some(number) => self.log.get(number).map(|other| [other, dump]).ok_or_else(|| {
                Refusal::new(format!("There is no dump {number} to compare with."))
            })?,
            None => self.log.pair(dump).ok_or_else(|| {
                Refusal::new("This is its shader's first dump, so there is none to compare with.")
            })?,
        };
        let mut diff = nir_debug::diff_dumps(before, after);
        diff.name_rules([before, after], question.settings).map_err(Refusal::new)?;
        page.push(format!("Diff of {} against {}\n\n", diff.to, diff.from))
            .link(&[PLACE], Side::Own);
        if diff.changes.is_empty() {
            page.push("The two dumps differ in their numbering at most.\n");
        }
        write_diff(&diff, Side::Own, page);
        Ok(short_name(after))
    }

    fn history(&self, question: &Question, page: &mut Page) -> Written {
        let dump = self.at_cursor(question)?;
        if dump.region.language == Language::Tgsi {
            return Err(Refusal::new("Only a value of NIR has a history."));
        }
        let nir = NirView::read(&dump.text(), &dump.region, question.settings);
        let value = question.cursor.and_then(|(_, offset)| nir.value_at(offset));
        let ((function, def), name) = value
            .and_then(|value| Some((value, nir.value_name(value)?)))
            .ok_or_else(|| Refusal::new("Put the cursor on a value, or on its line."))?;
        let history = nir_debug::history(&self.log, dump, function, def, question.cancel);
        page.push(format!("History of {name} in "));
        page.push(format!("{}\n\n", dump.label())).link(&[PLACE], Side::Own);
        page.push(history.map_err(Refusal::new)?).link(&EVENTS, Side::Own);
        Ok(format!("{name} in {}", short_name(dump)))
    }

    fn comparison(&self, question: &Question, page: &mut Page) -> Written {
        let (good_name, good) = question.good.ok_or_else(|| Refusal::new("Name a good log."))?;
        for (name, view) in [(good_name, good), (question.name, self)] {
            if view.log.dumps.is_empty() {
                return Err(Refusal::new(format!("{name} has no NIR or TGSI.")));
            }
        }
        let subject = format!("{} against {good_name}", question.name);
        page.push(format!("Comparison of {subject}"));
        match nir_debug::diff_logs(&good.log, &self.log, question.cancel).map_err(Refusal::new)? {
            LogDiff::Same { dumps } => {
                let pairs = counted(dumps, "pair");
                page.push(format!(": in {pairs} of dumps, the numbering differs at most.\n"));
            }
            LogDiff::Different(diff) => {
                page.push(format!(": they part at {}.\n\n", diff.to)).link(&[PLACE], Side::Own);
                write_diff(&diff, Side::Good, page);
            }
            LogDiff::Longer { log, next } => {
                let (side, name) = [(Side::Good, good_name), (Side::Own, question.name)][log];
                page.push(format!(": they part at {next}")).link(&[PLACE], side);
                page.push(format!(", which only {name} has.\n"));
            }
        }
        Ok(subject)
    }
}

fn write_diff(diff: &Diff, before: Side, page: &mut Page) {
    page.push(diff).link(&REMOVED, before).link(&ADDED, Side::Own);
}

pub(super) fn short_name(dump: &LogDump) -> String {
    let pass = dump.region.pass.as_ref().map(|pass| format!(", after {pass}"));
    format!("dump {}{}", dump.number, pass.unwrap_or_default())
}
