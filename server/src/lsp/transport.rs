//! Carries messages between the client and the service, until the process ends.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::{FutureExt, Sink, SinkExt, StreamExt};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tower::{Service, ServiceExt};
use tower_lsp::LspService;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tracing::Instrument;

use super::backend::{self, Backend, Lifetime};
use super::framing::{Incoming, framed};
use super::parent;
use super::stdio::{Writer, streams};

/// How long open requests may take once the client has gone. Some wait for its reply.
const GRACE: Duration = Duration::from_secs(2);

/// Serves one client, until it says `exit`, closes the input or its process ends. Tells whether it
/// said `shutdown` first.
pub(crate) fn serve(client_process: Option<u32>) -> io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let was_shut_down = runtime.block_on(run(client_process));
    // Dropping the runtime would wait for the thread that reads standard input.
    runtime.shutdown_background();
    Ok(was_shut_down)
}

async fn run(client_process: Option<u32>) -> bool {
    let lifetime = Arc::new(Lifetime::default());
    lifetime.client_process.send_replace(client_process);
    let (service, socket) = backend::service(lifetime.clone());
    let ((stdin, stdout), (requests, replies)) = (streams(), socket.split());
    let (responses, outgoing) = mpsc::unbounded_channel();
    let to_client = responses.downgrade();
    tokio::spawn(requests.for_each(move |request| {
        to_client.upgrade().into_iter().for_each(|sender| _ = sender.send(framed(&request)));
        async {}
    }));
    let reading = async {
        dispatch(Incoming::new(stdin), service, replies, responses).await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        () = reading => {}
        _ = write_all(outgoing, stdout) => {}
        Ok(()) = terminated() => {}
        () = parent::ended(lifetime.client_process.subscribe()) => {}
    }
    lifetime.temp_files.remove_own();
    lifetime.is_shut_down.load(Ordering::Relaxed)
}

/// Handles messages in order, up to `exit` or the end of the input. A request that has to wait
/// goes on as a task.
async fn dispatch(
    mut incoming: Incoming,
    mut service: LspService<Backend>,
    mut replies: impl Sink<Response> + Unpin,
    responses: UnboundedSender<Vec<u8>>,
) {
    while let Ok((rest, message)) = incoming.next().await {
        incoming = rest;
        let request = match classify(message) {
            Ok(Message::Request(request)) => request,
            Ok(Message::Reply(reply)) => {
                _ = replies.send(reply).await;
                continue;
            }
            Err(error) => {
                _ = responses.send(framed(&Response::from_error(Id::Null, error)));
                continue;
            }
        };
        let is_last = request.method() == "exit";
        let Ok(ready) = service.ready().await else { return };
        let (responses, id) = (responses.clone(), request.id().cloned());
        let span = tracing::info_span!(
            "message",
            method = request.method(),
            id = id.as_ref().map(tracing::field::display)
        );
        let mut handling = ready.call(request).instrument(span).map(move |response| {
            // tower-lsp ignores an unknown `$/` method, which is right only for a notification.
            let unknown = || Some(Response::from_error(id?, Error::method_not_found()));
            if let Some(response) = response.ok().and_then(|response| response.or_else(unknown)) {
                _ = responses.send(framed(&response));
            }
        });
        if (&mut handling).now_or_never().is_none() {
            tokio::spawn(handling);
        }
        if is_last {
            return;
        }
    }
}

enum Message {
    Request(Request),
    Reply(Response),
}

fn classify(message: serde_json::Result<Value>) -> Result<Message, Error> {
    let mut message = message.map_err(|_| Error::parse_error())?;
    // Clients write `null` for no parameters, which tower-lsp takes for some.
    if let Some(members) = message.as_object_mut() {
        members.retain(|name, value| name != "params" || !value.is_null());
    }
    let typed = match message.get("method") {
        Some(_) => serde_json::from_value(message).map(Message::Request),
        None => serde_json::from_value(message).map(Message::Reply),
    };
    typed.map_err(|_| Error::invalid_request())
}

/// Ends when no more requests can come and all are answered.
async fn write_all(mut outgoing: UnboundedReceiver<Vec<u8>>, mut stdout: Writer) -> io::Result<()> {
    while let Some(message) = outgoing.recv().await {
        stdout.write_all(&message).await?;
        stdout.flush().await?;
    }
    Ok(())
}

#[cfg(unix)]
pub(crate) async fn terminated() -> io::Result<()> {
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
pub(crate) async fn terminated() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}
