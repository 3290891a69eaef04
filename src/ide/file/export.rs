//! A dump as code that builds it.

use super::{Dump, Preview};
use crate::{Direction, Refusal, counted};
use nir_debug::{ExportForm, export};
use nir_ir::cancel::Cancel;
use nir_passes::Runner;

impl Dump<'_> {
    /// With no `pass`, a test runs the one that the log has next.
    pub(super) fn export(
        &self,
        form: ExportForm,
        pass: Option<&str>,
        cancel: &Cancel,
    ) -> Result<Preview, Refusal> {
        let logged = || self.neighbour(Direction::Next)?.region().pass.as_ref()?.parse().ok();
        let pass = pass.map(str::parse).transpose().map_err(Refusal::new)?.or_else(logged);
        let mut runner = Runner::new(&self.file.settings, cancel);
        let code = export(self.valid()?.shader(), form, pass.as_ref(), &mut runner);
        let code = code.map_err(|why| self.refusal(why))?;
        let places = counted(code.omissions.len(), "place");
        Ok(Preview {
            summary: format!("for Mesa {} · {places} to fill in", code.release),
            line_map: self.line_map(code.origins.into_iter().enumerate()),
            text: code.text,
            ..Preview::default()
        })
    }
}
