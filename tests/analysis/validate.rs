//! Each mistake gets one error, at its place.

use nir_analysis::validate;
use nir_text::read::read_shader;

use crate::{dump, read_in};

const VALUES: &str = "block b0:
32 %0 = load_const (0x00000000)
32x2 %1 = undefined
1 %2 = undefined
16 %3 = undefined
64 %4 = undefined
32x4 %5 = undefined";

/// Each error as `marked text: message`.
fn errors(text: &str) -> Vec<String> {
    let reading = read_shader(text);
    let reports = reading.report(validate(&reading.shader));
    let errors = reports.iter().filter(|report| report.is_error());
    errors.map(|error| format!("{}: {}", &text[error.span.clone()], error.message)).collect()
}

#[track_caller]
fn check(code: &str, expected: &[&str]) {
    assert_eq!(errors(&dump("FRAGMENT", &format!("{VALUES}\n{code}"))), expected, "{code}");
}

#[test]
fn alu_operands() {
    check("32 %9 = fadd %0, %1.y", &[]);
    check("32 %9 = fadd %0", &["fadd: `fadd` takes 2 sources, not 1"]);
    check("32 %9 = fneg %1.z", &["%1.z: `fneg` reads .z of %1, which has only 2 components"]);
    check("32 %9 = iadd %3, %0", &["%3: %3 has 16 bits, but this `iadd` needs 32 bits here"]);
    check("16 %9 = iadd %0, %0", &["16 %9: %9 has 16 bits, but this `iadd` gives 32 bits"]);
    check(
        "32x3 %9 = vec2 %0, %0",
        &["32x3 %9: %9 has 3 components, but this `vec2` gives 2 components"],
    );
    check("1 %9 = fneg %2", &["%2: %2 has 1 bit, but this `fneg` takes 16, 32 or 64-bit values"]);
    check("64 %9 = umul_high %4, %4\n64 %10 = imul_high %4, %9", &[]);
}

#[test]
fn both_sizes_of_boolean() {
    check("1 %9 = flt %0, %0\n32 %10 = flt32 %0, %0\n1 %11 = iadd %9, %2", &[]);
    check("32 %9 = flt %0, %0", &["32 %9: %9 has 32 bits, but this `flt` gives 1 bit"]);
    check(
        "32 %9 = b32csel %2, %0, %0",
        &["%2: %2 has 1 bit, but this `b32csel` needs 32 bits here"],
    );
}

#[test]
fn an_impossible_size_is_reported_once() {
    check(
        "32x7 %9 = undefined\n32x8 %10 = iadd %9, %9",
        &["32x7 %9: a value has 1, 2, 3, 4, 5, 8 or 16 components, not 7"],
    );
}

#[test]
fn any_signature_that_the_release_may_have_had_is_valid() {
    let errors = |text: &str| -> Vec<&'static str> {
        validate(&read_shader(text).shader).iter().map(|problem| problem.code).collect()
    };
    let old = |srcs| {
        format!(
            "vec4 32 ssa_1 = undefined\nvec1 32 ssa_2 = undefined\nvec4 32 ssa_3 = intrinsic image_deref_load ({srcs}) ()\n"
        )
    };
    assert_eq!(errors(&old("ssa_2, ssa_1, ssa_2")), [""; 0]);
    assert_eq!(errors(&old("ssa_2, ssa_1, ssa_2, ssa_2")), [""; 0]);
    assert_eq!(errors(&old("ssa_2")), ["source-count"]);
    let unlisted = "vec4 32 ssa_1 = undefined\nvec1 32 ssa_2 = undefined
intrinsic bindless_image_store (ssa_2, ssa_1, ssa_2, ssa_1) (1, 0, 0, 0)\n";
    assert_eq!(errors(unlisted), [""; 0]);
    let new = |srcs| {
        format!(
            "16 %1.a = undefined\n16 %2 = bitfield_reverse %1.a\n32 %3 = @load_global_nv ({srcs})\n"
        )
    };
    assert_eq!(errors(&new("%1.a, %1.a")), [""; 0]);
    assert_eq!(errors(&new("%1.a, %1.a, %1.a")), [""; 0]);
    assert_eq!(errors(&new("%1.a")), ["source-count"]);
}

#[test]
fn rules_follow_the_release() {
    let codes = |release: &str, code: &str| -> Vec<&'static str> {
        let shader = read_in(&dump("VERTEX", &format!("{VALUES}\n{code}")), release.parse().ok());
        validate(&shader).iter().map(|problem| problem.code).collect()
    };
    let store = |value, ty, component| {
        format!(
            "@store_output ({value}, %0) (base=0, range=1, wrmask=x, component={component}, src_type={ty}, io location=VARYING_SLOT_VAR0 slots=1, xfb())"
        )
    };
    let shared = "32 %9 = @load_shared (%0) (base=0, align_mul=6, align_offset=0)";
    let shifted =
        "32 %9 = @load_ssbo (%0, %0) (access=none, align_mul=2, align_offset=0, offset_shift=2)";
    let cases: [(&str, [&[&str]; 3]); 7] = [
        (shared, [&["alignment"]; 3]),
        (shifted, [&["alignment"]; 3]),
        ("32x4 %9 = (float32)tex %1 (coord), %0 (bias), 0 (texture)", [&["texture-source"]; 3]),
        (
            "16 %9 = bitfield_reverse %3",
            [&["bit-size", "bit-size"], &["bit-size", "bit-size"], &[]],
        ),
        (&format!("8 %8 = undefined\n{}", store("%8", "uint8", 0)), [&[], &["bit-size"], &[]]),
        (&store("%5", "float32", 1), [&[], &[], &["index"]]),
        ("loop {\nblock b1:\ncontinue\n}\nblock b2:", [&[], &[], &["jump"]]),
    ];
    for (code, expected) in cases {
        assert_eq!(
            ["23.3", "25.0", "26.2"].map(|release| codes(release, code)),
            expected,
            "{code}"
        );
    }
}

#[test]
fn intrinsics_and_their_indices() {
    let load = |indices| format!("32 %9 = @load_shared (%0) (base=0, {indices})");
    check(&load("align_mul=8, align_offset=4"), &[]);
    check(
        &load("align_mul=6, align_offset=0"),
        &["align_mul=6: align_mul must be a power of two, not 6"],
    );
    check(
        &load("align_mul=4, align_offset=4"),
        &["align_offset=4: align_offset 4 must be less than align_mul 4"],
    );
    check(
        "32x2 %9 = @load_frag_coord",
        &["32x2 %9: %9 has 2 components, but this `load_frag_coord` gives 4 components"],
    );
    check(
        "@store_shared (%1, %0) (base=0, wrmask=xz, align_mul=4, align_offset=0)",
        &["wrmask=xz: the write mask is xz, but the value has only 2 components"],
    );
    check(
        "32 %9 = @image_atomic (%0, %5, %0, %0) (image_dim=2D, image_array=false, format=r32_uint, access=none, range_base=0, atomic_op=fadd)",
        &["format=r32_uint: the atomic operation fadd cannot work on the format r32_uint"],
    );
}

#[test]
fn registers() {
    let decl = "32 %8 = @decl_reg (num_components=2, num_array_elems=0, bit_size=32, divergent=1)";
    let store = |value, reg| {
        format!("{decl}\n@store_reg ({value}, {reg}) (base=0, wrmask=x, legacy_fsat=0)")
    };
    check(&store("%1", "%8"), &[]);
    check(
        &store("%5", "%8"),
        &["%5: %5 has 4 components, but this `store_reg` needs 2 components here"],
    );
    check(&store("%1", "%0"), &["%0: %0 is no register: it must be a `decl_reg`"]);
}

#[test]
fn texture_sources() {
    let tex = |srcs| format!("32x4 %9 = (float32)tex %1 (coord), {srcs}, 0 (texture), 0 (sampler)");
    check(&tex("%0 (min_lod)"), &[]);
    check(
        &tex("%1 (min_lod)"),
        &["%1: %1 has 2 components, but this `tex` needs 1 component here"],
    );
    check(&tex("%0 (bias)"), &["%0: `tex` takes no bias source"]);
    check(&tex("%1 (coord)"), &["%1: `tex` has two coord sources"]);
}

#[test]
fn control_flow() {
    let after_if = |code| {
        format!(
            "if %2 {{\nblock b1:\n32 %8 = ineg %0\n}} else {{\nblock b2:\n}}\nblock b3:\n{code}"
        )
    };
    check(&after_if("32 %9 = phi b1: %8, b2: %0"), &[]);
    check(
        &after_if("32 %9 = ineg %8"),
        &["%8: %8 is defined in b1, and not every path to b3 passes through there"],
    );
    check(&after_if("32 %9 = phi b1: %8"), &["phi: the phi has no source for the predecessor b2"]);
    check(&after_if("32 %9 = phi b1: %8, b0: %0"), &["%0: b0 is not a predecessor of b3"]);
    check("32 %9 = ineg %9", &["%9: %9 is used before it is defined"]);
    check("break", &["break: `break` is not inside a loop"]);
}

#[test]
fn what_is_missing_or_unknown_is_no_error() {
    assert_eq!(errors("32 %9 = phi b4: %7, b9: %8\n32x2 %10 = fadd %3.zw, %4\nbreak\n"), [""; 0]);
    check("32 %9 = @load_something_new (%5)\n32 %10 = fneg %9", &[]);
}
