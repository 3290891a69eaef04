//! Open documents. Nothing here awaits, so edits are applied in the order in which they came.

use std::sync::Arc;

use dashmap::DashMap;
use nir_ide::{Assumptions, Dump, File};
use nir_ir::Surroundings;
use nir_ir::cancel::Cancel;
use nir_settings::Settings;
use tokio::sync::{Notify, watch};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{
    DidChangeTextDocumentParams, Position, TextDocumentItem, TextDocumentPositionParams, Url,
};

use super::editor::Editor;
use super::extension::Place;
use super::snapshot::{Anchor, Snapshot};
use crate::allocator;

/// A shader of some 50,000 instructions.
const HUGE_DUMP_BYTES: usize = 2 << 20;
use super::work::{failed, in_place, in_pool};

/// The versions of a document, as they come. The channel closes with the document.
pub(super) type Versions = watch::Receiver<Arc<Snapshot>>;

#[derive(Debug)]
struct Document {
    snapshot: watch::Sender<Arc<Snapshot>>,
    /// Asks for diagnostics though the text is the same.
    rediagnose: Arc<Notify>,
}

#[derive(Debug)]
pub(super) struct Documents {
    editor: Arc<Editor>,
    open: DashMap<Url, Document>,
}

impl Documents {
    pub(super) fn new(editor: Arc<Editor>) -> Self {
        Self { editor, open: DashMap::new() }
    }

    /// Gives the document's versions, and the signal to diagnose one again.
    pub(super) fn open(
        &self,
        item: TextDocumentItem,
        settings: Settings,
    ) -> (Versions, Arc<Notify>) {
        let TextDocumentItem { uri, version, text, .. } = item;
        let file = File::new(&text, settings);
        if file.regions().any(|region| region.span.len() > HUGE_DUMP_BYTES) {
            drop(text);
            allocator::be_thrifty();
        }
        let snapshot = Snapshot::new(uri.clone(), version, file, self.editor.abilities());
        let (snapshot, versions) = watch::channel(Arc::new(snapshot));
        let rediagnose = Arc::new(Notify::new());
        self.open.insert(uri, Document { snapshot, rediagnose: rediagnose.clone() });
        (versions, rediagnose)
    }

    pub(super) fn change(&self, params: DidChangeTextDocumentParams) {
        let Some(document) = self.open.get(&params.text_document.uri) else { return };
        document.snapshot.send_modify(|snapshot| {
            let snapshot = Arc::make_mut(snapshot);
            snapshot.version = params.text_document.version;
            params.content_changes.iter().for_each(|change| snapshot.apply(change));
        });
    }

    pub(super) fn close(&self, uri: &Url) {
        self.open.remove(uri);
    }

    /// Gives each document its settings, and tells whether any changed.
    pub(super) fn configure(&self, mut settings_for: impl FnMut(&Url) -> Settings) -> bool {
        self.open.iter().fold(false, |changed, document| {
            let settings = settings_for(document.key());
            changed
                | document.snapshot.send_if_modified(|snapshot| {
                    let differs = *snapshot.file.settings() != settings;
                    if differs {
                        Arc::make_mut(snapshot).file.set_settings(settings);
                    }
                    differs
                })
        })
    }

    pub(super) fn set_surroundings(&self, uri: &Url, around: Surroundings) {
        let Some(document) = self.open.get(uri) else { return };
        document.snapshot.send_modify(|it| Arc::make_mut(it).file.set_surroundings(around));
    }

    pub(super) fn snapshot(&self, uri: &Url) -> Result<Arc<Snapshot>> {
        let document = self.open.get(uri).ok_or_else(not_open)?;
        Ok(document.snapshot.borrow().clone())
    }

    pub(super) fn snapshots(&self) -> Vec<Arc<Snapshot>> {
        self.open.iter().map(|document| document.snapshot.borrow().clone()).collect()
    }

    /// The versions from the current one on, in each of which `anchor` has a place.
    pub(super) fn follow(&self, uri: &Url, anchor: &Anchor, at: Position) -> Result<Versions> {
        let document = self.open.get(uri).ok_or_else(not_open)?;
        document.snapshot.send_if_modified(|snapshot| {
            let offset = snapshot.offset(at);
            Arc::make_mut(snapshot).add_anchor(anchor, offset);
            false
        });
        Ok(document.snapshot.subscribe())
    }

    pub(super) fn rediagnose(&self, uri: &Url) {
        if let Some(document) = self.open.get(uri) {
            document.rediagnose.notify_one();
        }
    }

    /// Answers a request from the current snapshot, or with `null` if the document is not open.
    pub(super) async fn answer<T: Send + 'static>(
        &self,
        uri: Url,
        work: impl FnOnce(&Snapshot, &Cancel) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Ok(snapshot) = self.snapshot(&uri) else { return Ok(None) };
        let answer = in_pool(move |cancel| (work(&snapshot, cancel), snapshot)).await;
        answer.map(|(answer, snapshot)| {
            self.follow_coverage(&snapshot);
            answer
        })
    }

    /// Answers a request about a position, from the dump there and the offset within it.
    pub(super) async fn answer_at<T: Send + 'static>(
        &self,
        at: TextDocumentPositionParams,
        work: impl FnOnce(&Snapshot, &Dump, usize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.answer(at.text_document.uri, move |snapshot, _| in_dump(snapshot, at.position, work))
            .await
    }

    /// Like [`Self::answer_at`], for a hover, a definition or references. Those of a value are
    /// mostly found in less time than it takes to wake the pool.
    pub(super) async fn look_up<T: Send + 'static>(
        &self,
        at: TextDocumentPositionParams,
        work: impl FnOnce(&Snapshot, &Dump, usize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let Ok(snapshot) = self.snapshot(&at.text_document.uri) else { return Ok(None) };
        if !snapshot.file.is_quick_lookup(snapshot.offset(at.position)) {
            drop(snapshot);
            return self.answer_at(at, work).await;
        }
        let answer = in_place(|| in_dump(&snapshot, at.position, work));
        self.follow_coverage(&snapshot);
        answer
    }

    pub(super) async fn target(&self, place: &Place) -> Result<Option<Assumptions>> {
        let position = place.position;
        let uri = place.text_document.uri.clone();
        self.answer(uri, move |snapshot, _| snapshot.file.target(snapshot.offset(position))).await
    }

    /// A request may have used a dump of a large log that the diagnostics did not cover.
    fn follow_coverage(&self, snapshot: &Snapshot) {
        if snapshot.file.take_coverage_change() {
            self.rediagnose(&snapshot.uri);
            self.editor.refresh_views();
        }
    }
}

fn in_dump<T>(
    snapshot: &Snapshot,
    position: Position,
    work: impl FnOnce(&Snapshot, &Dump, usize) -> Option<T>,
) -> Option<T> {
    let offset = snapshot.offset(position);
    let dump = snapshot.file.dump_at(offset)?;
    work(snapshot, &dump, offset - dump.start())
}

fn not_open() -> Error {
    failed("The document is not open.")
}
