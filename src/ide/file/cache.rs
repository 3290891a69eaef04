//! Which dumps of a file are kept analysed: all of a small file, and the recently used of a log.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::File;
use crate::tgsi::TgsiView;
use crate::{NirView, lock};
use nir_ir::limits::{COVERED_BYTES, COVERED_DUMPS};
use nir_settings::Settings;
use nir_text::document::{Document, Section};
use nir_text::log::Language;

/// So many dumps are covered whatever their size, so that those in view do not evict one another.
const ALWAYS_COVERED: usize = 4;

#[derive(Clone, Debug)]
pub(super) enum View {
    Nir(Arc<NirView>),
    Tgsi(Arc<TgsiView>),
}

impl View {
    pub(super) fn into_nir(self) -> Option<Arc<NirView>> {
        if let Self::Nir(view) = self { Some(view) } else { None }
    }
}

#[derive(Debug, Default)]
pub(super) struct Cache(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// By lineage, the version that was last asked for. It is locked while the next is made from it.
    entries: FxHashMap<u64, Arc<Mutex<Option<Entry>>>>,
    /// Indices of dumps, the latest first. An edit that adds a dump shifts them, which is harmless.
    recent: VecDeque<usize>,
    /// The dumps that the last diagnostics gave in full, if those were not all.
    diagnosed: Option<Vec<usize>>,
    coverage_changed: bool,
}

#[derive(Debug)]
struct Entry {
    id: u64,
    settings: Arc<Settings>,
    view: View,
}

impl Entry {
    fn view_of(&self, file: &File, dump: &Section) -> Option<View> {
        (self.id == dump.id() && Arc::ptr_eq(&self.settings, &file.settings))
            .then(|| self.view.clone())
    }
}

impl Cache {
    /// Threads that want the same dump wait for one of them to make its view. They must not be
    /// Rayon's, since reading waits for that pool.
    pub(super) fn view(&self, file: &File, index: usize) -> View {
        if let Some(view) = self.finished_view(file, index) {
            return view;
        }
        let File { document, settings, .. } = file;
        let dump = &document.dumps()[index];
        // This may ask for an earlier version, so it comes before the lock.
        let fit = file.heritage.fit_of(dump.id());
        let entry = lock(&self.0).entries.entry(dump.lineage()).or_default().clone();
        let mut entry = lock(&entry);
        if let Some(view) = entry.as_ref().and_then(|own| own.view_of(file, dump)) {
            return view;
        }
        let earlier = entry.take().and_then(|own| own.view.into_nir());
        let view = match dump.region.language {
            Language::Nir => {
                View::Nir(NirView::after(earlier, document, dump, settings, fit).into())
            }
            Language::Tgsi => View::Tgsi(
                TgsiView::new(&document.text_of(dump)).with_settings(settings.clone()).into(),
            ),
        };
        *entry = Some(Entry { id: dump.id(), settings: settings.clone(), view: view.clone() });
        view
    }

    /// What [`Self::view`] would give, if that needs no work and no waiting.
    pub(super) fn finished_view(&self, file: &File, index: usize) -> Option<View> {
        let (state, dump) = (lock(&self.0), &file.document.dumps()[index]);
        state.entries.get(&dump.lineage())?.try_lock().ok()?.as_ref()?.view_of(file, dump)
    }

    pub(super) fn note_use(&self, index: usize) {
        let mut state = lock(&self.0);
        state.recent.retain(|&own| own != index);
        state.recent.push_front(index);
        state.recent.truncate(COVERED_DUMPS);
        state.coverage_changed |= state.diagnosed.as_ref().is_some_and(|it| !it.contains(&index));
    }

    pub(super) fn last_used(&self) -> Option<usize> {
        lock(&self.0).recent.front().copied()
    }

    pub(super) fn take_coverage_change(&self) -> bool {
        std::mem::take(&mut lock(&self.0).coverage_changed)
    }

    pub(super) fn covered(&self, document: &Document) -> Vec<usize> {
        lock(&self.0).covered(document)
    }

    /// Gives the covered dumps, each with whether to diagnose it in full, and frees the others on
    /// another thread.
    pub(super) fn keep_only_covered(&self, document: &Document) -> Vec<(usize, bool)> {
        let mut state = lock(&self.0);
        let covered = state.covered(document);
        let used = covered.iter().copied().filter(|index| state.recent.contains(index));
        state.diagnosed = (covered.len() < document.dumps().len()).then(|| used.collect());
        let kept: FxHashSet<u64> =
            covered.iter().map(|&it| document.dumps()[it].lineage()).collect();
        let dropped = state.entries.extract_if(|lineage, _| !kept.contains(lineage)).collect_vec();
        rayon::spawn(move || drop(dropped));
        let is_in_full = |index| state.diagnosed.as_ref().is_none_or(|used| used.contains(&index));
        covered.into_iter().map(|index| (index, is_in_full(index))).collect()
    }
}

impl State {
    fn covered(&self, document: &Document) -> Vec<usize> {
        let all = 0..document.dumps().len();
        let recent = self.recent.iter().copied().filter(|index| all.contains(index));
        within_caps(document, recent.chain(all.clone()).unique()).sorted().collect()
    }
}

/// As many of the dumps with these indices as the caps allow.
pub(super) fn within_caps(
    document: &Document,
    indices: impl Iterator<Item = usize>,
) -> impl Iterator<Item = usize> {
    let mut bytes = 0;
    indices.take(COVERED_DUMPS).enumerate().map_while(move |(count, index)| {
        bytes += document.dumps()[index].region.span.len();
        (count < ALWAYS_COVERED || bytes <= COVERED_BYTES).then_some(index)
    })
}
