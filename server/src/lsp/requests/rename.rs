//! `textDocument/rename` and `textDocument/prepareRename`

use nir_ide::Dump;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::documents::Documents;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::work::failed;

pub(crate) fn prepare(
    snapshot: &Snapshot,
    dump: &Dump,
    offset: usize,
) -> Option<PrepareRenameResponse> {
    let mut spans = dump.features().references(offset).into_iter().map(|found| found.span);
    let name = spans.find(|span| (span.start..=span.end).contains(&offset))?;
    Some(PrepareRenameResponse::Range(snapshot.range_in(dump, name)))
}

pub(crate) async fn handle(
    documents: &Documents,
    params: RenameParams,
) -> Result<Option<WorkspaceEdit>> {
    let edit = documents.answer_at(params.text_document_position, move |snapshot, dump, offset| {
        let edits = dump.features().rename(offset, &params.new_name);
        Some(edits.map(|edits| snapshot.workspace_edit(snapshot.edits(dump.start(), edits))))
    });
    edit.await?.transpose().map_err(failed)
}
