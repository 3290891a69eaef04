//! `textDocument/references` and `textDocument/documentHighlight`

use nir_ide::{Access, Dump, Reference};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::documents::Documents;
use crate::lsp::snapshot::Snapshot;

pub(crate) async fn handle(
    documents: &Documents,
    params: ReferenceParams,
) -> Result<Option<Vec<Location>>> {
    let is_wanted = move |found: &Reference| {
        params.context.include_declaration || found.access != Access::Declare
    };
    let found = documents.look_up(params.text_document_position, move |snapshot, dump, offset| {
        let wanted = dump.features().references(offset).into_iter().filter(is_wanted);
        Some(wanted.map(|found| snapshot.location_in(dump, found.span)).collect())
    });
    found.await
}

pub(crate) fn highlights(
    snapshot: &Snapshot,
    dump: &Dump,
    offset: usize,
) -> Option<Vec<DocumentHighlight>> {
    let highlight = |Reference { span, access }| DocumentHighlight {
        range: snapshot.range_in(dump, span),
        kind: Some(match access {
            Access::Declare | Access::Write => DocumentHighlightKind::WRITE,
            Access::Read => DocumentHighlightKind::READ,
        }),
    };
    Some(dump.features().references(offset).into_iter().map(highlight).collect())
}
