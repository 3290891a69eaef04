//! Changes to a dump's text that leave the rest of it, and the log around it, as it is.

mod format;
mod model;
mod plan;
mod rewrite;
mod row;

pub use format::format;
pub use rewrite::{conversion, reprint, rewrite};

use nir_ir::diagnostic::Span;

/// A replacement. The edits of one change are in order, do not overlap, and all refer to the text
/// before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub span: Span,
    pub text: String,
}

impl TextEdit {
    /// Replaces `span` with `text`.
    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }
}

/// `text` after the edits of one change.
pub fn apply(text: &str, edits: &[TextEdit]) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        result.extend([&text[copied..edit.span.start], &edit.text]);
        copied = edit.span.end;
    }
    result + &text[copied..]
}

/// Sorts edits, and joins those that touch. Two at one place keep their order.
fn merged(mut edits: Vec<TextEdit>) -> Vec<TextEdit> {
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    edits.dedup_by(|next, previous| {
        let touches = previous.span.end == next.span.start;
        if touches {
            previous.span.end = next.span.end;
            previous.text += &next.text;
        }
        touches
    });
    edits
}
