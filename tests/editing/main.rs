//! Printing, formatting, and the edits that passes make.

mod corpus;
mod lossless;
mod pairs;
mod releases;

use itertools::Itertools;
use nir_analysis::validate;
use nir_ir::Shader;
use nir_ir::cancel::Cancel;
use nir_passes::Runner;
use nir_settings::Settings;
use nir_tests::{Features, cases, shaders};
use nir_text::read::read_shader;
use nir_text::{edit, print};
use proptest::prelude::*;

const MANDELBROT: &str = include_str!("../../docs/samples/mandelbrot.nir");

fn formatted(text: &str) -> String {
    edit::apply(text, &edit::format(text, &read_shader(text)))
}

fn transformed(shader: &Shader, passes: &[&str]) -> Shader {
    let (mut shader, settings) = (shader.clone(), Settings::default());
    let mut runner = Runner::new(&settings, &Cancel::default());
    for pass in passes {
        runner.invoke(&pass.parse().unwrap(), &mut shader).unwrap();
    }
    shader
}

fn after_pass(text: &str, pass: &str) -> String {
    let reading = read_shader(text);
    edit::apply(text, &edit::rewrite(text, &reading, &transformed(&reading.shader, &[pass])))
}

fn assert_valid(text: &str) -> Shader {
    let reading = read_shader(text);
    assert_eq!(reading.report(validate(&reading.shader)), [], "in\n{text}");
    reading.shader
}

fn prefixed(text: &str) -> String {
    text.lines().map(|line| format!("MESA: info: {line}\r\n")).collect()
}

fn flattened(text: &str) -> String {
    text.lines()
        .filter(|line| !line.is_empty())
        .map(|line| line.split_whitespace().join(" ") + "\n")
        .collect()
}

#[test]
fn a_real_dump_prints_back_byte_for_byte() {
    assert_eq!(print::shader(&read_shader(MANDELBROT).shader), MANDELBROT);
}

proptest! {
    #![proptest_config(cases(20))]

    #[test]
    fn generated_shaders_read_back_and_are_already_formatted(shader in shaders(Features::default())) {
        let text = print::shader(&shader);
        let reading = read_shader(&text);
        prop_assert_eq!(reading.report(validate(&reading.shader)), []);
        nir_run::assert_same(&shader.0, &reading.shader, "read back");
        prop_assert_eq!(flattened(&print::shader(&reading.shader)), flattened(&text));
        prop_assert_eq!(formatted(&text), text);
    }
}

#[test]
fn formatting_keeps_prefixes_comments_and_what_it_does_not_understand() {
    let text = "> impl main {\n> block b0: // preds:\n> 32 %0 = undefined // why?\n> // a remark\nother   output\n> 32 %1 =   fadd %0,, (\n> }\n";
    let expected = "> impl main {\n>     block b0:  // preds:\n>     32    %0 = undefined  // why?\n>     // a remark\nother   output\n> 32 %1 =   fadd %0,, (\n> }\n";
    assert_eq!(formatted(text), expected);
    assert_eq!(formatted(expected), expected);
}

#[test]
fn an_empty_mode_or_name_keeps_its_place() {
    let text = "decl_var ssbo INTERP_MODE_NONE restrict Out  (~0, 0, 0)\ndecl_var  INTERP_MODE_NONE none vec4 t\n";
    assert_eq!(formatted(&flattened(text)), text);
}

#[test]
fn an_old_dump_is_formatted_in_its_own_dialect() {
    let text = "impl main {\nblock block_0:\n/* preds: */\nvec1 32 ssa_0 = undefined\n}\n";
    assert_eq!(
        formatted(text),
        "impl main {\n\tblock block_0:\n\t/* preds: */\n\tvec1 32 ssa_0 = undefined\n}\n"
    );
}

#[test]
fn trivialize_touches_only_its_own_lines_and_only_once() {
    let after = after_pass(MANDELBROT, "nir_legacy_trivialize");
    let only_in = |a: &str, b: &str| a.lines().filter(|line| !b.lines().contains(line)).count();
    assert!(after.contains("legacy_fabs=1") && after.contains("= mov %89"));
    assert_eq!((only_in(MANDELBROT, &after), only_in(&after, MANDELBROT)), (5, 6));
    assert_eq!(after_pass(&after, "nir_legacy_trivialize"), after);
}

#[test]
fn new_lines_get_the_logs_prefix_and_line_end() {
    let expected = prefixed(&after_pass(MANDELBROT, "nir_legacy_trivialize"));
    assert_eq!(after_pass(&prefixed(MANDELBROT), "nir_legacy_trivialize"), expected);
}

#[test]
fn comments_outlive_their_instructions() {
    let text = MANDELBROT.replace("= fabs %80.x\n", "= fabs %80.x  // suspect\n// look here\n");
    let after = after_pass(&text, "nir_legacy_trivialize");
    assert!(!after.contains("= fabs") && after.contains("// suspect\n// look here\n"), "{after}");
}

#[test]
fn an_old_dump_is_rewritten_whole_so_that_dialects_do_not_mix() {
    let old = include_str!("../fixtures/pasted/v18-registers-modifiers.nir")
        .replace("\tr1[2] =", "\t/* my remark */\n\tr1[2] =");
    let after = after_pass(&old, "nir_opt_dce");
    let reading = read_shader(&after);
    assert!(
        !after.contains("ssa_")
            && !after.contains("decl_reg vec")
            && after.contains("/* my remark */"),
        "{after}"
    );
    assert_eq!(reading.report(validate(&reading.shader)), [], "{after}");
    assert!(formatted(&after).contains("\n    block b0:"), "{after}");
}

#[test]
fn an_excerpt_gains_no_made_up_structure() {
    let text = "32 %1 = mov %0\n32 %2 = fadd %1, %1\n@store_shared (%2, %0) (base=0, wrmask=x, align_mul=4, align_offset=0)";
    let after = after_pass(text, "nir_copy_prop");
    assert!(
        after.contains("fadd %0, %0") && !after.contains("impl") && !after.contains("block"),
        "{after}"
    );
}
