//! `workspace/executeCommand`

mod edit;
mod menu;
mod navigate;
mod pick;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{self, CodeActionKind, ExecuteCommandParams, MessageType};

pub(super) use edit::edits_of;
pub(super) use menu::menu;
use nir_ide::{Direction, PreviewKind};

use super::extension::{ApplyFixParams, ApplyPassParams, OpenPreviewParams, Place};
use super::session::Session;

/// A command with its one argument.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "command", content = "arguments")]
pub(super) enum Command {
    #[serde(rename = "nir.preview")]
    Preview(OpenPreviewParams),
    #[serde(rename = "nir.previewPass")]
    PreviewPass(Place),
    #[serde(rename = "nir.trivialize")]
    Trivialize(Place),
    #[serde(rename = "nir.applyPass")]
    ApplyPass(ApplyPassParams),
    /// A quick fix, for a client that takes only commands.
    #[serde(rename = "nir.applyFix")]
    ApplyFix(ApplyFixParams),
    #[serde(rename = "nir.nextPass")]
    NextPass(Place),
    #[serde(rename = "nir.previousPass")]
    PreviousPass(Place),
    #[serde(rename = "nir.chooseTarget")]
    ChooseTarget(Place),
    #[serde(rename = "nir.openDump")]
    OpenDump(Place),
}

impl Command {
    pub(super) const NAMES: &[&str] = &[
        "nir.preview",
        "nir.previewPass",
        "nir.trivialize",
        "nir.applyPass",
        "nir.applyFix",
        "nir.nextPass",
        "nir.previousPass",
        "nir.chooseTarget",
        "nir.openDump",
    ];

    pub(super) fn titled(self, title: String) -> lsp_types::Command {
        let mut parts = json!(self);
        let name = parts["command"].as_str().unwrap_or_default().to_owned();
        lsp_types::Command::new(title, name, Some(vec![parts["arguments"].take()]))
    }

    pub(super) fn kind(&self) -> CodeActionKind {
        match self {
            Self::Trivialize(_) | Self::ApplyPass(_) => CodeActionKind::REFACTOR_REWRITE,
            Self::ApplyFix(_) => CodeActionKind::QUICKFIX,
            _ => CodeActionKind::EMPTY,
        }
    }
}

/// What keeps a well-formed command from its work goes to the user, since clients hide errors.
pub(super) async fn execute(session: &Arc<Session>, params: ExecuteCommandParams) -> Result<()> {
    let parts = json!({"command": params.command, "arguments": params.arguments.first()});
    let command =
        serde_json::from_value(parts).map_err(|error| Error::invalid_params(error.to_string()))?;
    if let Err(error) = run(session, command).await {
        session.tell(MessageType::WARNING, error.message);
    }
    Ok(())
}

async fn run(session: &Arc<Session>, command: Command) -> Result<()> {
    match command {
        Command::Preview(params) => session.show_preview(params).await,
        Command::PreviewPass(place) => {
            let Some(pass) = pick::pass(session, "Preview a pass").await? else { return Ok(()) };
            session
                .show_preview(OpenPreviewParams { place, view: PreviewKind::Pass { pass } })
                .await
        }
        Command::Trivialize(place) => edit::trivialize(session, place).await,
        Command::ApplyPass(params) => edit::apply_pass(session, params).await,
        Command::ApplyFix(params) => edit::apply_fix(session, params).await,
        Command::NextPass(place) => navigate::to_pass(session, place, Direction::Next).await,
        Command::PreviousPass(place) => {
            navigate::to_pass(session, place, Direction::Previous).await
        }
        Command::ChooseTarget(place) => pick::target(session, place).await,
        Command::OpenDump(place) => navigate::open_dump(session, place.text_document.uri).await,
    }
}
