//! The rules of divergence, and the causes that it gives.

use std::fmt::Write;

use nir_analysis::Divergence;
use nir_analysis::divergence::{Basis, Level};
use nir_ir::Shader;
use nir_ir::diagnostic::Severity;
use nir_settings::divergence::{DivergenceSettings, Driver};

use crate::{def, dump, read};
use Level::*;

fn analyse(shader: &Shader, settings: &str) -> Divergence {
    Divergence::new(shader, &toml::from_str::<DivergenceSettings>(settings).unwrap())
}

fn levels<const N: usize>(text: &str, settings: &str, numbers: [u32; N]) -> [Level; N] {
    let shader = read(text);
    let (result, body) = (analyse(&shader, settings), shader.entry().unwrap());
    numbers.map(|number| result.function(0).value(body, def(body, number)))
}

fn why(text: &str, number: u32) -> Vec<String> {
    let shader = read(text);
    let body = shader.entry().unwrap();
    let steps = analyse(&shader, "").function(0).why(&shader, body, def(body, number));
    steps.iter().map(|step| format!("{}: {}", step.origin.line().unwrap() + 1, step.text)).collect()
}

const LOOP: &str = "block b0:
32 %0 = load_const (0x00000001)
32 %1 = @load_subgroup_invocation
loop {
block b1:
32 %2 = phi b0: %0, b4: %3
32 %3 = iadd %2, %0
32 %4 = ineg %0
1 %5 = ilt %1, %3
if %5 {
block b2:
break
} else {
block b3:
}
block b4:
}
block b5:
32 %6 = ineg %3
32 %7 = ineg %4";

#[test]
fn only_an_invariant_value_stays_uniform_after_a_divergent_loop() {
    assert_eq!(levels(&dump("COMPUTE", LOOP), "", [3, 6, 7]), [Uniform, Divergent, Uniform]);
}

#[test]
fn a_chain_passes_through_control_flow() {
    let expected = [
        "7: `%1`: `load_subgroup_invocation` has a value for each lane.",
        "13: `%5` reads `%1`, in `ilt`.",
        "14: Lanes can part at this `if`, which tests `%5`.",
        "16: Only some lanes take this `break`.",
        "23: `%6` takes a value out of that loop, which each lane has from its own last iteration.",
    ];
    assert_eq!(why(&dump("COMPUTE", LOOP), 6), expected);
}

#[test]
fn a_chain_is_the_shortest() {
    let code = "block b0:\n32 %0 = @load_sample_id\n32 %1 = ineg %0\n32 %2 = ineg %1\n32 %3 = @load_sample_mask_in\n32 %4 = iadd %2, %3";
    assert_eq!(why(&dump("FRAGMENT", code), 4).len(), 2);
}

#[test]
fn divergent_wins_over_unknown_and_a_mark_stands_for_it() {
    let text = "32 %1 = @load_sample_id\n32 %2 = iadd %0, %1\n32 %3 = ineg %0\n32 %4 = @load_novel\n\
                32 %5 = @read_first_invocation (%0)\n32 %6 = @shuffle (%1, %0)\n32 %7 = @shuffle (%5, %1)\n";
    assert_eq!(
        levels(text, "", [2, 3, 4, 5, 6, 7]),
        [Divergent, Unknown, Unknown, Uniform, Unknown, Uniform]
    );
    assert_eq!(
        levels("con 32 %1 = ineg %0\ndiv 32 %2 = inot %0\n", "", [1, 2]),
        [Uniform, Divergent]
    );
}

#[test]
fn a_missing_stage_matters_only_where_stages_differ() {
    let text = "32 %0 = load_const (0x00000000)\n32 %1 = @load_primitive_id\n";
    assert_eq!(levels(text, "", [1]), [Divergent]);
    assert_eq!(levels(text, "options = ['single_prim_per_subgroup']", [1]), [Unknown]);
}

#[test]
fn each_option_changes_its_intrinsic() {
    let cases = [
        ("FRAGMENT", "1 %1 = @load_front_face", "single_prim_per_subgroup", Uniform),
        ("TESS_CTRL", "32 %1 = @load_primitive_id", "single_patch_per_tcs_subgroup", Uniform),
        ("TESS_EVAL", "32 %1 = @load_primitive_id", "single_patch_per_tes_subgroup", Uniform),
        ("VERTEX", "32 %1 = @load_view_index", "view_index_uniform", Uniform),
        (
            "FRAGMENT",
            "32 %1 = @load_frag_shading_rate",
            "single_frag_shading_rate_per_subgroup",
            Uniform,
        ),
        (
            "COMPUTE",
            "32x3 %1 = @load_workgroup_id",
            "multiple_workgroup_per_compute_subgroup",
            Divergent,
        ),
        ("RAYGEN", "64 %1 = @load_shader_record_ptr", "shader_record_ptr_uniform", Uniform),
        (
            "COMPUTE",
            "32 %1 = @load_shared (%0) (base=0, align_mul=4, align_offset=0)",
            "uniform_load_tears",
            Divergent,
        ),
    ];
    for (stage, line, option, level) in cases {
        let text = dump(stage, &format!("block b0:\n32 %0 = load_const (0x00000000)\n{line}"));
        assert_eq!(levels(&text, &format!("options = ['{option}']"), [1]), [level], "{option}");
        assert_ne!(levels(&text, "", [1]), [level], "{option}");
    }
}

#[test]
fn the_preset_follows_the_marks_and_stale_ones_are_summed_up() {
    let code = "con block b0:\ndiv 1 %0 = @load_front_face\ncon 32 %1 = undefined\ndiv 32 %2 = load_const (0x00000001)
if %0 {\ndiv block b1:\n} else {\ndiv block b2:\n}\ncon block b3:\ncon 32 %3 = phi b1: %1, b2: %2";
    let shader = read(&dump("FRAGMENT", code));
    let result = analyse(&shader, "");
    assert_eq!(result.assumption.basis, Basis::Marks(Driver::Aco));
    let [summary] = &result.problems(&shader)[..] else { panic!("expected one summary") };
    assert!(summary.message.starts_with("1 of 4 printed marks differs"), "{}", summary.message);
    assert_eq!(analyse(&shader, "driver = 'radv'").count_marks().differing, 2);
}

#[test]
fn an_old_register_follows_its_writes() {
    let text = "shader: MESA_SHADER_FRAGMENT\ndecl_function main (0 params)\n\nimpl main {
\tdecl_reg vec1 32 r0\n\tdecl_reg vec1 32 r1\n\tblock block_0:
\tvec1 32 ssa_0 = load_const (0x00000001 /* 0.000000 */)\n\tvec1 1 ssa_1 = intrinsic load_front_face () ()
\tr0 = mov ssa_0\n\tif ssa_1 {\n\tblock block_1:\n\tr1 = mov ssa_0\n\t} else {\n\tblock block_2:\n\t}\n\tblock block_3:
\tvec1 32 ssa_2 = ineg r0\n\tvec1 32 ssa_3 = ineg r1\n\tblock block_4:\n}\n";
    assert_eq!(levels(text, "", [2, 3]), [Uniform, Divergent]);
    let expected = [
        "9: `ssa_1`: `load_front_face` differs when a subgroup holds several primitives; the option `single_prim_per_subgroup` rules that out.",
        "11: Lanes can part at this `if`, which tests `ssa_1`.",
        "6: `r1` is written in a branch of that `if`.",
        "19: `ssa_3` reads `r1`, in `ineg`.",
    ];
    assert_eq!(why(text, 3), expected);
}

#[test]
fn a_divergent_descriptor_index_needs_its_flag() {
    let problems = |flag| {
        let code = format!(
            "block b0:\n32 %0 = @load_sample_id\n32x2 %1 = undefined\n32 %2 = deref_var &maps (uniform texture2D[4])
32 %3 = deref_array &(*%2)[%0] (uniform texture2D)\n32x4 %4 = (float32)txf %3 (texture_deref), %1 (coord){flag}"
        );
        let shader = read(&dump(
            "FRAGMENT\ndecl_var uniform INTERP_MODE_NONE none texture2D[4] maps (0, 0, 0)",
            &code,
        ));
        analyse(&shader, "")
            .problems(&shader)
            .iter()
            .map(|own| (own.severity, own.code))
            .collect::<Vec<_>>()
    };
    assert_eq!(problems(""), [(Severity::Warning, "non-uniform-resource")]);
    assert_eq!(problems(", texture non-uniform"), []);
}

/// Mesa visits this loop once for each phi.
#[test]
fn divergence_climbs_a_long_chain_of_phis() {
    let count = 3000;
    let mut code = format!(
        "block b0:\n32 %{count} = @load_subgroup_invocation\n32 %9999 = undefined\nloop {{\nblock b1:\n"
    );
    for number in 0..count {
        writeln!(code, "32 %{number} = phi b0: %9999, b1: %{}", number + 1).unwrap();
    }
    assert_eq!(why(&dump("COMPUTE", &(code + "}\nblock b2:")), 0).len(), count + 1);
}
