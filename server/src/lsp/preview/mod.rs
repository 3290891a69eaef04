//! Previews that follow their source. Each has a task, which recomputes it when the document or its
//! settings change, and drops the work at the next change.

mod on_disk;
mod plain;
mod shown;

use std::sync::Arc;

use dashmap::DashMap;
use nir_ide::PreviewKind;
use nir_ir::diagnostic::Diagnostic;
use nir_passes::Invocation;
use tokio::task::JoinHandle;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{Url, VersionedTextDocumentIdentifier};

use super::documents::{Documents, Versions};
use super::editor::Editor;
use super::extension::{
    ChangePreviewParams, OpenPreviewParams, Place, Preview, PreviewChanged, ShowPreview,
};
use super::logs::{Cursor, Logs};
use super::outcome::Outcome;
use super::snapshot::{Anchor, Snapshot};
use super::temp_files::TempFiles;
use super::work::{HEAD_START, failed, in_pool};

const CLOSED: &str = "The preview is closed.";

#[derive(Debug)]
pub(super) struct Previews {
    editor: Arc<Editor>,
    documents: Arc<Documents>,
    logs: Arc<Logs>,
    temp_files: Arc<TempFiles>,
    live: DashMap<u32, LivePreview>,
}

#[derive(Debug)]
struct LivePreview {
    shown: Preview,
    /// What keeps the shown version from having a result, at its places.
    diagnostics: Vec<Diagnostic>,
    anchor: Arc<Anchor>,
    /// For a plain client.
    file: Option<plain::PreviewFile>,
    /// `None` until the source is first open.
    updater: Option<AbortOnDrop>,
}

impl LivePreview {
    fn waiting(shown: Preview) -> Self {
        Self { shown, diagnostics: Vec::new(), anchor: Arc::default(), file: None, updater: None }
    }
}

#[derive(Debug)]
struct AbortOnDrop(JoinHandle<()>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Previews {
    pub(super) fn new(
        editor: Arc<Editor>,
        documents: Arc<Documents>,
        logs: Arc<Logs>,
        temp_files: Arc<TempFiles>,
    ) -> Self {
        Self { editor, documents, logs, temp_files, live: DashMap::new() }
    }

    /// Asking again for the same view of the same thing gives the same preview.
    pub(super) async fn open(self: &Arc<Self>, params: OpenPreviewParams) -> Result<Preview> {
        check(&params.view)?;
        if self.is_from_disk(&params) {
            return Ok(self.open_from_disk(params).await);
        }
        let snapshot = self.documents.snapshot(&params.place.text_document.uri)?;
        let (view, offset) = (params.view.clone(), snapshot.offset(params.place.position));
        let alike = self.live.iter().filter_map(|live| {
            let is_alike = live.shown.source.uri == snapshot.uri && live.shown.view.is_like(&view);
            Some((live.shown.id, snapshot.anchored(&live.anchor).filter(|_| is_alike)?))
        });
        let alike: Vec<_> = alike.collect();
        let same = in_pool(move |_| {
            let subject = |offset| snapshot.file.preview_subject(&view, offset);
            alike.into_iter().find(|&(_, own)| subject(own) == subject(offset)).map(|(id, _)| id)
        });
        let id = same.await?.unwrap_or_else(|| self.editor.next_id());
        self.start(id, params).await
    }

    /// Like [`Self::open`], but a source that is not open is waited for.
    pub(super) async fn restore(self: &Arc<Self>, params: OpenPreviewParams) -> Result<Preview> {
        let id = self.editor.next_id();
        if self.documents.snapshot(&params.place.text_document.uri).is_ok() {
            return self.start(id, params).await;
        }
        check(&params.view)?;
        if self.is_from_disk(&params) {
            return Ok(self.restore_from_disk(id, params));
        }
        let mut shown = Preview::empty(id, params);
        shown.lose_source();
        self.live.insert(id, LivePreview::waiting(shown.clone()));
        Ok(shown)
    }

    pub(super) async fn change(self: &Arc<Self>, params: ChangePreviewParams) -> Result<Preview> {
        let ChangePreviewParams { id, view } = params;
        check(&view)?;
        let place = {
            let mut live = self.live.get_mut(&id).ok_or_else(|| failed(CLOSED))?;
            let Ok(source) = self.documents.snapshot(&live.shown.source.uri) else {
                live.shown.switch_to(view);
                live.shown.lose_source();
                return Ok(live.shown.clone());
            };
            let anchored = source.anchored(&live.anchor).map(|offset| source.position(offset));
            Place::new(&source, anchored.unwrap_or(live.shown.position))
        };
        self.start(id, OpenPreviewParams { place, view }).await
    }

    pub(super) async fn change_and_tell(
        self: &Arc<Self>,
        params: ChangePreviewParams,
    ) -> Result<()> {
        let id = self.change(params).await?.id;
        self.publish(id, |_| {}).await;
        Ok(())
    }

    pub(super) fn close(&self, id: u32) {
        if let Some((_, closed)) = self.live.remove(&id) {
            self.documents.rediagnose(&closed.shown.source.uri);
        }
    }

    /// Ends the preview that a plain client showed in this document.
    pub(super) fn close_file(&self, uri: &Url) {
        self.live.retain(|_, live| live.file.as_ref().is_none_or(|file| file.uri != *uri));
    }

    /// Whether a plain client shows a preview in this document.
    pub(super) fn is_shown_in(&self, uri: &Url) -> bool {
        self.live.iter().any(|live| live.file.as_ref().is_some_and(|file| file.uri == *uri))
    }

    pub(super) fn close_all(&self) {
        self.live.clear();
    }

    /// Has the previews of a document that was opened follow it.
    pub(super) fn resume(self: &Arc<Self>, uri: &Url) {
        for mut live in self.live.iter_mut().filter(|live| live.shown.source.uri == *uri) {
            self.follow_source(&mut live);
        }
    }

    pub(super) fn move_source(self: &Arc<Self>, old: &Url, new: &Url) {
        for mut live in self.live.iter_mut().filter(|live| live.shown.source.uri == *old) {
            live.shown.source.uri = new.clone();
            self.follow_source(&mut live);
        }
        self.documents.rediagnose(old);
    }

    fn follow_source(self: &Arc<Self>, live: &mut LivePreview) {
        let Preview { id, view, source, position, .. } = &live.shown;
        live.anchor = Arc::default();
        let versions = self.documents.follow(&source.uri, &live.anchor, *position).ok();
        let (this, id, view, anchor) = (self.clone(), *id, view.clone(), live.anchor.clone());
        live.updater = Some(AbortOnDrop(tokio::spawn(async move {
            match versions {
                Some(mut versions) => {
                    versions.mark_changed();
                    this.keep_updating(id, view, anchor, versions).await;
                }
                None => this.publish(id, |live| live.shown.lose_source()).await,
            }
        })));
    }

    /// Opens a preview, and has the client show it.
    pub(super) async fn show(self: &Arc<Self>, params: OpenPreviewParams) -> Result<()> {
        let cursor = params.place.position;
        let preview = self.open(params).await?;
        if !self.editor.abilities().is_extension {
            return self.show_as_file(preview.id, cursor).await;
        }
        self.editor.client.send_notification::<ShowPreview>(preview).await;
        Ok(())
    }

    async fn start(self: &Arc<Self>, id: u32, params: OpenPreviewParams) -> Result<Preview> {
        let (view, position) = (params.view.clone(), params.place.position);
        let anchor = Arc::new(Anchor::default());
        let uri = params.place.text_document.uri.clone();
        let mut versions = self.documents.follow(&uri, &anchor, position)?;
        let snapshot = versions.borrow_and_update().clone();
        let outcome = self.compute(snapshot.clone(), &view, &anchor).await;

        let fresh = || LivePreview::waiting(Preview::empty(id, params));
        let mut live = self.live.entry(id).or_insert_with(fresh);
        live.shown.position = position;
        live.shown.switch_to(view.clone());
        live.diagnostics = live.shown.update(&snapshot, outcome);
        let updater = tokio::spawn(self.clone().keep_updating(id, view, anchor.clone(), versions));
        (live.anchor, live.updater) = (anchor, Some(AbortOnDrop(updater)));
        self.documents.rediagnose(&uri);
        Ok(live.shown.clone())
    }

    async fn compute(
        &self,
        snapshot: Arc<Snapshot>,
        view: &PreviewKind,
        anchor: &Anchor,
    ) -> Outcome {
        let (kind, offset) = (view.clone(), snapshot.anchored(anchor).unwrap_or_default());
        if view.is_report() {
            let report = self.logs.report(kind, Cursor::Open { snapshot, offset });
            return report.await.unwrap_or_else(Outcome::failed);
        }
        let work = self.editor.with_progress(view.title(), move |cancel| {
            let file = &snapshot.file;
            Outcome::new(file.preview(&kind, offset, cancel), file.preview_subject(&kind, offset))
        });
        work.await.unwrap_or_else(Outcome::failed)
    }

    async fn keep_updating(
        self: Arc<Self>,
        id: u32,
        view: PreviewKind,
        anchor: Arc<Anchor>,
        mut versions: Versions,
    ) {
        let mut is_open = versions.changed().await.is_ok();
        while is_open {
            let snapshot = versions.borrow_and_update().clone();
            if let Some((mut live, offset)) = self.live.get_mut(&id).zip(snapshot.anchored(&anchor))
            {
                live.shown.position = snapshot.position(offset);
            }
            let work = async {
                tokio::time::sleep(HEAD_START).await;
                self.compute(snapshot.clone(), &view, &anchor).await
            };
            let changed = tokio::select! {
                changed = versions.changed() => changed,
                outcome = work => {
                    self.publish(id, |live| self.take_in(live, &snapshot, outcome)).await;
                    versions.changed().await
                }
            };
            is_open = changed.is_ok();
        }
        self.publish(id, |live| live.shown.lose_source()).await;
    }

    fn take_in(&self, live: &mut LivePreview, source: &Snapshot, outcome: Outcome) {
        let diagnostics = live.shown.update(source, outcome);
        let earlier = std::mem::replace(&mut live.diagnostics, diagnostics);
        if !earlier.is_empty() || !live.diagnostics.is_empty() {
            self.documents.rediagnose(&source.uri);
        }
    }

    /// Makes a change, and shows it to the client.
    async fn publish(&self, id: u32, change: impl FnOnce(&mut LivePreview)) {
        let shown = {
            let Some(mut live) = self.live.get_mut(&id) else { return };
            change(&mut live);
            if live.file.is_some() {
                return self.rewrite_file(&mut live);
            }
            live.shown.clone()
        };
        self.editor.client.send_notification::<PreviewChanged>(shown).await;
    }

    /// What the open previews have to say about this version.
    pub(super) fn diagnostics(&self, snapshot: &Snapshot) -> Vec<Diagnostic> {
        let source = VersionedTextDocumentIdentifier::new(snapshot.uri.clone(), snapshot.version);
        let current = self.live.iter().filter(|open| open.shown.source == source);
        current.flat_map(|open| open.diagnostics.clone()).collect()
    }

    /// The documents, open or not, that have previews.
    pub(super) fn sources(&self) -> Vec<Url> {
        self.live.iter().map(|live| live.shown.source.uri.clone()).collect()
    }

    pub(super) fn open_views(&self, uri: &Url) -> Vec<PreviewKind> {
        let open = self.live.iter().filter(|open| open.shown.source.uri == *uri);
        open.map(|open| open.shown.view.clone()).collect()
    }
}

fn check(view: &PreviewKind) -> Result<()> {
    match view {
        PreviewKind::Pass { pass } => pass.parse::<Invocation>().map(drop).map_err(failed),
        _ => Ok(()),
    }
}
