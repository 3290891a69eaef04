//! What the features return. Spans are bytes of the dump's own text, and lines count from zero
//! within the dump; the server moves both to their place in the file.

use itertools::Itertools;

use super::{Markdown, TextEdit};
use nir_ir::diagnostic::{Diagnostic, Span};

/// An explanation of the text at `span`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub span: Span,
    pub contents: Markdown,
}

/// A label that editors show within a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub offset: usize,
    pub label: String,
    pub tooltip: Option<Markdown>,
}

impl Hint {
    /// VS Code cuts a hint that has more characters.
    pub(crate) const MAX_LABEL: usize = 42;

    /// Shortens a label that is too long.
    pub(crate) fn new(offset: usize, label: impl Into<String>, tooltip: Option<Markdown>) -> Self {
        let mut label: String = label.into();
        if label.chars().count() > Self::MAX_LABEL {
            label = label.chars().take(Self::MAX_LABEL - 1).chain(['…']).collect();
        }
        Self { offset, label, tooltip }
    }
}

/// A quick fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub title: String,
    pub edits: Vec<TextEdit>,
    /// The diagnostic that it removes.
    pub fixes: Option<Diagnostic>,
}

/// One place where a name is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub span: Span,
    pub access: Access,
}

/// What a [`Reference`] does with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Declare,
    Write,
    Read,
}

/// An entry of the outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub detail: Option<String>,
    pub kind: SymbolKind,
    pub span: Span,
    /// Where the cursor goes. It lies within `span`.
    pub name_span: Span,
    pub children: Vec<Symbol>,
}

impl Symbol {
    /// Outlines stop at this depth, since trees are written out and dropped by recursion.
    pub const MAX_DEPTH: usize = 24;
}

/// What a [`Symbol`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Shader,
    Pass,
    Function,
    Variable,
    Constant,
    Branch,
    Loop,
}

/// Lines that can be folded away. The first stays visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub first_line: u32,
    pub last_line: u32,
}

/// A word to colour. Tokens come in order, do not overlap, and stay within a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub span: Span,
    pub kind: TokenKind,
    pub is_declaration: bool,
    pub is_divergent: bool,
}

/// The standard semantic token types that are in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum TokenKind {
    Keyword,
    Type,
    /// An opcode, or a function's name.
    Function,
    /// An intrinsic.
    Macro,
    /// A value or a register.
    Variable,
    /// A declared variable.
    Parameter,
    /// A header field, the key of an index, or a swizzle.
    Property,
    EnumMember,
    /// A block or a label.
    Namespace,
    Number,
    String,
    Comment,
    Operator,
}

impl TokenKind {
    /// The protocol's names, in the order of the variants.
    pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;
}

/// A word that could stand at the cursor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    /// One short line, such as a signature.
    pub detail: Option<String>,
    pub documentation: Option<Markdown>,
    /// The text that the label replaces. It holds the cursor.
    pub replaces: Span,
}

impl Completion {
    pub(crate) fn new(label: impl Into<String>, kind: CompletionKind, replaces: Span) -> Self {
        Self { label: label.into(), kind, detail: None, documentation: None, replaces }
    }
}

/// What a [`Completion`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Opcode,
    Value,
    Key,
    Keyword,
}

/// The operands of the instruction at the cursor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub label: String,
    /// Spans of `label`.
    pub parameters: Vec<Span>,
    pub active_parameter: Option<usize>,
    pub documentation: Option<Markdown>,
}

impl Signature {
    /// Adds them to the label, with commas between.
    pub(crate) fn add_parameters(&mut self, parameters: impl IntoIterator<Item = String>) {
        for (index, parameter) in parameters.into_iter().enumerate() {
            self.label += if index == 0 { "" } else { ", " };
            self.parameters.push(self.label.len()..self.label.len() + parameter.len());
            self.label += &parameter;
        }
    }
}

/// The first span, and each later one that is wider than the last that was kept and holds it.
pub(crate) fn widening(spans: impl Iterator<Item = Span>) -> impl Iterator<Item = Span> {
    spans.dedup_by(|inner, span| span == inner || inner.start < span.start || span.end < inner.end)
}

/// A line of text above a line of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lens {
    pub line: u32,
    pub title: String,
    /// What a click opens.
    pub opens: Option<super::PreviewKind>,
}
