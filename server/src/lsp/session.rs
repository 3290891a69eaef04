//! All that the server knows while it runs.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use nir_ir::cancel::Cancel;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::request::Request;
use tower_lsp::lsp_types::{MessageType, ProgressToken, Url};

use super::capabilities::Abilities;
use super::documents::Document;
use super::preview::LivePreview;
use super::settings::Layers;
use super::temp_files::TempFiles;

#[derive(Debug)]
pub(super) struct Session {
    pub client: Client,
    pub abilities: OnceLock<Abilities>,
    pub documents: DashMap<Url, Document>,
    pub previews: DashMap<u32, LivePreview>,
    /// The work whose progress is shown.
    pub long_work: DashMap<ProgressToken, Cancel>,
    pub layers: Layers,
    pub temp_files: TempFiles,
    last_id: AtomicU32,
    is_shut_down: AtomicBool,
}

impl Session {
    pub(super) fn new(client: Client) -> Self {
        Self {
            client,
            abilities: OnceLock::new(),
            documents: DashMap::new(),
            previews: DashMap::new(),
            long_work: DashMap::new(),
            layers: Layers::default(),
            temp_files: TempFiles::default(),
            last_id: AtomicU32::new(0),
            is_shut_down: AtomicBool::new(false),
        }
    }

    pub(super) fn abilities(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    pub(super) fn next_id(&self) -> u32 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(super) fn shut_down(&self) {
        self.is_shut_down.store(true, Ordering::Relaxed);
        self.previews.clear();
        self.temp_files.remove_own();
    }

    pub(super) fn is_shut_down(&self) -> bool {
        self.is_shut_down.load(Ordering::Relaxed)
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
    pub(super) fn tell(self: &Arc<Self>, kind: MessageType, message: impl Display) {
        let (session, message) = (self.clone(), inert(message));
        tokio::spawn(async move { session.client.show_message(kind, message).await });
    }
}

/// A message with no terminal codes, and nothing that VS Code would turn into a link.
pub(super) fn inert(message: impl Display) -> String {
    message.to_string().replace(|c: char| c.is_control() && c != '\n', " ").replace("](", "] (")
}
