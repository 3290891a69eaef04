//! On generated shaders.

use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;
use nir_ir::{FloatControls, InstrKind, Shader};
use nir_passes::{ParamKind, Pass};
use nir_tests::{Features, cases, shaders};
use nir_text::print;
use nir_text::read::read_shader;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};

use crate::{Tally, applied, checked, each_pass, single_stage_passes};

/// Options that trade precision or range for simpler opcodes.
const APPROXIMATING: [&str; 3] = ["lower_sincos", "lower_fpow", "no_integers"];

fn small_shaders() -> impl Strategy<Value = nir_tests::Generated> {
    shaders(Features { size: 20, ..Features::default() })
}

fn with_flags(pass: &'static Pass) -> impl Strategy<Value = String> {
    let flags = pass.params.iter().filter(|param| matches!(param.kind, ParamKind::Flag));
    let flags = flags.map(|flag| flag.name).filter(|name| !APPROXIMATING.contains(name));
    let flags = flags.collect_vec();
    let count = flags.len();
    subsequence(flags.clone(), 0..=count).prop_map(move |set| {
        let arguments = flags.iter().map(|flag| format!("{flag}:{}", set.contains(flag)));
        format!("{}={}", pass.name, arguments.format(","))
    })
}

fn optimisations() -> impl Strategy<Value = String> {
    let others = ["nir_copy_prop", "nir_lower_vars_to_ssa", "nir_lower_alu_to_scalar"];
    let passes = single_stage_passes()
        .filter(|pass| pass.name.starts_with("nir_opt_") || others.contains(&pass.name));
    select(passes.collect_vec()).prop_flat_map(with_flags)
}

#[test]
fn each_pass_alone() {
    let tally = Tally::default();
    proptest!(cases(8), |(shader in small_shaders())| {
        each_pass(&shader, &tally).map_err(TestCaseError::fail)?;
    });
    tally.require(8);
}

/// Each optimisation meets the forms that the others leave.
#[test]
fn optimisations_in_any_order() {
    let tally = Tally::default();
    let orders = prop::collection::vec(optimisations(), 0..120);
    proptest!(cases(12), |(shader in small_shaders(), order in orders)| {
        let mut shader = shader.0;
        tally.shaders.fetch_add(1, Relaxed);
        for invocation in &order {
            let after = checked(&shader, invocation, &tally).map_err(TestCaseError::fail)?;
            shader = after.unwrap_or(shader);
        }
    });
    tally.require(8);
}

fn with_controls(shader: &Shader, controls: FloatControls) -> Shader {
    let mut marked = shader.clone();
    let body = marked.entry_mut().unwrap();
    for id in body.instrs().collect_vec() {
        if let InstrKind::Alu(alu) = &mut body[id].kind {
            alu.float_controls = controls & FloatControls::valid_for(alu.op);
        }
    }
    marked
}

/// The names of the values that the text defines.
fn names(shader: &Shader) -> Vec<u32> {
    let body = shader.entry().unwrap();
    body.instrs().filter_map(|id| Some(body[id].def?.number)).collect()
}

proptest! {
    #![proptest_config(cases(12))]

    /// A sum or product that a pass makes from marked ones is marked too.
    #[test]
    fn no_optimisation_drops_a_float_control(
        shader in small_shaders(),
        controls in select(FloatControls::all().iter().collect_vec()),
        order in prop::collection::vec(optimisations(), 0..80),
    ) {
        let mut shader = with_controls(&shader, controls);
        for invocation in &order {
            shader = applied(&shader, invocation).unwrap_or(shader);
            let body = shader.entry().unwrap();
            for alu in body.instrs().filter_map(|id| body[id].as_alu()) {
                let computes = ["fadd", "fmul", "ffma"].contains(&alu.op.name());
                let is_kept = !computes || alu.float_controls.contains(controls);
                prop_assert!(is_kept, "{invocation} leaves\n{}", print::shader(&shader));
            }
        }
    }

    /// The missing lines may use any of them.
    #[test]
    fn no_pass_loses_a_value_of_an_excerpt(shader in small_shaders(), cut in any::<Index>()) {
        let text = print::shader(&shader);
        let (lines, first) = (text.lines().collect_vec(), text.split("impl main").next().unwrap());
        let first = first.lines().count() + 3;
        let end = first + cut.index(lines.len() - first - 3);
        let excerpt = read_shader(&format!("{}\n...\n", lines[..end].join("\n"))).shader;
        prop_assert!(excerpt.provenance.is_excerpt);
        for pass in single_stage_passes() {
            let Some(after) = applied(&excerpt, pass.name) else { continue };
            let left = names(&after);
            let lost = names(&excerpt).into_iter().find(|name| !left.contains(name));
            prop_assert_eq!(lost, None, "{} leaves\n{}", pass.name, print::shader(&after));
        }
    }
}
