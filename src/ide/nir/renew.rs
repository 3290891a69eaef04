//! The view of an edited dump, made from that of another version.

use std::sync::{Arc, OnceLock};

use super::{Derived, Lasting, NirView};
use nir_analysis::Divergence;
use nir_analysis::divergence::Fit;
use nir_ir::{Patch, Shader};
use nir_settings::Settings;
use nir_text::document::{Document, Section};
use nir_text::read::read_dump;

impl NirView {
    /// The view of `dump`, in which as much of `earlier` lives on as can. It is what it would be
    /// with any other `earlier`, or none.
    pub(crate) fn after(
        mut earlier: Option<Arc<Self>>,
        document: &Document,
        dump: &Section,
        settings: &Arc<Settings>,
        fit: Option<Fit>,
    ) -> Self {
        let is_patchable =
            |own: &&Arc<Self>| Arc::ptr_eq(&own.settings, settings) && own.fit() == fit;
        let replacement = earlier
            .as_ref()
            .filter(is_patchable)
            .and_then(|own| document.replacement(dump, own.text()));
        if let Some((replacement, shared)) = replacement.and_then(|it| Some((it, earlier.take()?)))
        {
            let mut view = Arc::try_unwrap(shared).unwrap_or_else(|shared| shared.copy());
            if replacement.text != replacement.masked {
                view.unmasked.get_or_insert_with(|| view.reading.map.text().to_owned());
            }
            if let Some(patch) = view.reading.patch(&dump.region, &replacement) {
                if let Some(text) = &mut view.unmasked {
                    text.replace_range(replacement.span, &replacement.text);
                }
                return view.renewed(&patch, fit);
            }
            earlier = Some(Arc::new(view));
        }
        let text = document.text_of(dump).into_owned();
        let lines = earlier.as_ref().map(|own| &own.reading);
        let reading = read_dump(&text, &dump.region, settings.mesa.release, lines);
        earlier.into_iter().for_each(free_in_pool);
        Self::new(text, reading, settings.clone(), fit)
    }

    /// For when a request still works on this version.
    fn copy(&self) -> Self {
        Self {
            unmasked: self.unmasked.clone(),
            reading: self.reading.clone(),
            settings: self.settings.clone(),
            inherited_fit: self.inherited_fit.clone(),
            lasting: self.lasting.clone(),
            derived: Derived::default(),
        }
    }

    fn renewed(mut self, patch: &Patch, fit: Option<Fit>) -> Self {
        if self.inherited_fit != fit {
            self.lasting.divergence.take();
        }
        let lasting = self.lasting.renewed(&self.reading.shader, patch, fit.is_some());
        tracing::debug!(lines = ?patch.new_lines, divergence = lasting.divergence.get().is_some(), "patched");
        free_in_pool(std::mem::take(&mut self.derived));
        Self { inherited_fit: fit, lasting, ..self }
    }
}

impl Lasting {
    /// An analysis that has not run, or cannot follow the patch, runs anew when it is next needed.
    fn renewed(self, shader: &Shader, patch: &Patch, has_fit: bool) -> Self {
        // The first mark of a dump is fitted to.
        let needs_no_fit = |own: &Divergence| has_fit || own.count_marks().printed == 0;
        Self {
            validation: renew(self.validation, |own| own.renewed(shader, patch)),
            divergence: renew(self.divergence, |own| {
                own.renewed(shader, patch).filter(needs_no_fit)
            }),
            dead: renew(self.dead, |own| own.renewed(shader, patch)),
        }
    }
}

fn renew<T>(cell: OnceLock<T>, step: impl FnOnce(T) -> Option<T>) -> OnceLock<T> {
    cell.into_inner().and_then(step).map_or_else(OnceLock::new, OnceLock::from)
}

/// Freeing a large IR takes as long as a step of reading one.
fn free_in_pool(garbage: impl Send + 'static) {
    rayon::spawn(|| drop(garbage));
}
