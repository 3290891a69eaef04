//! What the back end's output around a dump tells of AMD's target and arguments.

use itertools::Itertools;
use nir_ide::amd::AmdView;
use nir_passes::amd::Abi;
use nir_text::document::Document;

const RADV_VEGA: &str = include_str!("../fixtures/amd-logs/own-terrain.radv-vega10.log");
const RADV_NAVI: &str = include_str!("../fixtures/amd-logs/own-histogram.radv-navi31.log");
const RADEONSI: &str = include_str!("../fixtures/amd-logs/own-blur.radeonsi-polaris10.log");

/// A pixel shader whose only load could be of several arguments.
const PIXEL: &str = "shader: MESA_SHADER_FRAGMENT
decl_function main () (entrypoint)

impl main {
    block b0:
    32 %0 = @load_scalar_arg_amd (base=2, arg_upper_bound_u32_amd=0)
    32 %1 = @load_vector_arg_amd (base=16, arg_upper_bound_u32_amd=0)
    block b1:
}
";

fn abis(document: &Document, settings: &str) -> Vec<Abi> {
    let settings = toml::from_str(settings).unwrap();
    document.dumps().iter().map(|dump| Abi::new(&document.read(dump).shader, &settings)).collect()
}

fn targets(text: &str, settings: &str) -> Vec<String> {
    let describe = |abi: &Abi| format!("{} {}", abi.target.driver, abi.target);
    abis(&Document::new(text), settings).iter().map(describe).collect()
}

/// Each load of one dump with its registers, or `?`.
fn names(document: &Document, dump: usize) -> String {
    let describe = |naming: nir_passes::amd::Naming| match naming.certain() {
        Some(only) => format!("{} {}", only.name, only.registers.iter().format("")),
        None => "?".into(),
    };
    abis(document, "")[dump].namings().map(describe).join(", ")
}

#[test]
fn both_merged_stages_get_the_program_after_them() {
    assert_eq!(
        targets(RADV_VEGA, ""),
        ["ps", "vs", "hs", "hs"].map(|stage| format!("RADV gfx9 · wave64 · {stage}"))
    );
    let names = names(&Document::new(RADV_VEGA), 2);
    assert!(names.contains("vertex_buffers s8, base_vertex s9, start_instance s10"), "{names}");
}

#[test]
fn every_dump_of_a_shader_gets_its_program() {
    let expected = ["vs", "vs", "vs", "ps", "ps", "ps"];
    assert_eq!(
        targets(RADEONSI, ""),
        expected.map(|own| format!("radeonsi gfx8 · wave64 · {own}"))
    );
    assert!(names(&Document::new(RADEONSI), 1).contains("vb_descriptors[0] s[12:15]"));
}

#[test]
fn prefixes_and_line_ends_change_nothing() {
    let saved = RADV_VEGA.lines().map(|line| format!("MESA: info: {line}\r\n")).join("");
    assert_eq!(targets(&saved, ""), targets(RADV_VEGA, ""));
    assert_eq!(names(&Document::new(&saved), 2), names(&Document::new(RADV_VEGA), 2));
}

#[test]
fn the_logs_of_two_chips_keep_their_own() {
    let all = targets(&format!("{RADV_VEGA}{RADV_NAVI}"), "");
    assert_eq!(all, [targets(RADV_VEGA, ""), targets(RADV_NAVI, "")].concat());
    assert_eq!(all[4], "RADV gfx11 · wave64 · cs");
}

#[test]
fn settings_override_the_log() {
    assert_eq!(
        targets(RADV_NAVI, "gfx = 'gfx11.5'\nwave_size = 32"),
        ["RADV gfx11.5 · wave32 · cs"]
    );
    assert_eq!(targets(RADV_VEGA, "gfx = 'gfx11'")[1], "RADV gfx11 · wave64 · ngg");
}

#[test]
fn the_hover_says_what_is_known_and_what_is_assumed() {
    let text = RADV_NAVI.replacen("    32", "    32 %900 = @load_subgroup_id\n    32", 1);
    let document = Document::new(&text);
    let shader = &document.read(&document.dumps()[0]).shader;
    let (view, body) = (AmdView::new(shader, &Default::default()), shader.entry().unwrap());
    let hover = |number| view.hover(0, body, crate::def(body, number)).unwrap().to_string();
    insta::assert_snapshot!(format!("{}\n\n---\n\n{}", hover(900), hover(0)));
}

#[test]
fn an_edit_of_the_program_renews_the_dump_before_it() {
    let program = "\nACO shader stage: SW (FS), HW (PIXEL_SHADER)
\t s2: %1:s[0-1],  s1: %2:s[2],  s1: %3:s[3],  v2: %4:v[0-1],  v1: %5:v[2] = p_startpgm
\ts_endpgm ; bfb00000\n";
    let mut document = Document::new(PIXEL);
    assert_eq!(names(&document, 0), "?, ?");
    document.edit(PIXEL.len()..PIXEL.len(), program);
    assert_eq!(names(&document, 0), "?, ancillary v2");
    document.edit(PIXEL.len()..PIXEL.len() + program.len(), "");
    assert_eq!(names(&document, 0), "?, ?");
}

#[test]
fn registers_that_no_order_has_leave_every_name_in_doubt() {
    let odd = RADV_NAVI.replace(" = p_startpgm", ",  v3: %999:v[1-3] = p_startpgm");
    let [abi] = &abis(&Document::new(&odd), "")[..] else { panic!("one dump") };
    assert!(
        abi.namings().all(|naming| naming.certain().is_none() && !naming.candidates.is_empty())
    );
}

#[test]
fn a_hang_report_states_the_layout() {
    let report = format!(
        "Pixel Shader:\n\nNIR:\n{PIXEL}\nARGS:
   0. sgpr const_addr user_data offset=0 size=2 name=ac.ring_offsets
   1. sgpr value offset=2 size=1 name=(null)
   2. sgpr const_addr offset=3 size=1 name=descriptors[3]
   15. vgpr value skip offset=19 size=1 name=ac.frag_pos[3]
   16. vgpr value offset=2 size=1 name=ac.front_face

ACO IR:\nACO shader stage: SW (FS), HW (PIXEL_SHADER)\n"
    );
    let document = Document::new(&report);
    assert_eq!(names(&document, 0), "descriptors[3] s3, front_face v2");
    let layout = &abis(&document, "")[0].layout;
    assert_eq!((layout.len(), layout["frag_pos[3]"].register), (4, None));
}
