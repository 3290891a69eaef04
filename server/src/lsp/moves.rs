//! Carries a document's previews and choices over to its new name.
//!
//! LSP has a message for a rename, which not every editor sends, and none for Save As. So a file
//! also succeeds a document with the same text when it is first saved, or when the other is gone.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use ropey::Rope;
use tower_lsp::lsp_types::Url;

use super::documents::Documents;
use super::preview::Previews;
use super::settings::Configuration;
use super::snapshot::Snapshot;
use crate::lock::lock;

#[derive(Debug)]
pub(super) struct Moves {
    documents: Arc<Documents>,
    configuration: Arc<Configuration>,
    previews: Arc<Previews>,
    recent: Mutex<Recent>,
}

#[derive(Debug, Default)]
struct Recent {
    /// The last document that was closed while it had previews or choices.
    closed: Option<(Url, Rope)>,
    /// Those that have not been saved since they were opened.
    unsaved: HashSet<Url>,
}

impl Moves {
    pub(super) fn new(
        documents: Arc<Documents>,
        configuration: Arc<Configuration>,
        previews: Arc<Previews>,
    ) -> Self {
        Self { documents, configuration, previews, recent: Mutex::default() }
    }

    pub(super) fn opened(&self, new: &Snapshot) {
        lock(&self.recent).unsaved.insert(new.uri.clone());
        match self.closed_twin(new) {
            Some(old) if old == new.uri => {}
            Some(old) if !is_on_disk(&old) && is_on_disk(&new.uri) => self.carry(&old, &new.uri),
            // An untitled buffer's name is reused.
            _ if new.uri.scheme() == "untitled" => {
                self.configuration.replace_overrides(&new.uri, Default::default());
            }
            _ => {}
        }
    }

    pub(super) fn saved(&self, new: &Snapshot) {
        if !lock(&self.recent).unsaved.remove(&new.uri) {
            return;
        }
        let open = self.open_twins(new).into_iter();
        let twins = self.closed_twin(new).into_iter().chain(open);
        let mut others = twins.filter(|old| *old != new.uri && self.has_dependents(old));
        if let Some(old) = others.next() {
            self.carry(&old, &new.uri);
        }
    }

    pub(super) fn closed(&self, old: &Snapshot) {
        lock(&self.recent).unsaved.remove(&old.uri);
        if !self.has_dependents(&old.uri) {
            return;
        }
        let twins = if is_on_disk(&old.uri) { Vec::new() } else { self.open_twins(old) };
        match twins.into_iter().find(is_on_disk) {
            Some(new) => self.carry(&old.uri, &new),
            None => lock(&self.recent).closed = Some((old.uri.clone(), old.file.text().clone())),
        }
    }

    /// `old` may be a folder.
    pub(super) fn renamed(&self, old: &Url, new: &Url) {
        let open = self.documents.snapshots().into_iter().map(|open| open.uri.clone());
        let known: HashSet<Url> =
            open.chain(self.previews.sources()).chain([old.clone()]).collect();
        for uri in known {
            let rest = uri.as_str().strip_prefix(old.as_str());
            let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with('/'));
            if let Some(moved) = rest.and_then(|rest| format!("{new}{rest}").parse().ok()) {
                self.configuration.recall_overrides(&uri);
                self.carry(&uri, &moved);
            }
        }
    }

    fn has_dependents(&self, uri: &Url) -> bool {
        self.previews.sources().contains(uri) || !self.configuration.overrides(uri).is_empty()
    }

    fn closed_twin(&self, of: &Snapshot) -> Option<Url> {
        let recent = lock(&self.recent);
        recent.closed.as_ref().filter(|(_, text)| text == of.file.text()).map(|it| it.0.clone())
    }

    fn open_twins(&self, of: &Snapshot) -> Vec<Url> {
        let open = self.documents.snapshots().into_iter();
        let twins = open.filter(|other| other.uri != of.uri && other.file.text() == of.file.text());
        twins.map(|twin| twin.uri.clone()).collect()
    }

    /// A file that stays on disk keeps its choices too, and so does one that has its own.
    fn carry(&self, old: &Url, new: &Url) {
        let choices = self.configuration.overrides(old);
        if !choices.is_empty() {
            let merged = choices.into_iter().chain(self.configuration.overrides(new)).collect();
            self.configuration.replace_overrides(new, merged);
            if !is_on_disk(old) {
                self.configuration.replace_overrides(old, Default::default());
            }
        }
        lock(&self.recent).closed.take_if(|(closed, _)| closed == old);
        self.previews.move_source(old, new);
    }
}

fn is_on_disk(uri: &Url) -> bool {
    uri.scheme() == "file" && uri.to_file_path().is_ok_and(|path| path.exists())
}
