//! `textDocument/semanticTokens`, for a range or all of a document

use nir_ir::cancel::Cancel;
use tower_lsp::lsp_types::*;

use crate::lsp::snapshot::Snapshot;

/// In the order of their bits.
pub(crate) const MODIFIERS: [&str; 2] = ["declaration", "divergent"];

pub(crate) fn handle(
    snapshot: &Snapshot,
    range: Option<Range>,
    cancel: &Cancel,
) -> Option<SemanticTokens> {
    let span = range.map_or(0..snapshot.file.text().len_bytes(), |range| snapshot.span(range));
    let mut placed = Vec::new();
    for dump in snapshot.file.dumps_in(span.clone()) {
        cancel.check().ok()?;
        for token in dump.features().tokens(dump.within(span.clone())) {
            let Range { start, end } = snapshot.range_in(&dump, token.span.clone());
            // A mailer may have wrapped the line within the token.
            placed.extend((start.line == end.line).then_some((start, end, token)));
        }
    }
    // The dumps of two threads may overlap.
    placed.sort_by_key(|&(start, ..)| start);
    let (mut data, mut previous) = (Vec::new(), Position::default());
    for (start, end, token) in placed {
        let from = if start.line == previous.line { previous.character } else { 0 };
        data.push(SemanticToken {
            delta_line: start.line - previous.line,
            delta_start: start.character - from,
            length: end.character - start.character,
            token_type: token.kind as u32,
            token_modifiers_bitset: u32::from(token.is_declaration)
                | u32::from(token.is_divergent) << 1,
        });
        previous = start;
    }
    Some(SemanticTokens { result_id: None, data })
}
