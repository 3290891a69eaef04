//! `textDocument/inlayHint`

use nir_ide::{Dump, Hint};
use nir_ir::cancel::Cancel;
use tower_lsp::lsp_types::*;

use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(snapshot: &Snapshot, range: Range, cancel: &Cancel) -> Option<Vec<InlayHint>> {
    let (span, mut hints) = (snapshot.span(range), Vec::new());
    for dump in snapshot.file.dumps_in(span.clone()) {
        cancel.check().ok()?;
        let own = dump.features().hints(dump.within(span.clone()));
        hints.extend(own.into_iter().map(|hint| convert(snapshot, &dump, hint)));
    }
    Some(hints)
}

fn convert(snapshot: &Snapshot, dump: &Dump, hint: Hint) -> InlayHint {
    let offset = dump.start() + hint.offset;
    let text = snapshot.file.text();
    let is_word = |offset| text.get_byte(offset).is_some_and(|byte| !byte.is_ascii_whitespace());
    InlayHint {
        position: snapshot.position(offset),
        label: hint.label.into(),
        kind: None,
        text_edits: None,
        tooltip: hint
            .tooltip
            .map(|tooltip| snapshot.markup(dump, &tooltip, snapshot.abilities.hover_format).into()),
        padding_left: Some(offset.checked_sub(1).is_some_and(is_word)),
        padding_right: Some(is_word(offset)),
        data: None,
    }
}
