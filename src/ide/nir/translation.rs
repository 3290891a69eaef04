//! A dump's TGSI, made once for each version.

use std::sync::OnceLock;

use super::NirView;
use nir_ir::cancel::Cancel;
use nir_passes::{Failure, Runner};
use nir_settings::Settings;
use nir_tgsi::{Program, emit};

pub(super) type Outcome = OnceLock<Result<Program, Failure>>;

impl NirView {
    /// The TGSI of the valid shader.
    pub(crate) fn tgsi(&self, optimize: bool, cancel: &Cancel) -> Result<&Program, Failure> {
        self.translation(optimize).into_iter().for_each(|translate| translate(cancel));
        match self.derived.tgsi[usize::from(optimize)].get() {
            Some(outcome) => outcome.as_ref().map_err(Failure::clone),
            None => Err(Failure::Cancelled),
        }
    }

    /// The work that [`Self::tgsi`] still needs. It holds no part of the view, which the next edit
    /// could then not patch in place.
    pub(crate) fn translation(&self, optimize: bool) -> Option<impl FnOnce(&Cancel) + use<>> {
        let outcome = self.derived.tgsi[usize::from(optimize)].clone();
        let shader = outcome.get().is_none().then(|| self.shader().clone())?;
        let mut settings = Settings::clone(&self.settings);
        settings.tgsi.optimize = optimize;
        Some(move |cancel: &Cancel| {
            let result = emit::translate(shader, &mut Runner::new(&settings, cancel));
            if cancel.check().is_ok() {
                outcome.get_or_init(|| result);
            }
        })
    }
}
