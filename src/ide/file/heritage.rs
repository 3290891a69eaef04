//! What an edited dump keeps of the one that Mesa printed: the fit to its marks.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::File;
use nir_analysis::divergence::Fit;
use nir_ir::diagnostic::Span;

/// The original is analysed when its heir first is, unless that was done before. So the result
/// does not depend on how fast the user types.
type LazyFit = LazyLock<Option<Fit>, Box<dyn FnOnce() -> Option<Fit> + Send>>;

/// By the id of each edited dump's text.
#[derive(Clone, Debug, Default)]
pub(super) struct Heritage(FxHashMap<u64, Arc<LazyFit>>);

impl Heritage {
    pub(super) fn fit_of(&self, id: u64) -> Option<Fit> {
        LazyLock::force(self.0.get(&id)?).clone()
    }
}

impl File {
    /// Edits the document. A dump that keeps most of its text keeps its fit; a paste over it is
    /// another dump.
    pub(super) fn edit_document(&mut self, span: Span, text: &str) {
        let edited = self.document.dump_at(span.start).map(|index| {
            let dump = &self.document.dumps()[index];
            let fit = self.heritage.0.remove(&dump.id()).unwrap_or_else(|| self.lazy_fit(index));
            (dump.region.span.clone(), fit)
        });
        self.document.edit(span.clone(), text);
        let Some((Range { start, end }, fit)) = edited else { return };
        let kept = span.start - start + end.saturating_sub(span.end);
        let anchor = if span.start > start { start } else { start + text.len() };
        if let Some(heir) = self.document.dump_at(anchor).map(|index| &self.document.dumps()[index])
            && 2 * kept > heir.region.span.len().max(end - start)
        {
            self.heritage.0.insert(heir.id(), fit);
        }
    }

    fn lazy_fit(&self, index: usize) -> Arc<LazyFit> {
        let original = Self { heritage: Heritage::default(), ..self.clone() };
        // The next version takes the original's place in the cache, so a finished view is taken now.
        let finished = self.cache.finished_view(self, index);
        Arc::new(LazyLock::new(Box::new(move || {
            finished.unwrap_or_else(|| original.cache.view(&original, index)).into_nir()?.fit()
        })))
    }
}
