//! The rules of divergence that changed after 25.0.

use nir_analysis::divergence::Level::{self, *};

use crate::{analysed, def, dump, levels, why};

const VALUES: &str = "block b0:\n32 %0 = load_const (0x00000000)\n32 %1 = @load_sample_id";

fn level_in(release: &str, stage: &str, settings: &str, code: &str) -> Level {
    let text = dump(stage, &format!("{VALUES}\n{code}"));
    levels(&text, &format!("{settings}\n[mesa]\nrelease = '{release}'"), [9])[0]
}

#[test]
fn each_change_has_its_release() {
    let phi = "1 %2 = ieq %1, %0\n1 %3 = undefined\n1 %4 = ieq %0, %0
if %2 {\nblock b1:\n} else {\nblock b2:\n}\nblock b3:\n1 %9 = phi b1: %4, b2: %3";
    let smem = "32 %9 = @load_ubo (%0, %1) (access=smem-amd, align_mul=4, align_offset=0, range_base=0, range=-1)";
    let resource = "32 %9 = @resource_intel (%0, %1, %1, %0) (desc_set=0, binding=0, resource_intel=bindless, resource_block_intel=0)";
    let cases = [
        (["25.0", "25.1"], phi, Divergent),
        (["25.1", "25.2"], "32x2 %9 = @load_sample_positions_amd (%1, %0)", Divergent),
        (["25.1", "25.2"], "32 %9 = @load_simd_width_intel", Uniform),
        (
            ["25.2", "25.3"],
            "32 %9 = @quad_swizzle_amd (%0) (swizzle_mask=0, fetch_inactive=0)",
            Divergent,
        ),
        (["25.2", "25.3"], smem, Uniform),
        (["26.0", "26.1"], resource, Divergent),
        (["26.1", "26.2"], "32 %9 = deref_var &constants (push_const vec4)", Uniform),
    ];
    for (releases, code, level) in cases {
        let before = if level == Uniform { Divergent } else { Uniform };
        let found = releases.map(|release| level_in(release, "FRAGMENT", "driver = 'aco'", code));
        assert_eq!(found, [before, level], "{code}");
    }
}

#[test]
fn skipping_helpers_is_divergent() {
    let tex = "32x4 %9 = (float32)txf %0 (coord), 0 (texture), skip_helpers, 1D";
    let load = "32 %9 = @load_ssbo (%0, %0) (access=skip-helpers, align_mul=4, align_offset=0)";
    assert_eq!([tex, load].map(|code| level_in("26.2", "FRAGMENT", "", code)), [Divergent; 2]);
}

#[test]
fn intels_preset_depends_on_the_release_and_the_workgroup() {
    let z = |release, size| {
        let code = "32x3 %2 = @load_local_invocation_id\n32 %9 = ineg %2.z";
        level_in(release, &format!("COMPUTE\nworkgroup_size: {size}"), "driver = 'intel'", code)
    };
    assert_eq!(
        [z("26.2", "8, 4, 2"), z("26.2", "4, 4, 4"), z("26.1", "8, 4, 2")],
        [Uniform, Divergent, Divergent]
    );
}

#[test]
fn a_loop_in_a_divergent_if_has_divergent_blocks_since_26_1() {
    let code = format!(
        "{VALUES}\n1 %2 = ieq %1, %0\nif %2 {{\nblock b1:\nloop {{\nblock b2:\nbreak\n}}\nblock b3:\n}} else {{\nblock b4:\n}}\nblock b5:"
    );
    let header = |release| {
        let (shader, result) =
            analysed(&dump("FRAGMENT", &code), &format!("[mesa]\nrelease = '{release}'"));
        let body = shader.entry().unwrap();
        result.function(0).block(body, body[body.loops().next().unwrap()].header())
    };
    assert_eq!([header("26.0"), header("26.1")], [Uniform, Divergent]);
}

#[test]
fn a_value_on_which_the_possible_releases_disagree_is_not_uniform() {
    let code = "32 %2 = @load_simd_width_intel\n32 %3 = ineg %2\n32 %4 = iadd %2, %1
32x2 %5 = @load_sample_positions_amd (%1, %0)\n32x2 %6 = @load_sample_positions_amd (%0, %0)";
    let text = dump("FRAGMENT", &format!("{VALUES}\n{code}"));
    assert_eq!(levels(&text, "", [3, 4, 5, 6]), [Divergent, Divergent, Divergent, Uniform]);
    let (shader, result) = analysed(&text, "");
    let is_disputed = |number| result.function(0).is_disputed(def(shader.entry().unwrap(), number));
    assert_eq!([3, 4, 5].map(is_disputed), [true, false, true]);
    assert!(
        why(&text, 3)[0].ends_with("That holds only for Mesa up to 25.1; `mesa.release` decides.")
    );
    assert!(
        why(&text, 5)[1]
            .ends_with("That holds only for Mesa from 25.2 on; `mesa.release` decides.")
    );
}
