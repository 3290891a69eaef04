//! A line of a dump as it stands in the file: a prefix, a margin, indentation, content and an end.

use crate::read::{LineKind, SourceMap, TokenKind};
use nir_ir::Origin;
use nir_ir::diagnostic::Span;

/// Spaces, tabs and no-break spaces, but no line ends.
pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() && c != '\n' && c != '\r'
}

pub(super) struct Rows<'a> {
    pub text: &'a str,
    pub map: &'a SourceMap,
    /// The blanks that all lines start with: those that have no prefix, then those that have one.
    margins: [&'a str; 2],
}

impl<'a> Rows<'a> {
    /// `text` is the one that `map` was read from.
    pub(super) fn new(text: &'a str, map: &'a SourceMap) -> Self {
        let mut rows = Self { text, map, margins: [""; 2] };
        rows.margins = [false, true].map(|has_prefix| {
            let code = map.origins().filter(|&row| map.kind(row) != LineKind::Other);
            let alike = code.filter(|&row| rows.prefix(row).is_empty() != has_prefix);
            alike.map(|row| &text[rows.lead(row)]).min_by_key(|lead| lead.len()).unwrap_or_default()
        });
        rows
    }

    /// What a logger, a mailer or a diff put in front.
    pub(super) fn prefix(&self, row: Origin) -> &'a str {
        self.text[self.map.line(row).start..self.map.content(row).start].trim_end_matches(is_blank)
    }

    /// The blanks between the prefix and the content.
    pub(super) fn lead(&self, row: Origin) -> Span {
        self.map.line(row).start + self.prefix(row).len()..self.map.content(row).start
    }

    /// The part of the lead that is not indentation.
    pub(super) fn margin(&self, row: Origin) -> &'a str {
        self.margins[usize::from(!self.prefix(row).is_empty())]
    }

    /// Empty for a last line that has none.
    pub(super) fn ending(&self, row: Origin) -> &'a str {
        let line = &self.text[self.map.line(row)];
        &line[line.trim_end_matches(['\r', '\n']).len()..]
    }

    /// A whole new line that looks like `model`.
    pub(super) fn line_like(&self, model: Origin, content: &str) -> String {
        let ending = [model, Origin::at_line(0)]
            .map(|row| self.ending(row))
            .into_iter()
            .find(|end| !end.is_empty());
        let margin = if content.is_empty() && self.prefix(model).is_empty() {
            ""
        } else {
            self.margin(model)
        };
        [self.prefix(model), margin, content, ending.unwrap_or("\n")].concat()
    }

    /// The content as the reader saw it.
    pub(super) fn content(&self, row: Origin) -> &'a str {
        &self.map.text()[self.map.content(row)]
    }

    /// Whether any token of one of these kinds starts with `start`.
    pub(super) fn has_token(&self, kinds: &[TokenKind], start: &str) -> bool {
        let mut tokens = self.map.origins().flat_map(|row| self.map.tokens(row));
        tokens.any(|token| {
            kinds.contains(&token.kind) && self.map.text()[token.span].starts_with(start)
        })
    }

    /// Whether the line is the comment that lists a block's `preds` or `succs`.
    pub(super) fn lists(&self, row: Origin, edges: &str) -> bool {
        let comment = self.content(row).trim_start_matches(['/', '*', ' ']);
        self.map.kind(row) == LineKind::Other
            && comment.strip_prefix(edges).is_some_and(|rest| rest.starts_with(':'))
    }
}
