//! `textDocument/formatting`

use nir_ir::cancel::Cancel;
use tower_lsp::lsp_types::*;

use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(snapshot: &Snapshot, cancel: &Cancel) -> Option<Vec<TextEdit>> {
    let dumps = snapshot.file.covered().take_while(|_| cancel.check().is_ok());
    Some(dumps.flat_map(|dump| snapshot.edits(dump.start(), dump.features().format())).collect())
}
