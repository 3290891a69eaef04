//! What editors and the command line show, as plain data in byte offsets.
//!
//! A [`File`] is one version of a text. Each of its dumps is analysed when it is first asked for,
//! into a [`NirView`] or a [`tgsi::TgsiView`], and both offer the same [`Features`].

pub mod amd;
pub mod rules;
pub mod tgsi;

mod features;
mod file;
mod log;
mod markdown;
mod nir;
mod pass_completion;
mod preview_kind;
mod refusal;
mod results;
mod source;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use features::Features;
pub use file::{Assumptions, Choice, Dump, File, Preview};
pub use log::{Direction, DumpRow, Link, LogView, NextStep, Question, Report, ShaderRow, Side};
pub use markdown::Markdown;
pub use nir::{NirView, is_faded};
use nir_ir::diagnostic::counted;
pub use nir_text::edit::TextEdit;
pub use pass_completion::complete_pass;
pub use preview_kind::{Counterexample, LaneSetup, PreviewKind};
pub use refusal::Refusal;
pub use results::{
    Access, Action, Completion, CompletionKind, Fold, Hint, Hover, Lens, Reference, Signature,
    Symbol, SymbolKind, Token, TokenKind,
};
pub use source::source_text;

/// A panic costs only its own request, so a poisoned lock is taken like any other.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
