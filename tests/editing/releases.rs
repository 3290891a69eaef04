//! Which releases a text allows, and so which syntax it is printed in.

use std::ops::RangeInclusive;

use nir_ir::Release;
use nir_text::read::read_shader;

pub(crate) fn releases(text: &str) -> RangeInclusive<Release> {
    read_shader(text).shader.provenance.releases
}

/// As `24.1-25.0`, with nothing after the dash if any later release may do.
fn allowed(text: &str) -> String {
    match releases(text).into_inner() {
        (first, Release::FUTURE) => format!("{first}-"),
        (first, last) => format!("{first}-{last}"),
    }
}

#[test]
fn whole_dumps_are_dated() {
    let cases = [
        (include_str!("../fixtures/pasted/v18-registers-modifiers.nir"), "18.0-18.1"),
        (include_str!("../fixtures/pasted/v19-trailing-comma-tex.nir"), "18.2-19.1"),
        (include_str!("../fixtures/pasted/v22-intel-debug.nir"), "22.1-22.3"),
        (include_str!("../fixtures/nested-loops-marked.nir"), "25.0-25.0"),
        (include_str!("../fixtures/pasted/v26-hints-float-controls.nir"), "26.1-"),
    ];
    for (text, expected) in cases {
        assert_eq!(allowed(text), expected);
    }
}

#[test]
fn one_line_can_date_a_text() {
    let cases = [
        ("32 %2 = fadd.sat %0, -%1", "23.2-23.2"),
        ("32 %2 = fadd! %0, %1", "23.2-26.0"),
        ("32 %2 = fadd %0, %1 // preserve:sz", "26.1-"),
        ("32 %2 = fadd %0, %1 // exact copy of the above", "23.2-"),
        ("32 %3 = ffma_weak %0, %1, %2", "26.2-"),
        ("32 %1 = unpack_half_2x16_split_x %0", "23.2-26.0"),
        ("32 %0 = load_const (0x4b189680 = 1.000000e+07)", "25.1-"),
        ("32 %0 = load_const (0x4b189680 = 10000000.000000)", "23.2-25.0"),
        ("32 %2 = phi b4: %0, b1: %1", "23.2-25.0"),
        ("32x4 %1 = (float32)tex %0 (coord), 0 (texture), 0 (sampler)", "23.2-25.3"),
        ("32x4 %1 = (float32)tex %0 (coord), 0 (texture), 0 (sampler), 2D", "26.0-"),
        ("32x4 %1 = (float32)tex %0 (coord), ...", "23.2-"),
        ("32 %0 = deref_var &v (shader_in mediump vec2)", "25.2-"),
        ("32 %0 = @load_scalar_arg_amd (base=1, arg_upper_bound_u32_amd=0)", "24.1-26.1"),
        (
            "32 %0 = @load_scalar_arg_amd (base=1, arg_upper_bound_u32_amd=0, arg_num_lsb_zero=0)",
            "26.2-",
        ),
        ("32 %0 = @load_scalar_arg_amd (base=1)", "24.1-"),
        ("32 %0 = @load_preamble (base=0)", "24.1-"),
    ];
    for (line, expected) in cases {
        assert_eq!(allowed(line), expected, "{line}");
    }
}

const HEADER: &str = "shader: MESA_SHADER_FRAGMENT\nsubgroup_size: 0\n";

fn dump(declarations: &str, code: &str) -> String {
    format!(
        "{HEADER}{declarations}decl_function main ()\nimpl main {{\nblock b0:\n{code}block b1:\n}}\n"
    )
}

#[test]
fn what_a_dump_lacks_dates_it_too() {
    assert_eq!(allowed(&dump("", "32 %0 = undefined\n")), "25.0-25.2");
    assert_eq!(allowed(&dump("", "con 32 %0 = undefined\n")), "25.1-25.2");
    let variable = "decl_var  INTERP_MODE_NONE none lowp float v\n";
    let deref = "32 %0 = deref_var &v (shader_temp float)\n";
    assert_eq!(allowed(&dump(variable, deref)), "25.0-25.1");
}

#[test]
fn the_bit_of_a_system_value_tells_26_1_from_26_2() {
    let reading = |mask: &str| {
        let header = "shader: MESA_SHADER_COMPUTE\nmin_subgroup_size: 1\nsystem_values_read:";
        allowed(&format!("{header} {mask}\n32 %1 = fneg %0 // exact\n"))
    };
    assert_eq!(reading("0x00000000'00000000'00002100'00000000"), "26.1-26.1");
    assert_eq!(reading("0x00000000'00000000'00008400'00000000"), "26.2-");
    assert_eq!(reading("0x00000000'00000000'00000400'00000000"), "26.1-");
}

#[test]
fn a_few_odd_lines_do_not_change_the_release() {
    let usual: String = (2..12).map(|number| format!("32 %{number} = fneg! %0\n")).collect();
    let code = format!("32 %0 = undefined\n32 %1 = fmad %0, %0, %0\n{usual}");
    assert_eq!(allowed(&code), "23.2-26.0");
    let edited = code.replace("fneg! %0\n", "fneg %0\n").replacen("fneg", "fmad %0, %0,", 2);
    assert_eq!(allowed(&dump("", &edited)), "25.0-25.2");
}
