//! `textDocument/completion`

use nir_ide::{Completion, CompletionKind};
use tower_lsp::lsp_types::*;

use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(snapshot: &Snapshot, position: Position) -> Option<CompletionResponse> {
    let offset = snapshot.offset(position);
    let (start, found) = if snapshot.is_settings_file() {
        let text = snapshot.file.text();
        (0, nir_ide::complete_pass(&text.byte_slice(..offset).to_string()))
    } else {
        let dump = snapshot.file.dump_at(offset)?;
        (dump.start(), dump.features().completions(offset - dump.start()))
    };
    let items = found.into_iter().enumerate();
    let items = items.map(|(rank, item)| convert(snapshot, start, rank, item)).collect();
    // The library leaves out what does not match the text so far.
    Some(CompletionList { is_incomplete: true, items }.into())
}

fn convert(snapshot: &Snapshot, start: usize, rank: usize, item: Completion) -> CompletionItem {
    let range = snapshot.range(start + item.replaces.start..start + item.replaces.end);
    let markup = |text: nir_ide::Markdown| {
        snapshot.abilities.completion_format.markup(&text, ToString::to_string)
    };
    CompletionItem {
        kind: Some(match item.kind {
            CompletionKind::Opcode => CompletionItemKind::FUNCTION,
            CompletionKind::Value => CompletionItemKind::VARIABLE,
            CompletionKind::Key => CompletionItemKind::PROPERTY,
            CompletionKind::Keyword => CompletionItemKind::KEYWORD,
        }),
        detail: item.detail,
        documentation: item.documentation.map(markup).map(Documentation::MarkupContent),
        sort_text: Some(format!("{rank:05}")),
        text_edit: Some(TextEdit::new(range, item.label.clone()).into()),
        label: item.label,
        ..Default::default()
    }
}
