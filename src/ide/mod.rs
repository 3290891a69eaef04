//! What editors and the command line show, as plain data in byte offsets.

pub mod amd;
pub mod debug;
pub mod tgsi;

mod features;
mod markdown;
mod preview_kind;
mod results;

pub use features::Features;
pub use markdown::Markdown;
pub use preview_kind::PreviewKind;
pub use results::{
    Access, Action, Completion, CompletionKind, Fold, Hint, Hover, Lens, Reference, Signature,
    Symbol, SymbolKind, TextEdit, Token, TokenKind,
};
