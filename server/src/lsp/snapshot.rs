//! One version of an open document.

use std::sync::{Arc, Weak};

use nir_ide::{Dump, File, Markdown};
use nir_ir::diagnostic::Span;
use tower_lsp::lsp_types::*;

use super::abilities::{Abilities, Format};

/// A place in a document that moves with edits.
#[derive(Debug, Default)]
pub(super) struct Anchor(Arc<()>);

#[derive(Clone, Debug)]
pub(super) struct Snapshot {
    pub uri: Url,
    pub version: i32,
    pub file: File,
    /// Those of the client that has it open.
    pub abilities: Abilities,
    anchors: Vec<(Weak<()>, usize)>,
}

impl Snapshot {
    pub(super) fn new(uri: Url, version: i32, file: File, abilities: Abilities) -> Self {
        Self { uri, version, file, abilities, anchors: Vec::new() }
    }

    pub(super) fn is_settings_file(&self) -> bool {
        self.uri.path_segments().and_then(|mut path| path.next_back())
            == Some(crate::config::FILE_NAME)
    }

    pub(super) fn apply(&mut self, change: &TextDocumentContentChangeEvent) {
        let span = change.range.map_or(0..self.file.text().len_bytes(), |range| self.span(range));
        let new_end = span.start + change.text.len();
        self.anchors.retain(|(anchor, _)| anchor.strong_count() > 0);
        for (_, offset) in &mut self.anchors {
            *offset =
                offset.checked_sub(span.end).map_or(new_end.min(*offset), |gap| new_end + gap);
        }
        self.file.edit(span, &change.text);
    }

    pub(super) fn add_anchor(&mut self, anchor: &Anchor, offset: usize) {
        self.anchors.push((Arc::downgrade(&anchor.0), offset));
    }

    pub(super) fn anchored(&self, anchor: &Anchor) -> Option<usize> {
        let is_it = |(own, _): &&(Weak<()>, usize)| own.as_ptr() == Arc::as_ptr(&anchor.0);
        self.anchors.iter().find(is_it).map(|&(_, offset)| offset)
    }

    pub(super) fn offset(&self, position: Position) -> usize {
        self.abilities.encoding.offset(self.file.text(), position)
    }

    pub(super) fn span(&self, range: Range) -> Span {
        self.abilities.encoding.span(self.file.text(), range)
    }

    pub(super) fn position(&self, offset: usize) -> Position {
        self.abilities.encoding.position(self.file.text(), offset)
    }

    pub(super) fn range(&self, span: Span) -> Range {
        self.abilities.encoding.range(self.file.text(), span)
    }

    /// The range of a span of the dump's own text.
    pub(super) fn range_in(&self, dump: &Dump, span: Span) -> Range {
        self.range(dump.in_file(span))
    }

    pub(super) fn location_in(&self, dump: &Dump, span: Span) -> Location {
        Location::new(self.uri.clone(), self.range_in(dump, span))
    }

    /// `edits` are of the text that starts at the offset `start`.
    pub(super) fn edits(&self, start: usize, edits: Vec<nir_ide::TextEdit>) -> Vec<TextEdit> {
        let convert = |nir_ide::TextEdit { span, text }| {
            TextEdit::new(self.range(start + span.start..start + span.end), text)
        };
        edits.into_iter().map(convert).collect()
    }

    /// Edits that a client which knows versions applies to this version only.
    pub(super) fn workspace_edit(&self, edits: Vec<TextEdit>) -> WorkspaceEdit {
        if !self.abilities.versioned_edits {
            return WorkspaceEdit::new([(self.uri.clone(), edits)].into());
        }
        let edit = TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier::new(
                self.uri.clone(),
                self.version,
            ),
            edits: edits.into_iter().map(OneOf::Left).collect(),
        };
        WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(vec![edit])),
            ..Default::default()
        }
    }

    pub(super) fn markup(&self, dump: &Dump, text: &Markdown, format: Format) -> MarkupContent {
        format.markup(text, |text| {
            text.render(|line| format!("{}#L{}", self.uri, dump.file_line(line) + 1))
        })
    }
}
