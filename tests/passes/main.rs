//! Every registered pass leaves a valid shader that computes the same.
//!
//! `NIR_SEEDS=N` tries that many generated shaders. `NIR_CORPUS=FOLDER` checks the NIR files under that
//! folder instead of the fixtures.

mod files;
mod generated;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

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

/// The shader after a pass, checked; `None` if the pass refused it or found nothing to do.
fn checked(before: &Shader, invocation: &str) -> Result<Option<Shader>, String> {
    let (settings, invocation) = (Settings::default(), invocation.parse().unwrap());
    let run = || {
        let mut after = before.clone();
        let outcome = Runner::new(&settings, &Cancel::default()).invoke(&invocation, &mut after);
        (outcome == Ok(true)).then_some(after)
    };
    let panicked = |_| format!("it panics on\n{}", print::shader(before));
    let Some(after) = catch_unwind(AssertUnwindSafe(run)).map_err(panicked)? else {
        return Ok(None);
    };
    let failure = |why: &dyn Display| {
        Err(format!("{why}\nbefore:\n{}after:\n{}", print::shader(before), print::shader(&after)))
    };
    if let Some(problem) = validate(&after).first() {
        return failure(&problem.message);
    }
    if !CHANGE_RESULTS.contains(&invocation.pass.name) {
        let verdict = compare(before, &after, &Trials { count: 4, ..Trials::default() });
        match &verdict {
            Verdict::Refused(_, Refusal { reason: Reason::NotModelled(_), .. }) => {}
            Verdict::Different(_) | Verdict::Refused(1, _) => return failure(&verdict),
            _ => {}
        }
    }
    Ok(Some(after))
}

/// Shows the first line of each failure, and the shortest one in full.
#[track_caller]
fn assert_none(failures: Vec<String>) {
    if let Some(shortest) = failures.iter().min_by_key(|failure| failure.len()) {
        let headlines: Vec<_> = failures.iter().filter_map(|own| own.lines().next()).collect();
        panic!("{shortest}\n{} failures:\n{}", failures.len(), headlines.join("\n"));
    }
}

/// What goes wrong when each pass runs alone on `shader`.
fn failures_of_each_pass(name: impl Display, shader: &Shader) -> Vec<String> {
    let failure = |pass: &Pass| {
        Some(format!("{} on {name}: {}", pass.name, checked(shader, pass.name).err()?))
    };
    single_stage_passes().filter_map(failure).collect()
}
