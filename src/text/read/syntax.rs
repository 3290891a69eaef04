//! Runs tree-sitter over whole lines, and flattens its tree into the tokens of each line.
//!
//! No line's syntax depends on another's, so lines are parsed in batches, on all cores, and a
//! tree lives only until its tokens are taken.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

use rayon::prelude::*;
use tree_sitter::{Language, Parser};

use super::decode::decode;
use super::statement::{LineSpan, Statement};

/// The size of a batch of lines: large enough to be worth a thread, and small enough that its
/// tree stays in the cache.
const BATCH_BYTES: usize = 16 << 10;

/// What a line is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum LineKind {
    /// Blank, a comment, a validator's note, or text that is not NIR.
    #[default]
    #[strum(disabled)]
    Other,
    HeaderField,
    Variable,
    RegisterDeclaration,
    Function,
    Impl,
    Preamble,
    BlockHeader,
    If,
    Else,
    Loop,
    ContinueConstruct,
    End,
    Instruction,
}

/// What a token is, named as in the grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TokenKind {
    /// A header field's key, with its colon.
    Key,
    /// A header field's value.
    Text,
    Qualifier,
    Interpolation,
    /// A word of a variable's access, format, precision or type.
    Declarator,
    Location,
    Initializer,
    /// A variable's name, without `&`.
    VariableName,
    /// A function's name.
    Name,
    #[strum(serialize = "signature", serialize = "parameters")]
    Signature,
    BlockName,
    Hint,
    Mark,
    Size,
    /// `%7` or `ssa_7` where it is defined.
    Def,
    /// `%7` or `ssa_7` where it is used.
    Value,
    Register,
    WrittenRegister,
    /// A swizzle, write mask or value's name, with its dot.
    Suffix,
    InlineConstant,
    Constant,
    Number,
    ResultType,
    /// An ALU or texture opcode, with its suffixes.
    Opcode,
    /// With its `@`, if it has one.
    IntrinsicName,
    LoadConst,
    Undefined,
    Phi,
    DerefKind,
    Jump,
    Goto,
    Call,
    /// One `key=value`, or an old dump's comment that holds one.
    Index,
    Role,
    Offsets,
    Word,
    Field,
    Cast,
    DerefType,
    DerefDetail,
    Elision,
    #[strum(serialize = "comment", serialize = "pass_flags")]
    Comment,
    Note,
    #[strum(serialize = "unparsed", serialize = "ERROR")]
    Unparsed,
    #[strum(serialize = "(", serialize = "(*", serialize = "(indirect")]
    OpenParen,
    #[strum(serialize = ")")]
    CloseParen,
    #[strum(serialize = "[")]
    OpenBracket,
    #[strum(serialize = "]")]
    CloseBracket,
    #[strum(serialize = "{")]
    OpenBrace,
    #[strum(serialize = "}")]
    CloseBrace,
    #[strum(serialize = "abs(")]
    Abs,
    #[strum(serialize = ",")]
    Comma,
    #[strum(serialize = ":")]
    Colon,
    #[strum(serialize = ";")]
    Semicolon,
    #[strum(serialize = "=")]
    Equals,
    #[strum(serialize = "-")]
    Minus,
    #[strum(serialize = "+")]
    Plus,
    #[strum(serialize = "*")]
    Star,
    #[strum(serialize = "&")]
    Ampersand,
    /// Any other fixed word, such as `block` or `decl_var`.
    #[strum(disabled)]
    Keyword,
}

/// A token, placed from the start of its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LineToken {
    pub(super) kind: TokenKind,
    pub(super) start: u32,
    pub(super) end: u32,
}

impl LineToken {
    pub(super) fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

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
}

/// One statement for each line. The last line must end in `\n` like the others.
pub(super) fn parse(text: &str) -> Vec<Statement> {
    let mut rest = text;
    let batches = std::iter::from_fn(|| {
        let least = BATCH_BYTES.min(rest.len().checked_sub(1)?);
        let end = memchr::memchr(b'\n', &rest.as_bytes()[least..])? + least + 1;
        let batch;
        (batch, rest) = rest.split_at(end);
        Some(batch)
    });
    match batches.collect::<Vec<_>>().as_slice() {
        [batch] => parse_batch(batch),
        batches => batches.par_iter().flat_map_iter(|batch| parse_batch(batch)).collect(),
    }
}

fn parse_batch(text: &str) -> Vec<Statement> {
    parse_into(Lines::new(text, &[]), text.as_bytes())
}

/// Parses one line as if `_` stood in the places of `hidden`.
pub(super) fn parse_hiding(line: &str, hidden: Vec<LineSpan>) -> Statement {
    let mut shown = line.as_bytes().to_vec();
    hidden.iter().for_each(|span| shown[span.start as usize..span.end as usize].fill(b'_'));
    parse_into(Lines::new(line, &hidden), &shown).swap_remove(0)
}

/// The grammar sees `shown`, which is as long as the text of the lines.
fn parse_into(mut lines: Lines, shown: &[u8]) -> Vec<Statement> {
    let text = lines.text;
    let tree = PARSER
        .with_borrow_mut(|parser| parser.parse(shown, None))
        .expect("nothing cancels the parser");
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
                let keyword =
                    span.start + text[span.clone()].rfind([' ', '\t']).map_or(0, |gap| gap + 1);
                lines.push(TokenKind::Mark, span.start..keyword)
                    || lines.push(TokenKind::Keyword, keyword..span.end)
            }
        };
        while !has_children && !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                lines.reach(text.len());
                return lines.statements;
            }
        }
    }
}

/// Collects tokens, and decodes each line once they have passed it.
struct Lines<'a> {
    text: &'a str,
    hidden: &'a [LineSpan],
    line: Range<usize>,
    kind: LineKind,
    tokens: Vec<LineToken>,
    statements: Vec<Statement>,
}

impl<'a> Lines<'a> {
    fn new(text: &'a str, hidden: &'a [LineSpan]) -> Self {
        let line = line_at(text, 0);
        Self {
            text,
            hidden,
            line,
            kind: LineKind::Other,
            tokens: Vec::new(),
            statements: Vec::new(),
        }
    }

    fn reach(&mut self, offset: usize) {
        while self.line.end <= offset && !self.line.is_empty() {
            let kind = std::mem::take(&mut self.kind);
            self.statements.push(decode(
                &self.text[self.line.clone()],
                kind,
                &self.tokens,
                self.hidden,
            ));
            self.tokens.clear();
            self.line = line_at(self.text, self.line.end);
        }
    }

    /// Returns false, as a token has no children.
    fn push(&mut self, kind: TokenKind, span: Range<usize>) -> bool {
        self.reach(span.start);
        let written =
            self.text[span.start..span.end.min(self.line.end)].trim_end_matches([' ', '\t', '\n']);
        let start = (span.start - self.line.start) as u32;
        self.tokens.push(LineToken { kind, start, end: start + written.len() as u32 });
        false
    }
}

fn line_at(text: &str, start: usize) -> Range<usize> {
    start..memchr::memchr(b'\n', &text.as_bytes()[start..]).map_or(start, |end| start + end + 1)
}
