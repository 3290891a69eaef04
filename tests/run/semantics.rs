//! Small shaders whose results were worked out by hand.

use nir_run::{Executable, Inputs, Options, Subject};

use crate::{dump, nir};

const STORE: &str = "(wrmask=x, access=none, align_mul=4, align_offset=0)";

/// The rows of the outputs, or the refusal.
fn run<'a>(subject: impl Into<Subject<'a>>, lanes: u8, given: &[&str]) -> String {
    let outcome = Executable::new(subject).and_then(|executable| {
        let mut inputs = Inputs::default();
        inputs.given = given.iter().map(|text| executable.resolve(text.parse().unwrap())).collect();
        executable.run(&inputs, &Options { max_steps: 5_000, ..Options::with_lanes(lanes) })
    });
    let rows = outcome
        .map(|outcome| outcome.outputs().iter().map(ToString::to_string).collect::<Vec<_>>());
    rows.map_or_else(|refusal| refusal.to_string(), |rows| rows.join("; "))
}

/// What `%9` is in four lanes after `code`, which has the lane in `%0` and the constants 0, 1 and 2
/// in `%1` to `%3`.
fn in_lanes(code: &str) -> String {
    let code = format!(
        "32 %0 = @load_subgroup_invocation\n32 %1 = load_const (0x00000000)\n\
         32 %2 = load_const (0x00000001)\n32 %3 = load_const (0x00000002)\n{code}\n\
         @store_ssbo (%9, %1, %1) {STORE}"
    );
    let rows = run(&nir(&dump("COMPUTE", "", &code)), 4, &["ssbo1=10"]);
    let values = rows.split("; ").filter(|row| !row.starts_with("ssbo1"));
    values.map(|row| row.rsplit(" = ").next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn subgroup_operations_see_the_active_lanes() {
    assert_eq!(in_lanes("32 %9 = @reduce (%0) (reduction_op=iadd, cluster_size=2)"), "1 1 5 5");
    assert_eq!(in_lanes("32 %9 = @exclusive_scan (%0) (reduction_op=imul)"), "1 0 0 0");
    assert_eq!(in_lanes("32 %9 = @shuffle_up (%0, %2)"), "undef 0 1 2");
    assert_eq!(in_lanes("32 %9 = @quad_swap_vertical (%0)"), "2 3 0 1");
    let branches = "1 %4 = ine %0, %2\nif %4 {\nblock b1:\n32 %5 = @ballot (%4)\n} else {\nblock b2:\n\
                    32 %6 = @read_first_invocation (%0)\n}\nblock b3:\n32 %9 = phi b1: %5, b2: %6";
    assert_eq!(in_lanes(branches), "13 1 13 13");
}

#[test]
fn lanes_leave_a_loop_at_different_times() {
    let code = "loop {\nblock b1:\n32 %4 = phi b0: %1, b4: %7\n32 %9 = @reduce (%2) (reduction_op=iadd, cluster_size=0)\n\
                1 %6 = uge %4, %0\nif %6 {\nblock b2:\nbreak\n} else {\nblock b3:\n}\nblock b4:\n\
                32 %7 = iadd %4, %2\n}\nblock b5:";
    assert_eq!(in_lanes(code), "4 3 2 1");
}

#[test]
fn atomics_take_turns_and_a_barrier_publishes_shared_memory() {
    assert_eq!(
        in_lanes("32 %9 = @ssbo_atomic (%2, %1, %0) (access=none, atomic_op=iadd)"),
        "10 10 11 13"
    );
    let code = "32 %4 = ishl %0, %3\n@store_shared (%0, %4) (base=0, wrmask=x, align_mul=4, align_offset=0)\n\
                @barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, mem_semantics=ACQ|REL, mem_modes=shared)\n\
                32 %5 = ixor %0, %2\n32 %6 = ishl %5, %3\n32 %9 = @load_shared (%6) (base=0, align_mul=4, align_offset=0)";
    assert_eq!(in_lanes(code), "1 0 3 2");
}

#[test]
fn narrow_and_wide_accesses_share_bytes() {
    let code = "32 %0 = load_const (0x00000000)\n32 %1 = load_const (0x00000001)\n\
                8 %2 = load_const (0x7f)\n64 %3 = load_const (0x0000000200000003)\n";
    let code = format!("{code}@store_ssbo (%3, %0, %0) {STORE}\n@store_ssbo (%2, %0, %1) {STORE}");
    assert_eq!(run(&nir(&dump("COMPUTE", "", &code)), 1, &[]), "ssbo0 = 32515, 2");
}

#[test]
fn a_derivative_reads_helper_lanes_and_a_discard_drops_the_outputs() {
    let top = "decl_var shader_in INTERP_MODE_SMOOTH none float v (VARYING_SLOT_VAR0.x, 0, 0)\n\
               decl_var shader_out INTERP_MODE_NONE none float o (FRAG_RESULT_DATA0.x, 0, 0)";
    let code = "32 %0 = deref_var &v (shader_in float)\n32 %1 = @load_deref (%0) (access=none)\n\
                32 %2 = @ddy (%1)\n32 %3 = deref_var &o (shader_out float)\n\
                @store_deref (%3, %2) (wrmask=x, access=none)\n1 %4 = flt %2, %1\n@terminate_if (%4)";
    let shader = nir(&dump("FRAGMENT", top, code));
    assert_eq!(run(&shader, 1, &["v=1.0", "v@2=4.0"]), "FRAG_RESULT_DATA0 = 3.0");
    assert_eq!(run(&shader, 1, &["VAR0=1.0"]), "discarded = true");
}

#[test]
fn a_call_writes_through_its_parameter() {
    let text = "shader: MESA_SHADER_VERTEX\n\
        decl_var shader_out INTERP_MODE_NONE none float[2] o (VARYING_SLOT_VAR0.y, 0, 0)\n\
        decl_function fill (32)\n\nimpl fill {\nblock b0:\n32 %0 = @load_param (param_idx=0)\n\
        32 %1 = deref_cast (float[2] *)%0 (function_temp float[2]) (ptr_stride=0, align_mul=0, align_offset=0)\n\
        32 %2 = deref_array &(*%1)[1] (function_temp float)\n32 %3 = load_const (0x40000000 = 2.000000)\n\
        @store_deref (%2, %3) (wrmask=x, access=none)\nreturn\nblock b1:\n}\n\n\
        decl_function main () (entrypoint)\n\nimpl main {\n\
        decl_var INTERP_MODE_NONE none float[2] a = { { 0.500000 }, { 1.000000 } }\nblock b0:\n\
        32 %0 = deref_var &a (function_temp float[2])\ncall fill %0\n32 %1 = deref_var &o (shader_out float[2])\n\
        @copy_deref (%1, %0) (dst_access=0, src_access=0)\nblock b1:\n}\n";
    assert_eq!(run(&nir(text), 1, &[]), "VARYING_SLOT_VAR0 = _, 0.5; VARYING_SLOT_VAR1 = _, 2.0");
}

#[test]
fn tgsi_loops_indexes_and_emits() {
    let text = "GEOM\nDCL OUT[0], POSITION\nDCL CONST[0][0..2]\nDCL TEMP[0]\nDCL ADDR[0]\nIMM[0] UINT32 {0, 1, 2, 0}\n\
        0: MOV TEMP[0].x, IMM[0].xxxx\n1: BGNLOOP :0\n2: USGE TEMP[0].y, TEMP[0].xxxx, IMM[0].zzzz\n\
        3: UIF TEMP[0].yyyy :5\n4: BRK\n5: ENDIF\n6: UARL ADDR[0].x, TEMP[0].xxxx\n\
        7: MOV_SAT OUT[0].xy, -|CONST[0][ADDR[0].x+1].yxxx|\n8: MOV OUT[0].y, CONST[0][ADDR[0].x+1].xxxx\n\
        9: EMIT IMM[0].xxxx\n10: UADD TEMP[0].x, TEMP[0].xxxx, IMM[0].yyyy\n11: ENDLOOP :0\n12: END\n";
    assert_eq!(
        run(&nir_tgsi::read(text).program, 1, &["ubo0+16=3.0,4.0,_,_,5.0,6.0"]),
        "VARYING_SLOT_POS[0] = 0.0, 3.0; VARYING_SLOT_POS[1] = 0.0, 5.0; emits = vertex(0), vertex(0)"
    );
}

/// What a TGSI instruction writes to its output. `IMM[0]` holds `words`, and `IMM[1]` floats.
fn tgsi(instruction: &str, words: &str) -> String {
    let text = format!(
        "VERT\nDCL OUT[0], POSITION\nDCL IMAGE[0], 2D_MSAA, PIPE_FORMAT_R32_UINT\n\
         IMM[0] UINT32 {{{words}}}\nIMM[1] FLT32 {{0.5, 2.5, -1.5, 1.5}}\n0: {instruction}\n1: END\n"
    );
    run(&nir_tgsi::read(&text).program, 1, &[]).replace("VARYING_SLOT_POS = ", "")
}

#[test]
fn tgsi_computes_as_softpipe_does() {
    for (opcode, by_zero) in [("UDIV", "-1"), ("UMOD", "-1"), ("MOD", "-1"), ("IDIV", "0.0")] {
        let code = format!("{opcode} OUT[0].x, IMM[0].xxxx, IMM[0].yyyy");
        assert_eq!(tgsi(&code, "7, 0, 0, 0"), by_zero, "{opcode}");
    }
    assert_eq!(tgsi("U64DIV OUT[0].xy, IMM[0].xyxy, IMM[0].yyyy", "7, 0, 0, 0"), "-1, -1");
    assert_eq!(tgsi("ARR OUT[0], IMM[1]", "0, 0, 0, 0"), "1, 3, -1, 2");
    let field = "UBFE OUT[0].x, IMM[0].xxxx, IMM[0].yyyy, IMM[0].zzzz";
    assert_eq!(tgsi(field, "240, 36, 34, 0"), "3");
    assert_eq!(tgsi(field, "240, 0, 32, 0"), "240");
    let insert = "BFI OUT[0].x, IMM[0].xxxx, IMM[0].yyyy, IMM[0].zzzz, IMM[0].wwww";
    assert_eq!(tgsi(insert, "1, 7, 36, 2"), "49");
    assert_eq!(tgsi(insert, "1, 7, 4, 32"), "7");
    // (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24, which a rounded product loses.
    let near_one = "1065355264, 3212840960, 0, 0";
    assert_eq!(tgsi("MAD OUT[0].x, IMM[0].xxxx, IMM[0].xxxx, IMM[0].yyyy", near_one), "0.0");
    assert_eq!(tgsi("RESQ OUT[0].w, IMAGE[0], 2D_MSAA", "0, 0, 0, 0"), "_, _, _, 4");
}

#[test]
fn what_has_no_result_is_refused_by_name() {
    let refusal = |code| run(&nir(&dump("COMPUTE", "", code)), 1, &[]);
    assert_eq!(
        refusal("32x2 %0 = @shader_clock (memory_scope=NONE)"),
        "the interpreter does not model `shader_clock`"
    );
    assert_eq!(
        refusal("loop {\nblock b1:\n}\nblock b2:"),
        "the run did not end within the limit of 5000 steps"
    );
    assert_eq!(refusal("call main"), "cannot run calls nested more than 64 deep");
}
