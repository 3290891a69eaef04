//! Passes applied to the text.

use super::cache::View;
use super::{Dump, File};
use crate::{Markdown, NirView, PreviewKind, Refusal, TextEdit};
use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{IntrinsicOp, Shader};
use nir_passes::alu::CheckoutRules;
use nir_passes::{Failure, Invocation, Runner, pipeline};
use nir_text::edit;

impl File {
    /// The edits of the file that apply `nir_legacy_trivialize` to the nearest NIR dump, and nothing
    /// else. None if it is trivial already.
    pub fn trivialize(&self, offset: usize, cancel: &Cancel) -> Result<Vec<TextEdit>, Refusal> {
        if self.subject(offset)?.valid().map(is_in_ssa_form)? {
            return Err(Refusal::new(format!(
                "There is nothing to trivialize, since the shader is in SSA form. The action \"{}\" shows it with registers.",
                PreviewKind::Registers.action_title()
            )));
        }
        let pass = "nir_legacy_trivialize".parse().expect("the pass is registered");
        self.apply_pass(&pass, offset, cancel)
    }

    /// The edits of the file that optimize the nearest NIR dump and lower it to trivial registers, as
    /// `nir_to_tgsi` does.
    pub fn lower_to_registers(
        &self,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Vec<TextEdit>, Refusal> {
        self.rewrite(offset, cancel, pipeline::to_trivial_registers)
    }

    /// A warning, if an edit would rewrite all of the nearest NIR dump in another syntax.
    pub fn conversion(&self, offset: usize) -> Option<String> {
        self.nearest_nir(offset)?.nir()?.conversion()
    }

    /// The edits of the file that apply a pass to the nearest NIR dump.
    pub fn apply_pass(
        &self,
        pass: &Invocation,
        offset: usize,
        cancel: &Cancel,
    ) -> Result<Vec<TextEdit>, Refusal> {
        let edits = self.rewrite(offset, cancel, |shader, runner| runner.invoke(pass, shader))?;
        if edits.is_empty() && self.subject(offset)?.readable()?.shader().provenance.is_excerpt {
            return Err(Refusal::new(format!(
                "{} changes nothing here, but lines outside this excerpt may use any of its values.",
                pass.pass.name
            )));
        }
        Ok(edits)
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

/// Whether the shader has no register, and is not yet in the form that `nir_to_tgsi` emits.
fn is_in_ssa_form(nir: &NirView) -> bool {
    let mut ops = nir.shader().instrs().map(|instr| instr.intrinsic_op());
    !nir.is_ready_to_emit() && !ops.any(|op| op == Some(IntrinsicOp::DeclReg))
}

impl Dump<'_> {
    /// Whether this is NIR, so that passes apply to it.
    pub fn is_nir(&self) -> bool {
        self.nir().is_some()
    }

    /// For a hover: the rules of `mesa.source` for the instruction at `offset`. It may run Python.
    pub fn add_checkout_rules(&self, offset: usize, text: &mut Markdown) {
        let Some(view) = self.nir().filter(|view| view.obstacles().is_empty()) else { return };
        match CheckoutRules::of(&self.file.settings) {
            Some(Ok(rules)) => crate::source::add_rules(view, &rules, offset, text),
            Some(Err(why)) => _ = text.paragraph().text(why),
            None => {}
        }
    }

    /// The dump's NIR, or else its translation.
    pub(super) fn readable(&self) -> Result<&NirView, Refusal> {
        match self.view() {
            View::Nir(view) => Ok(view),
            View::Tgsi(view) => view.translation().map(|own| &own.view).map_err(|obstacles| {
                let placed = obstacles.iter().map(|found| self.place(found.clone()));
                let mut diagnostics: Vec<_> = placed.collect();
                let reason = self.file.listing("There is no NIR for this TGSI", &diagnostics);
                diagnostics.retain(|found| found.code == "no-nir");
                Refusal { reason, diagnostics }
            }),
        }
    }

    /// Moves a diagnostic of [`readable`](Self::readable) to its place in the file.
    fn place_of_nir(&self, found: Diagnostic) -> Diagnostic {
        self.place(match self.translation() {
            Some(translation) => translation.sources.place(&translation.view, found),
            None => found,
        })
    }

    /// The view, if passes may run on its shader.
    pub(super) fn valid(&self) -> Result<&NirView, Refusal> {
        let nir = self.readable()?;
        let errors: Vec<_> =
            nir.obstacles().into_iter().map(|error| self.place_of_nir(error)).collect();
        if errors.is_empty() {
            return Ok(nir);
        }
        Err(Refusal::new(self.file.listing("The shader has errors", &errors)))
    }

    pub(super) fn refusal(&self, failure: Failure) -> Refusal {
        let (Failure::Problems(problems), Ok(nir)) = (failure, self.readable()) else {
            return Refusal::new("The work was cancelled.");
        };
        let placed =
            problems.into_iter().map(|problem| self.place_of_nir(nir.reading().place(problem)));
        let diagnostics: Vec<_> = placed.collect();
        Refusal { reason: self.file.listing("There is no result", &diagnostics), diagnostics }
    }
}
