//! Commands that change the text.

use std::sync::Arc;

use nir_ide::{File, Refusal, TextEdit};
use nir_ir::cancel::Cancel;
use nir_passes::Invocation;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ApplyWorkspaceEdit;
use tower_lsp::lsp_types::{ApplyWorkspaceEditParams, MessageType};

use super::pick;
use crate::lsp::extension::{ApplyPassParams, Place};
use crate::lsp::session::Session;
use crate::lsp::work::failed;

const OUTDATED: &str = "The text has changed since this action was offered. Run it again.";

pub(super) async fn trivialize(session: &Arc<Session>, place: Place) -> Result<()> {
    let unchanged = "The shader is already trivial.";
    apply(session, place, "Apply legacy trivialize", unchanged, File::trivialize).await
}

pub(super) async fn apply_pass(session: &Arc<Session>, params: ApplyPassParams) -> Result<()> {
    let pass = match params.pass {
        None => pick::pass(session, "Apply a pass").await?,
        named => named,
    };
    let Some(pass) = pass else { return Ok(()) };
    let invocation: Invocation = pass.parse().map_err(failed)?;
    let name = invocation.pass.name;
    let (label, unchanged) = (format!("Apply {name}"), format!("{name} makes no progress here."));
    let edits =
        move |file: &File, offset, cancel: &Cancel| file.apply_pass(&invocation, offset, cancel);
    apply(session, params.place, &label, &unchanged, edits).await
}

async fn apply(
    session: &Arc<Session>,
    place: Place,
    label: &str,
    unchanged: &str,
    edits: impl FnOnce(&File, usize, &Cancel) -> std::result::Result<Vec<TextEdit>, Refusal>
    + Send
    + 'static,
) -> Result<()> {
    let uri = &place.text_document.uri;
    let snapshot = session.snapshot(uri)?;
    let version = snapshot.version;
    if place.version.is_some_and(|offered| offered != version) {
        return Err(failed(OUTDATED));
    }
    let before = snapshot.clone();
    let edits = session.with_progress(label, move |cancel| {
        let edits = edits(&before.file, before.offset(place.position), cancel);
        edits.map(|edits| before.edits(0, edits))
    });
    let edits = edits.await?.map_err(failed)?;
    if edits.is_empty() {
        session.tell(MessageType::INFO, unchanged);
        return Ok(());
    }
    if session.snapshot(uri)?.version != version {
        return Err(failed(OUTDATED));
    }
    let edit = snapshot.workspace_edit(edits, session.abilities().versioned_edits);
    let params = ApplyWorkspaceEditParams { label: Some(label.to_owned()), edit };
    let reply = session.ask::<ApplyWorkspaceEdit>(params).await?;
    let refusal = || reply.failure_reason.unwrap_or("The editor did not apply the edit.".into());
    if reply.applied { Ok(()) } else { Err(failed(refusal())) }
}
