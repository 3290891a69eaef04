//! Open documents. Nothing here awaits, so edits are applied in the order in which they came.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use nir_ide::{Dump, File};
use nir_ir::cancel::Cancel;
use tokio::sync::{Notify, watch};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{
    DidChangeTextDocumentParams, MessageType, Position, TextDocumentItem,
    TextDocumentPositionParams, Url,
};

use super::session::Session;
use super::snapshot::{Anchor, Snapshot};
use super::work::{BUG, failed, in_place, in_pool};

/// The versions of a document, as they come. The channel closes with the document.
pub(super) type Versions = watch::Receiver<Arc<Snapshot>>;

#[derive(Debug)]
pub(super) struct Document {
    pub snapshot: watch::Sender<Arc<Snapshot>>,
    /// Asks for diagnostics though the text is the same.
    pub rediagnose: Arc<Notify>,
}

impl Session {
    pub(super) fn open(self: &Arc<Self>, item: TextDocumentItem) {
        let TextDocumentItem { uri, version, text, .. } = item;
        let file = File::new(&text, self.settings_for(&uri));
        let snapshot = Snapshot::new(uri.clone(), version, file, self.abilities());
        let (snapshot, versions) = watch::channel(Arc::new(snapshot));
        let rediagnose = Arc::new(Notify::new());
        tokio::spawn(self.clone().keep_diagnosing(versions, rediagnose.clone()));
        self.documents.insert(uri, Document { snapshot, rediagnose });
    }

    pub(super) fn change(&self, params: DidChangeTextDocumentParams) {
        let Some(document) = self.documents.get(&params.text_document.uri) else { return };
        document.snapshot.send_modify(|snapshot| {
            let snapshot = Arc::make_mut(snapshot);
            snapshot.version = params.text_document.version;
            params.content_changes.iter().for_each(|change| snapshot.apply(change));
        });
    }

    pub(super) fn close(&self, uri: &Url) {
        self.documents.remove(uri);
        self.layers.forget(uri);
        self.previews.retain(|_, preview| !preview.ends_with_document(uri));
    }

    /// After a panic the text is in doubt, and no edit may be computed from it.
    pub(super) fn close_on_panic(self: &Arc<Self>, uri: &Url, update: impl FnOnce()) {
        if catch_unwind(AssertUnwindSafe(update)).is_err() {
            self.close(uri);
            self.tell(MessageType::ERROR, format!("{BUG}. Reopen {uri} to go on."));
        }
    }

    pub(super) fn snapshot(&self, uri: &Url) -> Result<Arc<Snapshot>> {
        let document = self.documents.get(uri).ok_or_else(not_open)?;
        Ok(document.snapshot.borrow().clone())
    }

    /// The versions from the current one on, in each of which `anchor` has a place.
    pub(super) fn follow(&self, uri: &Url, anchor: &Anchor, offset: usize) -> Result<Versions> {
        let document = self.documents.get(uri).ok_or_else(not_open)?;
        document.snapshot.send_if_modified(|snapshot| {
            Arc::make_mut(snapshot).add_anchor(anchor, offset);
            false
        });
        Ok(document.snapshot.subscribe())
    }

    pub(super) fn rediagnose(&self, uri: &Url) {
        if let Some(document) = self.documents.get(uri) {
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

    /// A request may have used a dump of a large log that the diagnostics did not cover.
    fn follow_coverage(&self, snapshot: &Snapshot) {
        if snapshot.file.take_coverage_change() {
            self.rediagnose(&snapshot.uri);
            self.refresh_views();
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
