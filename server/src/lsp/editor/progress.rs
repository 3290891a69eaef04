//! Progress of long work, which the user can cancel.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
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

/// How often the count of steps is told.
const INTERVAL: Duration = Duration::from_millis(200);

/// How far some work has come.
#[derive(Debug, Default)]
pub(crate) struct Steps {
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Steps {
    pub(crate) fn count_one_of(&self, total: usize) {
        self.total.store(total, Ordering::Relaxed);
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    fn report(&self) -> Option<WorkDoneProgressReport> {
        let [done, total] = [&self.done, &self.total].map(|count| count.load(Ordering::Relaxed));
        Some(WorkDoneProgressReport {
            percentage: Some((100 * done).checked_div(total)? as u32),
            message: Some(format!("{done} of {total} steps")),
            cancellable: Some(true),
        })
    }
}

impl Editor {
    /// Runs `work` in the pool, and shows progress if it takes long.
    pub(crate) async fn with_progress<T: Send + 'static>(
        self: &Arc<Self>,
        title: impl Display,
        work: impl FnOnce(&Cancel) -> T + Send + 'static,
    ) -> Result<T> {
        self.with_steps(title, false, |cancel, _| work(cancel)).await
    }

    /// Like [`Self::with_progress`]. Work that counts its steps is shown at once, with its share.
    pub(crate) async fn with_steps<T: Send + 'static>(
        self: &Arc<Self>,
        title: impl Display,
        counts_steps: bool,
        work: impl FnOnce(&Cancel, &Steps) -> T + Send + 'static,
    ) -> Result<T> {
        let (_running, ended) = oneshot::channel::<()>();
        let (cancel, steps) = (Cancel::default(), Arc::new(Steps::default()));
        if self.abilities().progress {
            let (title, steps) = (title.to_string(), counts_steps.then(|| steps.clone()));
            tokio::spawn(self.clone().report_progress(title, cancel.clone(), steps, ended));
        }
        cancellable(cancel, move |cancel| work(cancel, &steps)).await
    }

    pub(crate) fn cancel_progress(&self, token: &ProgressToken) {
        self.long_work.get(token).into_iter().for_each(|work| work.cancel());
    }

    async fn report_progress(
        self: Arc<Self>,
        title: String,
        cancel: Cancel,
        steps: Option<Arc<Steps>>,
        mut ended: oneshot::Receiver<()>,
    ) {
        if steps.is_none() && tokio::time::timeout(PATIENCE, &mut ended).await.is_ok() {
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
        let percentage = steps.as_ref().map(|_| 0);
        let begin =
            WorkDoneProgressBegin { title, cancellable: Some(true), percentage, message: None };
        report(WorkDoneProgress::Begin(begin)).await;
        while tokio::time::timeout(INTERVAL, &mut ended).await.is_err() {
            if let Some(share) = steps.as_ref().and_then(|steps| steps.report()) {
                report(WorkDoneProgress::Report(share)).await;
            }
        }
        self.long_work.remove(&token);
        report(WorkDoneProgress::End(Default::default())).await;
    }
}
