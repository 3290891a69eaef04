//! `textDocument/definition` and `textDocument/declaration`

use itertools::Itertools;
use nir_ide::{Access, Dump};
use tower_lsp::lsp_types::*;

use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(
    snapshot: &Snapshot,
    dump: &Dump,
    offset: usize,
) -> Option<GotoDefinitionResponse> {
    let spans = dump.features().definitions(offset).into_iter();
    Some(spans.map(|span| snapshot.location_in(dump, span)).collect_vec().into())
}

pub(crate) fn declaration(
    snapshot: &Snapshot,
    dump: &Dump,
    offset: usize,
) -> Option<GotoDefinitionResponse> {
    let mut references = dump.features().references(offset).into_iter();
    let declaration = references.find(|reference| reference.access == Access::Declare)?;
    Some(vec![snapshot.location_in(dump, declaration.span)].into())
}
