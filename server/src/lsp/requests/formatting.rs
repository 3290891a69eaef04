//! `textDocument/formatting`

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::session::Session;

pub(crate) async fn handle(
    session: &Session,
    params: DocumentFormattingParams,
) -> Result<Option<Vec<TextEdit>>> {
    let edits = session.answer(params.text_document.uri, |snapshot, cancel| {
        let dumps = snapshot.file.covered().take_while(|_| cancel.check().is_ok());
        Some(
            dumps.flat_map(|dump| snapshot.edits(dump.start(), dump.features().format())).collect(),
        )
    });
    edits.await
}
