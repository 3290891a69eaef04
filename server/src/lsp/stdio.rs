//! Standard input and output as asynchronous streams.

#[cfg(unix)]
use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

pub(super) type Reader = Box<dyn AsyncRead + Send + Unpin>;
pub(super) type Writer = Box<dyn AsyncWrite + Unpin>;

/// Tokio's own streams hand each read and write to another thread, which takes longer than a hover.
pub(super) fn streams() -> (Reader, Writer) {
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
