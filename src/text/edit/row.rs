//! A line of a dump as it stands in the file: a prefix, a margin, indentation, content and an end.

use std::borrow::Cow;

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

    /// Where the content is, also of a line that the grammar does not get to see.
    pub(super) fn span(&self, row: Origin) -> Span {
        self.hidden(row).unwrap_or_else(|| self.map.content(row))
    }

    fn hidden(&self, row: Origin) -> Option<Span> {
        let has_no_token = self.map.content(row).is_empty();
        has_no_token.then(|| self.map.passage(row).or_else(|| self.map.gap(row)))?
    }

    /// What a logger, a mailer or a diff put in front.
    pub(super) fn prefix(&self, row: Origin) -> &'a str {
        self.text[self.map.line(row).start..self.span(row).start].trim_end_matches(is_blank)
    }

    /// The blanks between the prefix and the content.
    pub(super) fn lead(&self, row: Origin) -> Span {
        self.map.line(row).start + self.prefix(row).len()..self.span(row).start
    }

    /// The part of the lead that is not indentation.
    pub(super) fn margin(&self, row: Origin) -> &'a str {
        self.margins[usize::from(!self.prefix(row).is_empty())]
    }

    /// The lead less the margin.
    pub(super) fn indentation(&self, row: Origin) -> &'a str {
        let lead = &self.text[self.lead(row)];
        lead.strip_prefix(self.margin(row)).unwrap_or(lead)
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
        match self.hidden(row) {
            Some(hidden) => &self.text[hidden],
            None => &self.map.text()[self.map.content(row)],
        }
    }

    /// The content as a person sees it. Masking leaves a space for each byte of a no-break space, of
    /// a colour code, or between the parts of a wrapped line.
    pub(super) fn visible(&self, row: Origin) -> Cow<'a, str> {
        let (span, masked) = (self.span(row), self.content(row));
        if self.text.get(span.clone()) == Some(masked) {
            return masked.into();
        }
        let (mut visible, mut start) = (String::new(), span.start);
        for run in masked.as_bytes().chunk_by(|a, b| (*a == b' ') == (*b == b' ')) {
            let (own, end) =
                (start - span.start..start - span.start + run.len(), start + run.len());
            match self.text.get(start..end).filter(|written| !written.contains(['\n', '\r'])) {
                _ if run[0] != b' ' => visible += &masked[own],
                Some(written) => {
                    visible.extend(written.chars().filter(|&c| is_blank(c)).map(|_| ' '))
                }
                None => visible.push(' '),
            }
            start = end;
        }
        visible.into()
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
