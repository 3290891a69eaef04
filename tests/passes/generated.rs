//! On generated shaders.

use fastrand::Rng;
use itertools::Itertools;
use nir_ir::Shader;
use nir_passes::{ParamKind, Pass};
use nir_tests::{Features, generate};
use rayon::prelude::*;

use crate::{assert_none, checked, failures_of_each_pass, single_stage_passes};

fn shaders() -> impl ParallelIterator<Item = (u64, Shader)> {
    let count = std::env::var("NIR_SEEDS").map_or(8, |count| count.parse().unwrap());
    (0..count).into_par_iter().map(|seed: u64| {
        let features = Features { size: 6 + seed as usize % 4 * 6, ..Features::default() };
        (seed, generate(seed, &features))
    })
}

#[test]
fn each_pass_alone() {
    let failures = shaders().flat_map_iter(|(seed, shader)| {
        failures_of_each_pass(format_args!("seed {seed}"), &shader)
    });
    assert_none(failures.collect());
}

/// Options that trade precision or range for simpler opcodes.
const APPROXIMATING: [&str; 3] = ["lower_sincos", "lower_fpow", "no_integers"];

fn with_random_flags(pass: &Pass, rng: &mut Rng) -> String {
    let flags = pass.params.iter().filter(|param| matches!(param.kind, ParamKind::Flag));
    let flags = flags.filter(|flag| !APPROXIMATING.contains(&flag.name));
    format!("{}={}", pass.name, flags.map(|flag| format!("{}:{}", flag.name, rng.bool())).join(","))
}

/// Each optimisation meets the forms that the others leave.
#[test]
fn optimisations_in_any_order() {
    let others = ["nir_copy_prop", "nir_lower_vars_to_ssa", "nir_lower_alu_to_scalar"];
    let passes = single_stage_passes()
        .filter(|pass| pass.name.starts_with("nir_opt_") || others.contains(&pass.name))
        .collect_vec();
    let failures = shaders().filter_map(|(seed, mut shader)| {
        let mut rng = Rng::with_seed(seed);
        let mut order = passes.repeat(3);
        rng.shuffle(&mut order);
        order.into_iter().find_map(|pass| {
            let invocation = with_random_flags(pass, &mut rng);
            match checked(&shader, &invocation) {
                Ok(Some(after)) => shader = after,
                Ok(None) => {}
                Err(why) => {
                    return Some(format!("{} on seed {seed}: {why}\n{invocation}", pass.name));
                }
            }
            None
        })
    });
    assert_none(failures.collect());
}
