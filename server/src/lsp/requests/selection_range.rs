//! `textDocument/selectionRange`

use nir_ide::Symbol;
use tower_lsp::lsp_types::*;

use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(snapshot: &Snapshot, positions: Vec<Position>) -> Option<Vec<SelectionRange>> {
    Some(positions.into_iter().map(|position| around(snapshot, position)).collect())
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
