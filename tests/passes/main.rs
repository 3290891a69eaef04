//! Every registered pass leaves a valid shader that computes the same.
//!
//! `NIR_CORPUS=FOLDER` checks the NIR files under that folder instead of the fixtures.

mod files;
mod generated;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use nir_analysis::validate;
use nir_ir::Shader;
use nir_ir::cancel::Cancel;
use nir_passes::{Pass, Runner};
use nir_run::{Reason, Refusal, Trials, Verdict, compare};
use nir_settings::Settings;
use nir_text::print;

/// These only have to leave a valid shader.
const CHANGE_RESULTS: &[&str] = &[
    // For targets with no integers, so they change what integer code computes.
    "nir_lower_int_to_float",
    "nir_lower_bool_to_float",
    // They read a system value from another place, which the interpreter seeds on its own.
    "nir_lower_primid_sysval_to_input",
    "ac_nir_lower_intrinsics_to_args",
];

fn single_stage_passes() -> impl Iterator<Item = &'static Pass> {
    nir_passes::all().filter(|pass| !pass.links_stages())
}

/// How much was really checked. A refusal or a shader that cannot be run proves nothing.
#[derive(Debug, Default)]
struct Tally {
    shaders: AtomicUsize,
    changed: AtomicUsize,
    same: AtomicUsize,
}

impl Tally {
    /// The interpreter confirmed most changes, and at least this many for each shader.
    #[track_caller]
    fn require(&self, for_each_shader: usize) {
        let [shaders, changed, same] =
            [&self.shaders, &self.changed, &self.same].map(|count| count.load(Relaxed));
        assert!(same >= for_each_shader * shaders.max(1) && 4 * same >= 3 * changed, "{self:?}");
    }
}

/// `None` if the pass refused the shader or found nothing to do.
fn applied(before: &Shader, invocation: &str) -> Option<Shader> {
    let (settings, mut after) = (Settings::default(), before.clone());
    let outcome =
        Runner::new(&settings, &Cancel::default()).invoke(&invocation.parse().unwrap(), &mut after);
    (outcome == Ok(true)).then_some(after)
}

/// The same, if the result is valid and computes what `before` does.
fn checked(before: &Shader, invocation: &str, tally: &Tally) -> Result<Option<Shader>, String> {
    let panicked = |_| format!("{invocation} panics on\n{}", print::shader(before));
    let run = AssertUnwindSafe(|| applied(before, invocation));
    let Some(after) = catch_unwind(run).map_err(panicked)? else { return Ok(None) };
    let failure = |why: &dyn Display| {
        let (before, after) = (print::shader(before), print::shader(&after));
        Err(format!("{invocation}: {why}\nbefore:\n{before}after:\n{after}"))
    };
    if let Some(problem) = validate(&after).first() {
        return failure(&problem.message);
    }
    if !CHANGE_RESULTS.contains(&invocation) {
        tally.changed.fetch_add(1, Relaxed);
        let verdict = compare(before, &after, &Trials { count: 4, ..Trials::default() });
        match &verdict {
            Verdict::Same(_) => _ = tally.same.fetch_add(1, Relaxed),
            Verdict::Refused(_, Refusal { reason: Reason::NotModelled(_), .. }) => {}
            Verdict::Different(_) | Verdict::Refused(1, _) => return failure(&verdict),
            _ => {}
        }
    }
    Ok(Some(after))
}

/// Runs each pass alone on `shader`.
fn each_pass(shader: &Shader, tally: &Tally) -> Result<(), String> {
    tally.shaders.fetch_add(1, Relaxed);
    single_stage_passes().try_for_each(|pass| checked(shader, pass.name, tally).map(drop))
}
