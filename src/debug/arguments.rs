//! Judges AMD's lowering to argument registers, which needs the layout that no dump has.
//!
//! Where the settings give the chip and the layout, the first dump is lowered by our own pass, and
//! the second must compute what that result does. A layout that is not this shader's makes the two
//! read different registers, which the check does not take for a fault.

use nir_passes::{Invocation, Runner};
use nir_run::{Check, equivalence};
use nir_settings::Settings;

use crate::equiv::Candidate;
use crate::{Finding, LogDump};

/// `None` if the settings do not tell, or the step is no such lowering.
pub fn equiv_by_layout(
    before: &LogDump,
    after: &LogDump,
    settings: &Settings,
    check: &Check,
) -> Option<Finding> {
    settings.amd.gfx.as_ref().and(settings.amd.args.as_ref())?;
    let dumps = [before, after].map(|dump| Candidate::read(dump, None));
    let (original, result) = (dumps[0].shader()?, dumps[1].shader()?);
    let lowering: Invocation = "ac_nir_lower_intrinsics_to_args".parse().ok()?;
    let (mut lowered, mut runner) = (original.clone(), Runner::new(settings, &check.cancel));
    runner.invoke(&lowering, &mut lowered).ok()?;
    let finding = Finding::new(equivalence(&lowered, result, check), dumps.each_ref());
    (!matches!(finding, Finding::Unknown { .. })).then_some(finding)
}
