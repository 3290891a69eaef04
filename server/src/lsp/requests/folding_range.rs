//! `textDocument/foldingRange`

use nir_ide::Fold;
use tower_lsp::lsp_types::*;

use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(snapshot: &Snapshot) -> Option<Vec<FoldingRange>> {
    let convert = |fold: Fold| FoldingRange {
        start_line: fold.first_line,
        end_line: fold.last_line,
        ..Default::default()
    };
    Some(snapshot.file.folds().into_iter().map(convert).collect())
}
