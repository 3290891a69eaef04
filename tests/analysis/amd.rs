//! AMD's settings and hovers. The pass itself has file tests.

use itertools::Itertools;
use nir_analysis::divergence::Level;
use nir_ide::amd::AmdView;
use nir_ir::op::Width;
use nir_ir::{IntrinsicOp, Provenance, Release};
use nir_passes::amd::{Abi, is_lowered};
use nir_settings::Settings;
use nir_settings::amd::AmdSettings;

use crate::{def, dump, read};

fn settings(text: &str) -> AmdSettings {
    toml::from_str(text).unwrap()
}

fn hover(text: &str, amd: &str, number: u32) -> String {
    hover_in(Release::LATEST, text, amd, number)
}

fn hover_in(release: Release, text: &str, amd: &str, number: u32) -> String {
    let mut shader = read(text);
    shader.provenance = Provenance::of(release);
    let body = shader.entry().unwrap();
    AmdView::new(&shader, &settings(amd)).hover(0, body, def(body, number)).unwrap().to_string()
}

fn labels(text: &str, amd: &str) -> Vec<String> {
    let shader = read(text);
    let (view, body) = (AmdView::new(&shader, &settings(amd)), shader.entry().unwrap());
    body.instrs().filter_map(|id| view.argument_label(body, id)).collect()
}

const COMPUTE: &str = "COMPUTE\nworkgroup_size: 16, 16, 1";

#[test]
fn the_hover_shows_code_arguments_generations_and_assumptions() {
    insta::assert_snapshot!(hover(&dump(COMPUTE, "block b0:\n32 %7 = @load_subgroup_id"), "", 7));
}

#[test]
fn the_hover_explains_what_cannot_be_lowered() {
    let cases = [
        (
            "VERTEX",
            "32 %1 = @load_sample_id",
            "",
            "which a VERTEX shader does not get as `ngg` on gfx10.3",
        ),
        (
            COMPUTE,
            "32 %1 = @load_subgroup_id",
            "gfx = 'gfx1200'\nuse_llvm = true",
            "back end handles it",
        ),
        (COMPUTE, "32 %1 = @load_subgroup_id", "[args]", "`[amd.args]` does not list"),
        (
            "VERTEX",
            "32 %1 = @load_draw_id",
            "gfx = 'tahiti'\nhw_stage = 'ngg'",
            "gfx6 has no hardware stage `ngg`",
        ),
        (
            COMPUTE,
            "32 %1 = @load_subgroup_id",
            "args.tg_sise = { index = 1, file = 'sgpr', size = 1 }",
            "does not list (it has `tg_sise`)",
        ),
        ("FRAGMENT", "32x4 %1 = @load_frag_coord", "", "an earlier pass computes it"),
        ("MESH", "32x3 %1 = @load_workgroup_id", "", "only its workgroup's index"),
    ];
    for (stage, line, amd, expected) in cases {
        let text = hover(&dump(stage, &format!("block b0:\n{line}")), amd, 1);
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn the_hover_knows_of_an_earlier_overwrite() {
    let code = "block b0:\n32 %0 = @load_instance_id\n32 %1 = ineg %0\n@overwrite_vs_arguments_amd (%0, %1)\n32 %2 = @load_instance_id";
    assert!(hover(&dump("VERTEX", code), "", 0).contains("- `instance_id` in `v8`"));
    assert!(hover(&dump("VERTEX", code), "", 2).contains("It becomes `%1`"));
}

#[test]
fn every_intrinsic_is_lowered_on_some_derived_target() {
    let ops = IntrinsicOp::ALL.iter().filter(|&&op| is_lowered(op)).collect_vec();
    // 26.2 has all but `load_frag_coord` and `load_sample_pos`.
    assert_eq!(ops.len(), 52 + 2);
    let stages = ["VERTEX", "TESS_CTRL", "TESS_EVAL", "GEOMETRY", "FRAGMENT", COMPUTE, "MESH"];
    for op in ops {
        let Some(Width::Fixed(width)) = op.info().result else { continue };
        let bits = op.info().result_bit_sizes.iter().rfind(|&&bits| bits <= 32).unwrap_or(&32);
        let bits = if matches!(op, IntrinsicOp::LoadFrontFace) { &1 } else { bits };
        let srcs = if op.info().srcs.is_empty() { "" } else { "(%0)" };
        let code = format!("block b0:\n32x2 %0 = undefined\n{bits}x{width} %1 = @{op} {srcs}")
            .replace("x1 ", " ");
        let has_left = matches!(op, IntrinsicOp::LoadFragCoord | IntrinsicOp::LoadSamplePos);
        let release = if has_left { Release::REFERENCE } else { Release::LATEST };
        let works = |(stage, gfx): (&&str, &str)| {
            hover_in(release, &dump(stage, &code), gfx, 1).contains("```mesa-nir")
        };
        assert!(
            stages.iter().cartesian_product(["gfx = 'gfx8'", "gfx = 'gfx11'"]).any(works),
            "{op}"
        );
    }
}

#[test]
fn the_printed_settings_read_back() {
    let shader = read(&dump("FRAGMENT", "block b0:\n32 %0 = @load_frag_coord_z"));
    let abi = Abi::new(&shader, &settings("gfx = 'Navi31'\nwave_size = 32"));
    let text = abi.to_toml();
    assert_eq!(toml::from_str::<Settings>(&text).unwrap().amd, abi.to_settings());
    assert!(text.contains("gfx = \"gfx11\"  # from the settings"), "{text}");
    assert!(
        text.contains("\"frag_pos[2]\" = { index = 12, file = \"vgpr\", size = 1, register = 1 }"),
        "{text}"
    );
}

#[test]
fn a_wrong_setting_names_the_valid_ones() {
    let error = |text| toml::from_str::<AmdSettings>(text).unwrap_err().to_string();
    assert!(error("gfx = 'gfx5'").contains("gfx6, gfx7"));
    assert!(error("wave_size = 16").contains("32 or 64"));
    assert!(
        error("args.'a b' = { index = 1, file = 'sgpr', size = 1 }").contains("no name of a field")
    );
}

#[test]
fn a_lowered_load_has_a_name_or_candidates() {
    let code = "block b0:\n32 %0 = @load_scalar_arg_amd (base=2, arg_upper_bound_u32_amd=0)
32 %1 = load_const (0x00000018)\n32 %2 = load_const (0x00000004)\n32 %3 = ubfe %0, %1, %2";
    let text = dump("GEOMETRY", code);
    assert_eq!(labels(&text, "gfx = 'gfx11'"), ["merged_wave_info s3", "load_subgroup_id"]);
    assert!(labels(&text, "").iter().all(|label| label.ends_with('?')));
    assert!(hover(&text, "", 0).contains("`gs_wave_id`"));
    let stated = "args.view_index = { index = 2, file = 'sgpr', size = 1, register = 9 }";
    assert_eq!(labels(&text, stated), ["view_index s9", "view_index bits 24–27"]);
}

#[test]
fn a_stated_name_may_be_the_drivers_own() {
    let text = dump("FRAGMENT", "block b0:\n32 %0 = @load_scalar_arg_amd (base=2)");
    let stated = "args.'my_state[1]' = { index = 2, file = 'sgpr', size = 1, register = 3 }";
    assert_eq!(labels(&text, stated), ["my_state[1] s3"]);
}

#[test]
fn trap_temporaries_have_names() {
    let code = "block b0:\n32 %0 = @load_ttmp_register_amd (base=7, arg_upper_bound_u32_amd=0)
32 %1 = load_const (0x00000010)\n32 %2 = ushr %0, %1";
    let text = dump(COMPUTE, code);
    assert_eq!(labels(&text, ""), ["ttmp7", "load_workgroup_id"]);
    assert_eq!(Abi::new(&read(&text), &settings("")).target.gfx.to_string(), "gfx12");
}

#[test]
fn each_change_comes_with_its_release() {
    let cases = [
        (
            "TESS_CTRL",
            "32 %1 = @load_local_invocation_index",
            "gfx9",
            Release(25, 2),
            "read_first_invocation",
        ),
        (
            "TASK",
            "32 %1 = @load_task_ring_entry_amd",
            "gfx11",
            Release(25, 2),
            "@load_scalar_arg_amd",
        ),
        (COMPUTE, "32 %1 = @load_subgroup_id", "gfx12", Release(26, 1), "@load_ttmp_register"),
        (COMPUTE, "32x3 %1 = @load_workgroup_id", "gfx9", Release(26, 1), "u32_amd=65535"),
        (COMPUTE, "32x3 %1 = @load_num_workgroups", "gfx9", Release(26, 1), "@load_global"),
        (COMPUTE, "32 %1 = @load_subgroup_id", "gfx11", Release(26, 2), "_wg_div_amd"),
        ("VERTEX", "32 %1 = @load_view_index", "gfx11", Release(26, 2), "u32_amd=7"),
    ];
    for (stage, line, gfx, release, expected) in cases {
        let (text, amd) = (dump(stage, &format!("block b0:\n{line}")), format!("gfx = '{gfx}'"));
        let before = Release(release.0, release.1 - 1);
        assert!(hover_in(release, &text, &amd, 1).contains(expected), "{line}");
        assert!(!hover_in(before, &text, &amd, 1).contains(expected), "{line}");
    }
}

#[test]
fn the_hover_says_where_possible_releases_differ() {
    let shader = read(&dump(COMPUTE, "block b0:\n32x3 %1 = @load_num_workgroups"));
    let body = shader.entry().unwrap();
    let text =
        AmdView::new(&shader, &settings("")).hover(0, body, def(body, 1)).unwrap().to_string();
    assert!(text.contains("**25.0–26.0** not lowered by this pass"), "{text}");
}

#[test]
fn a_workgroup_of_unknown_size_may_have_several_waves() {
    let text = dump("VERTEX", "block b0:\n32 %1 = @load_subgroup_id");
    assert!(hover(&text, "", 1).contains("`merged_wave_info` in `s3`, bits 24–27"));
}

#[test]
fn a_chip_brings_its_own_bug() {
    let shader = read(&dump("VERTEX", "block b0:"));
    let has_bug = |amd| Abi::new(&shader, &settings(amd)).target.ls_vgpr_init_bug;
    assert!(has_bug("gfx = 'raven'") && !has_bug("gfx = 'vega20'") && !has_bug("gfx = 'gfx9'"));
}

#[test]
fn only_a_uniform_load_of_constant_memory_can_be_scalar() {
    let cases = [
        ("ssbo", "readonly", "", Level::Uniform, "It can be a scalar load, into"),
        ("ubo", "none", "use_llvm = true", Level::Uniform, "It can be a scalar load, into"),
        ("ssbo", "readonly", "", Level::Unknown, ""),
        ("ssbo", "readonly", "", Level::Divergent, ""),
        ("ssbo", "none", "", Level::Uniform, "neither `readonly` nor `reorderable`"),
        ("ssbo", "volatile|readonly", "", Level::Uniform, "it is `volatile`"),
        ("ssbo", "coherent|readonly", "gfx = 'gfx8'", Level::Uniform, "It can be"),
        ("ssbo", "coherent|readonly", "gfx = 'gfx7'", Level::Uniform, "it is `coherent`"),
        ("ssbo", "readonly", "use_llvm = true", Level::Uniform, "only `load_ubo`"),
        ("ssbo", "readonly|smem-amd", "", Level::Uniform, "has made this a scalar load"),
    ];
    for (memory, access, amd, level, expected) in cases {
        let load = format!("32 %1 = @load_{memory} (%0, %0) (access={access})");
        let shader =
            read(&dump(COMPUTE, &format!("block b0:\n32 %0 = load_const (0x00000000)\n{load}")));
        let body = shader.entry().unwrap();
        let text = AmdView::new(&shader, &settings(amd)).scalar_load(body, def(body, 1), level);
        let text = text.unwrap_or_default().to_string();
        assert!(
            text.contains(expected) && text.is_empty() == expected.is_empty(),
            "{load}: {text}"
        );
    }
}
