//! The value at the cursor, and the part of the shader that computes it.

use nir_ir::DefId;

use super::{Dump, Preview};
use crate::Refusal;

impl Dump<'_> {
    pub(super) fn slice(&self, offset: usize) -> Result<Preview, Refusal> {
        let nir = self.valid()?;
        let (function, def) = self.value_at(offset)?;
        if nir.shader().entry_index() != Some(function) {
            return Err(Refusal::new("The value is not in the entry point."));
        }
        let sliced = nir_debug::slice(nir.shader(), def);
        let [part, whole] = [&sliced, nir.shader()].map(nir_debug::instruction_count);
        Ok(Preview {
            summary: format!("{part} of {whole} instructions"),
            ..self.printed(&nir_text::print::lines(&sliced))
        })
    }

    pub(super) fn value_at(&self, offset: usize) -> Result<(usize, DefId), Refusal> {
        let (value, advice) = match self.tgsi_view() {
            Some(tgsi) => (tgsi.value_at(offset), "an instruction that writes a register"),
            None => (self.readable()?.value_at(offset), "a value, or on its line"),
        };
        value.ok_or_else(|| Refusal::new(format!("Put the cursor on {advice}.")))
    }
}
