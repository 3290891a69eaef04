//! `textDocument/hover`

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::documents::Documents;

pub(crate) async fn handle(
    documents: &Documents,
    at: TextDocumentPositionParams,
) -> Result<Option<Hover>> {
    let hover = documents.look_up(at, |snapshot, dump, offset| {
        let hover = dump.features().hover(offset)?;
        Some(Hover {
            contents: HoverContents::Markup(snapshot.markup(
                dump,
                &hover.contents,
                snapshot.abilities.hover_format,
            )),
            range: Some(snapshot.range_in(dump, hover.span)),
        })
    });
    hover.await
}
