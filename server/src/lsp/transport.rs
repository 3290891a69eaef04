//! Standard input and output, and the ways in which the process ends.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::Notify;
use tower::ServiceExt;
use tower_lsp::Server;
use tower_lsp::jsonrpc::Request;

use super::backend;

/// tower-lsp's default of four would let slow requests hold up edits.
const CONCURRENT_MESSAGES: usize = 4096;

/// How long open requests may take once the client has gone. Some wait for its reply.
const GRACE: Duration = Duration::from_secs(2);

type Reader = Box<dyn AsyncRead + Unpin>;
type Writer = Box<dyn AsyncWrite + Unpin>;

/// Serves one client, until it says `exit` or goes away. Tells whether it said `shutdown` first.
pub(crate) fn serve() -> io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let was_shut_down = runtime.block_on(run());
    // Dropping the runtime would wait for the thread that reads standard input.
    runtime.shutdown_background();
    Ok(was_shut_down)
}

async fn run() -> bool {
    let (service, socket) = backend::service();
    let session = service.inner().session.clone();
    let (exit, closed) = (Arc::new(Notify::new()), Arc::new(Notify::new()));

    // tower-lsp ignores `exit` while standard input is open.
    let on_exit = exit.clone();
    let service = service.map_request(move |request: Request| {
        if request.method() == "exit" {
            on_exit.notify_one();
        }
        request
    });

    let (stdin, stdout) = streams();
    let server = Server::new(Input { stdin, closed: closed.clone() }, stdout, socket);
    tokio::select! {
        () = server.concurrency_level(CONCURRENT_MESSAGES).serve(service) => {}
        () = exit.notified() => {}
        () = async { closed.notified().await; tokio::time::sleep(GRACE).await } => {}
        Ok(()) = terminated() => {}
    }
    session.temp_files.remove_all();
    session.is_shut_down()
}

/// Tokio's own streams hand each read and write to another thread, which takes longer than a hover.
fn streams() -> (Reader, Writer) {
    #[cfg(unix)]
    if let Ok(polled) = polled_streams() {
        return polled;
    }
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}

/// For the pipes or sockets that editors give. A file cannot be polled, and a terminal is shared.
#[cfg(unix)]
fn polled_streams() -> io::Result<(Reader, Writer)> {
    use std::io::IsTerminal;
    use std::os::fd::AsFd;

    use tokio::net::unix::pipe::{Receiver, Sender};
    let (stdin, stdout) = (io::stdin(), io::stdout());
    if stdin.is_terminal() || stdout.is_terminal() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let reader = Receiver::from_owned_fd_unchecked(stdin.as_fd().try_clone_to_owned()?)?;
    let writer = Sender::from_owned_fd_unchecked(stdout.as_fd().try_clone_to_owned()?)?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    rustix::io::ioctl_fionbio(&writer, true)?;
    Ok((Box::new(reader), Box::new(writer)))
}

#[cfg(unix)]
async fn terminated() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut hangup) =
        (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
        interrupted = tokio::signal::ctrl_c() => interrupted,
    }
}

#[cfg(not(unix))]
async fn terminated() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

/// Standard input, which tells when it has ended.
struct Input {
    stdin: Reader,
    closed: Arc<Notify>,
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let result = ready!(Pin::new(&mut self.stdin).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            self.closed.notify_one();
        }
        Poll::Ready(result)
    }
}
