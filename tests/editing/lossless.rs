//! A pass leaves the lines that it does not change, and writes the others in the dump's syntax.

use itertools::Itertools;
use nir_ir::Release;
use nir_text::read::read_shader;
use nir_text::{edit, print};

use crate::{after_pass, assert_valid, flattened, formatted, prefixed, transformed};

/// It has each form that came after 25.0.
const NEW_SYNTAX: &str = include_str!("new-syntax.nir");

/// What `opt` prints.
fn reprinted(text: &str, passes: &[&str]) -> String {
    let reading = read_shader(text);
    print::join(&edit::reprint(text, &reading, &transformed(&reading.shader, passes)))
}

/// The lines that `a` has and `b` lacks, without their padding.
fn only_in(a: &str, b: &str) -> Vec<String> {
    let own = a.lines().filter(|line| !b.lines().contains(line));
    own.map(|line| line.split_whitespace().join(" ")).collect()
}

#[test]
fn the_newest_syntax_is_read_and_printed() {
    let reading = read_shader(NEW_SYNTAX);
    assert_valid(NEW_SYNTAX);
    assert_eq!(reading.diagnostics, []);
    let is_position = |line: &&str| line.trim_start().starts_with("// 0x");
    let code = NEW_SYNTAX.split_inclusive('\n').filter(|line| !is_position(line));
    assert_eq!(print::shader(&reading.shader), code.collect::<String>());
    assert_eq!(formatted(&flattened(NEW_SYNTAX)).trim_end(), NEW_SYNTAX.trim_end());
}

#[test]
fn removing_a_value_removes_its_line_and_no_more() {
    let expected = NEW_SYNTAX.replace("    32    %17 = iadd %1 (0x4b189680), %0 (0x0)\n", "");
    assert_ne!(expected, NEW_SYNTAX);
    assert_eq!(reprinted(NEW_SYNTAX, &["nir_opt_dce"]), expected);
    assert_eq!(reprinted(&prefixed(NEW_SYNTAX), &["nir_opt_dce"]), expected);
    assert_eq!(after_pass(NEW_SYNTAX, "nir_opt_dce"), expected);
}

#[test]
fn new_lines_stand_below_the_position_of_the_line_that_they_replace() {
    let after = reprinted(NEW_SYNTAX, &["nir_lower_alu_to_scalar"]);
    let below = after.split_once("sky.frag:15:3 nir:33\n").unwrap().1.lines().next().unwrap();
    assert!(below.ends_with("= fmul %9.x, %6.power // no-contract, preserve:sz"), "{after}");
    assert_eq!(only_in(NEW_SYNTAX, &after).len(), 2, "{after}");
}

/// A dump with a sum that folds to a million, and an exact instruction on a vector.
fn dump(header: &str, function: &str, exact: &str) -> String {
    format!(
        "shader: MESA_SHADER_COMPUTE\n{header}\ndecl_function main {function}\nimpl main {{
block b0:
32 %0 = load_const (0x48f42400 = 500000.000000)
32 %1 = fadd %0 (500000.000000), %0 (500000.000000)
32x2 %2 = undefined
32x2 %3 = {exact}
32x2 %4 = fmul %3, %1.xx
@store_global (%4, %0 (0x48f42400)) (wrmask=xy, access=none, align_mul=4, align_offset=0)
block b1:\n}}\n"
    )
}

#[test]
fn new_lines_have_the_syntax_of_their_release() {
    let cases = [
        (dump("subgroup_size: 0", "()", "fneg! %2"), "fneg! %2.x", "1000000.000000"),
        (dump("prev_stage: MESA_SHADER_VERTEX", "()", "fneg! %2"), "fneg! %2.x", "1.000000e+06"),
        (dump("min_subgroup_size: 1", "()", "fneg %2 // exact"), "%2.x // exact", "1.000000e+06"),
        (dump("stage: 5", "(0 params)", "fneg! %2"), "fneg! %2.x", "1000000.000000"),
    ];
    for (text, exact, million) in cases {
        let after = reprinted(&text, &["nir_opt_constant_folding", "nir_lower_alu_to_scalar"]);
        assert!(after.contains(exact) && after.contains(million), "{after}");
        assert_eq!(edit::conversion(&text, &read_shader(&text)), None);
    }
}

#[test]
fn a_dump_of_24_0_prints_back() {
    let text = "decl_function main (0 params)

impl main {
    block b0:  // preds: 
    32x2  %0 = @load_barycentric_pixel () (interp_mode=1)
    8    %1 = undefined
               @demote () ()
               // succs: b1 
    block b1:
}

";
    assert_eq!(print::shader(&read_shader(text).shader), text);
    assert_eq!(formatted(text), text);
}

#[test]
fn only_an_old_dump_is_converted() {
    let conversion = |text| edit::conversion(text, &read_shader(text));
    assert_eq!(conversion("vec1 32 ssa_1 = fneg ssa_0"), Some(Release(25, 0)));
    assert_eq!(conversion("32 %2 = fadd.sat %0, -%1"), Some(Release(25, 0)));
    let for_debugger = "32 ssa_1 = mov ssa_0\n32 ssa_2 = fneg ssa_1\n";
    assert_eq!(conversion(for_debugger), None);
    assert!(after_pass(for_debugger, "nir_copy_prop").contains("32 ssa_2 = fneg ssa_0\n"));
}

#[test]
fn a_remark_after_float_controls_outlives_a_change() {
    let text = "32 %1 = mov %0\n32 %2 = fneg %1 // preserve:sz  // why?\n";
    assert!(after_pass(text, "nir_copy_prop").contains("fneg %0 // preserve:sz  // why?\n"));
}

const EXCERPT: &str = "block b7:  // preds: b3 b6
32 %20 = mov %4
...
block b9:  // preds: b7 b8
32 %21 = phi b7: %20, b8: %5 (0.333333)
32 %22 = fmul %20, 0.5
";

#[test]
fn an_excerpt_keeps_its_gaps_block_names_and_literals() {
    let printed = flattened(&print::shader(&read_shader(EXCERPT).shader));
    for line in ["...\n", "phi b7: %20, b8: %5 (", "fmul %20, 0.500000\n"] {
        assert!(printed.contains(line), "{line} in\n{printed}");
    }
    let text = EXCERPT.replace("32 %21 = phi b7: %20, b8: %5 (0.333333)\n", "");
    let after = reprinted(&text, &["nir_copy_prop"]);
    assert_eq!(only_in(&after, &text), ["32 %22 = fmul %4, 0.500000"]);
    assert!(after.contains("\n...\nblock b9:"), "{after}");
}

#[test]
fn missing_lines_are_gaps_in_their_blocks() {
    let gaps = |text: &str| {
        let shader = read_shader(text).shader;
        let body = shader.entry().unwrap();
        let gaps = body.instrs().filter(|&id| body[id].is_gap());
        gaps.map(|id| body[id].origin.line().unwrap()).collect_vec()
    };
    assert_eq!(gaps("loop {\n32 %1 = fneg %0\n...\nbreak\n}\n"), [2]);
    assert_eq!(gaps("loop {\n32 %1 = fneg %0\n"), [1]);
    assert_eq!(gaps("32 %1 = fneg %0\n}\n32 %2 = fneg %1\n"), [1]);
    assert_eq!(gaps(NEW_SYNTAX), [0; 0]);

    let shader = read_shader("impl main {\nblock b0:\n32 %2 = undefined\n32 %3 = fneg %2").shader;
    let body = shader.entry().unwrap();
    assert_eq!(body.instrs().map(|id| body[id].is_partial()).collect_vec(), [false, true]);
}
