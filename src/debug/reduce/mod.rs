//! Makes a shader, or the two dumps around a faulty pass, as small as a test allows.
//!
//! `search` tries many edits at once and then fewer, and keeps what is valid, smaller and accepted.
//! `alone` proposes edits for a test of the user's. `together` proposes the same edit to both dumps
//! of a pair, and is its own test.

mod alone;
mod edit;
mod flow;
mod repair;
mod search;
mod together;
mod trail;
mod twins;

use itertools::Itertools;
use nir_ir::cancel::Cancelled;
use nir_ir::diagnostic::counted;
use serde::Serialize;

pub use self::alone::reduce;
pub use self::together::reduce_pair;
use crate::Difference;

/// How far a reduction has come.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Progress {
    /// The candidates that were tested.
    pub tests: usize,
    /// For each shader, how many values it had and has.
    pub values: Vec<Shrinkage>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Shrinkage {
    pub from: usize,
    pub to: usize,
}

/// The smallest that was found.
#[derive(Clone, Debug, Serialize)]
pub struct Reduction {
    /// A dump, or a log of two.
    pub text: String,
    #[serde(flatten)]
    pub progress: Progress,
    /// False if it was cancelled, so that a smaller one may exist.
    pub finished: bool,
    /// Of a pair: inputs on which the two still differ, with lines of `text`.
    pub counterexample: Option<Difference>,
}

/// Why a reduction cannot start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Irreducible {
    #[error("lines of the shader are missing, so no candidate would be valid")]
    Excerpt,
    #[error("the shader is not valid")]
    Invalid,
    #[error("the test rejects the original shader")]
    Rejected,
    #[error("the two dumps alone do not differ: {0}")]
    NoDifference(String),
    #[error("the second dump is TGSI; `reduce --test` can shrink the NIR before it")]
    Tgsi,
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [from, to] = [|own: &Shrinkage| own.from, |own: &Shrinkage| own.to]
            .map(|count| self.values.iter().map(count).join(" and "));
        write!(f, "from {from} values to {to}, in {}", counted(self.tests, "test"))
    }
}
