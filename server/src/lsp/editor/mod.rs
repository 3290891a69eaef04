//! The client: what it can do, and how it is asked and told.

mod progress;

use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use dashmap::DashMap;
use nir_ir::cancel::Cancel;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::request::{
    CodeLensRefresh, InlayHintRefreshRequest, Request, SemanticTokensRefresh,
};
use tower_lsp::lsp_types::{InitializeParams, MessageType, ProgressToken};

use super::abilities::Abilities;
use super::extension::{Empty, TargetChanged};

#[derive(Debug)]
pub(super) struct Editor {
    pub client: Client,
    abilities: OnceLock<Abilities>,
    /// The work whose progress is shown.
    long_work: DashMap<ProgressToken, Cancel>,
    last_id: AtomicU32,
}

impl Editor {
    pub(super) fn new(client: Client) -> Self {
        Self { client, abilities: OnceLock::new(), long_work: DashMap::new(), last_id: 0.into() }
    }

    pub(super) fn learn_abilities(&self, params: &InitializeParams) -> Abilities {
        *self.abilities.get_or_init(|| Abilities::of(params))
    }

    pub(super) fn abilities(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    /// A number that the client has not seen, for a preview, a file or a token.
    pub(super) fn next_id(&self) -> u32 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Sends a request to the client, whether or not the result is awaited.
    ///
    /// tower-lsp panics on a reply that nobody waits for, so a task of its own does the waiting.
    pub(super) fn ask<R>(
        &self,
        params: R::Params,
    ) -> impl Future<Output = Result<R::Result>> + use<R>
    where
        R: Request<Params: Send, Result: Send> + 'static,
    {
        let client = self.client.clone();
        let reply = tokio::spawn(async move { client.send_request::<R>(params).await });
        async { reply.await.unwrap_or_else(|_| Err(Error::internal_error())) }
    }

    /// Shows a message, without waiting.
    pub(super) fn tell(&self, kind: MessageType, message: impl Display) {
        let (client, message) = (self.client.clone(), inert(message));
        tokio::spawn(async move { client.show_message(kind, message).await });
    }

    /// Has the client ask again for what it shows, though no text has changed.
    pub(super) fn refresh_views(&self) {
        let abilities = self.abilities();
        if abilities.refreshes_hints {
            drop(self.ask::<InlayHintRefreshRequest>(()));
        }
        if abilities.refreshes_lenses {
            drop(self.ask::<CodeLensRefresh>(()));
        }
        if abilities.refreshes_tokens {
            drop(self.ask::<SemanticTokensRefresh>(()));
        }
    }

    /// Tells a client that speaks the `nir/` methods, without waiting.
    pub(super) fn announce<N: Notification<Params: Send> + 'static>(&self, params: N::Params) {
        if self.abilities().is_extension {
            let client = self.client.clone();
            tokio::spawn(async move { client.send_notification::<N>(params).await });
        }
    }

    /// Has the client follow a change in what is assumed of its documents.
    pub(super) fn refresh_target(&self) {
        self.refresh_views();
        self.announce::<TargetChanged>(Empty {});
    }
}

/// A message with no terminal codes, and nothing that VS Code would turn into a link.
pub(super) fn inert(message: impl Display) -> String {
    message.to_string().replace(|c: char| c.is_control() && c != '\n', " ").replace("](", "] (")
}
