//! The optimizer: each rewrite by example, and random programs against the interpreter.
//!
//! `rewrites.txt` holds the examples, each under a `#` title. To bless their results, run with
//! `INSTA_UPDATE=always` and read the difference.

use itertools::Itertools;
use nir_run::assert_same;
use nir_settings::tgsi::{Target, TgsiSettings};
use nir_tests::cases;
use nir_tgsi::{File, ImmediateType, Opcode, Program, Skipped, optimize, read};
use proptest::prelude::*;

use crate::{ALL_FORMS, TEXTURES, generate};

const PREAMBLE: &str = "FRAG
DCL IN[0], GENERIC[0], PERSPECTIVE
DCL IN[1], GENERIC[1], PERSPECTIVE
DCL OUT[0], COLOR
DCL OUT[1], COLOR[1]
DCL SAMP[0]
DCL SVIEW[0], 2D, FLOAT
DCL CONST[0][0..7]
DCL TEMP[0..2]
DCL ADDR[0]
IMM[0] FLT32 {0, 1, 2, 0.5}
IMM[1] UINT32 {4, 16, 0, 0}
";

pub(crate) fn target(native_integers: bool) -> Target {
    TgsiSettings { native_integers: Some(native_integers), ..Default::default() }
        .target(&nir_ir::Shader::new(None))
}

/// Optimizes a program, and checks all that must hold of any result.
fn optimized(text: &str, target: &Target) -> Program {
    let before = read(text).program;
    let mut after = before.clone();
    optimize(&mut after, target).unwrap();
    let context = format!("{before}\n{after}");
    assert_same(&before, &after, &context);
    assert!(after.instructions.len() <= before.instructions.len(), "{context}");
    assert!(!read(&after.to_string()).diagnostics.iter().any(|d| d.is_error()), "{context}");
    for instruction in &after.instructions {
        assert!(target.native_integers || !instruction.opcode.needs_native_integers(), "{context}");
        assert!(instruction.operands().all(|src| src.register.file != File::Out), "{context}");
        assert!(
            before.instructions.iter().any(|old| old.origin == instruction.origin),
            "{context}"
        );
    }
    after
}

#[test]
fn rewrites() {
    let results = include_str!("rewrites.txt").split("# ").skip(1).map(|case| {
        let (title, body) = case.split_once('\n').unwrap();
        let target = target(title != "Without native integers");
        let mut program = optimized(&format!("{PREAMBLE}{body}END\n"), &target);
        program.immediates.iter_mut().for_each(|immediate| immediate.ty = ImmediateType::Flt32);
        program.declarations.retain(|declaration| declaration.file == File::Temp);
        program.stage = None;
        format!("# {title}\n{program}")
    });
    insta::assert_snapshot!(results.format("\n").to_string());
}

proptest! {
    #![proptest_config(cases(30))]

    #[test]
    fn random_programs_compute_the_same(text in generate::programs(true)) {
        optimized(&text, &target(true));
    }

    #[test]
    fn random_programs_without_integers_compute_the_same(text in generate::programs(false)) {
        optimized(&text, &target(false));
    }
}

#[test]
fn a_real_shader_gets_shorter() {
    let (before, after) = (read(TEXTURES).program, optimized(TEXTURES, &target(true)));
    assert!(after.instructions.len() < before.instructions.len());
    assert!(after.temporary_count() <= before.temporary_count());
}

#[test]
fn a_target_without_cmp_gets_none() {
    let body = "FSLT TEMP[0], IN[0], IMM[0].xxxx\nUCMP OUT[0], TEMP[0], IN[0], IN[1]\nEND";
    let mut target = target(true);
    target.lower_cmp = true;
    let program = optimized(&format!("{PREAMBLE}{body}"), &target);
    assert!(program.instructions.iter().all(|instruction| instruction.opcode != Opcode::CMP));
}

#[test]
fn a_read_of_a_shared_output_stays_before_its_barrier() {
    let text = "TESS_CTRL\nDCL OUT[][0], GENERIC[0]\nDCL OUT[1], PATCH\nDCL TEMP[0]\n  \
        0: MOV TEMP[0], OUT[1][0]\n  1: BARRIER\n  2: MOV OUT[1], TEMP[0]\n  3: END\n";
    let mut program = read(text).program;
    optimize(&mut program, &target(true)).unwrap();
    assert_eq!(program.to_string(), text);
}

#[test]
fn what_it_cannot_handle_is_left_alone() {
    let with_body = |body: &str| format!("{PREAMBLE}{body}\nEND");
    for (text, reason) in [
        (ALL_FORMS.to_owned(), Skipped::Opcode(Opcode::CAL)),
        (with_body("MOV OUT[0], TEMP[ADDR[0].x]"), Skipped::Addressing),
        (with_body("MOV OUT[0], IMM[7]"), Skipped::Malformed),
        (with_body("ENDIF"), Skipped::Malformed),
    ] {
        let mut program = read(&text).program;
        assert_eq!(optimize(&mut program, &target(true)), Err(reason));
        assert_eq!(program, read(&text).program);
    }
}

#[test]
fn long_chains_and_deep_nesting_need_no_stack() {
    let chain = "MOV TEMP[1], TEMP[0].yzwx\nMOV TEMP[0], -TEMP[1]\n".repeat(4_000);
    let (open, close) = ("UIF CONST[0][0].xxxx\n".repeat(2_000), "ENDIF\n".repeat(2_000));
    let mut program =
        read(&format!("{PREAMBLE}MOV TEMP[0], IN[0]\n{chain}{open}KILL_IF TEMP[0]\n{close}END"))
            .program;
    optimize(&mut program, &target(true)).unwrap();
    assert_eq!(program.instructions[2_000].to_string(), "KILL_IF IN[0]");
}
