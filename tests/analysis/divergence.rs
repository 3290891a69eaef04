//! The rules of divergence, and the causes that it gives.

use std::fmt::Write;

use nir_analysis::divergence::Level::*;
use nir_ir::diagnostic::Severity;

use crate::{analysed, dump, levels, why};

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
        ("VERTEX", "32 %1 = @load_instance_id", "vertex", Uniform),
        ("COMPUTE", "32 %1 = @load_subgroup_id", "across_subgroups", Divergent),
        ("TESS_CTRL", "32 %1 = @load_invocation_id", "tcs_invocation_id_uniform", Uniform),
        (
            "COMPUTE",
            "32x3 %2 = @load_local_invocation_id\n32 %1 = ineg %2.z",
            "uniform_local_invocation_id_z",
            Uniform,
        ),
    ];
    for (stage, line, option, level) in cases {
        let text = dump(stage, &format!("block b0:\n32 %0 = load_const (0x00000000)\n{line}"));
        assert_eq!(levels(&text, &format!("options = ['{option}']"), [1]), [level], "{option}");
        assert_ne!(levels(&text, "", [1]), [level], "{option}");
    }
}

#[test]
fn a_divergent_descriptor_index_needs_its_flag() {
    let problems = |flag| {
        let code = format!(
            "block b0:\n32 %0 = @load_sample_id\n32x2 %1 = undefined\n32 %2 = deref_var &maps (uniform texture2D[4])
32 %3 = deref_array &(*%2)[%0] (uniform texture2D)\n32x4 %4 = (float32)txf %3 (texture_deref), %1 (coord){flag}"
        );
        let text = dump(
            "FRAGMENT\ndecl_var uniform INTERP_MODE_NONE none texture2D[4] maps (0, 0, 0)",
            &code,
        );
        let (shader, result) = analysed(&text, "");
        result.problems(&shader).iter().map(|own| (own.severity, own.code)).collect::<Vec<_>>()
    };
    assert_eq!(problems(""), [(Severity::Warning, "non-uniform-resource")]);
    assert_eq!(problems(", texture non-uniform"), []);
}

#[test]
fn only_the_component_that_picks_the_resource_counts() {
    let problems = |component| {
        let code = format!(
            "block b0:\n32 %0 = @load_sample_id\n32 %1 = load_const (0x00000001)\n32x2 %2 = vec2 %1, %0
32x2 %3 = iadd %2.yx, %1.xx\n32 %4 = mov %3.{component}\n32 %5 = @bindless_resource_ir3 (%4) (desc_set=0)
32 %6 = @load_ssbo (%5, %0) (access=none, align_mul=4, align_offset=0)"
        );
        let (shader, result) = analysed(&dump("FRAGMENT", &code), "");
        result.problems(&shader).len()
    };
    assert_eq!([problems('x'), problems('y')], [1, 0]);
}

#[test]
fn the_memory_model_keeps_plain_loads_from_tearing() {
    let load = |number, access| {
        format!("32 %{number} = @load_ssbo (%0, %0) (access={access}, align_mul=4, align_offset=0)")
    };
    let text = dump(
        "COMPUTE",
        &format!("block b0:\n32 %0 = undefined\n{}\n{}", load(1, "none"), load(2, "atomic")),
    );
    assert_eq!(levels(&text, "driver = 'ir3'", [1, 2]), [Divergent, Divergent]);
    assert_eq!(levels(&text, "driver = 'ir3-memory-model'", [1, 2]), [Uniform, Divergent]);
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
