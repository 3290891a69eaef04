//! The answer to what cannot be done.

use nir_ir::diagnostic::Diagnostic;

/// Why there is no preview or edit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    pub reason: String,
    /// Places in the file that are in the way, and have no diagnostic otherwise.
    pub diagnostics: Vec<Diagnostic>,
}

impl Refusal {
    /// A refusal that points at no place.
    pub fn new(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), diagnostics: Vec::new() }
    }
}
