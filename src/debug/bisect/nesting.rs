//! Dumps from inside a pass that runs others. They show its work half done.
//!
//! Newer releases print `NAME (finished)` and a dump when such a pass ends. Older ones print nothing
//! that tells its dumps from the rest.

use nir_ir::{IntrinsicOp, Shader};

use super::{Search, Step};
use crate::equiv::Candidate;
use crate::{Finding, LogDump, equiv};

/// How many dumps a pass prints at most while the shader has no outputs.
const REACH: usize = 8;

impl<'a> Search<'a> {
    /// The end of a pass around `step` that computes what a dump from before `step` did.
    pub(super) fn repairing_pass(&'a self, step: &Step) -> Option<&'a LogDump> {
        let is_end = |dump: &LogDump| {
            dump.region.title.as_ref().is_some_and(|own| own.ends_with("(finished)"))
        };
        let own = || self.steps.iter().filter(|own| own.after.shader == step.after.shader);
        let end = own()
            .map(|own| own.after)
            .find(|dump| dump.number >= step.after.number && is_end(dump))?;
        let earlier = own().rev().filter(|own| own.after.number <= step.after.number);
        let earlier =
            earlier.take_while(|own| own.after.number == step.after.number || !is_end(own.after));
        let mut starts = earlier.filter(|own| !own.finding(self.check).is_same()).take(REACH);
        starts.any(|start| equiv(start.before, end, self.check).is_same()).then_some(end)
    }

    /// After dumps that lack the shader's outputs, a fault shows against the last that had them.
    pub(super) fn against_last_whole(&'a self, step: &Step) -> Option<(&'a LogDump, Finding)> {
        let has_outputs =
            |dump: &LogDump| Candidate::read(dump, None).shader().is_none_or(has_outputs);
        if has_outputs(step.before) || !has_outputs(step.after) {
            return None;
        }
        let earlier = self.log.dumps_of(step.after.shader).rev();
        let earlier = earlier.filter(|own| own.number < step.before.number);
        let whole = earlier.take(REACH).find(|dump| has_outputs(dump))?;
        let finding = equiv(whole, step.after, self.check);
        // Only exports are taken apart by what holds whatever else has changed meanwhile.
        let exports =
            Candidate::read(step.after, None).shader().is_some_and(|own| uses(own, is_export));
        (exports && matches!(finding, Finding::Differs(_))).then_some((whole, finding))
    }
}

fn has_outputs(shader: &Shader) -> bool {
    uses(shader, |op| op == IntrinsicOp::StoreOutput || is_export(op))
}

fn is_export(op: IntrinsicOp) -> bool {
    op == IntrinsicOp::ExportAmd
}

fn uses(shader: &Shader, test: impl Fn(IntrinsicOp) -> bool) -> bool {
    shader.instrs().filter_map(|instr| instr.intrinsic_op()).any(test)
}
