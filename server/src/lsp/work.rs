//! Work in the thread pool, with cancellation and progress.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use nir_ir::cancel::Cancel;
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use super::session::Session;

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);

pub(super) const BUG: &str = "nir-lsp has a bug; please report it";

/// The error of a valid request that cannot be served: `RequestFailed`.
pub(super) fn failed(reason: impl Display) -> Error {
    Error { code: ErrorCode::ServerError(-32803), message: reason.to_string().into(), data: None }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Runs `work` in the pool. Dropping the future cancels it, and a panic becomes an error.
pub(super) async fn in_pool<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> T + Send + 'static,
) -> Result<T> {
    cancellable(Cancel::default(), work).await
}

async fn cancellable<T: Send + 'static>(
    cancel: Cancel,
    work: impl FnOnce(&Cancel) -> T + Send + 'static,
) -> Result<T> {
    let _guard = CancelOnDrop(cancel.clone());
    tokio::task::spawn_blocking(move || work(&cancel)).await.map_err(bug)
}

/// Runs short `work` at once. A panic becomes an error.
pub(super) fn in_place<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| bug("the request panicked"))
}

fn bug(detail: impl Display) -> Error {
    Error { message: format!("{BUG}: {detail}").into(), ..Error::internal_error() }
}

impl Session {
    /// Like [`in_pool`], and if the work takes long, shows progress that the user can cancel.
    pub(super) async fn with_progress<T: Send + 'static>(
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

    pub(super) fn cancel_progress(&self, token: &ProgressToken) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_costs_one_piece_of_work() {
        let error = in_pool(|_| panic!("planted")).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::InternalError);
        assert_eq!(in_place(|| panic!("planted")).map_err(|it| it.code), Err::<(), _>(error.code));
        assert_eq!(in_pool(|_| 7).await, Ok(7));
    }

    #[tokio::test]
    async fn dropping_the_future_stops_the_work() {
        let (started, has_started) = oneshot::channel();
        let (stopped, has_stopped) = oneshot::channel();
        let endless = in_pool(|cancel| {
            started.send(()).unwrap();
            while cancel.check().is_ok() {
                std::thread::yield_now();
            }
            stopped.send(()).unwrap();
        });
        tokio::select! {
            _ = endless => unreachable!(),
            _ = has_started => {}
        }
        assert_eq!(has_stopped.await, Ok(()));
    }
}
