//! Passes applied to the text.

use super::{Dump, File, Refusal};
use crate::{NirView, TextEdit};
use nir_ir::Shader;
use nir_ir::cancel::Cancel;
use nir_passes::{Failure, Invocation, Runner, pipeline};
use nir_text::edit;

impl File {
    /// The edits of the file that trivialize the nearest NIR dump, after lowering it to registers if
    /// need be. None if it is trivial already.
    pub fn trivialize(&self, offset: usize, cancel: &Cancel) -> Result<Vec<TextEdit>, Refusal> {
        self.rewrite(offset, cancel, pipeline::to_trivial_registers)
    }

    /// The edits of the file that apply a pass to the nearest NIR dump.
    pub fn apply_pass(
        &self,
        pass: &Invocation,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Vec<TextEdit>, Refusal> {
        self.rewrite(offset, cancel, |shader, runner| runner.invoke(pass, shader))
    }

    fn rewrite(
        &self,
        offset: usize,
        cancel: &Cancel,
        passes: impl FnOnce(&mut Shader, &mut Runner) -> Result<bool, Failure>,
    ) -> Result<Vec<TextEdit>, Refusal> {
        let dump = self.subject(offset)?;
        let nir = dump.valid()?;
        let Some(after) = nir.transformed(cancel, passes).map_err(|why| dump.refusal(why))? else {
            return Ok(Vec::new());
        };
        let edits = edit::rewrite(nir.text(), nir.reading(), &after).into_iter();
        Ok(edits.map(|edit| TextEdit { span: dump.in_file(edit.span), text: edit.text }).collect())
    }

    pub(super) fn subject(&self, offset: usize) -> Result<Dump<'_>, Refusal> {
        self.nearest_nir(offset).ok_or_else(|| Refusal::new("This document has no NIR."))
    }
}

impl Dump<'_> {
    /// What the code action that trivializes is called here. `None` for TGSI.
    pub fn trivialize_title(&self) -> Option<&'static str> {
        Some(if self.nir()?.is_ready_to_emit() {
            "Apply legacy trivialize"
        } else {
            "Lower to registers and apply legacy trivialize"
        })
    }

    pub(super) fn readable(&self) -> Result<&NirView, Refusal> {
        self.nir().ok_or_else(|| Refusal::new("This dump is not NIR."))
    }

    /// The view, if passes may run on its shader.
    pub(super) fn valid(&self) -> Result<&NirView, Refusal> {
        let nir = self.readable()?;
        let errors: Vec<_> = nir.obstacles().into_iter().map(|error| self.place(error)).collect();
        if errors.is_empty() {
            return Ok(nir);
        }
        Err(Refusal::new(self.file.listing("The shader has errors", &errors)))
    }

    pub(super) fn refusal(&self, failure: Failure) -> Refusal {
        let (Failure::Problems(problems), Some(nir)) = (failure, self.nir()) else {
            return Refusal::new("The work was cancelled.");
        };
        let placed = problems.into_iter().map(|problem| self.place(nir.reading().place(problem)));
        let diagnostics: Vec<_> = placed.collect();
        Refusal { reason: self.file.listing("There is no result", &diagnostics), diagnostics }
    }
}
