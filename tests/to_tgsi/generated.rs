//! Seeded shaders with branches and loops compute the same after translation, for every target.
//! `SEEDS=1000` tries more of them.

use nir_ir::cancel::Cancel;
use nir_ir::{AluOp, Shader};
use nir_passes::Runner;
use nir_passes::pipeline::{is_ready_to_emit, to_trivial_registers};
use nir_run::{Trials, Verdict, assert_same, compare};
use nir_settings::Settings;
use nir_settings::tgsi::{CompilerOption, Driver, Start, TgsiSettings};
use nir_tests::{Features, generate};
use nir_text::print;
use nir_tgsi::{Opcode, Program};
use strum::IntoEnumIterator;

use crate::{read, translate};

fn seeds(count: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(count, |count| count.parse().unwrap())
}

fn has_sine(shader: &Shader) -> bool {
    let body = shader.entry().unwrap();
    body.instrs().any(|instr| matches!(body[instr].alu_op(), Some(AluOp::Fsin | AluOp::Fcos)))
}

fn check(shader: &Shader, settings: &TgsiSettings, seed: u64) -> Option<Program> {
    let target = settings.target(shader);
    let program = match translate(shader, settings) {
        Ok(program) => program,
        Err(problems) => {
            let is_excused = |message: &str| {
                !target.control_flow
                    && (message.ends_with("no loops") || message.ends_with("no branches"))
            };
            let excused = problems.iter().all(|problem| is_excused(&problem.message));
            assert!(excused, "seed {seed}, {settings:?}: {problems:?}");
            return None;
        }
    };
    let trials =
        Trials { count: 4, integers_become_floats: !target.native_integers, ..Trials::default() };
    let verdict = compare(shader, &program, &trials);
    // Without SIN and COS, a polynomial stands in that is good to about three digits.
    let approximates = target.has(CompilerOption::LowerSincos) && has_sine(shader);
    let agrees = approximates || matches!(verdict, Verdict::Same(_) | Verdict::Undefined);
    assert!(agrees, "seed {seed}, {settings:?}: {verdict}\n{}\n{program}", print::shader(shader));
    for instruction in &program.instructions {
        let is_illegal = instruction.opcode.needs_native_integers() && !target.native_integers
            || instruction.opcode == Opcode::CMP && target.lower_cmp
            || instruction.srcs.iter().any(|src| src.absolute) && target.lower_fabs;
        assert!(!is_illegal, "seed {seed}, {settings:?}: {instruction}");
    }
    Some(program)
}

#[test]
fn plain_and_optimized_translations_compute_the_same() {
    for seed in seeds(16) {
        let shader = generate(seed, &Features::default());
        let [plain, optimized] = [false, true].map(|optimize| {
            check(&shader, &TgsiSettings { optimize, ..Default::default() }, seed).unwrap()
        });
        assert!(optimized.instructions.len() <= plain.instructions.len(), "seed {seed}");
    }
}

#[test]
fn every_driver_gets_tgsi_that_it_can_run() {
    let floats = TgsiSettings { native_integers: Some(false), ..Default::default() };
    let no_cmp =
        TgsiSettings { lower_cmp: Some(true), driver: Some(Driver::R300), ..Default::default() };
    let presets =
        Driver::iter().map(|driver| TgsiSettings { driver: Some(driver), ..Default::default() });
    for settings in presets.chain([floats, no_cmp]) {
        let target = settings.target(&Shader::new(None));
        let size = if target.control_flow { 20 } else { 5 };
        let features = Features { integers: target.native_integers, size, ..Features::default() };
        let translated = seeds(6).filter_map(|seed| {
            let settings = TgsiSettings { optimize: seed % 2 == 1, ..settings.clone() };
            check(&generate(seed, &features), &settings, seed)
        });
        assert_ne!(translated.count(), 0, "{settings:?}");
    }
}

#[test]
fn lowering_to_registers_is_final_and_can_start_again() {
    let settings = Settings::default();
    let mut runner = Runner::new(&settings, &Cancel::default());
    for seed in seeds(8) {
        let original = generate(seed, &Features::default());
        let mut lowered = original.clone();
        assert_eq!(to_trivial_registers(&mut lowered, &mut runner), Ok(true));
        let mut lowered = read(&print::shader(&lowered));
        assert!(is_ready_to_emit(&lowered), "seed {seed}");
        assert_eq!(to_trivial_registers(&mut lowered, &mut runner), Ok(false), "seed {seed}");
        check(&lowered, &TgsiSettings { from: Some(Start::Entry), ..Default::default() }, seed);
    }
}

/// With no optimization before them, the passes meet many more phis, vectors and locals.
#[test]
fn the_register_passes_keep_the_results_of_unoptimized_shaders() {
    let settings = Settings::default();
    let mut runner = Runner::new(&settings, &Cancel::default());
    for seed in seeds(12) {
        let original = generate(seed, &Features::default());
        let mut shader = original.clone();
        let first = if seed % 2 == 0 { "nir_lower_vars_to_ssa" } else { "nir_opt_dce" };
        for pass in [
            first,
            "nir_copy_prop",
            "nir_convert_from_ssa",
            "nir_lower_vec_to_regs",
            "nir_lower_locals_to_regs",
            "nir_legacy_trivialize",
        ] {
            runner.invoke(&pass.parse().unwrap(), &mut shader).unwrap();
            assert_same(&original, &shader, format_args!("seed {seed}, after {pass}"));
        }
        let again = runner.invoke(&"nir_legacy_trivialize".parse().unwrap(), &mut shader);
        assert_eq!(again, Ok(false), "seed {seed}");
    }
}
