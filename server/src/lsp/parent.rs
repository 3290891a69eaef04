//! The editor's process, which the server must not outlive.

use std::time::Duration;

use tokio::sync::watch;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Ends when the process that `id` names has. It may name none yet.
pub(super) async fn ended(id: watch::Receiver<Option<u32>>) {
    while id.borrow().is_none_or(is_alive) {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

#[cfg(unix)]
fn is_alive(id: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let pid = i32::try_from(id).ok().and_then(Pid::from_raw);
    pid.is_none_or(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// There, the end of the input tells.
#[cfg(not(unix))]
fn is_alive(_: u32) -> bool {
    true
}
