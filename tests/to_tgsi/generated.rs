//! Generated shaders with branches and loops compute the same after translation, for every target.

use std::cell::Cell;

use itertools::Itertools;
use nir_ir::cancel::Cancel;
use nir_ir::{AluOp, InstrKind, Shader};
use nir_passes::Runner;
use nir_passes::pipeline::{is_ready_to_emit, to_trivial_registers};
use nir_run::{Trials, Verdict, assert_same, compare};
use nir_settings::Settings;
use nir_settings::tgsi::{CompilerOption, Driver, Start, TgsiSettings};
use nir_tests::{Features, Generated, cases, shaders};
use nir_text::print;
use nir_tgsi::{Opcode, Program};
use proptest::prelude::*;
use strum::IntoEnumIterator;

use crate::{read, translate};

/// A polynomial's error may grow without bound in what follows it, so it has a test of its own.
fn remove_sines(shader: &mut Shader) {
    let body = shader.entry_mut().unwrap();
    for id in body.instrs().filter(|&id| body[id].alu_op() == Some(AluOp::Fsin)).collect_vec() {
        body[id].kind = InstrKind::Alu(AluOp::Fsat.into());
    }
}

fn check(shader: &Shader, settings: &TgsiSettings) -> Option<Program> {
    let target = settings.target(shader);
    let program = match translate(shader, settings) {
        Ok(program) => program,
        Err(problems) => {
            let is_excused = |message: &str| {
                !target.control_flow
                    && (message.ends_with("no loops") || message.ends_with("no branches"))
            };
            let excused = problems.iter().all(|problem| is_excused(&problem.message));
            assert!(excused, "{settings:?}: {problems:?}");
            return None;
        }
    };
    let trials =
        Trials { count: 4, integers_become_floats: !target.native_integers, ..Trials::default() };
    let verdict = compare(shader, &program, &trials);
    let agrees = matches!(verdict, Verdict::Same(_) | Verdict::Undefined);
    assert!(agrees, "{settings:?}: {verdict}\n{program}");
    for instruction in &program.instructions {
        let is_illegal = instruction.opcode.needs_native_integers() && !target.native_integers
            || instruction.opcode == Opcode::CMP && target.lower_cmp
            || instruction.srcs.iter().any(|src| src.absolute) && target.lower_fabs;
        assert!(!is_illegal, "{settings:?}: {instruction}");
    }
    Some(program)
}

#[test]
fn the_polynomials_for_sine_and_cosine_are_good_to_three_digits() {
    let presets =
        Driver::iter().map(|driver| TgsiSettings { driver: Some(driver), ..Default::default() });
    let shader = read(include_str!("waves.nir"));
    let lacks_them = |own: &TgsiSettings| own.target(&shader).has(CompilerOption::LowerSincos);
    let settings = presets.filter(lacks_them).collect_vec();
    assert!(!settings.is_empty());
    for settings in settings {
        let program = translate(&shader, &settings).unwrap();
        let has = |opcode| program.instructions.iter().any(|own| own.opcode == opcode);
        assert!(!has(Opcode::SIN) && !has(Opcode::COS), "{program}");
        let within =
            |tolerance| compare(&shader, &program, &Trials { tolerance, ..Trials::default() });
        assert!(matches!(within(1.2e-3), Verdict::Same(8..)), "{}", within(1.2e-3));
        assert!(matches!(within(1e-5), Verdict::Different(_)));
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
        let target = settings.target(&Shader::new(Some(nir_ir::Stage::Fragment)));
        let size = if target.control_flow { 20 } else { 5 };
        let features = Features { integers: target.native_integers, size, ..Features::default() };
        let translated = Cell::new(0);
        proptest!(cases(6), |(Generated(mut shader) in shaders(features), optimize in any::<bool>())| {
            if target.has(CompilerOption::LowerSincos) {
                remove_sines(&mut shader);
            }
            let program = check(&shader, &TgsiSettings { optimize, ..settings.clone() });
            translated.set(translated.get() + usize::from(program.is_some()));
        });
        assert_ne!(translated.get(), 0, "{settings:?}");
    }
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn plain_and_optimized_translations_compute_the_same(shader in shaders(Features::default())) {
        let [plain, optimized] = [false, true].map(|optimize| {
            check(&shader, &TgsiSettings { optimize, ..Default::default() }).unwrap()
        });
        prop_assert!(optimized.instructions.len() <= plain.instructions.len());
    }

    #[test]
    fn lowering_to_registers_is_final_and_can_start_again(shader in shaders(Features::default())) {
        let (settings, mut lowered) = (Settings::default(), shader.0);
        let mut runner = Runner::new(&settings, &Cancel::default());
        prop_assert_eq!(to_trivial_registers(&mut lowered, &mut runner), Ok(true));
        let mut lowered = read(&print::shader(&lowered));
        prop_assert!(is_ready_to_emit(&lowered));
        prop_assert_eq!(to_trivial_registers(&mut lowered, &mut runner), Ok(false));
        check(&lowered, &TgsiSettings { from: Some(Start::Entry), ..Default::default() });
    }

    /// With no optimization before them, the passes meet many more phis, vectors and locals.
    #[test]
    fn the_register_passes_keep_the_results_of_unoptimized_shaders(
        original in shaders(Features::default()),
        first in prop::sample::select(&["nir_lower_vars_to_ssa", "nir_opt_dce"][..]),
    ) {
        let (settings, mut shader) = (Settings::default(), original.0.clone());
        let mut runner = Runner::new(&settings, &Cancel::default());
        for pass in [
            first,
            "nir_copy_prop",
            "nir_convert_from_ssa",
            "nir_lower_vec_to_regs",
            "nir_lower_locals_to_regs",
            "nir_legacy_trivialize",
        ] {
            runner.invoke(&pass.parse().unwrap(), &mut shader).unwrap();
            assert_same(&original.0, &shader, format_args!("after {pass}"));
        }
        let again = runner.invoke(&"nir_legacy_trivialize".parse().unwrap(), &mut shader);
        prop_assert_eq!(again, Ok(false));
    }
}
