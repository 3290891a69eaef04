//! Between the protocol's positions and byte offsets.

use nir_ir::diagnostic::Span;
use ropey::{Rope, RopeSlice};
use tower_lsp::lsp_types::{Position, Range};

/// What a position's `character` counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    /// A position past its line or the text means their end; one inside a character, its start.
    pub(super) fn offset(self, text: &Rope, position: Position) -> usize {
        let Some(line) = text.get_line(position.line as usize) else { return text.len_bytes() };
        let (line, column) = (without_line_end(line), position.character as usize);
        let character = match self {
            Self::Utf8 => line.byte_to_char(column.min(line.len_bytes())),
            Self::Utf16 => line.utf16_cu_to_char(column.min(line.len_utf16_cu())),
        };
        text.line_to_byte(position.line as usize) + line.char_to_byte(character)
    }

    pub(super) fn span(self, text: &Rope, range: Range) -> Span {
        let (start, end) = (self.offset(text, range.start), self.offset(text, range.end));
        start.min(end)..start.max(end)
    }

    pub(super) fn range(self, text: &Rope, span: Span) -> Range {
        let start = self.position(text, span.start);
        Range::new(start, if span.is_empty() { start } else { self.position(text, span.end) })
    }

    pub(super) fn position(self, text: &Rope, offset: usize) -> Position {
        let offset = offset.min(text.len_bytes());
        let line = text.byte_to_line(offset);
        let units = |offset| match self {
            Self::Utf16 if text.len_chars() != text.len_bytes() => {
                text.char_to_utf16_cu(text.byte_to_char(offset))
            }
            _ => offset,
        };
        Position::new(line as u32, (units(offset) - units(text.line_to_byte(line))) as u32)
    }
}

fn without_line_end(line: RopeSlice<'_>) -> RopeSlice<'_> {
    let backwards = line.chars_at(line.len_chars()).reversed();
    line.slice(..line.len_chars() - backwards.take_while(|c| matches!(c, '\r' | '\n')).count())
}

/// The empty range at the start of a line.
pub(super) fn line_start(line: u32) -> Range {
    Range::new(Position::new(line, 0), Position::new(line, 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_the_agreed_units() {
        let text = Rope::from_str("a\r\n😀é!\n");
        for (encoding, column) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3)] {
            assert_eq!(encoding.offset(&text, Position::new(1, column)), 9);
            assert_eq!(encoding.position(&text, 9), Position::new(1, column));
        }
    }

    #[test]
    fn positions_that_do_not_exist_are_moved_back() {
        let text = Rope::from_str("a\r\n😀");
        for encoding in [Encoding::Utf8, Encoding::Utf16] {
            let offset = |line, column| encoding.offset(&text, Position::new(line, column));
            assert_eq!([offset(0, 9), offset(1, 1), offset(1, 9), offset(9, 0)], [1, 3, 7, 7]);
        }
    }
}
