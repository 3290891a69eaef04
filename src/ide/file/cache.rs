//! Which dumps of a file are kept analysed: all of a small file, and the recently used of a log.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::File;
use crate::NirView;
use crate::tgsi::TgsiView;
use nir_ir::limits::{COVERED_BYTES, COVERED_DUMPS};
use nir_settings::Settings;
use nir_text::document::{self, Document};
use nir_text::log::Language;

/// So many dumps are covered whatever their size, so that those in view do not evict one another.
const ALWAYS_COVERED: usize = 4;

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a view is never moved")]
pub(super) enum View {
    Nir(NirView),
    Tgsi(TgsiView),
}

#[derive(Debug, Default)]
pub(super) struct Cache(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// By the id of the dump's text.
    entries: FxHashMap<u64, Arc<Entry>>,
    /// Indices of dumps, the latest first. An edit that adds a dump shifts them, which is harmless.
    recent: VecDeque<usize>,
    /// The dumps that the last diagnostics gave in full, if those were not all.
    diagnosed: Option<Vec<usize>>,
    coverage_changed: bool,
}

#[derive(Debug)]
struct Entry {
    dump: document::Dump,
    settings: Arc<Settings>,
    view: OnceLock<Arc<View>>,
}

impl Cache {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Threads that want the same view wait for one of them to make it.
    pub(super) fn view(&self, file: &File, index: usize) -> Arc<View> {
        let File { document, settings, .. } = file;
        let dump = &document.dumps()[index];
        let fresh = || {
            Arc::new(Entry {
                dump: dump.clone(),
                settings: settings.clone(),
                view: OnceLock::new(),
            })
        };
        let entry = {
            let mut state = self.state();
            let entry = state.entries.entry(dump.id()).or_insert_with(fresh);
            if !Arc::ptr_eq(&entry.settings, settings) {
                *entry = fresh();
            }
            entry.clone()
        };
        let analyse = || match dump.region.language {
            Language::Nir => {
                let text = document.text_of(dump).into_owned();
                let fit = file.heritage.fit_of(dump.id());
                View::Nir(NirView::new(text, document.read(dump), settings.clone(), fit))
            }
            Language::Tgsi => {
                View::Tgsi(TgsiView::new(&document.text_of(dump)).with_settings(settings.clone()))
            }
        };
        entry.view.get_or_init(|| Arc::new(analyse())).clone()
    }

    /// What [`Self::view`] would give, if that needs no work and no waiting.
    pub(super) fn finished_view(&self, file: &File, index: usize) -> Option<Arc<View>> {
        let state = self.state();
        let entry = state.entries.get(&file.document.dumps()[index].id())?;
        entry.view.get().filter(|_| Arc::ptr_eq(&entry.settings, &file.settings)).cloned()
    }

    pub(super) fn note_use(&self, index: usize) {
        let mut state = self.state();
        state.recent.retain(|&own| own != index);
        state.recent.push_front(index);
        state.recent.truncate(COVERED_DUMPS);
        state.coverage_changed |= state.diagnosed.as_ref().is_some_and(|it| !it.contains(&index));
    }

    pub(super) fn last_used(&self) -> Option<usize> {
        self.state().recent.front().copied()
    }

    pub(super) fn take_coverage_change(&self) -> bool {
        std::mem::take(&mut self.state().coverage_changed)
    }

    pub(super) fn covered(&self, document: &Document) -> Vec<usize> {
        self.state().covered(document)
    }

    /// Gives the covered dumps, each with whether to diagnose it in full, and frees the others on
    /// another thread.
    pub(super) fn keep_only_covered(&self, document: &Document) -> Vec<(usize, bool)> {
        let mut state = self.state();
        let covered = state.covered(document);
        let used = covered.iter().copied().filter(|index| state.recent.contains(index));
        state.diagnosed = (covered.len() < document.dumps().len()).then(|| used.collect());
        let kept: FxHashSet<u64> = covered.iter().map(|&it| document.dumps()[it].id()).collect();
        let dropped = state.entries.extract_if(|id, _| !kept.contains(id)).collect_vec();
        rayon::spawn(move || dropped.into_iter().for_each(|(_, entry)| entry.dump.forget()));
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
