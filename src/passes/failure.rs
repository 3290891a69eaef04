//! Why a pass, or a pipeline of them, has no result.

use nir_analysis::validate;
use nir_ir::cancel::Cancelled;
use nir_ir::diagnostic::Severity;
use nir_ir::{Problem, Shader};

/// Why there is no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Cancelled,
    Problems(Vec<Problem>),
}

impl From<Cancelled> for Failure {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

impl From<Vec<Problem>> for Failure {
    fn from(problems: Vec<Problem>) -> Self {
        Self::Problems(problems)
    }
}

pub(super) fn errors(shader: &Shader) -> Vec<Problem> {
    validate(shader).into_iter().filter(|problem| problem.severity == Severity::Error).collect()
}
