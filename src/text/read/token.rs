//! The kinds of lines and tokens that the grammar tells apart.

use std::ops::Range;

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

/// The value that a line defines, as in `%7`, and its name, if the grammar cannot be trusted with that.
pub(super) fn odd_label<'a>(line: &'a str, tokens: &[LineToken]) -> Option<(&'a str, &'a str)> {
    let def = tokens.iter().find(|token| token.kind == TokenKind::Def)?;
    let (label, _) = line[def.end as usize..].strip_prefix('.')?.split_once(" = ")?;
    let label = label.trim_end();
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.@:#-".contains(&byte);
    (!label.bytes().all(is_plain) || label.ends_with('-')).then(|| (&line[def.span()], label))
}
