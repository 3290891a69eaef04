//! Shaders as backends leave them: with a vendor's loads and stores, and with floats for Booleans.

use nir_debug::{false_uniforms, is_marked_uniform};
use nir_run::{Inputs, Options};
use nir_text::read::read_shader;

use crate::dump;
use crate::equivalence::verdict;

const CONSTANTS: &str = "32 %0 = load_const (0x00000000)\n32 %1 = load_const (0x00000001)\n32 %4 = load_const (0x00000004)";
const INPUT: &str = "32 %5 = @load_input (%0) (base=0, range=1, component=0, dest_type=float32, io location=VARYING_SLOT_VAR0 slots=1)";
const OUTPUT: &str = "@store_output (%9, %0) (base=0, range=1, wrmask=x, component=0, src_type=float32, io location=FRAG_RESULT_DATA0 slots=1)";

fn edited(stage: &str, code: &str, from: &str, to: &str) -> String {
    assert!(code.contains(from), "{code}");
    let shader = |code: &str| dump(stage, "", &format!("{CONSTANTS}\n{code}"));
    verdict(&shader(code), &shader(&code.replace(from, to)))
}

#[test]
fn what_a_vendors_load_gives_is_an_input() {
    let loads = [
        "32 %5 = @load_push_data_intel (%4) (base=8, range=64, access=none)",
        "32 %5 = @load_inline_data_intel (%4) (base=8, range=64)",
        "32 %5 = @load_attribute_payload_intel (%4)",
        "32 %5 = @ldc_nv (%1, %4) (base=8, access=none, align_mul=4, align_offset=0)",
        "32 %5 = @load_exported_agx (base=16)",
        "32 %5 = @load_preamble (base=16)",
        "64 %3 = @load_preamble (base=16)\n\
         32 %5 = @load_constant_agx (%3, %1) (access=none, base=2, format=r32_uint, sign_extend=0)",
    ];
    for load in loads {
        let code = format!("{load}\n32 %9 = fadd %5, %5\n{OUTPUT}");
        assert_eq!(edited("FRAGMENT", &code, "fadd", "fmul"), "differs", "{load}");
    }
}

#[test]
fn an_offset_may_move_into_a_vendors_base_but_not_change() {
    let code =
        format!("32 %9 = @load_push_data_intel (%4) (base=8, range=64, access=none)\n{OUTPUT}");
    assert_eq!(edited("FRAGMENT", &code, "(%4) (base=8", "(%0) (base=12"), "same");
    assert_eq!(edited("FRAGMENT", &code, "(%4) (base=8", "(%0) (base=8"), "differs");
    let code = format!(
        "64 %3 = @load_preamble (base=16)\n\
         32 %9 = @load_constant_agx (%3, %4) (access=none, base=0, format=r32_uint, sign_extend=0)\n{OUTPUT}"
    );
    let (old, shifted) = ("%4) (access=none, base=0", "%1) (access=none, base=2");
    assert_eq!(edited("FRAGMENT", &code, old, shifted), "same");
    assert_eq!(edited("FRAGMENT", &code, old, "%1) (access=none, base=1"), "differs");
}

#[test]
fn each_way_to_hand_a_vertex_on_is_a_result() {
    let vpm = |value, base| {
        format!(
            "@store_output ({value}, %0) (base={base}, range=0, wrmask=x, component=0, src_type=uint32, \
             io location=VARYING_SLOT_POS slots=1 no_validate)"
        )
    };
    let stores = [
        "@store_shared (%9, %4) (base=0, access=none, wrmask=x, align_mul=4, align_offset=0)",
        "@store_uvs_agx (%9, %4)",
        "@export_agx (%9) (base=4)",
        &format!("{}\n{}", vpm("%9", 0), vpm("%5", 1)),
    ];
    let input = INPUT.replace("VARYING_SLOT_VAR0", "VERT_ATTRIB_GENERIC0");
    for store in stores {
        let code = format!("{input}\n32 %9 = fadd %5, %5\n{store}");
        assert_eq!(edited("VERTEX", &code, "fadd", "fmul"), "differs", "{store}");
    }
}

#[test]
fn the_zero_of_a_float_comparison_has_no_sign_that_could_discard() {
    let code =
        format!("{INPUT}\n32 %6 = slt %5, %0\n@terminate_if (%6)\n32 %9 = fadd %5, %5\n{OUTPUT}");
    assert_eq!(edited("FRAGMENT", &code, "fadd", "fmul"), "differs");
}

#[test]
fn a_result_that_rounding_can_always_remove_is_not_the_same() {
    let code = format!(
        "{INPUT}\n32 %6 = fsin %5\n32 %7 = fneg %6\n32 %8 = fadd %6, %7\n@terminate_if (%8)\n\
         32 %9 = mov %5\n{OUTPUT}"
    );
    let found = edited("FRAGMENT", &code, "mov %5", "@load_sample_id");
    assert!(found.contains("rest on undefined values"), "{found}");
}

#[test]
fn a_system_value_differs_by_lane_as_its_index_says() {
    let contradicted = |divergent: u8| {
        let code =
            format!("con 32 %0 = @load_sysval_nv (access=none, base=37, divergent={divergent})");
        let shader = read_shader(&dump("COMPUTE", "workgroup_size: 64, 1, 1", &code)).shader;
        false_uniforms(&shader, is_marked_uniform, &Inputs::seeded(1), &Options::with_lanes(8))
            .unwrap()
            .len()
    };
    assert_eq!([contradicted(0), contradicted(1)], [0, 1]);
}

#[test]
fn a_range_that_a_constant_offset_misses_excuses_nothing() {
    let load = "32 %5 = @load_ubo (%1, %4) (access=none, align_mul=4, align_offset=0, range_base=0, range=4)";
    let code = format!("{load}\n32 %9 = fadd %5, %5\n{OUTPUT}");
    assert_eq!(edited("FRAGMENT", &code, "fadd", "fmul"), "differs");
}

#[test]
fn an_image_is_counted_from_its_range_base() {
    let code = format!(
        "32x4 %5 = vec4 %0, %0, %0, %0\n\
         32 %9 = @image_load (%0, %5, %0, %0) (image_dim=2D, image_array=false, format=r32_float, access=none, range_base=1, dest_type=float32)\n{OUTPUT}"
    );
    assert_eq!(edited("FRAGMENT", &code, "range_base=1", "range_base=0"), "differs");
}

#[test]
fn a_uniform_value_is_the_same_in_lanes_that_first_read_it_for_another_use() {
    let code = "32 %0 = @load_subgroup_invocation\n32 %1 = load_const (0x00000000)\n1 %2 = ieq %0, %1\n\
                if %2 {\nblock b1:\n32x4 %4 = @load_ring_tess_offchip_amd\n32x4 %7 = fneg %4\n} else {\nblock b2:\n}\nblock b3:\n\
                con 32x4 %5 = @load_ring_tess_offchip_amd\n32x4 %6 = ineg %5";
    let shader = read_shader(&dump("VERTEX", "", code)).shader;
    let found =
        false_uniforms(&shader, is_marked_uniform, &Inputs::seeded(1), &Options::with_lanes(4));
    assert_eq!(found, Ok(vec![]));
}

#[test]
fn uniforms_with_no_place_yet_cannot_be_held_against_tgsi() {
    let top = "decl_var uniform INTERP_MODE_NONE none float a (0, 0, 0)\ndecl_var uniform INTERP_MODE_NONE none float b (1, 0, 0)";
    let code = format!(
        "{CONSTANTS}\n32 %5 = deref_var &b (uniform float)\n32 %9 = @load_deref (%5) (access=none)\n{OUTPUT}"
    );
    let tgsi =
        "FRAG\nDCL OUT[0], COLOR\nDCL CONST[0][0..1]\n0: MOV OUT[0].x, CONST[0][1].xxxx\n1: END\n";
    let found = verdict(&dump("FRAGMENT", top, &code), tgsi);
    assert!(found.contains("does not say how the two are fed"), "{found}");
}

#[test]
fn slots_of_16_bits_are_told_apart_and_unknown_ones_are_not_called_the_same() {
    let code = |slot| format!("{}\n32 %9 = fneg %5\n{OUTPUT}", INPUT.replace("VAR0", slot));
    assert_eq!(edited("FRAGMENT", &code("VAR0_16BIT"), "VAR0_", "VAR1_"), "differs");
    let found = edited("FRAGMENT", &code("NEW_A"), "NEW_A", "NEW_B");
    assert!(found.contains("a slot whose number is not known"), "{found}");
}

#[test]
fn rounding_before_an_unknown_instruction_excuses_no_difference_after_it() {
    let code = format!(
        "{INPUT}\n32 %6 = fsin %5\n32 %7 = @pack_pco (%6) (format=r32_float)\n32 %9 = iadd %7, %1\n{OUTPUT}"
    );
    for (from, to) in [("r32_float", "r32_uint"), ("iadd %7, %1", "@load_sample_id")] {
        let found = edited("FRAGMENT", &code, from, to);
        assert!(found.contains("does not model `pack_pco`"), "{found}");
    }
    let padded = code.replace("32 %6 = fsin %5", "32 %8 = undefined\n32x2 %6 = vec2 %5, %8");
    assert_ne!(edited("FRAGMENT", &padded, "r32_float", "r32_uint"), "same");
    let fused = code.replace("fsin %5", "ffma %5, %5, %5");
    assert_eq!(
        edited("FRAGMENT", &fused, "%6 = ffma %5, %5,", "%8 = fmul %5, %5\n32 %6 = fadd %8,"),
        "same"
    );
}

#[test]
fn an_index_that_says_where_a_value_goes_is_not_passed_over() {
    let output = |more: &str| {
        let store = OUTPUT
            .replace("FRAG_RESULT_DATA0 slots=1", &format!("VARYING_SLOT_VAR0 slots=1{more}"));
        format!("{}\n@emit_vertex (stream_id=0)", store.replace("%9", "%4"))
    };
    let half = format!(
        "16 %6 = load_const (0x3c00)\n{}",
        output(" high_16bits").replace("%4", "%6").replace("float32", "float16")
    );
    let counts = "@set_vertex_and_primitive_count (%4, %1, %0) (stream_id=0)";
    let coords = format!(
        "32x3 %5 = @load_barycentric_coord_pixel (interp_mode=INTERP_MODE_SMOOTH)\n32 %9 = mov %5.x\n{OUTPUT}"
    );
    let cases = [
        ("GEOMETRY", counts, "(%4", "(%1", "differs"),
        ("GEOMETRY", counts, "stream_id=0", "stream_id=1", "differs"),
        ("GEOMETRY", "@emit_vertex_with_counter (%1, %0) (stream_id=0)", "%1", "%4", "differs"),
        ("GEOMETRY", &half, " high_16bits", "", "differs"),
        ("GEOMETRY", &output(" gs_streams(x=1 y=0 z=0 w=0)"), "x=1", "x=2", "an output's stream"),
        (
            "GEOMETRY",
            &output(", xfb(component=0 buffer=0 offset=4)"),
            "offset=4",
            "offset=8",
            "transform feedback",
        ),
        ("FRAGMENT", &coords, "SMOOTH", "NOPERSPECTIVE", "how inputs are interpolated"),
        ("FRAGMENT", "@store_preamble (%4) (base=0, class=image)", "%4", "%1", "does not model"),
    ];
    for (stage, code, from, to, expected) in cases {
        let found = edited(stage, code, from, to);
        assert!(found.contains(expected), "{from} to {to}: {found}");
    }
}

#[test]
fn samplers_levels_and_sets_are_told_apart() {
    let top = [
        "texture2D a (~0, 0, 0)",
        "texture2D b (~0, 0, 0)",
        "sampler s (~0, 0, 1)",
        "sampler t (~0, 0, 2)",
    ];
    let top = top.map(|own| format!("decl_var uniform INTERP_MODE_NONE none {own}")).join("\n");
    let shader = |code: &str| {
        dump(
            "FRAGMENT",
            &top,
            &format!(
                "{CONSTANTS}\n32x4 %3 = vec4 %0, %0, %0, %0\n32x2 %2 = vec2 %0, %0\n{code}\n32 %9 = mov %8.x\n{OUTPUT}"
            ),
        )
    };
    let by_deref = "32 %5 = deref_var &a (uniform texture2D)\n32 %6 = deref_var &s (uniform sampler)\n\
                    32x4 %8 = (float32)tex %5 (texture_deref), %6 (sampler_deref), %2 (coord)";
    let by_offset = "32x4 %8 = (float32)tex %1 (texture_offset), %1 (sampler_offset), %2 (coord), 0 (texture), 0 (sampler)";
    let texel = "32x4 %8 = @image_load (%0, %3, %0, %1) (image_dim=2D, image_array=false, format=r32_float, access=none, range_base=0, dest_type=float32)";
    for (code, from, to) in [
        (by_deref, "&a", "&b"),
        (by_deref, "&s", "&t"),
        (by_offset, "%1 (s", "%4 (s"),
        (texel, "%1", "%4"),
    ] {
        assert_eq!(verdict(&shader(code), &shader(&code.replace(from, to))), "differs", "{to}");
    }
}

#[test]
fn the_stack_of_a_ray_tracing_shader_outlives_it() {
    let store = "@store_scratch (%1, %4) (align_mul=4, align_offset=0, wrmask=x)";
    assert!(edited("RAYGEN", store, "%1", "%0").contains("the stack's layout"));
    assert_eq!(edited("FRAGMENT", store, "%1", "%0"), "same");
}

#[test]
fn a_float_that_leaves_as_an_integer_may_be_off_only_by_its_rounding() {
    let code = format!(
        "{INPUT}\n32 %6 = fsin %5\n32 %7 = fadd %6, %6\n32 %9 = umax %7, %1\n@export_agx (%9) (base=4)"
    );
    assert_eq!(edited("FRAGMENT", &code, "fadd", "fmul"), "differs");
    assert_eq!(
        edited(
            "FRAGMENT",
            &code,
            "%7 = fadd %6, %6",
            "%8 = load_const (0x40000001)\n32 %7 = fmul %6, %8"
        ),
        "same"
    );
}
