//! `run`, `diff`, `equiv` and `history` invent nothing, and overlook nothing.

use serde_json::json;

use crate::{Folder, LOG};

/// A shader with these variables, whose entry point is one block.
pub(crate) fn shader(stage: &str, top: &str, code: &str) -> String {
    format!(
        "shader: MESA_SHADER_{stage}\n{top}\ndecl_function main () (entrypoint)\n\nimpl main {{\nblock b0:\n{code}\nblock b1:\n}}\n"
    )
}

/// Writes `%3`, which `code` makes of the input in `%1`.
fn fragment(code: &str) -> String {
    let top = "decl_var shader_in INTERP_MODE_SMOOTH none vec4 a (VARYING_SLOT_VAR0.xyzw, 0, 0)\n\
               decl_var shader_out INTERP_MODE_NONE none vec4 o (FRAG_RESULT_DATA0.xyzw, 0, 0)";
    let code = format!(
        "32 %0 = deref_var &a (shader_in vec4)\n32x4 %1 = @load_deref (%0) (access=none)\n{code}\n\
         32 %2 = deref_var &o (shader_out vec4)\n@store_deref (%2, %3) (wrmask=xyzw, access=none)"
    );
    shader("FRAGMENT", top, &code)
}

pub(crate) fn folder(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    files.iter().for_each(|(name, text)| folder.write(name, text));
    folder
}

#[test]
fn run_gives_a_number_the_type_of_its_input_and_hex_stays_bits() {
    let folder = folder(&[("a.nir", &fragment("32x4 %3 = fmul %1, %1"))]);
    folder.prints("run a.nir --input a=1,2,3,4", 0, "FRAG_RESULT_DATA0 = 1.0, 4.0, 9.0, 16.0\n");
    folder.prints("run a.nir --input a=0x40400000", 0, "FRAG_RESULT_DATA0 = 9.0, ");
}

#[test]
fn run_seeds_an_index_with_an_integer() {
    let top = "decl_var uniform INTERP_MODE_NONE none int i (0, 0, 0)\n\
               decl_var uniform INTERP_MODE_NONE none float[4] table (1, 1, 0)";
    let code = "32 %0 = deref_var &i (uniform int)\n32 %1 = @load_deref (%0) (access=none)\n\
                32 %2 = deref_var &table (uniform float[4])\n32 %3 = deref_array &(*%2)[%1] (uniform float)\n\
                32 %4 = @load_deref (%3) (access=none)";
    let report = folder(&[("a.nir", &shader("VERTEX", top, code))]).json("run a.nir --value %1", 0);
    let index = report["values"][0]["executions"][0]["lanes"][0][0].as_str().unwrap();
    assert!(index.parse::<u8>().is_ok_and(|index| index < 4), "{index}");
}

#[test]
fn run_shows_an_integer_scan_as_integers_and_only_in_the_workgroup() {
    let code = "32 %0 = load_const (0x20000000)\n32 %1 = @inclusive_scan (%0) (reduction_op=iadd)";
    let folder = folder(&[("a.nir", &shader("COMPUTE", "workgroup_size: 2, 1, 1", code))]);
    let report = folder.json("run a.nir --lanes 8 --value %1", 0);
    assert_eq!(
        report["values"][0]["executions"][0]["lanes"],
        json!([["0x20000000"], ["0x40000000"]])
    );
    assert_eq!(report["warnings"][0][1], "the workgroup has only 2 invocations");
}

#[test]
fn run_names_an_old_dumps_slot_by_its_variable() {
    let text = "shader: MESA_SHADER_FRAGMENT\ndecl_var shader_out INTERP_MODE_NONE vec4 o (FRAG_RESULT_DATA0, 0, 0)\n\
                decl_function main (0 params)\n\nimpl main {\nblock block_0:\nvec1 32 ssa_0 = load_const (0x00000000 /* 0.000000 */)\n\
                intrinsic store_output (ssa_0, ssa_0) (0, 1, 0, 160) /* base=0 */ /* wrmask=x */ /* component=0 */ /* type=float32 */\n\
                block block_1:\n}\n";
    folder(&[("a.nir", text)]).prints("run a.nir", 0, "FRAG_RESULT_DATA0 = 0.0");
}

const TGSI: &str =
    "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\n  0: ADD OUT[0].x, IN[0].xxxx, IN[0].yyyy\n  1: END\n";

#[test]
fn run_takes_tgsi_in_c_strings() {
    let quoted: Vec<_> = TGSI.lines().map(|line| format!("   \"{line}\\n\"\n")).collect();
    folder(&[("a.tgsi", &quoted.concat())]).prints(
        "run a.tgsi --input GENERIC0=1,2",
        0,
        "VARYING_SLOT_POS = 3.0\n",
    );
}

#[test]
fn a_part_of_a_shader_has_no_outputs_and_no_verdict() {
    let snipped = fragment("32x4 %3 = fmul %1, %1\n...");
    let folder =
        folder(&[("a.nir", &snipped), ("a.tgsi", &TGSI.replace("  1: END", "...\n  9: END"))]);
    folder.prints("run a.nir", 1, "lines of dump 1 are missing");
    folder.prints("run a.tgsi", 1, "lines of dump 1 are missing");
    folder.prints("run a.nir --value %3", 1, "line 11: cannot run past lines that are left out");
    folder.write("b.nir", "32 %2 = fadd %1, %1\n32 %3 = fneg %2\n");
    assert_eq!(folder.json("run b.nir --value %3", 0)["outputs"], json!(null));
    assert_eq!(folder.json("equiv a.nir a.nir", 2)["verdict"], "unknown");
}

#[test]
fn diff_sees_unknown_inputs_float_controls_and_tgsi() {
    let log = |tgsi: &str| {
        format!("NIR before translation to TGSI:\n{}\n{tgsi}", fragment("32x4 %3 = mov %1"))
    };
    let preserving = |what| fragment(&format!("32x4 %3 = fmul %1, %1 // preserve:{what}"));
    let pairs = [
        ["%1, %2", "%2, %1"].map(|srcs| format!("1 %5 = flt %1, %2\n32 %6 = bcsel %5, {srcs}\n")),
        ["inf", "nan"].map(preserving),
        [TGSI.to_owned(), TGSI.replace("ADD", "MAX")],
        [log(TGSI), log(&TGSI.replace("ADD", "MAX"))],
    ];
    for [a, b] in pairs {
        let folder = folder(&[("a.log", &a), ("b.log", &b)]);
        assert_eq!(
            folder.json("diff a.log b.log", 1)["changes"].as_array().unwrap().len(),
            1,
            "{b}"
        );
        assert_eq!(folder.run("diff a.log a.log", 0), "");
    }
}

#[test]
fn a_line_that_only_moves_is_neither_removed_nor_changed() {
    let [neg, abs] = ["32x4 %4 = fneg %1\n", "32x4 %5 = fabs %1\n32x4 %6 = fsat %5\n"];
    let [before, after] =
        [[neg, abs], [abs, neg]].map(|lines| fragment(&(lines.concat() + "32x4 %3 = fadd %4, %6")));
    let folder = folder(&[("a.log", &format!("nir_opt_cse\n{before}\nnir_opt_move\n{after}"))]);
    let changes = &folder.json("diff a.log", 1)["changes"];
    assert_eq!((changes.as_array().unwrap().len(), &changes[0]["moved"]), (1, &json!(true)));
    let events = |value| {
        let history = folder.json(&format!("history a.log {value}"), 0);
        history["events"]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| own["event"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(events("%4"), ["present", "moved"]);
    assert_eq!(events("%3"), ["present"]);
}

#[test]
fn history_follows_a_value_through_a_lowering_and_into_its_user() {
    let first = fragment("32x4 %4 = fmul %1, %1\n32x4 %3 = fadd %4, %1");
    let lowered = first.replace("%1", "%7").replace("@load_deref (%0) (access=none)", "@load_input (%8) (base=0, range=1, component=0, dest_type=float32, io location=VARYING_SLOT_VAR0 slots=1)")
        .replace("%0 = deref_var &a (shader_in vec4)", "%8 = load_const (0x00000000)");
    let fused = lowered
        .replace("32x4 %4 = fmul %7, %7\n32x4 %3 = fadd %4, %7", "32x4 %3 = ffma %7, %7, %7");
    let folder = folder(&[(
        "a.log",
        &format!("nir_opt_cse\n{first}\nnir_lower_io\n{lowered}\nnir_opt_algebraic\n{fused}"),
    )]);
    folder.prints("history a.log %7", 0, "%1 = @load_deref");
    folder.prints("history a.log %4 --shader 1", 0, "folded by nir_opt_algebraic");
}

#[test]
fn equiv_names_inputs_that_run_reproduces_and_the_value_at_which_the_two_part() {
    let with = |op| fragment(&format!("32x4 %4 = {op} %1, %1.yzwx\n32x4 %3 = fneg %4"));
    let folder = folder(&[("a.nir", &with("fmin")), ("b.nir", &with("fmax"))]);
    assert_eq!(folder.json("equiv a.nir a.nir", 0)["verdict"], "proved");
    let report = folder.json("equiv a.nir b.nir", 1);
    assert_eq!(
        [&report["verdict"], &report["parting"][1]["line"]],
        [&json!("differs"), &json!(10)]
    );
    folder.write("found.json", &report.to_string());
    for (file, side) in [("a.nir", "before"), ("b.nir", "after")] {
        assert_eq!(
            folder.json(&format!("run {file} --inputs found.json"), 0)["outputs"],
            report[side]
        );
    }
    assert_eq!(folder.json("equiv a.nir b.nir --input a=1,1,1,1", 0)["verdict"], "same-on-samples");
    folder.prints("equiv bad.log --shader 3 --against 1", 1, "The results differ.");
}

#[test]
fn a_given_layout_lets_equiv_judge_the_lowering_to_arguments() {
    let storing = |code: &str| {
        let store = "32 %2 = load_const (0x00000000)\n@store_ssbo (%1, %2, %2) (wrmask=x, access=none, align_mul=4, align_offset=0)";
        shader("COMPUTE", "workgroup_size: 128, 1, 1", &format!("{code}\n{store}"))
    };
    let field = |offset: u32| {
        storing(&format!(
            "32 %5 = @load_scalar_arg_amd (base=0, arg_upper_bound_u32_amd=0)\n32 %6 = load_const ({offset:#010x})\n\
             32 %7 = load_const (0x00000005)\n32 %1 = ubfe %5, %6, %7"
        ))
    };
    let folder = folder(&[
        ("a.nir", &storing("32 %1 = @load_subgroup_id")),
        ("right.nir", &field(20)),
        ("wrong.nir", &field(6)),
    ]);
    folder.prints("equiv a.nir wrong.nir", 2, "only the second uses `scalar_arg_amd0`");
    folder.write("nir-lsp.toml", "[amd]\ngfx = \"gfx10.3\"\nwave_size = 64\n[amd.args]\ntg_size = { index = 0, file = \"sgpr\", size = 1 }\n");
    folder.run("equiv a.nir right.nir", 0);
    folder.run("equiv a.nir wrong.nir", 1);
}

#[test]
fn bisect_has_status_2_with_nothing_judged_and_uses_a_good_log() {
    let lowered = |op| {
        shader(
            "COMPUTE",
            "",
            &format!(
                "32 %0 = @load_scalar_arg_amd (base=1, arg_upper_bound_u32_amd=0)\n32 %1 = {op} %0\n32 %2 = load_const (0x00000000)\n\
         @store_ssbo (%1, %2, %2) (wrmask=x, access=none, align_mul=4, align_offset=0)"
            ),
        )
    };
    let first = lowered("ineg")
        .replace("@load_scalar_arg_amd (base=1, arg_upper_bound_u32_amd=0)", "@load_draw_id");
    let log = |op| format!("nir_opt_cse\n{first}\nradv_nir_lower_abi\n{}", lowered(op));
    let folder = folder(&[("right.log", &log("ineg")), ("wrong.log", &log("inot"))]);
    folder.prints("bisect wrong.log", 2, "No step could be judged.");
    folder.prints("bisect wrong.log --good right.log", 1, "radv_nir_lower_abi (dump 2");
    folder.prints("bisect wrong.log --good wrong.log", 2, "The good log has the same dumps");
    folder.write("longer.log", &format!("{}nir_opt_dce\n{}", log("ineg"), lowered("ineg")));
    folder.prints("bisect right.log --good longer.log", 0, "Right if the good log is: 1 step.");
    // No name excuses a pass.
    folder.write("renamed.log", &LOG.replace("nir_opt_peephole_select", "nir_opt_varyings"));
    folder.prints("bisect renamed.log", 1, "nir_opt_varyings (dump 3");
}
