//! The debugger's answers about a value, as previews.

use std::fmt::Display;

use super::{Dump, Preview, Refusal};
use nir_ir::DefId;
use nir_ir::cancel::Cancel;
use nir_run::{Executable, Inputs, Launch, Options};

fn report(text: impl Display, summary: impl Into<String>) -> Result<Preview, Refusal> {
    Ok(Preview { text: text.to_string(), summary: summary.into(), ..Preview::default() })
}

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

    pub(super) fn lanes(&self, offset: usize, cancel: &Cancel) -> Result<Preview, Refusal> {
        let nir = self.valid()?;
        let (value, lanes) = (self.value_at(offset)?, nir.amd().abi.target.wave_size);
        let launch = Launch { wave_size: lanes as _, ..Launch::of(lanes as _) };
        let options = Options { launch, cancel: cancel.clone(), ..Options::default() };
        let executable = Executable::new(nir.shader()).map_err(Refusal::new)?;
        let lanes = executable.lanes_of(launch);
        let values = nir_debug::lane_values(&executable, value, &Inputs::seeded(0), &options);
        report(values.map_err(Refusal::new)?, format!("{lanes} lanes · inputs from seed 0"))
    }

    pub(super) fn value_at(&self, offset: usize) -> Result<(usize, DefId), Refusal> {
        let (value, advice) = match self.tgsi_view() {
            Some(tgsi) => (tgsi.value_at(offset), "an instruction that writes a register"),
            None => (self.readable()?.value_at(offset), "a value, or on its line"),
        };
        value.ok_or_else(|| Refusal::new(format!("Put the cursor on {advice}.")))
    }
}
