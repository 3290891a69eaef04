//! Previews that follow their source. Each has a task, which recomputes it when the document or its
//! settings change, and drops the work at the next change.

mod plain;

use std::sync::Arc;

use dashmap::DashMap;
use nir_ide::{PreviewKind, Refusal};
use nir_ir::diagnostic::Diagnostic;
use nir_passes::Invocation;
use tokio::task::JoinHandle;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{Url, VersionedTextDocumentIdentifier};

use super::documents::{Documents, Versions};
use super::editor::{Editor, inert};
use super::extension::{OpenPreviewParams, Preview, PreviewChanged, ShowPreview};
use super::snapshot::{Anchor, Snapshot};
use super::temp_files::TempFiles;
use super::work::{HEAD_START, failed};

const SOURCE_CLOSED: &str = "The source is closed. The preview goes on when it is opened again.";

#[derive(Debug)]
pub(super) struct Previews {
    editor: Arc<Editor>,
    documents: Arc<Documents>,
    temp_files: Arc<TempFiles>,
    live: DashMap<u32, LivePreview>,
}

#[derive(Debug)]
struct LivePreview {
    shown: Preview,
    /// What keeps the shown version from having a result, at its places.
    diagnostics: Vec<Diagnostic>,
    anchor: Arc<Anchor>,
    /// Where the anchor last was, which outlasts the document.
    offset: usize,
    /// For a plain client.
    file: Option<plain::PreviewFile>,
    updater: AbortOnDrop,
}

#[derive(Debug)]
struct AbortOnDrop(JoinHandle<()>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

type Outcome = std::result::Result<nir_ide::Preview, Refusal>;

impl Preview {
    fn empty(id: u32, view: PreviewKind, source: &Snapshot) -> Self {
        Self {
            id,
            source: VersionedTextDocumentIdentifier::new(source.uri.clone(), source.version),
            title: view.title().to_owned(),
            language_id: view.language_id().to_owned(),
            view,
            text: String::new(),
            summary: String::new(),
            optimized: false,
            stale: false,
            problem: None,
            original: None,
            line_map: Vec::new(),
        }
    }

    /// Takes in a new result, or keeps the last good one. Gives the diagnostics of a refusal.
    fn update(&mut self, source: &Snapshot, outcome: Outcome) -> Vec<Diagnostic> {
        let had_result = self.stale || self.problem.is_none() && !self.text.is_empty();
        self.source.version = source.version;
        let by_default = source.file.settings().tgsi.optimize;
        self.optimized =
            matches!(self.view, PreviewKind::Tgsi { optimize } if optimize.unwrap_or(by_default));
        match outcome {
            Ok(nir_ide::Preview { text, summary, original, line_map }) => {
                (self.text, self.original, self.line_map) = (text, original, line_map);
                (self.summary, self.stale, self.problem) = (inert(summary), false, None);
                Vec::new()
            }
            Err(refusal) => {
                let problem = inert(&refusal);
                if !had_result {
                    self.text = format!("{problem}\n");
                }
                (self.stale, self.problem, self.line_map) = (had_result, Some(problem), Vec::new());
                refusal.diagnostics
            }
        }
    }
}

impl Previews {
    pub(super) fn new(
        editor: Arc<Editor>,
        documents: Arc<Documents>,
        temp_files: Arc<TempFiles>,
    ) -> Self {
        Self { editor, documents, temp_files, live: DashMap::new() }
    }

    pub(super) async fn open(self: &Arc<Self>, params: OpenPreviewParams) -> Result<Preview> {
        let snapshot = self.documents.snapshot(&params.place.text_document.uri)?;
        let (view, offset) = (params.view, snapshot.offset(params.place.position));
        let subject = |offset| snapshot.file.preview_subject(&view, offset);
        let same = self.live.iter().find(|open| {
            open.shown.view == view
                && snapshot.anchored(&open.anchor).map(subject) == Some(subject(offset))
        });
        let id = same.map(|open| open.shown.id).unwrap_or_else(|| self.editor.next_id());
        self.start(id, view, &snapshot.uri, offset).await
    }

    pub(super) async fn change(self: &Arc<Self>, id: u32, view: PreviewKind) -> Result<Preview> {
        let place = self.live.get(&id).and_then(|open| {
            let snapshot = self.documents.snapshot(&open.shown.source.uri).ok()?;
            Some((snapshot.uri.clone(), snapshot.anchored(&open.anchor)?))
        });
        let (uri, offset) = place.ok_or_else(|| failed("The preview is closed."))?;
        self.start(id, view, &uri, offset).await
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

    pub(super) fn close_all(&self) {
        self.live.clear();
    }

    /// Has the previews of a document that was opened again follow it again.
    pub(super) fn resume(self: &Arc<Self>, uri: &Url) {
        for mut live in self.live.iter_mut().filter(|live| live.shown.source.uri == *uri) {
            let Ok(mut versions) = self.documents.follow(uri, &live.anchor, live.offset) else {
                return;
            };
            versions.mark_changed();
            let (id, view, anchor) = (live.shown.id, live.shown.view.clone(), live.anchor.clone());
            let updater = self.clone().keep_updating(id, view, anchor, versions);
            live.updater = AbortOnDrop(tokio::spawn(updater));
        }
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

    async fn start(
        self: &Arc<Self>,
        id: u32,
        view: PreviewKind,
        uri: &Url,
        offset: usize,
    ) -> Result<Preview> {
        if let PreviewKind::Pass { pass } = &view {
            pass.parse::<Invocation>().map_err(failed)?;
        }
        let anchor = Arc::new(Anchor::default());
        let mut versions = self.documents.follow(uri, &anchor, offset)?;
        let snapshot = versions.borrow_and_update().clone();
        let outcome = self.compute(snapshot.clone(), &view, &anchor).await;

        let previous = self.live.remove(&id).map(|(_, previous)| previous);
        let (kept, file) = previous.map(|it| (it.shown, it.file)).unzip();
        let mut shown = kept
            .filter(|kept| kept.title == view.title())
            .map(|kept| Preview { view: view.clone(), ..kept })
            .unwrap_or_else(|| Preview::empty(id, view.clone(), &snapshot));
        let diagnostics = shown.update(&snapshot, outcome);
        let updater = tokio::spawn(self.clone().keep_updating(id, view, anchor.clone(), versions));
        let (file, updater) = (file.flatten(), AbortOnDrop(updater));
        let live = LivePreview { shown: shown.clone(), diagnostics, anchor, offset, file, updater };
        self.live.insert(id, live);
        self.documents.rediagnose(uri);
        Ok(shown)
    }

    async fn compute(
        &self,
        snapshot: Arc<Snapshot>,
        view: &PreviewKind,
        anchor: &Anchor,
    ) -> Outcome {
        let (kind, offset) = (view.clone(), snapshot.anchored(anchor).unwrap_or_default());
        let work = self.editor.with_progress(view.title(), move |cancel| {
            snapshot.file.preview(&kind, offset, cancel)
        });
        work.await.unwrap_or_else(|bug| Err(Refusal::new(bug.message)))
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
                live.offset = offset;
            }
            let work = async {
                tokio::time::sleep(HEAD_START).await;
                self.compute(snapshot.clone(), &view, &anchor).await
            };
            let changed = tokio::select! {
                changed = versions.changed() => changed,
                outcome = work => {
                    self.publish(id, &snapshot, outcome).await;
                    versions.changed().await
                }
            };
            is_open = changed.is_ok();
        }
        let last = versions.borrow().clone();
        self.publish(id, &last, Err(Refusal::new(SOURCE_CLOSED))).await;
    }

    async fn publish(&self, id: u32, source: &Snapshot, outcome: Outcome) {
        let shown = {
            let Some(mut live) = self.live.get_mut(&id) else { return };
            let diagnostics = live.shown.update(source, outcome);
            let earlier = std::mem::replace(&mut live.diagnostics, diagnostics);
            if !earlier.is_empty() || !live.diagnostics.is_empty() {
                self.documents.rediagnose(&live.shown.source.uri);
            }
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

    pub(super) fn open_views(&self, uri: &Url) -> Vec<PreviewKind> {
        let open = self.live.iter().filter(|open| open.shown.source.uri == *uri);
        open.map(|open| open.shown.view.clone()).collect()
    }
}
