//! `textDocument/hover`

use nir_ide::Dump;
use tower_lsp::lsp_types::*;

use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(snapshot: &Snapshot, dump: &Dump, offset: usize) -> Option<Hover> {
    let hover = dump.features().hover(offset)?;
    let contents = snapshot.markup(dump, &hover.contents, snapshot.abilities.hover_format);
    let range = Some(snapshot.range_in(dump, hover.span));
    Some(Hover { contents: HoverContents::Markup(contents), range })
}
