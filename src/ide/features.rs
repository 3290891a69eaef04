//! What an editor can ask of one dump, in either language.

use std::fmt::Debug;

use super::{Action, Completion, Fold, Hint, Hover, Reference, Signature, Symbol, TextEdit, Token};
use nir_ir::diagnostic::{Diagnostic, Span};

/// Offsets and spans are bytes of the dump's own text. An offset may be the text's length.
pub trait Features: Debug + Send + Sync {
    /// Errors, warnings and hints for the whole dump.
    fn diagnostics(&self) -> &[Diagnostic];

    /// The hints on the lines that `span` touches.
    fn hints(&self, span: Span) -> Vec<Hint>;

    /// What is known of the name, opcode or constant at `offset`.
    fn hover(&self, offset: usize) -> Option<Hover>;

    /// Where the name at `offset` gets its value.
    fn definitions(&self, offset: usize) -> Vec<Span>;

    /// Every place of the name at `offset`, that one included, in order.
    fn references(&self, offset: usize) -> Vec<Reference>;

    /// The edits that give the name at `offset` a new one, or the reason why it cannot have it.
    fn rename(&self, offset: usize, new_name: &str) -> Result<Vec<TextEdit>, String>;

    /// The outline below the dump's own entry.
    fn symbols(&self) -> Vec<Symbol>;

    /// The folds within the dump.
    fn folds(&self) -> Vec<Fold>;

    /// Ever larger spans around `offset`.
    fn selection(&self, offset: usize) -> Vec<Span>;

    /// The tokens on the lines that `span` touches.
    fn tokens(&self, span: Span) -> Vec<Token>;

    /// What may be typed at `offset`.
    fn completions(&self, offset: usize) -> Vec<Completion>;

    /// The signature of the instruction whose operands are being typed at `offset`.
    fn signature(&self, offset: usize) -> Option<Signature>;

    /// The edits that bring the dump into Mesa's layout.
    fn format(&self) -> Vec<TextEdit>;

    /// The quick fixes for what `span` touches.
    fn actions(&self, span: Span) -> Vec<Action>;

    /// Counts for a code lens, such as `19 instructions · 3 temporaries`.
    fn summary(&self) -> String;
}
