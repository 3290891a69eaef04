//! Progress of long work, which the user can cancel.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use nir_ir::cancel::Cancel;
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use super::Editor;
use crate::lsp::work::cancellable;

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);

impl Editor {
    /// Runs `work` in the pool, and shows progress if it takes long.
    pub(crate) async fn with_progress<T: Send + 'static>(
        self: &Arc<Self>,
        title: impl Display,
        work: impl FnOnce(&Cancel) -> T + Send + 'static,
    ) -> Result<T> {
        let (_running, ended) = oneshot::channel::<()>();
        let cancel = Cancel::default();
        if self.abilities().progress {
            tokio::spawn(self.clone().report_progress(title.to_string(), cancel.clone(), ended));
        }
        cancellable(cancel, work).await
    }

    pub(crate) fn cancel_progress(&self, token: &ProgressToken) {
        self.long_work.get(token).into_iter().for_each(|work| work.cancel());
    }

    async fn report_progress(
        self: Arc<Self>,
        title: String,
        cancel: Cancel,
        mut ended: oneshot::Receiver<()>,
    ) {
        if tokio::time::timeout(PATIENCE, &mut ended).await.is_ok() {
            return;
        }
        let token = ProgressToken::String(format!("nir-lsp/{}", self.next_id()));
        let create = WorkDoneProgressCreateParams { token: token.clone() };
        if self.ask::<WorkDoneProgressCreate>(create).await.is_err() {
            return;
        }
        let report = |progress| {
            let value = ProgressParamsValue::WorkDone(progress);
            self.client
                .send_notification::<Progress>(ProgressParams { token: token.clone(), value })
        };
        self.long_work.insert(token.clone(), cancel);
        let begin = WorkDoneProgressBegin { title, cancellable: Some(true), ..Default::default() };
        report(WorkDoneProgress::Begin(begin)).await;
        _ = ended.await;
        self.long_work.remove(&token);
        report(WorkDoneProgress::End(Default::default())).await;
    }
}
