//! The translation to NIR, and what TGSI gets through it.

use itertools::Itertools;
use nir_ide::Features;
use nir_ide::tgsi::{TgsiView, Translation};
use nir_ir::cancel::Cancel;
use nir_passes::Runner;
use nir_run::{Executable, Inputs, Options, Trials, Verdict, assert_same, compare};
use nir_settings::Settings;
use nir_tgsi::{emit, read};
use proptest::proptest;

use crate::generate;

#[track_caller]
fn translated(text: &str) -> Translation {
    let translation =
        TgsiView::new(text).translate().unwrap_or_else(|why| panic!("{why:?}\n{text}"));
    assert_eq!(translation.view.problems(), [], "{}", translation.view.text());
    translation
}

/// A vertex shader with one input and output. `IMM[0]` holds 0 to 3, and `IMM[1]` 1, 10, 100, 1000.
fn vertex(code: &str) -> String {
    format!(
        "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL CONST[0][0]\nDCL TEMP[0..3]\n\
         IMM[0] UINT32 {{0, 1, 2, 3}}\nIMM[1] UINT32 {{1, 10, 100, 1000}}\n{code}\n"
    )
}

/// The first word of the output for a whole number as input, which both ways to run it must give.
#[track_caller]
fn result(text: &str, input: u32) -> u64 {
    let (program, translation) = (read(text).program, translated(text));
    let mut inputs = Inputs::seeded(0);
    inputs.given.push(format!("GENERIC0={input:#x}").parse().unwrap());
    let executables = [Executable::new(&program), Executable::new(translation.view.shader())];
    let results = executables.map(|executable| {
        let outcome = executable.unwrap().run(&inputs, &Options::default()).unwrap();
        outcome.writes.values().next().unwrap().scalar.as_uint()
    });
    assert_eq!(results[0], results[1]);
    results[0]
}

/// The hint before each opcode.
fn marks(text: &str) -> String {
    let hints = TgsiView::new(text).hints(0..text.len());
    let marks = hints.iter().filter(|hint| !hint.label.contains('('));
    marks
        .map(|hint| format!("{} {}", hint.label, text[hint.offset..].split(' ').next().unwrap()))
        .join(", ")
}

proptest! {
    #![proptest_config(nir_tests::cases(20))]

    #[test]
    fn random_programs_compute_the_same_as_nir_and_back(text in generate::any_program()) {
        let (program, translation) = (read(&text).program, translated(&text));
        let shader = translation.view.shader();
        assert_same(&program, shader, &text);
        let (settings, cancel) = (Settings::default(), Cancel::default());
        let back = emit::translate(shader.clone(), &mut Runner::new(&settings, &cancel));
        assert_same(&program, &back.unwrap(), &text);
    }
}

#[test]
fn mesas_own_programs_become_valid_nir() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/to_tgsi");
    for case in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(case.unwrap().path().join("mesa-hex.tgsi")).unwrap();
        let verdict =
            compare(&read(&text).program, translated(&text).view.shader(), &Trials::default());
        // One wave of a compute shader reads shared memory that it leaves unwritten.
        let is_open = text.starts_with("COMP") && matches!(verdict, Verdict::Undefined);
        assert!(is_open || matches!(verdict, Verdict::Same(_)), "{verdict}\n{text}");
    }
}

#[test]
fn a_switch_falls_through_and_may_have_its_default_anywhere() {
    let add = |channel| format!("UADD TEMP[0].x, TEMP[0].xxxx, IMM[1].{channel}");
    let [one, ten, hundred, thousand] = ["xxxx", "yyyy", "zzzz", "wwww"].map(add);
    let text = vertex(&format!(
        "MOV TEMP[0].x, IMM[0].xxxx\nSWITCH IN[0].xxxx\nCASE IMM[0].xxxx\n{one}\nDEFAULT\n{ten}\n\
         CASE IMM[0].yyyy\n{hundred}\nBRK\nCASE IMM[0].zzzz\n{thousand}\nENDSWITCH\nMOV OUT[0].x, TEMP[0].xxxx\nEND"
    ));
    assert_eq!([0, 1, 2, 7].map(|input| result(&text, input)), [111, 100, 1000, 110]);
}

#[test]
fn a_subroutine_shares_the_registers_and_may_return_early() {
    let text = vertex(
        "0: MOV TEMP[0].x, IMM[1].xxxx\n1: CAL :5\n2: CAL :5\n3: MOV OUT[0].x, TEMP[0].xxxx\n4: END\n5: BGNSUB\n\
         6: UIF IN[0].xxxx\n7: RET\n8: ENDIF\n9: UMUL TEMP[0].x, TEMP[0].xxxx, IMM[1].yyyy\n10: ENDSUB",
    );
    assert_eq!([0, 1].map(|input| result(&text, input)), [100, 1]);
}

#[test]
fn the_sample_opcodes_read_what_the_texture_opcodes_do() {
    let program = |code: &str| {
        let top = "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL OUT[0], COLOR\nDCL SAMP[0]\nDCL SVIEW[0], 2D, FLOAT";
        read(&format!("{top}\n{code}\nEND\n")).program
    };
    for (texture, sample) in [
        ("TEX OUT[0], IN[0], SAMP[0], 2D", "SAMPLE OUT[0], IN[0], SVIEW[0], SAMP[0]"),
        ("TXL OUT[0], IN[0], SAMP[0], 2D", "SAMPLE_L OUT[0], IN[0], SVIEW[0], SAMP[0], IN[0].wwww"),
        ("TXB OUT[0], IN[0], SAMP[0], 2D", "SAMPLE_B OUT[0], IN[0], SVIEW[0], SAMP[0], IN[0].wwww"),
    ] {
        assert_same(&program(texture), &program(sample), sample);
    }
}

#[test]
fn hints_follow_each_channel_through_branches() {
    let text = vertex(
        "MOV TEMP[0].x, IN[0].xxxx\nMOV TEMP[0].y, CONST[0][0].xxxx\nIF TEMP[0].yyyy\nMUL TEMP[0].y, TEMP[0].yyyy, TEMP[0].yyyy\nENDIF\n\
         SIN TEMP[1].x, TEMP[0].yyyy\nIF TEMP[0].xxxx\nCOS TEMP[1].x, TEMP[0].yyyy\nENDIF\nADD OUT[0], TEMP[1].xxxx, TEMP[0].yyyy\nEND",
    );
    assert_eq!(
        marks(&text),
        "div MOV, con MOV, con IF, con MUL, con SIN, div IF, con COS, div ADD"
    );
    let hover = TgsiView::new(&text).hover(text.find("ADD").unwrap()).unwrap().contents.plain();
    for part in ["Divergent", "load_input", "MOV TEMP[0].x, IN[0].xxxx", "IF TEMP[0].xxxx"] {
        assert!(hover.contains(part), "{hover}");
    }
}

#[test]
fn a_copy_of_a_counter_is_divergent_after_a_loop_that_lanes_leave_apart() {
    let text = vertex(
        "MOV TEMP[0].x, IMM[0].xxxx\nBGNLOOP\nUSGE TEMP[1].x, TEMP[0].xxxx, IN[0].xxxx\nUIF TEMP[1].xxxx\nBRK\nENDIF\n\
         UADD TEMP[0].x, TEMP[0].xxxx, IMM[0].yyyy\nENDLOOP\nMOV OUT[0].x, TEMP[0].xxxx\nEND",
    );
    assert_eq!(marks(&text), "con MOV, div USGE, div UIF, con UADD, div MOV");
}

#[test]
fn a_part_of_a_program_has_no_nir_and_no_marks() {
    for code in
        ["MOV OUT[0], CONST[0][0]", "MOV TEMP[0], CONST[0][0]\n...\nMOV OUT[0], TEMP[0]\nEND"]
    {
        assert_eq!(TgsiView::new(&vertex(code)).translate().unwrap_err()[0].code, "incomplete");
        assert_eq!(marks(&vertex(code)), "");
    }
}
