//! `textDocument/definition` and `textDocument/declaration`

use itertools::Itertools;
use nir_ide::Access;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::documents::Documents;

pub(crate) async fn handle(
    documents: &Documents,
    at: TextDocumentPositionParams,
) -> Result<Option<GotoDefinitionResponse>> {
    let found = documents.look_up(at, |snapshot, dump, offset| {
        let spans = dump.features().definitions(offset).into_iter();
        Some(spans.map(|span| snapshot.location_in(dump, span)).collect_vec().into())
    });
    found.await
}

pub(crate) async fn declaration(
    documents: &Documents,
    at: TextDocumentPositionParams,
) -> Result<Option<GotoDefinitionResponse>> {
    let found = documents.look_up(at, |snapshot, dump, offset| {
        let mut references = dump.features().references(offset).into_iter();
        let declaration = references.find(|reference| reference.access == Access::Declare)?;
        Some(vec![snapshot.location_in(dump, declaration.span)].into())
    });
    found.await
}
