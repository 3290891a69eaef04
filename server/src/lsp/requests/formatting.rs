//! `textDocument/formatting`

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::documents::Documents;

pub(crate) async fn handle(
    documents: &Documents,
    params: DocumentFormattingParams,
) -> Result<Option<Vec<TextEdit>>> {
    let edits = documents.answer(params.text_document.uri, |snapshot, cancel| {
        let dumps = snapshot.file.covered().take_while(|_| cancel.check().is_ok());
        Some(
            dumps.flat_map(|dump| snapshot.edits(dump.start(), dump.features().format())).collect(),
        )
    });
    edits.await
}
