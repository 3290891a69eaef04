//! The syntax of each release reads into today's IR.

use nir_ir::{Location, VarMode, Variable};
use nir_text::read::{read_dump, read_shader};

use crate::{DUMPS, LOOPS, instructions, messages, reprinted};

#[test]
fn a_current_dump_prints_back_as_it_was() {
    let printed = nir_text::print::shader(&read_shader(LOOPS).shader);
    assert_eq!(printed.trim_end(), LOOPS.trim_end());
}

#[test]
fn what_is_printed_reads_back_the_same() {
    for dump in &DUMPS[..5] {
        let document = nir_text::document::Document::new(dump);
        let printed = nir_text::print::shader(&document.read(&document.dumps()[0]).shader);
        let is_old = dump.contains("ssa_");
        let lines = printed.lines().map(crate::single_spaced).filter(|line| !line.is_empty());
        let again = nir_text::print::shader(&read_shader(&printed).shader);
        assert!(
            lines.eq(again.lines().map(crate::single_spaced).filter(|line| !line.is_empty())),
            "{printed}\n{again}"
        );
        assert!(is_old || messages(&read_shader(&printed)).is_empty());
    }
}

#[test]
fn registers_and_modifiers_become_instructions() {
    let text = "decl_reg vec4 32 r0
        decl_reg vec1 32 r1[3]
        vec4 32 ssa_0 = undefined
        vec1 32 ssa_1 = undefined
        r0.yw = fadd.sat -abs(ssa_0.zx), r0.xy
        r1[1 + ssa_1] = imov -ssa_1
        r0.xy = unpack_half_2x16 r1[2]";
    assert_eq!(
        instructions(text),
        [
            "32 %2 = @decl_reg (num_components=4, num_array_elems=0, bit_size=32, divergent=1) // r0",
            "32 %3 = @decl_reg (num_components=1, num_array_elems=3, bit_size=32, divergent=1) // r1",
            "32x4 %0 = undefined",
            "32 %1 = undefined",
            "32x4 %4 = fabs %0",
            "32x4 %5 = fneg %4",
            "32x4 %6 = @load_reg (%2) (base=0, legacy_fabs=0, legacy_fneg=0)",
            "32x4 %7 = fadd %5.zzzx, %6.xxxy",
            "32x4 %8 = fsat %7",
            "@store_reg (%8, %2) (base=0, wrmask=yw, legacy_fsat=0)",
            "32 %9 = ineg %1",
            "32 %10 = mov %9",
            "@store_reg_indirect (%10, %3, %1) (base=1, wrmask=x, legacy_fsat=0)",
            "32 %11 = @load_reg (%3) (base=2, legacy_fabs=0, legacy_fneg=0)",
            "32x2 %12 = unpack_half_2x16 %11",
            "32x4 %13 = mov %12.xyyy",
            "@store_reg (%13, %2) (base=0, wrmask=xy, legacy_fsat=0)",
        ]
    );
}

#[test]
fn registers_of_23_2_have_marks_and_new_sizes() {
    let text = "decl_reg con  32x16r2\ndiv 32    %1 = undefined\ncon r2.ap = mov %1.xx";
    let code = instructions(text);
    assert!(
        code[0].ends_with("(num_components=16, num_array_elems=0, bit_size=32, divergent=0) // r2"),
        "{code:?}"
    );
    assert!(code[3].contains("wrmask=ap"), "{code:?}");
}

#[test]
fn variable_chains_become_derefs() {
    let text = "decl_var uniform INTERP_MODE_NONE vec4[4] s.rows (0, 0, 0)
        decl_var uniform INTERP_MODE_NONE sampler2D img (1, 0, 0)
        decl_var shader_out INTERP_MODE_NONE vec4 packed:a,b (VARYING_SLOT_VAR0, 0, 0)
        impl main {
        vec1 32 ssa_0 = undefined
        vec4 32 ssa_1 = intrinsic load_var () (s.rows[0 + ssa_0]) ()
        vec4 32 ssa_2 = txl ssa_0 (coord), ssa_0 (lod), img (texture)img (sampler)
        intrinsic store_var (ssa_1) (packed:a,b) (15) /* wrmask=xyzw */
        }";
    assert_eq!(
        instructions(text),
        [
            "32 %0 = undefined",
            "32 %3 = deref_var &s.rows (uniform vec4[4])",
            "32 %4 = deref_array &(*%3)[%0] (uniform vec4) // &s.rows[%0]",
            "32x4 %1 = @load_deref (%4)",
            "32 %5 = deref_var &img (uniform sampler2D)",
            "32 %6 = deref_var &img (uniform sampler2D)",
            "32x4 %2 = (invalid)txl %0 (coord), %0 (lod), %5 (texture_deref), %6 (sampler_deref)",
            "32 %7 = deref_var &packed:a,b (shader_out vec4)",
            "@store_deref (%7, %1) (wrmask=xyzw)",
        ]
    );
}

/// Each old line, and what it reads as.
#[rustfmt::skip]
const OLD_LINES: &[(&str, &str)] = &[
    ("vec1 32 ssa_2 = fne ssa_0, ssa_1", "32 %2 = fneu32 %0, %1"),
    ("vec1 1 ssa_2 = fne ssa_0, ssa_1", "1 %2 = fneu %0, %1"),
    ("vec1 32 ssa_2 = b2f ssa_0", "32 %2 = b2f32 %0"),
    ("vec3 32 ssa_2 = intrinsic load_work_group_id () ()", "32x3 %2 = @load_workgroup_id"),
    ("intrinsic barrier () ()", "@control_barrier"),
    ("vec1 64 ssa_2 = load_const (0x              1c /* 0.000000 */)", "64 %2 = load_const (0x000000000000001c = 0.000000 = 28)"),
    ("vec2 1 ssa_2 = load_const (false, true)", "1x2 %2 = load_const (false, true)"),
    ("vec1 32 ssa_2 = fmul ssa_0, ssa_3 /*(0x40200000 = 2.500000)*/", "32 %2 = fmul %0, %3 (2.500000)"),
    ("vec2 32 ssa_2 = intrinsic load_barycentric_pixel () (1) /* interp_mode=1 */", "32x2 %2 = @load_barycentric_pixel (interp_mode=INTERP_MODE_SMOOTH)"),
    ("vec1 32 ssa_2 = intrinsic load_uniform (ssa_0) (8, 4, 160) /* base=8 */ /* range=4 */ /* type=float32 */\t/* sun */", "32 %2 = @load_uniform (%0) (base=8, range=4, dest_type=float32) // sun"),
    ("vec1 32 ssa_2 = intrinsic load_uniform (ssa_0) (8, 4, 160)", "32 %2 = @load_uniform (%0) (base=8, range=4, dest_type=float32)"),
    ("vec1 32 ssa_2 = intrinsic load_ssbo (ssa_0, ssa_1) (access=82, align_mul=4, align_offset=0)", "32 %2 = @load_ssbo (%0, %1) (access=restrict|readonly|reorderable, align_mul=4, align_offset=0)"),
    ("vec1 32 ssa_2 = intrinsic vulkan_resource_index (ssa_0) (1, 2) /* desc-set=1 */ /* binding=2 */", "32 %2 = @vulkan_resource_index (%0) (desc_set=1, binding=2)"),
    ("vec2 32 ssa_2 = intrinsic image_size (ssa_0) (1, 0) /* image_dim=2D */ /* image_dim=false */", "32x2 %2 = @image_size (%0) (image_dim=2D, image_array=false)"),
    ("intrinsic scoped_barrier () (execution_scope=WORKGROUP /*4*/, memory_scope=NONE /*0*/, mem_semantics=NONE /*0*/, mem_modes= /*0*/)", "@barrier (execution_scope=WORKGROUP, memory_scope=NONE, mem_semantics=NONE, mem_modes=0)"),
    ("vec1 32 ssa_2 = deref_array &(*ssa_0)[c] (local float) /* &t[c] */", "32 %2 = deref_array &(*%0)[12] (function_temp float)"),
    ("vec1 32 ssa_2 = deref_cast (Lamp *)ssa_0 (ssbo Lamp) /* ptr_stride=16, align_mul=4, align_offset=0 */", "32 %2 = deref_cast (Lamp *)%0 (ssbo Lamp) (ptr_stride=16, align_mul=4, align_offset=0)"),
    ("vec1 32 ssa_2 = query_levels , 0 (texture)", "32 %2 = (invalid)query_levels , 0 (texture)"),
    ("vec4 32 ssa_2 = txl ssa_0 (coord), ssa_1 (lod), 1 (texture) 1 (sampler)", "32x4 %2 = (invalid)txl %0 (coord), %1 (lod), 1 (texture), 1 (sampler)"),
    ("vec1 32 ssa_7 = ssa_2; vec1 32 ssa_8 = ssa_3", "32 %7 = %2; 32 %8 = %3"),
    ("call blend ssa_2, ssa_3", "call blend %2, %3"),
    ("32x4 %2 = @load_frag_coord () ()", "32x4 %2 = @load_frag_coord"),
    ("32    ssa_2 = fadd ssa_0, ssa_1", "32 %2 = fadd %0, %1"),
];

#[test]
fn old_lines_read_as_current_ones() {
    for (old, current) in OLD_LINES {
        let code = instructions(old);
        assert!(code[0].starts_with(current), "{old} gave {code:?}");
    }
}

/// Lines of 23.2 and later that the fixtures lack.
const CURRENT_LINES: &[&str] = &[
    "32x3 %2 = fadd! %0.aip, %1.xxx",
    "32 %2 = iadd.nsw.nuw %0, %1",
    "32 %2 = fmul %0, %1 // no-contract, preserve:sz,nan",
    "32 %2 = fmad %0, %1, %1",
    "32x4 %2 = (float32)tg4 %0 (coord), 2 (gather_component), { (0, 1), (1, 1), (-1, 0), (0, 0) } (offsets), 0 (texture), 0 (sampler)",
    "32x4 %2 = (float32)tex (pre-dispatchable) %0 (coord), 0 (texture), 0 (sampler)",
    "32x5 %2 = (uint32)txl %0 (coord), %1 (0.000000) (lod), 1 (texture), 1 (sampler), texture non-uniform, sampler non-uniform, sparse",
    "32x4 %2 = (float32)tex %0 (coord), 0 (texture), 0 (sampler), backend_flags=0x1C, Subpass-MSAA",
    "32 %2 = @masked_swizzle_amd (%0) (swizzle_mask=((id & 31) | 0) ^ 1, fetch_inactive=0)",
    "32 %2 = @quad_swizzle_amd (%0) (swizzle_mask=0123, fetch_inactive=0)",
    "@store_output (%0, %1) (base=0, range=-1, wrmask=x, component=0, src_type=invalid, io location=VARYING_SLOT_VAR0 slots=1 mediump gs_streams(x=0 y=0 z=1 w=1), xfb(components=0..1 buffer=0 offset=8, component=3 buffer=1 offset=0), xfb2())",
    "32 %2 = @cmat_length (coopmat<float16_t, SCOPE_SUBGROUP, 16, 16, A>)",
    "32 %2 = @ddx (%0) (exact, preserve:sz,inf)",
    "64 %2 = deref_cast (Lamp *)%0 (shared|global Lamp) (ptr_stride=16, align_mul=0, align_offset=0)",
    "32 %2 = deref_var &my name (uniform vec4)",
    "call blend (indirect %9) %2, %3",
    "cmat_call_reduce blend %2, %3",
    "cmat_call_tensor_load %2, %3 (0x1)",
    "*%5 = %2; 32 %8 = *%6",
    "halt",
];

#[test]
fn current_lines_print_back() {
    for line in CURRENT_LINES {
        assert_eq!(instructions(line), [*line]);
    }
}

#[test]
fn trailing_extras_are_no_errors() {
    let plain = instructions("32 %2 = deref_array &(*%0)[%1] (shader_in vec2) (in bounds)");
    assert_eq!(
        instructions(
            "32 %2 = deref_array &(*%0)[%1] (shader_in mediump vec2) (in bounds)  // &a[%1]"
        ),
        plain
    );
    assert_eq!(instructions("@demote (pass_flags: 0x2)"), ["@demote"]);
    assert_eq!(
        instructions("32 %2 = fneg %0 // why (pass_flags: 0x2)"),
        ["32 %2 = fneg %0 // why"]
    );
    assert_eq!(
        instructions("// 0x2c8 sky.frag:14:9 nir:31\ncall blend tint %2, %3"),
        ["call blend %2, %3"]
    );
}

#[test]
fn the_definition_tells_a_label_from_a_swizzle() {
    let text = "32x2 %1.x = undefined
        32x2 %2.(in@a[*].b-temp[0]) = fneg %1.x
        32 %3.packed:a,b = fadd %1.x.y, %2.(in@a[*].b-temp[0]).x
        32 %4. = fadd %3.packed:a,b, %3.packed:a,b
        32 %5.{unnamed S}_a = fneg %4.
        32 %6 = fneg %5.{unnamed S}_a";
    assert_eq!(instructions(text), text.lines().map(str::trim).collect::<Vec<_>>());
}

const ODD_NAMES: &str = "32x3 %1.light dir = undefined
    32x2 %2.a, b (c = fneg %1.light dir.zx
    1 %3.is it // on? { = flt %2.a, b (c.y, %1.light dir.x
    32 %4.größe x = load_const (0x00000001)
    32 %5.the lamp = deref_var &lamps (uniform Lamp[4])
    32 %6.x else = ineg %4.größe x (0x1)
    32 %7 = deref_array &(*%5.the lamp)[%6.x else] (uniform Lamp) // &lamps[%6.x else]
    32x4 %8 = (float32)txl %2.a, b (c (coord), %6.x else (lod), 0 (texture), 0 (sampler)
    if %3.is it // on? { {
    @store_global (%1.light dir, %9) (wrmask=xyz, access=none, align_mul=4, align_offset=0)
    } else {
    }";

#[test]
fn a_name_holds_whatever_its_definition_has() {
    let lines: Vec<_> =
        ODD_NAMES.lines().map(str::trim).filter(|it| !it.starts_with('}')).collect();
    assert_eq!(instructions(ODD_NAMES), lines);
}

#[test]
fn an_edit_to_a_name_reaches_its_uses() {
    let renamed = ODD_NAMES.replacen("%1.light dir =", "%1.light =", 1);
    for (before, after) in [(ODD_NAMES, &*renamed), (&renamed, ODD_NAMES)] {
        let edited = read_dump(after, &Default::default(), None, Some(&read_shader(before)));
        assert_eq!(messages(&edited), messages(&read_shader(after)));
        assert_eq!(messages(&edited).is_empty(), after == ODD_NAMES);
    }
}

#[test]
fn float_controls_make_an_instruction_exact() {
    for control in ["exact", "no-contract", "no-reassoc, preserve:sz", "preserve:nan", "why"] {
        let shader = read_shader(&format!("32 %2 = fmul %0, %1 // {control}")).shader;
        let body = shader.bodies().next().unwrap();
        let alu = body.instrs().find_map(|id| body[id].as_alu()).unwrap();
        assert_eq!(alu.float_controls.is_empty(), control == "why", "{control}");
    }
}

const OLD_CALL: &str = "shader: MESA_SHADER_FRAGMENT
decl_var shader_out INTERP_MODE_NONE float out (FRAG_RESULT_DATA0, 0, 0)
decl_function main returning void

impl main {
\tdecl_var  INTERP_MODE_NONE float[2] b
\tdecl_var  INTERP_MODE_NONE float r
\tblock block_0:
\t/* preds: */
\tvec1 32 ssa_0 = load_const (0x00000001 /* 0.000000 */)
\tvec1 32 ssa_1 = load_const (0x40200000 /* 2.500000 */)
\tintrinsic store_var (ssa_1) (b[1]) (1) /* wrmask=x */
\tcall negate b[0 + ssa_0], returning r
\tvec1 32 ssa_2 = intrinsic load_var () (r) ()
\tintrinsic store_var (ssa_2) (out) (1) /* wrmask=x */
\t/* succs: block_0 */
\tblock block_1:
}

decl_function negate inout float, returning float

impl negate float a, returning float result{
\tblock block_0:
\t/* preds: */
\tvec1 32 ssa_0 = intrinsic load_var () (a) ()
\tvec1 32 ssa_1 = fneg ssa_0
\tintrinsic store_var (ssa_1) (result) (1) /* wrmask=x */
\t/* succs: block_0 */
\tblock block_1:
}
";

#[test]
fn old_calls_pass_derefs() {
    assert_eq!(
        instructions(OLD_CALL)[5..],
        [
            "32 %5 = deref_var &b (function_temp float[2])",
            "32 %6 = deref_array &(*%5)[1] (function_temp float) // &b[1]",
            "32 %7 = deref_var &r (function_temp float)",
            "call negate %6, %7",
            "32 %8 = deref_var &r (function_temp float)",
            "32 %2 = @load_deref (%8)",
            "32 %9 = deref_var &out (shader_out float)",
            "@store_deref (%9, %2) (wrmask=x)",
            "32 %2 = @load_param (param_idx=0)",
            "32 %3 = deref_cast (float *)%2 (function_temp float) (ptr_stride=0, align_mul=0, align_offset=0)",
            "32 %0 = @load_deref (%3)",
            "32 %1 = fneg %0",
            "32 %4 = @load_param (param_idx=1)",
            "32 %5 = deref_cast (float *)%4 (function_temp float) (ptr_stride=0, align_mul=0, align_offset=0)",
            "@store_deref (%5, %1) (wrmask=x)",
        ]
    );
    assert_eq!(instructions(&OLD_CALL.replace(' ', "\u{a0}")), instructions(OLD_CALL));
    let short = read_shader(&OLD_CALL.replace(", returning r\n", "\n"));
    assert_eq!(messages(&short).len(), 1, "{:?}", messages(&short));
}

#[test]
fn old_parameters_and_arguments_are_names() {
    let reading = read_shader(OLD_CALL);
    let places = |text: &str| {
        let (_, symbol) = reading.map.symbol_at(OLD_CALL.find(text).unwrap()).unwrap();
        let line = |offset| OLD_CALL[..offset].lines().count();
        let found = reading.occurrences(symbol).into_iter();
        found.map(|it| (line(it.span.start), it.is_definition)).collect::<Vec<_>>()
    };
    assert_eq!(places("result)"), [(22, true), (27, false)]);
    assert_eq!(places("b[0 +"), [(6, true), (12, false), (13, false)]);
    assert_eq!(places("ssa_0],"), [(10, true), (13, false)]);
}

#[test]
fn gotos_and_continue_constructs_keep_their_shape() {
    let gotos = "impl main {
        block b0: // preds:
        1 %0 = undefined
        goto b2 if %0 else b1
        // succs: b1 b2
        block b1:// preds: b0
        goto b2
        // succs: b2
        block b2:// preds: b0 b1
        goto b3
        // succs: b3
        block b3:
        }";
    let looped = "impl main {
        block b0: // preds:, succs: b1
        loop {
        block b1: // preds: b0 b2, succs: b2
        } continue {
        block b2: // preds: b1, succs: b1
        }
        block b3: // preds:, succs: b4
        block b4:
        }";
    for text in [gotos, looped] {
        assert_eq!(reprinted(text)[1..], text.lines().map(str::trim).collect::<Vec<_>>());
    }
}

#[test]
fn headers_keep_any_field() {
    let text = "shader: MESA_SHADER_RAYGEN\nname: a: b // c\nlabel:\nmax vertices out: 3\nUnhandled stage 9\nlocal-size: 8, 8, 1 (variable)\n";
    assert_eq!(reprinted(text), text.lines().collect::<Vec<_>>());
    let with_structs = "shader: MESA_SHADER_VERTEX\nlabel: first\nA passage, if you like.\ninputs: 1\nstruct Light {\n   vec3 dir;\n}\ndecl_function main () (entrypoint)\n";
    assert_eq!(
        reprinted(with_structs),
        [
            "shader: MESA_SHADER_VERTEX",
            "label: first",
            "inputs: 1",
            "struct Light {",
            "vec3 dir;",
            "}",
            "decl_function main () (entrypoint)"
        ]
    );
}

fn variable(line: &str) -> Variable {
    let reading = read_shader(line);
    assert_eq!(messages(&reading), [""; 0]);
    reading.shader.variables[reading.shader.globals[0]].clone()
}

#[test]
fn variables_are_read_by_position() {
    let summary = |line| {
        let Variable { name, ty, access, image_format, precision, .. } = variable(line);
        format!("{access:?} {image_format:?} {precision:?} {ty} `{name}`")
    };
    assert_eq!(
        summary("decl_var image INTERP_MODE_NONE none none image2D x (~0, 0, 4)"),
        r#"[] Some("none") None image2D `x`"#
    );
    assert_eq!(
        summary("decl_var uniform INTERP_MODE_NONE restrict GL_R32UI highp uimage2D x (0, 0, 4)"),
        r#"["restrict"] Some("GL_R32UI") Some("highp") uimage2D `x`"#
    );
    assert_eq!(
        summary("decl_var ssbo INTERP_MODE_NONE readonly Out  (~0, 0, 0)"),
        r#"["readonly"] None None Out ``"#
    );
    assert_eq!(
        summary("decl_var  INTERP_MODE_NONE none coopmat<float, 16, 16> a b"),
        "[] None None coopmat<float, 16, 16> `a b`"
    );

    let input = variable(
        "decl_var centroid patch shader_in INTERP_MODE_FLAT float[2] d (VARYING_SLOT_VAR2.yz, 1, 0) compact",
    );
    let placement = input.placement.clone().unwrap();
    assert_eq!((input.is("patch"), input.compact, &input.mode), (true, true, &VarMode::ShaderIn));
    assert_eq!(
        (placement.location.number(), placement.component, placement.driver_location),
        (Some(34), 1, 1)
    );
    let system = variable("decl_var system INTERP_MODE_NONE none int id (SYSTEM_VALUE_VERTEX_ID)");
    assert_eq!(system.location(), Some(&Location::Named("SYSTEM_VALUE_VERTEX_ID".into())));

    let scalars = |line| {
        variable(line)
            .initializer
            .unwrap()
            .scalars
            .map(|all| all.iter().map(|one| one.as_uint()).collect::<Vec<_>>())
    };
    assert_eq!(
        scalars("decl_var  INTERP_MODE_NONE float[2] t = { { 0.500000 }, { -2.000000 } }"),
        Some(vec![0x3f00_0000, 0xc000_0000])
    );
    assert_eq!(scalars("decl_var  INTERP_MODE_NONE sampler s = { repeat, true, linear }"), None);
}

#[test]
fn numbered_slots_get_their_names() {
    let text = "shader: MESA_SHADER_VERTEX
        decl_var shader_in INTERP_MODE_NONE vec4 p (VERT_ATTRIB_GENERIC0.xyzw, 0, 0)
        impl main {
        vec1 32 ssa_0 = undefined
        vec4 32 ssa_1 = intrinsic load_input (ssa_0) (0, 0, 160, 144) /* base=0 */ /* component=0 */ /* dest_type=float32 */ /* location=16 slots=1 */
        intrinsic store_output (ssa_1, ssa_0) (0, 15, 0, 160, 160) /* base=0 */ /* wrmask=xyzw */ /* component=0 */ /* src_type=float32 */ /* location=32 slots=1 */
        }";
    let code = instructions(text);
    assert!(code[1].contains("io location=VERT_ATTRIB_GENERIC0 slots=1"), "{code:?}");
    assert!(code[2].contains("io location=VARYING_SLOT_VAR0 slots=1"), "{code:?}");
}

#[test]
fn unknown_opcodes_are_kept_with_a_hint() {
    let reading = read_shader("32 %2 = fsqtr %0.y\n32 %3 = @load_wonders (%2) (kind=odd)");
    assert_eq!(
        messages(&reading),
        [
            "hint: `fsqtr` is not a known opcode; did you mean `fsqrt`? @ fsqtr",
            "hint: `load_wonders` is not a known opcode @ @load_wonders"
        ]
    );
    let printed = nir_text::print::shader(&reading.shader);
    assert!(
        printed.contains("%2 = fsqtr %0.y") && printed.contains("@load_wonders (%2) (kind=odd)"),
        "{printed}"
    );
}
