//! `textDocument/selectionRange`

use nir_ide::Symbol;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::documents::Documents;
use crate::lsp::snapshot::Snapshot;

pub(crate) async fn handle(
    documents: &Documents,
    params: SelectionRangeParams,
) -> Result<Option<Vec<SelectionRange>>> {
    let ranges = documents.answer(params.text_document.uri, |snapshot, _| {
        Some(params.positions.into_iter().map(|position| around(snapshot, position)).collect())
    });
    ranges.await
}

fn around(snapshot: &Snapshot, position: Position) -> SelectionRange {
    let (offset, mut spans) = (snapshot.offset(position), Vec::new());
    if let Some(dump) = snapshot.file.dump_at(offset) {
        let inner = dump.features().selection(offset - dump.start());
        spans.extend(inner.into_iter().take(Symbol::MAX_DEPTH).map(|span| dump.in_file(span)));
        spans.push(dump.region().span.clone());
        spans.dedup();
    }
    let nested = spans.into_iter().rfold(None, |parent: Option<SelectionRange>, span| {
        Some(SelectionRange { range: snapshot.range(span), parent: parent.map(Box::new) })
    });
    nested.unwrap_or(SelectionRange { range: snapshot.range(offset..offset), parent: None })
}
