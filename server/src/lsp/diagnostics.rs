//! `textDocument/publishDiagnostics`: one task for each document, which skips outdated versions.

use std::sync::Arc;

use nir_ir::diagnostic::{self, Severity};
use tokio::sync::Notify;
use tower_lsp::lsp_types::*;

use super::documents::Versions;
use super::session::{Session, inert};
use super::snapshot::Snapshot;
use super::work::in_pool;

impl Session {
    pub(super) async fn keep_diagnosing(
        self: Arc<Self>,
        mut versions: Versions,
        again: Arc<Notify>,
    ) {
        let uri = versions.borrow().uri.clone();
        loop {
            let snapshot = versions.borrow_and_update().clone();
            let version = snapshot.version;
            let of_previews = self.preview_diagnostics(&snapshot);
            let found = in_pool(move |_| {
                let found = snapshot.file.diagnostics().into_iter().chain(of_previews);
                found.map(|diagnostic| convert(&snapshot, diagnostic)).collect()
            });
            let found = found.await.unwrap_or_else(|bug| {
                vec![Diagnostic::new_simple(Range::default(), inert(bug.message))]
            });
            if matches!(versions.has_changed(), Ok(false)) {
                self.client.publish_diagnostics(uri.clone(), found, Some(version)).await;
            }
            tokio::select! {
                changed = versions.changed() => if changed.is_err() { break },
                () = again.notified() => {}
            }
        }
        if !self.documents.contains_key(&uri) {
            self.client.publish_diagnostics(uri, Vec::new(), None).await;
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
