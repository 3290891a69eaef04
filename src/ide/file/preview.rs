//! The texts that open beside a dump.

use std::fmt::Write;
use std::time::Duration;

use itertools::Itertools;

use super::{Dump, File};
use crate::{Features, PreviewKind, Refusal, counted};
use nir_debug::{instruction_count, size_change};
use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{Origin, Shader};
use nir_passes::{Failure, Invocation, Runner, pipeline};
use nir_text::log::Language;
use nir_text::print::{self, Line};
use nir_tgsi::{Floats, Program};

/// A refusal lists this many of its causes.
const LISTED: usize = 50;

/// After this long, a comparison settles for a diff that is not the shortest.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// A text that was made from a dump.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Preview {
    pub text: String,
    /// One line on what was assumed and what came out.
    pub summary: String,
    /// The shader before the passes, printed like `text`.
    pub original: Option<String>,
    /// Lines of the file, each with a line of `text` that came from it.
    pub line_map: Vec<(u32, u32)>,
    /// Other views of the same thing that it leads to, with their titles.
    pub variants: Vec<(String, PreviewKind)>,
}

impl File {
    /// A preview of the dump that is nearest to `offset`. [`File::log`] makes the reports.
    pub fn preview(
        &self,
        kind: &PreviewKind,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Preview, Refusal> {
        let language = if *kind == PreviewKind::Nir { Language::Tgsi } else { Language::Nir };
        let missing = || Refusal::new(format!("This document has no {language}."));
        let dump = self.previewed(kind, offset).ok_or_else(missing)?;
        let offset = dump.within(offset..offset).start;
        match kind {
            PreviewKind::Tgsi { optimize } => {
                dump.tgsi(optimize.unwrap_or(self.settings.tgsi.optimize), cancel)
            }
            PreviewKind::Nir => dump.as_nir(),
            PreviewKind::CompareTgsi => dump.tgsi_comparison(cancel),
            PreviewKind::Pass { pass } => dump.after_passes(std::slice::from_ref(pass), cancel),
            PreviewKind::Pipeline => dump.after_passes(&self.settings.pipeline.passes, cancel),
            PreviewKind::Registers => {
                dump.transformed("Optimized and lowered", cancel, pipeline::to_trivial_registers)
            }
            PreviewKind::Cfg => dump.graph_as_svg(offset),
            PreviewKind::Dot => dump.graph_as_dot(offset),
            PreviewKind::Stats
            | PreviewKind::Diff { .. }
            | PreviewKind::Bisect { .. }
            | PreviewKind::History
            | PreviewKind::Reduce
            | PreviewKind::CompareStats { .. }
            | PreviewKind::CompareLogs { .. } => Err(Refusal::new("This is a report on the log.")),
            PreviewKind::Slice => dump.slice(offset),
            PreviewKind::Lanes(setup) => dump.lanes(setup, offset, cancel),
            PreviewKind::Export { form, pass } => dump.export(*form, pass.as_deref(), cancel),
        }
    }

    pub(super) fn listing(&self, heading: &str, causes: &[Diagnostic]) -> String {
        let mut text = format!("{heading}:");
        for cause in causes.iter().take(LISTED) {
            let line = self.text().byte_to_line(cause.span.start) + 1;
            _ = write!(text, "\nline {line}: {}", cause.message);
        }
        if causes.len() > LISTED {
            _ = write!(text, "\nand {} more", causes.len() - LISTED);
        }
        text
    }
}

impl Dump<'_> {
    pub(super) fn line_map(&self, lines: impl Iterator<Item = (usize, Origin)>) -> Vec<(u32, u32)> {
        lines.filter_map(|(line, from)| Some((self.source_line(from)?, line as u32))).collect()
    }

    fn as_nir(&self) -> Result<Preview, Refusal> {
        let nir = self.readable()?;
        Ok(Preview {
            text: nir.text().into(),
            summary: format!("Mesa {} · {}", nir.shader().provenance.release, nir.summary()),
            line_map: self.line_map(nir.reading().map.origins().enumerate()),
            ..Preview::default()
        })
    }

    fn program(&self, optimize: bool, cancel: &Cancel) -> Result<&Program, Refusal> {
        self.valid()?.tgsi(optimize, cancel).map_err(|why| self.refusal(why))
    }

    fn tgsi(&self, optimize: bool, cancel: &Cancel) -> Result<Preview, Refusal> {
        let settings = &self.file.settings.tgsi;
        let program = self.program(optimize, cancel)?;
        let target = settings.target(self.readable()?.shader());
        let parts = [
            Some(target.driver.to_string()),
            (!target.native_integers).then(|| "no native integers".into()),
            optimize.then(|| "optimized".into()),
            Some(counted(program.instructions.len(), "instruction")),
            Some(counted(program.temporary_count(), "temporary")),
        ];
        Ok(Preview {
            text: program.print(Floats::default()),
            summary: parts.into_iter().flatten().join(" · "),
            line_map: self.line_map(program.line_map()),
            ..Preview::default()
        })
    }

    fn tgsi_comparison(&self, cancel: &Cancel) -> Result<Preview, Refusal> {
        let mesas = self.mesas_tgsi();
        let Some(mesas) = mesas.as_ref().and_then(Dump::tgsi_view) else {
            return Err(Refusal::new("The log has no TGSI after this dump."));
        };
        let (ours, optimized) = (self.program(false, cancel)?, self.program(true, cancel)?);
        let shown = if self.file.settings.tgsi.optimize { optimized } else { ours };
        let (old, new) = (unnumbered(mesas.program()), unnumbered(shown));
        let diff = similar::TextDiff::configure().timeout(DIFF_TIME).diff_lines(&old, &new);
        let changes = diff.iter_all_changes().map(|change| format!("{}{change}", change.tag()));
        let summary = format!(
            "{}; ours for {} has {}, and {} optimized",
            counted(mesas.program().instructions.len(), "instruction"),
            self.file.settings.tgsi.target(self.readable()?.shader()).driver,
            ours.instructions.len(),
            optimized.instructions.len(),
        );
        let text = format!("--- Mesa\n+++ nir-lsp\n{}", changes.format(""));
        Ok(Preview { text, summary, ..Preview::default() })
    }

    fn after_passes(&self, passes: &[String], cancel: &Cancel) -> Result<Preview, Refusal> {
        if passes.is_empty() {
            return Err(Refusal::new("Set `passes` under `[pipeline]` in nir-lsp.toml."));
        }
        let names = passes.join(", ");
        let passes: Vec<Invocation> =
            passes.iter().map(|pass| pass.parse()).try_collect().map_err(Refusal::new)?;
        let mut preview = self.transformed(&names, cancel, |shader, runner| {
            passes
                .iter()
                .try_fold(false, |progress, pass| Ok(runner.invoke(pass, shader)? | progress))
        })?;
        let caveats = nir_passes::caveats(&passes, self.readable()?.shader(), &self.file.settings);
        preview.summary = [preview.summary].into_iter().chain(caveats).join(" · ");
        Ok(preview)
    }

    fn transformed(
        &self,
        name: &str,
        cancel: &Cancel,
        passes: impl FnOnce(&mut Shader, &mut Runner) -> Result<bool, Failure>,
    ) -> Result<Preview, Refusal> {
        let nir = self.valid()?;
        let after = nir.transformed(cancel, passes).map_err(|why| self.refusal(why))?;
        let change = after.as_ref().map_or("no progress".into(), |after| {
            size_change(nir.instruction_count(), instruction_count(after))
        });
        let conversion = nir.conversion().map(|warning| format!(" · {warning}"));
        Ok(Preview {
            summary: format!("{name}: {change}{}", conversion.unwrap_or_default()),
            original: Some(print::join(&nir.reprinted(nir.shader()))),
            ..self.printed(&nir.reprinted(after.as_ref().unwrap_or(nir.shader())))
        })
    }

    /// The lines of a shader that was made from this dump's.
    pub(super) fn printed(&self, lines: &[Line]) -> Preview {
        let line_map = self.line_map(lines.iter().map(|line| line.origin).enumerate());
        Preview { text: print::join(lines), line_map, ..Preview::default() }
    }
}

/// The text without instruction numbers, which would make every line differ.
fn unnumbered(program: &Program) -> String {
    let text = program.print(Floats::default());
    let bare = |(number, line): (usize, &str)| match line.split_once(": ") {
        Some((_, rest)) if number >= program.first_instruction_line() => rest.to_owned(),
        _ => line.to_owned(),
    };
    text.split_inclusive('\n').enumerate().map(bare).collect()
}
