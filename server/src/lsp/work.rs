//! Work in the thread pool, with cancellation.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use nir_ir::cancel::Cancel;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};

/// How long slow work waits after an edit, so that diagnostics and hints have the processor first.
pub(super) const HEAD_START: Duration = Duration::from_millis(25);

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

pub(super) async fn cancellable<T: Send + 'static>(
    cancel: Cancel,
    work: impl FnOnce(&Cancel) -> T + Send + 'static,
) -> Result<T> {
    let _guard = CancelOnDrop(cancel.clone());
    let span = tracing::Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(|| work(&cancel))).await.map_err(bug)
}

/// Runs short `work` at once. A panic becomes an error.
pub(super) fn in_place<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| bug("the request panicked"))
}

fn bug(detail: impl Display) -> Error {
    Error { message: format!("{BUG}: {detail}").into(), ..Error::internal_error() }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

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
