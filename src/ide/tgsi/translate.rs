//! The program as NIR.

use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{Problem, Release, Shader};
use nir_passes::{Failure, Runner};
use nir_settings::Settings;
use nir_tgsi::Opcode;

use super::TgsiView;

impl TgsiView {
    /// For `mesa.release`, or else the newest. The error has all that is in the way, and is empty
    /// if the work was cancelled.
    pub fn to_nir(&self, settings: &Settings, cancel: &Cancel) -> Result<Shader, Vec<Diagnostic>> {
        let obstacles = self.obstacles();
        if !obstacles.is_empty() {
            return Err(obstacles);
        }
        let release = settings.mesa.release.unwrap_or(Release::LATEST).max(Release::REFERENCE);
        let mut runner = Runner::new(settings, cancel);
        nir_tgsi::to_nir::translate(self.program(), release, &mut runner).map_err(|failure| {
            match failure {
                Failure::Problems(problems) => {
                    problems.into_iter().map(|own| self.place(own)).collect()
                }
                Failure::Cancelled => Vec::new(),
            }
        })
    }

    /// The errors, or else that lines are missing: a part's NIR would pass for the shader's.
    fn obstacles(&self) -> Vec<Diagnostic> {
        let errors = self.source.diagnostics.iter().filter(|found| found.is_error());
        let mut obstacles: Vec<Diagnostic> = errors.cloned().collect();
        let is_whole = self.program().stage.is_some()
            && !self.source.has_gaps
            && self.source.statements.iter().all(|statement| !statement.is_broken)
            && self.program().instructions.iter().any(|own| own.opcode == Opcode::END);
        if obstacles.is_empty() && !is_whole {
            let first = self.source.statements.first().map_or(0..0, |own| own.span.clone());
            let message =
                "NIR needs the whole program, from its stage to `END`, and lines are missing";
            obstacles.push(Diagnostic::error("incomplete", first, message));
        }
        obstacles
    }

    fn place(&self, problem: Problem) -> Diagnostic {
        let mut statements = self.source.statements.iter();
        let statement = statements.find(|own| Some(own.line) == problem.site.origin.line());
        Diagnostic::error(
            problem.code,
            statement.map_or(0..0, |own| own.span.clone()),
            problem.message,
        )
    }
}
