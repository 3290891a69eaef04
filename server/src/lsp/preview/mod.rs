//! Previews that follow their source. Each has a task, which recomputes it when the document or its
//! settings change, and drops the work at the next change.

mod plain;

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use nir_ide::{PreviewKind, Refusal};
use nir_ir::diagnostic::Diagnostic;
use nir_passes::Invocation;
use tokio::task::JoinHandle;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{Url, VersionedTextDocumentIdentifier};

use super::documents::Versions;
use super::extension::{OpenPreviewParams, Preview, PreviewChanged, ShowPreview};
use super::session::{Session, inert};
use super::snapshot::{Anchor, Snapshot};
use super::work::failed;

/// Lets diagnostics and hints have the processor first.
const HEAD_START: Duration = Duration::from_millis(25);

#[derive(Debug)]
pub(super) struct LivePreview {
    shown: Preview,
    /// What keeps the shown version from having a result, at its places.
    diagnostics: Vec<Diagnostic>,
    anchor: Arc<Anchor>,
    /// For a plain client.
    file: Option<plain::PreviewFile>,
    _updater: AbortOnDrop,
}

#[derive(Debug)]
struct AbortOnDrop(JoinHandle<()>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl LivePreview {
    pub(super) fn ends_with_document(&self, uri: &Url) -> bool {
        self.shown.source.uri == *uri || self.file.as_ref().is_some_and(|file| file.uri == *uri)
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
            stale: false,
            problem: None,
            original: None,
            line_map: Vec::new(),
        }
    }

    /// Takes in a new result, or keeps the last good one. Gives the diagnostics of a refusal.
    fn update(&mut self, version: i32, outcome: Outcome) -> Vec<Diagnostic> {
        let had_result = self.stale || self.problem.is_none() && !self.text.is_empty();
        self.source.version = version;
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

impl Session {
    pub(super) async fn open_preview(
        self: &Arc<Self>,
        params: OpenPreviewParams,
    ) -> Result<Preview> {
        let snapshot = self.snapshot(&params.place.text_document.uri)?;
        let (view, offset) = (params.view, snapshot.offset(params.place.position));
        let subject = |offset| snapshot.file.preview_subject(&view, offset);
        let same = self.previews.iter().find(|open| {
            open.shown.view == view
                && snapshot.anchored(&open.anchor).map(subject) == Some(subject(offset))
        });
        let id = same.map(|open| open.shown.id).unwrap_or_else(|| self.next_id());
        self.start_preview(id, view, &snapshot.uri, offset).await
    }

    pub(super) async fn change_preview(
        self: &Arc<Self>,
        id: u32,
        view: PreviewKind,
    ) -> Result<Preview> {
        let place = self.previews.get(&id).and_then(|open| {
            let snapshot = self.snapshot(&open.shown.source.uri).ok()?;
            Some((snapshot.uri.clone(), snapshot.anchored(&open.anchor)?))
        });
        let (uri, offset) = place.ok_or_else(|| failed("The preview is closed."))?;
        self.start_preview(id, view, &uri, offset).await
    }

    pub(super) fn close_preview(&self, id: u32) {
        if let Some((_, closed)) = self.previews.remove(&id) {
            self.rediagnose(&closed.shown.source.uri);
        }
    }

    /// Opens a preview, and has the client show it.
    pub(super) async fn show_preview(self: &Arc<Self>, params: OpenPreviewParams) -> Result<()> {
        let cursor = params.place.position;
        let preview = self.open_preview(params).await?;
        if !self.abilities().is_extension {
            return self.show_as_file(preview.id, cursor).await;
        }
        self.client.send_notification::<ShowPreview>(preview).await;
        Ok(())
    }

    async fn start_preview(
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
        let mut versions = self.follow(uri, &anchor, offset)?;
        let snapshot = versions.borrow_and_update().clone();
        let outcome = self.compute(snapshot.clone(), &view, &anchor).await;

        let previous = self.previews.remove(&id).map(|(_, previous)| previous);
        let (kept, file) = previous.map(|it| (it.shown, it.file)).unzip();
        let mut shown = kept
            .filter(|kept| kept.view == view)
            .unwrap_or_else(|| Preview::empty(id, view.clone(), &snapshot));
        let diagnostics = shown.update(snapshot.version, outcome);
        let updater = tokio::spawn(self.clone().keep_updating(id, view, anchor.clone(), versions));
        let (file, _updater) = (file.flatten(), AbortOnDrop(updater));
        let live = LivePreview { shown: shown.clone(), diagnostics, anchor, file, _updater };
        self.previews.insert(id, live);
        self.rediagnose(uri);
        Ok(shown)
    }

    async fn compute(
        self: &Arc<Self>,
        snapshot: Arc<Snapshot>,
        view: &PreviewKind,
        anchor: &Anchor,
    ) -> Outcome {
        let (kind, offset) = (view.clone(), snapshot.anchored(anchor).unwrap_or_default());
        let work = self.with_progress(view.title(), move |cancel| {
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
            let version = snapshot.version;
            let work = async {
                tokio::time::sleep(HEAD_START).await;
                self.compute(snapshot, &view, &anchor).await
            };
            let changed = tokio::select! {
                changed = versions.changed() => changed,
                outcome = work => {
                    self.publish_preview(id, version, outcome).await;
                    versions.changed().await
                }
            };
            is_open = changed.is_ok();
        }
        self.previews.remove(&id);
    }

    async fn publish_preview(self: &Arc<Self>, id: u32, version: i32, outcome: Outcome) {
        let shown = {
            let Some(mut live) = self.previews.get_mut(&id) else { return };
            let diagnostics = live.shown.update(version, outcome);
            let earlier = std::mem::replace(&mut live.diagnostics, diagnostics);
            if !earlier.is_empty() || !live.diagnostics.is_empty() {
                self.rediagnose(&live.shown.source.uri);
            }
            if live.file.is_some() {
                return self.rewrite_file(&mut live);
            }
            live.shown.clone()
        };
        self.client.send_notification::<PreviewChanged>(shown).await;
    }

    /// What the open previews have to say about this version.
    pub(super) fn preview_diagnostics(&self, snapshot: &Snapshot) -> Vec<Diagnostic> {
        let source = VersionedTextDocumentIdentifier::new(snapshot.uri.clone(), snapshot.version);
        let current = self.previews.iter().filter(|open| open.shown.source == source);
        let found = current.flat_map(|open| open.diagnostics.clone());
        found.unique_by(|found| (found.span.clone(), found.message.clone())).collect()
    }

    pub(super) fn previewed_passes(&self, uri: &Url) -> Vec<String> {
        let open = self.previews.iter().filter(|open| open.shown.source.uri == *uri);
        let passes = open.filter_map(|open| match &open.shown.view {
            PreviewKind::Pass { pass } => Some(pass.clone()),
            _ => None,
        });
        passes.sorted().dedup().collect()
    }
}
