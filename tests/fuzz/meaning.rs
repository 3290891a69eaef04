//! What must hold of a whole, valid shader's results. The interpreter is the judge.
//!
//! A finding may also be a shader that breaks a promise, such as an alignment or a uniform index.

use std::fmt::Display;

use nir_analysis::divergence::{Divergence, Level};
use nir_debug::{ExportForm, export, false_uniforms, slice};
use nir_ir::cancel::Cancel;
use nir_ir::{AluOp, Body, Instr, Shader};
use nir_passes::Runner;
use nir_run::{Check, Equivalence, Inputs, Options, Subject, Trials, Verdict};
use nir_run::{compare, equivalence};
use nir_settings::Settings;
use nir_text::read::Reading;
use nir_text::{edit, print};
use nir_tgsi::{Floats, emit};

use super::checks::{some_passes, valid};

/// They are for targets with no integers, or read inputs from other places.
const CHANGE_RESULTS: [&str; 5] = [
    "nir_lower_int_to_float",
    "nir_lower_bool_to_float",
    "nir_lower_primid_sysval_to_input",
    "nir_remap_dual_slot_attributes",
    "ac_nir_lower_intrinsics_to_args",
];

/// Passes, their edits and the translation to TGSI keep the results, what is called uniform is so,
/// and a slice is valid.
pub fn meaning(text: &str) {
    let is_plain = |own: &Reading| {
        own.diagnostics.is_empty()
            && own.shader.stage.is_some()
            && !own.shader.provenance.is_excerpt
    };
    let Some(reading) = valid(text).filter(is_plain) else { return };
    // Without whatever the mutator put before and between the lines.
    let (choice, text) = (text.len(), &print::shader(&reading.shader));
    let reading = valid(text).unwrap_or_else(|| panic!("invalid print:\n{text}"));
    let mut settings = Settings::default();
    settings.tgsi.optimize = choice.is_multiple_of(2);
    let mut runner = Runner::new(&settings, &Cancel::default());
    check_uniforms(&reading.shader);
    check_passes(text, &reading, choice, &mut runner);
    check_slice(&reading.shader, choice);
    _ = export(&reading.shader, ExportForm::C, None, &mut runner);
    if let Ok(program) = emit::translate(reading.shader.clone(), &mut runner) {
        let printed = program.print(Floats::Hex);
        // A constant offset past its array's end is undefined, and Mesa leaves it undeclared too.
        let mut found = nir_tgsi::read(&printed).diagnostics.into_iter();
        let error = found.find(|own| own.is_error() && own.code != "undeclared");
        assert!(error.is_none(), "invalid TGSI: {error:?}\n{printed}");
        if !reading.shader.instrs().any(is_mistranslated_by_mesa) {
            assert_no_difference(&reading.shader, &program, "TGSI", &printed);
        }
    }
}

fn is_mistranslated_by_mesa(instr: &Instr) -> bool {
    matches!(
        (instr.alu_op(), instr.shape().bit_size),
        (Some(AluOp::Imod), _) | (Some(AluOp::Fsat), 64)
    )
}

fn check_passes(text: &str, reading: &Reading, choice: usize, runner: &mut Runner) {
    for pass in some_passes(choice) {
        let (name, mut after) = (pass.pass.name, reading.shader.clone());
        if runner.invoke(&pass, &mut after) != Ok(true) {
            continue;
        }
        let edited = edit::apply(text, &edit::rewrite(text, reading, &after));
        let Some(reread) = valid(&edited) else { panic!("invalid edit: {name}\n{edited}") };
        if !CHANGE_RESULTS.contains(&name) {
            assert_no_difference(&reading.shader, &reread.shader, name, &edited);
        }
    }
}

fn check_uniforms(shader: &Shader) {
    let divergence = Divergence::new(shader, &Default::default());
    let is_uniform =
        |function, _: &Body, def| divergence.function(function).computed(def) == Level::Uniform;
    let options = Options { max_steps: 16_000, ..Options::with_lanes(4) };
    let wrong = false_uniforms(shader, is_uniform, &Inputs::seeded(1), &options);
    assert_eq!(wrong.unwrap_or_default(), [], "not uniform");
}

fn check_slice(shader: &Shader, choice: usize) {
    let Some(body) = shader.entry() else { return };
    let defs: Vec<_> = body.instrs().filter(|&id| body[id].def.is_some()).collect();
    if let Some(&def) = defs.get(choice % defs.len().max(1)) {
        let sliced = print::shader(&slice(shader, def));
        assert!(valid(&sliced).is_some(), "invalid slice:\n{sliced}");
    }
}

/// A few samples raise the suspicion, and the check that users get must confirm it.
fn assert_no_difference<'a>(
    before: &'a Shader,
    after: impl Into<Subject<'a>> + Copy,
    step: &str,
    result: impl Display,
) {
    let trials = Trials { count: 2, max_steps: 2_000, ..Trials::default() };
    if let Verdict::Different(_) = compare(before, after, &trials)
        && let Equivalence::Differs(witness) = equivalence(before, after, &Check::default())
    {
        panic!("{step} changes the results\n{}\n{result}", witness.mismatch);
    }
}
