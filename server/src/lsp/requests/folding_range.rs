//! `textDocument/foldingRange`

use nir_ide::Fold;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::documents::Documents;

pub(crate) async fn handle(
    documents: &Documents,
    params: FoldingRangeParams,
) -> Result<Option<Vec<FoldingRange>>> {
    let convert = |fold: Fold| FoldingRange {
        start_line: fold.first_line,
        end_line: fold.last_line,
        ..Default::default()
    };
    let folds = documents.answer(params.text_document.uri, move |snapshot, _| {
        Some(snapshot.file.folds().into_iter().map(convert).collect())
    });
    folds.await
}
