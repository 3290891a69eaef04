//! Commands that change the text.

use std::sync::Arc;

use nir_ide::{File, Refusal, TextEdit};
use nir_ir::cancel::Cancel;
use nir_passes::Invocation;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ApplyWorkspaceEdit;
use tower_lsp::lsp_types::{self, ApplyWorkspaceEditParams, MessageType};

use super::{Commands, pick};
use crate::lsp::command::{Command, LOWER, TRIVIALIZE};
use crate::lsp::extension::{ApplyPassParams, Place};
use crate::lsp::snapshot::Snapshot;
use crate::lsp::work::failed;

const OUTDATED: &str = "The text has changed since this action was offered. Run it again.";

impl Commands<'_> {
    pub(super) async fn trivialize(&self, place: Place) -> Result<()> {
        let unchanged = "The shader is already trivial.";
        self.apply(place, TRIVIALIZE, unchanged, File::trivialize).await
    }

    pub(super) async fn lower_to_registers(&self, place: Place) -> Result<()> {
        self.apply(place, LOWER, "The shader is already lowered.", File::lower_to_registers).await
    }

    pub(super) async fn apply_pass(&self, params: ApplyPassParams) -> Result<()> {
        let pass = match params.pass {
            None => pick::pass(self.editor, "Apply a pass").await?,
            named => named,
        };
        let Some(pass) = pass else { return Ok(()) };
        let invocation: Invocation = pass.parse().map_err(failed)?;
        let name = invocation.pass.name;
        let label = format!("Apply {name}");
        let unchanged = match invocation.pass.caveat() {
            Some(caveat) => format!("nir-lsp's {name} makes no progress here, but it {caveat}."),
            None => format!("{name} makes no progress here."),
        };
        let edits = move |file: &File, offset, cancel: &Cancel| {
            file.apply_pass(&invocation, offset, cancel)
        };
        self.apply(params.place, &label, &unchanged, edits).await
    }

    /// The document, which must be as it was when the command was offered.
    fn as_offered(&self, place: &Place) -> Result<Arc<Snapshot>> {
        let snapshot = self.documents.snapshot(&place.text_document.uri)?;
        let is_current = place.version.is_none_or(|offered| offered == snapshot.version);
        if is_current { Ok(snapshot) } else { Err(failed(OUTDATED)) }
    }

    async fn apply(
        &self,
        place: Place,
        label: &str,
        unchanged: &str,
        edits: impl FnOnce(&File, usize, &Cancel) -> std::result::Result<Vec<TextEdit>, Refusal>
        + Send
        + 'static,
    ) -> Result<()> {
        let snapshot = self.as_offered(&place)?;
        let before = snapshot.clone();
        let edits = self.editor.with_progress(label, move |cancel| {
            let offset = before.offset(place.position);
            let edits = edits(&before.file, offset, cancel);
            edits.map(|edits| (before.edits(0, edits), before.file.conversion(offset)))
        });
        let (edits, conversion) = edits.await?.map_err(failed)?;
        if edits.is_empty() {
            self.editor.tell(MessageType::INFO, unchanged);
            return Ok(());
        }
        // A command with a version comes from a code action, whose title has given the warning.
        if let Some(conversion) = conversion.filter(|_| place.version.is_none()) {
            let warning = format!("This edit {conversion}.");
            let choice = |_: &()| ("Convert and apply".to_owned(), None);
            if !snapshot.abilities.can_pick() {
                self.editor.tell(MessageType::INFO, warning);
            } else if pick::one_of(self.editor, &warning, vec![()], choice).await?.is_none() {
                return Ok(());
            }
        }
        self.send(&Place { version: Some(snapshot.version), ..place }, label, edits).await
    }

    pub(super) async fn send(
        &self,
        place: &Place,
        label: &str,
        edits: Vec<lsp_types::TextEdit>,
    ) -> Result<()> {
        let snapshot = self.as_offered(place)?;
        if !snapshot.abilities.applies_edits {
            return Err(failed("This editor takes no edits from a command. Use the code action."));
        }
        let edit = snapshot.workspace_edit(edits);
        let params = ApplyWorkspaceEditParams { label: Some(label.to_owned()), edit };
        let reply = self.editor.ask::<ApplyWorkspaceEdit>(params).await?;
        let refusal =
            || reply.failure_reason.unwrap_or("The editor did not apply the edit.".into());
        if reply.applied { Ok(()) } else { Err(failed(refusal())) }
    }
}

/// What a command would change, for an action that must carry its edit.
pub(crate) fn edits_of(
    command: Command,
    snapshot: &Snapshot,
    cancel: &Cancel,
) -> Option<Vec<lsp_types::TextEdit>> {
    let file = &snapshot.file;
    let edits = match command {
        Command::ApplyFix(fix) => return Some(fix.edits),
        Command::Trivialize(place) => file.trivialize(snapshot.offset(place.position), cancel),
        Command::LowerToRegisters(place) => {
            file.lower_to_registers(snapshot.offset(place.position), cancel)
        }
        Command::ApplyPass(ApplyPassParams { place, pass }) => {
            file.apply_pass(&pass?.parse().ok()?, snapshot.offset(place.position), cancel)
        }
        _ => return None,
    };
    Some(snapshot.edits(0, edits.ok().filter(|edits| !edits.is_empty())?))
}
