//! `textDocument/publishDiagnostics`: one task for each document, which skips outdated versions.
//! After the diagnostics it runs the pipeline, until the next edit cancels that.

use std::sync::Arc;

use itertools::Itertools;
use nir_ir::diagnostic::{self, Severity};
use tokio::sync::Notify;
use tower_lsp::lsp_types::*;
use tracing::Instrument;

use super::documents::{Documents, Versions};
use super::editor::{Editor, inert};
use super::preview::Previews;
use super::snapshot::Snapshot;
use super::work::{HEAD_START, in_pool};
use crate::config::Layer;

#[derive(Clone, Debug)]
pub(super) struct Diagnoser {
    pub editor: Arc<Editor>,
    pub documents: Arc<Documents>,
    pub previews: Arc<Previews>,
}

impl Diagnoser {
    pub(super) async fn follow(self, mut versions: Versions, again: Arc<Notify>) {
        let uri = versions.borrow().uri.clone();
        loop {
            let snapshot = versions.borrow_and_update().clone();
            let span = tracing::info_span!("diagnostics", snapshot.version);
            // Left to finish, since the next version builds on what was read for this one.
            self.publish(snapshot.clone(), Vec::new(), &versions).instrument(span).await;
            let current = versions.clone();
            let pipeline = async {
                self.run_pipeline(snapshot, &current).await;
                std::future::pending().await
            };
            tokio::select! {
                changed = versions.changed() => if changed.is_err() { break },
                () = again.notified() => {}
                () = pipeline => {}
            }
        }
        if self.documents.snapshot(&uri).is_err() {
            self.editor.client.publish_diagnostics(uri, Vec::new(), None).await;
        }
    }

    async fn run_pipeline(&self, snapshot: Arc<Snapshot>, versions: &Versions) {
        tokio::time::sleep(HEAD_START).await;
        let file = snapshot.file.clone();
        let span = tracing::info_span!("pipeline", snapshot.version);
        let found = in_pool(move |cancel| file.run_pipeline(cancel)).instrument(span).await;
        if let Some(found) = found.ok().filter(|found| !found.is_empty()) {
            self.publish(snapshot, found, versions).await;
        }
    }

    async fn publish(
        &self,
        snapshot: Arc<Snapshot>,
        mut of_passes: Vec<diagnostic::Diagnostic>,
        versions: &Versions,
    ) {
        let (uri, version) = (snapshot.uri.clone(), snapshot.version);
        of_passes.extend(self.previews.diagnostics(&snapshot));
        let found = in_pool(move |_| {
            let of_passes =
                of_passes.into_iter().unique_by(|it| (it.span.clone(), it.message.clone()));
            let own = match snapshot.is_settings_file() {
                true => Layer::from_toml(&snapshot.file.text().to_string()).1,
                false => snapshot.file.diagnostics(),
            };
            let found = own.into_iter().chain(of_passes);
            found.map(|diagnostic| convert(&snapshot, diagnostic)).collect()
        });
        let found = found.await.unwrap_or_else(|bug| {
            vec![Diagnostic::new_simple(Range::default(), inert(bug.message))]
        });
        if matches!(versions.has_changed(), Ok(false)) {
            self.editor.client.publish_diagnostics(uri, found, Some(version)).await;
        }
    }
}

/// The span of `diagnostic` is one of the file.
pub(super) fn convert(snapshot: &Snapshot, diagnostic: diagnostic::Diagnostic) -> Diagnostic {
    Diagnostic {
        tags: (snapshot.abilities.fades_diagnostics && nir_ide::is_faded(&diagnostic))
            .then(|| vec![DiagnosticTag::UNNECESSARY]),
        range: snapshot.range(diagnostic.span),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Info => DiagnosticSeverity::INFORMATION,
            Severity::Hint => DiagnosticSeverity::HINT,
        }),
        code: Some(NumberOrString::String(diagnostic.code.to_owned())),
        source: Some("nir-lsp".to_owned()),
        message: inert(diagnostic.message),
        ..Default::default()
    }
}
