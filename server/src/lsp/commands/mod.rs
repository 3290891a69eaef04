//! `workspace/executeCommand`

mod edit;
mod lanes;
mod menu;
mod navigate;
mod pick;
mod target;

use std::sync::Arc;

use serde_json::json;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{ExecuteCommandParams, MessageType};

pub(super) use edit::edits_of;
pub(super) use menu::{comparisons, menu};
use nir_ide::{Direction, PreviewKind};

use super::command::Command;
use super::documents::Documents;
use super::editor::Editor;
use super::extension::OpenPreviewParams;
use super::logs::Logs;
use super::preview::Previews;
use super::settings::Configuration;

/// The owners that commands act on.
#[derive(Debug)]
pub(super) struct Commands<'a> {
    pub editor: &'a Arc<Editor>,
    pub documents: &'a Documents,
    pub configuration: &'a Configuration,
    pub previews: &'a Arc<Previews>,
    pub logs: &'a Logs,
}

impl Commands<'_> {
    /// What keeps a well-formed command from its work goes to the user, since clients hide errors.
    pub(super) async fn execute(&self, params: ExecuteCommandParams) -> Result<()> {
        let parts = json!({"command": params.command, "arguments": params.arguments.first()});
        let command = serde_json::from_value(parts)
            .map_err(|error| Error::invalid_params(error.to_string()))?;
        if let Err(error) = self.run(command).await {
            self.editor.tell(MessageType::WARNING, error.message);
        }
        Ok(())
    }

    async fn run(&self, command: Command) -> Result<()> {
        match command {
            Command::Preview(params) => self.previews.show(params).await,
            Command::ChangePreview(params) => self.previews.change_and_tell(params).await,
            Command::PreviewPass(place) => {
                let Some(pass) = pick::pass(self.editor, "Preview a pass").await? else {
                    return Ok(());
                };
                self.previews
                    .show(OpenPreviewParams { place, view: PreviewKind::Pass { pass } })
                    .await
            }
            Command::Trivialize(place) => self.trivialize(place).await,
            Command::LowerToRegisters(place) => self.lower_to_registers(place).await,
            Command::ApplyPass(params) => self.apply_pass(params).await,
            Command::ApplyFix(fix) => self.send(&fix.place, &fix.title, fix.edits).await,
            Command::NextPass(place) => self.go_to_pass(place, Direction::Next).await,
            Command::PreviousPass(place) => self.go_to_pass(place, Direction::Previous).await,
            Command::ChangeInput(params) => self.change_input(params).await,
            Command::UseCounterexample(place) => self.use_counterexample(place).await,
            Command::ChooseTarget(place) => self.choose_target(place).await,
            Command::GoTo(place) => self.go_to(self.logs.location(&place).await?).await,
            Command::OpenDump(place) => self.open_dump(place.text_document.uri).await,
        }
    }
}
