//! The program as NIR, through which it has all that is written for NIR.

use std::collections::BTreeMap;
use std::sync::Arc;

use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::{Diagnostic, Span};
use nir_ir::{DefId, Origin, Release};
use nir_passes::{Failure, Runner};
use nir_settings::Settings;
use nir_text::log::Region;
use nir_text::print::{self, BodyItem, Item};
use nir_text::read::Entity;
use nir_tgsi::to_nir;
use rustc_hash::FxHashMap;

use super::TgsiView;
use crate::NirView;

/// The text that `nir` prints, read as any dump is.
#[derive(Debug)]
pub struct Translation {
    pub view: NirView,
    pub sources: Sources,
}

/// How a translation stands to its program.
#[derive(Debug)]
pub struct Sources {
    /// For each line of NIR, the line of TGSI that it comes from and the statement there.
    lines: Vec<(Origin, Span)>,
    /// By an instruction's number, the line of NIR that defines its result.
    results: BTreeMap<usize, Origin>,
}

impl Sources {
    /// The line of TGSI that a line of NIR comes from.
    pub fn origin(&self, line: Origin) -> Origin {
        self.source(line).map_or(Origin::NONE, |source| source.0)
    }

    /// The line of NIR that defines what the instruction with this number writes.
    pub fn result(&self, instruction: usize) -> Option<Origin> {
        self.results.get(&instruction).copied()
    }

    /// Moves a diagnostic of the translation to its statement.
    pub fn place(&self, view: &NirView, found: Diagnostic) -> Diagnostic {
        let source = self.source(view.reading().map.origin_at(found.span.start));
        Diagnostic { span: source.map_or(0..0, |source| source.1.clone()), ..found }
    }

    fn source(&self, line: Origin) -> Option<&(Origin, Span)> {
        self.lines.get(line.line()? as usize)
    }
}

impl Translation {
    /// What the instruction with this number writes, with the index of its function.
    pub(crate) fn result(&self, instruction: usize) -> Option<(usize, DefId)> {
        match self.view.reading().map.entity(self.sources.result(instruction)?) {
            Entity::Instr { function, def, .. } => Some((function, def?)),
            _ => None,
        }
    }
}

impl TgsiView {
    /// With these settings in place of the defaults.
    pub fn with_settings(self, settings: Arc<Settings>) -> Self {
        Self { settings, translation: Default::default(), ..self }
    }

    /// What [`translate`](Self::translate) gives, made once.
    pub(crate) fn translation(&self) -> Result<&Translation, &[Diagnostic]> {
        self.translation.get_or_init(|| self.translate()).as_ref().map_err(Vec::as_slice)
    }

    /// For `mesa.release`, or else the newest. The error has all that is in the way.
    pub fn translate(&self) -> Result<Translation, Vec<Diagnostic>> {
        let obstacles = self.obstacles();
        if !obstacles.is_empty() {
            return Err(obstacles);
        }
        let statements = self.source.statements.iter().rev();
        let spans: FxHashMap<_, _> =
            statements.map(|own| (Origin::at_line(own.line), &own.span)).collect();
        let span_of = |origin| spans.get(&origin).map_or(0..0, |&span| span.clone());
        let release = self.settings.mesa.release.unwrap_or(Release::LATEST).max(Release::REFERENCE);
        let mut runner = Runner::new(&self.settings, &Cancel::default());
        let translated =
            to_nir::translate(self.program(), release, &mut runner).map_err(|failure| {
                let Failure::Problems(problems) = failure else { unreachable!("nothing cancels") };
                let place = |own: nir_ir::Problem| {
                    Diagnostic::error(own.code, span_of(own.site.origin), own.message)
                };
                problems.into_iter().map(place).collect::<Vec<_>>()
            })?;

        let lines = print::lines(&translated.shader);
        let line_of: FxHashMap<Item, u32> = lines.iter().map(|line| line.item).zip(0..).collect();
        let results = translated.results.iter().filter_map(|(&number, &(function, def))| {
            let line = line_of.get(&Item::Body(function, BodyItem::Instr(def)))?;
            Some((number, Origin::at_line(*line)))
        });
        let sources = Sources {
            lines: lines.iter().map(|line| (line.origin, span_of(line.origin))).collect(),
            results: results.collect(),
        };
        let region = Region { has_header: true, ..Region::default() };
        let view = NirView::read(&print::join(&lines), &region, &self.settings);
        Ok(Translation { view, sources })
    }

    /// The errors, or else that lines are missing: a part's NIR would pass for the shader's.
    fn obstacles(&self) -> Vec<Diagnostic> {
        let errors = self.source.diagnostics.iter().filter(|found| found.is_error());
        let mut obstacles: Vec<Diagnostic> = errors.cloned().collect();
        if obstacles.is_empty() && !self.source.is_whole() {
            let first = self.source.statements.first().map_or(0..0, |own| own.span.clone());
            let message =
                "NIR needs the whole program, from its stage to `END`, and lines are missing";
            obstacles.push(Diagnostic::error("incomplete", first, message));
        }
        obstacles
    }

    /// The value of the translation for the instruction at `offset`, with the index of its function.
    pub(crate) fn value_at(&self, offset: usize) -> Option<(usize, DefId)> {
        let on_line = || self.statements_in(&self.lines_around(&(offset..offset))).first();
        let (number, _) = self.instruction_of(self.statement_at(offset).or_else(on_line)?)?;
        self.translation().ok()?.result(number)
    }
}
