//! What divergence has to say about a dump: marks that differ, and missing non-uniform flags.

use super::{Divergence, Freshness, MarkCount};
use nir_ir::diagnostic::Severity;
use nir_ir::{Origin, Problem, Shader};
use nir_settings::divergence::DivergenceOption::{AcrossSubgroups, Vertex};

/// The code of the summary of marks that differ.
pub const STALE_MARKS: &str = "stale-marks";

impl Divergence {
    /// A summary of the marks that differ, on the dump's first line, and each divergent resource
    /// index that lacks its non-uniform flag. None of them is an error.
    pub fn problems(&self, shader: &Shader) -> Vec<Problem> {
        let mut problems = Vec::from_iter(self.differing_marks());
        // The flag concerns one subgroup's lanes, and these options compare others.
        if self.assumption.options.iter().any(|option| matches!(option, Vertex | AcrossSubgroups)) {
            return problems;
        }
        for (function, result) in shader.functions.iter().zip(&self.functions) {
            problems.extend(
                function.body.iter().flat_map(|body| result.unflagged_resources(shader, body)),
            );
        }
        problems
    }

    fn differing_marks(&self) -> Option<Problem> {
        let MarkCount { printed, differing, .. } = self.count_marks();
        let verb = if differing == 1 { "differs" } else { "differ" };
        (differing > 0).then(|| Problem {
            severity: Severity::Info,
            code: STALE_MARKS,
            message: format!(
                "{differing} of {printed} printed marks {verb} from the analysis, which assumes {}. {}",
                self.assumption,
                self.freshness.why_marks_differ(),
            ),
            site: Origin::at_line(0).into(),
        })
    }
}

impl Freshness {
    /// A sentence without its full stop.
    pub fn why_marks_differ(self) -> &'static str {
        match self {
            Self::Stale => "Up to 25.0, Mesa does not renew marks after later passes",
            Self::Current => {
                "The driver may have had other options, or the code has changed since; a printed `div` stands"
            }
            Self::Edited => "The dump has been edited since it got its marks",
        }
    }
}
