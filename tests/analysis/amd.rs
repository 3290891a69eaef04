//! AMD's settings and hovers. The pass itself has file tests.

use itertools::Itertools;
use nir_ide::amd::AmdView;
use nir_ir::IntrinsicOp;
use nir_ir::op::Width;
use nir_passes::amd::{Abi, is_lowered};
use nir_settings::Settings;
use nir_settings::amd::AmdSettings;

use crate::{def, dump, read};

fn settings(text: &str) -> AmdSettings {
    toml::from_str(text).unwrap()
}

fn hover(text: &str, amd: &str, number: u32) -> String {
    let shader = read(text);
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
        (COMPUTE, "32 %1 = @load_subgroup_id", "gfx = 'gfx1200'", "back end handles it"),
        (COMPUTE, "32 %1 = @load_subgroup_id", "[args]", "`[amd.args]` does not list"),
        (
            "VERTEX",
            "32 %1 = @load_draw_id",
            "gfx = 'tahiti'\nhw_stage = 'ngg'",
            "gfx6 has no hardware stage `ngg`",
        ),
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
    assert_eq!(ops.len(), 47);
    let stages = ["VERTEX", "TESS_CTRL", "TESS_EVAL", "GEOMETRY", "FRAGMENT", COMPUTE, "MESH"];
    for op in ops {
        let Some(Width::Fixed(width)) = op.info().result else { continue };
        let bits = op.info().result_bit_sizes.iter().rfind(|&&bits| bits <= 32).unwrap_or(&32);
        let bits = if matches!(op, IntrinsicOp::LoadFrontFace) { &1 } else { bits };
        let srcs = if op.info().srcs.is_empty() { "" } else { "(%0)" };
        let code = format!("block b0:\n32x2 %0 = undefined\n{bits}x{width} %1 = @{op} {srcs}")
            .replace("x1 ", " ");
        let works = |(stage, gfx): (&&str, &str)| {
            hover(&dump(stage, &code), gfx, 1).contains("```mesa-nir")
        };
        assert!(
            stages.iter().cartesian_product(["gfx = 'gfx8'", "gfx = 'gfx11'"]).any(works),
            "{op}"
        );
    }
}

#[test]
fn the_printed_settings_read_back() {
    let shader =
        read(&dump("FRAGMENT", "block b0:\n32x4 %0 = @load_frag_coord\n32 %1 = fneg %0.z"));
    let abi = Abi::new(&shader, &settings("gfx = 'Navi31'\nwave_size = 32"));
    let text = abi.to_toml();
    assert_eq!(toml::from_str::<Settings>(&text).unwrap().amd, abi.to_settings());
    assert!(text.contains("gfx = \"gfx11\"  # from the settings"), "{text}");
    assert!(
        text.contains("\"frag_pos[2]\" = { index = 12, file = \"vgpr\", size = 1, register = 2 }"),
        "{text}"
    );
}

#[test]
fn a_wrong_setting_names_the_valid_ones() {
    let error = |text| toml::from_str::<AmdSettings>(text).unwrap_err().to_string();
    assert!(error("gfx = 'gfx5'").contains("gfx6, gfx7"));
    assert!(error("wave_size = 16").contains("32 or 64"));
    assert!(
        error("args.tg_sise = { index = 1, file = 'sgpr', size = 1 }")
            .contains("did you mean `tg_size`")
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
