//! The passes that run after every edit, whether or not a preview shows their result.

use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::Diagnostic;

use super::File;
use crate::PreviewKind;

impl File {
    /// Translates the dump that was last used, so that its lens and preview find the TGSI ready,
    /// and gives what stands in the way of the passes of `[pipeline]`. Most drivers' shaders have
    /// no TGSI, so what stands in the way of that is told only to those who ask for it.
    pub fn run_pipeline(&self, cancel: &Cancel) -> Vec<Diagnostic> {
        let last_used = self.cache.last_used().filter(|&index| index < self.regions().len());
        let dump = last_used.map(|index| self.dump(index)).or_else(|| self.covered().next());
        let dump = dump.filter(|dump| dump.is_nir());
        let Some((start, nir)) =
            dump.as_ref().and_then(|dump| Some((dump.start(), dump.valid().ok()?)))
        else {
            return Vec::new();
        };
        let translation = nir.may_have_tgsi().then(|| nir.translation(self.settings.tgsi.optimize));
        drop(dump);
        translation.flatten().into_iter().for_each(|translate| translate(cancel));
        if cancel.check().is_err() || self.settings.pipeline.passes.is_empty() {
            return Vec::new();
        }
        let refusal = self.preview(&PreviewKind::Pipeline, start, cancel).err();
        refusal.map(|refusal| refusal.diagnostics).unwrap_or_default()
    }
}
