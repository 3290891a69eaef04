//! Runs tree-sitter over whole lines, and flattens its tree into the tokens of each line.
//!
//! A tree lives only until its tokens are taken. A line's syntax does not depend on which digits it
//! has. Most lines differ from an earlier one in nothing else, and share its tokens without being parsed.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use tree_sitter::{Language, Parser};

use super::token::{LineKind, LineToken, TokenKind};

/// How many bytes of patterns a thread remembers.
const REMEMBERED_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
enum Node {
    Group,
    Statement(LineKind),
    Token(TokenKind),
    /// `div loop` or `con block`.
    MarkedKeyword,
}

static LANGUAGE: LazyLock<Language> = LazyLock::new(|| tree_sitter_nir::LANGUAGE_NIR.into());

/// The meaning of each of the grammar's node kinds, by id.
static NODES: LazyLock<Vec<Node>> = LazyLock::new(|| {
    let node = |id| {
        let name = LANGUAGE.node_kind_for_id(id).unwrap_or_default();
        match (name, name.parse(), LANGUAGE.node_kind_is_named(id)) {
            ("source_file" | "block", _, true) => Node::Group,
            ("marked_keyword", ..) => Node::MarkedKeyword,
            (_, Ok(kind), true) => Node::Statement(kind),
            _ => Node::Token(name.parse().unwrap_or(TokenKind::Keyword)),
        }
    };
    (0..LANGUAGE.node_kind_count() as u16).map(node).collect()
});

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&LANGUAGE).expect("the grammar fits the library");
        parser
    });
    static PATTERNS: RefCell<Patterns> = RefCell::default();
}

/// The tokens of each line, shared with the earlier lines that differ only in their digits.
pub(super) fn tokens_by_pattern(text: &str) -> Vec<Tokenized> {
    PATTERNS.with_borrow_mut(|patterns| patterns.look_up(&pattern_of(text)))
}

/// The text with all digits alike, but for that of `0x`, the only one that the grammar names.
fn pattern_of(text: &str) -> Vec<u8> {
    let bytes = text.as_bytes();
    let is_any_digit =
        |byte: u8, next: u8| byte.is_ascii_digit() & ((byte != b'0') | (next != b'x'));
    let mut pattern = bytes.to_vec();
    for (byte, &next) in pattern.iter_mut().zip(bytes.get(1..).unwrap_or_default()) {
        *byte = if is_any_digit(*byte, next) { b'1' } else { *byte };
    }
    pattern
}

/// What the grammar makes of a line.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tokenized {
    pub(super) kind: LineKind,
    pub(super) tokens: Arc<[LineToken]>,
}

/// The lines that were parsed lately.
#[derive(Default)]
struct Patterns {
    indices: FxHashMap<Box<[u8]>, usize>,
    parsed: Vec<Tokenized>,
    bytes: usize,
}

impl Patterns {
    /// Gives each line of a pattern, and parses those that are new in one go.
    fn look_up(&mut self, pattern: &[u8]) -> Vec<Tokenized> {
        if self.bytes > REMEMBERED_BYTES {
            *self = Self::default();
        }
        let mut new = Vec::new();
        let mut index_of = |line: &[u8]| {
            self.indices.get(line).copied().unwrap_or_else(|| {
                new.extend_from_slice(line);
                self.indices.insert(line.into(), self.indices.len());
                self.indices.len() - 1
            })
        };
        let indices: Vec<usize> = lines_of(pattern).map(|line| index_of(&pattern[line])).collect();
        if !new.is_empty() {
            self.bytes += new.len();
            self.parsed.extend(tokenize(&new));
        }
        indices.into_iter().map(|index| self.parsed[index].clone()).collect()
    }
}

pub(super) fn tokenize(text: &[u8]) -> Vec<Tokenized> {
    let tree = PARSER
        .with_borrow_mut(|parser| parser.parse(text, None))
        .expect("nothing cancels the parser");
    let mut lines = Lines { text, line: line_at(text, 0), ..Lines::default() };
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        // Error nodes have ids past the table's end.
        let meaning = NODES.get(usize::from(node.kind_id())).copied();
        let has_children = match meaning.unwrap_or(Node::Token(TokenKind::Unparsed)) {
            Node::Group => cursor.goto_first_child(),
            Node::Statement(kind) => {
                lines.reach(node.start_byte());
                lines.kind = kind;
                cursor.goto_first_child() || lines.push(TokenKind::CloseBrace, node.byte_range())
            }
            Node::Token(kind) => lines.push(kind, node.byte_range()),
            Node::MarkedKeyword => {
                let span = node.byte_range();
                let gap = memchr::memrchr2(b' ', b'\t', &text[span.clone()]);
                let keyword = span.start + gap.map_or(0, |gap| gap + 1);
                lines.push(TokenKind::Mark, span.start..keyword)
                    || lines.push(TokenKind::Keyword, keyword..span.end)
            }
        };
        while !has_children && !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                lines.reach(text.len());
                return lines.done;
            }
        }
    }
}

/// Sorts tokens into their lines.
#[derive(Default)]
struct Lines<'a> {
    text: &'a [u8],
    line: Range<usize>,
    kind: LineKind,
    tokens: Vec<LineToken>,
    done: Vec<Tokenized>,
}

impl Lines<'_> {
    fn reach(&mut self, offset: usize) {
        while self.line.end <= offset && !self.line.is_empty() {
            let kind = std::mem::take(&mut self.kind);
            self.done.push(Tokenized { kind, tokens: self.tokens.drain(..).collect() });
            self.line = line_at(self.text, self.line.end);
        }
    }

    /// Returns false, as a token has no children.
    fn push(&mut self, kind: TokenKind, span: Range<usize>) -> bool {
        self.reach(span.start);
        let written = &self.text[span.start..span.end.min(self.line.end)];
        let length =
            written.iter().rposition(|byte| !b" \t\n".contains(byte)).map_or(0, |at| at + 1);
        let start = (span.start - self.line.start) as u32;
        self.tokens.push(LineToken { kind, start, end: start + length as u32 });
        false
    }
}

fn line_at(text: &[u8], start: usize) -> Range<usize> {
    start..memchr::memchr(b'\n', &text[start..]).map_or(start, |end| start + end + 1)
}

pub(super) fn lines_of(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'\n', text)
        .scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grammar_tells_no_digits_apart() {
        let grammar = include_str!("../../../tree-sitter-nir/nir/src/grammar.json");
        let texts = grammar.lines().filter_map(|line| line.trim().strip_prefix("\"value\": \""));
        let with_digits: Vec<_> = texts.filter(|text| text.contains(char::is_numeric)).collect();
        assert!(with_digits.iter().any(|text| text.contains("0x")));
        for text in with_digits {
            assert!(!text.replace("0x", "").contains(char::is_numeric), "{text}");
        }
    }

    #[test]
    fn a_line_has_the_tokens_of_its_pattern() {
        let text =
            "32x4 %20 = fadd %0.x, 0x7f\n32x4 %91 = fadd %3.x, 1x7f\n32x4 %91 = fadd %3.x, 0x2f\n";
        assert_eq!(Patterns::default().look_up(&pattern_of(text)), tokenize(text.as_bytes()));
    }
}
