//! Deep and long shaders neither overflow the stack nor lose anything.

use nir_settings::tgsi::TgsiSettings;
use nir_tgsi::{Opcode, Program};

use crate::{read, translate};

/// A vertex shader in register form, in which `%2` is an input and `%1` the register of the output.
fn translated(code: &str) -> Program {
    let text = format!(
        "shader: MESA_SHADER_VERTEX
        impl main {{
        32 %1 = @decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=1)
        32 %0 = load_const (0x00000000)
        32 %2 = @load_input (%0) (base=0, range=1, component=0, dest_type=float32, io location=VERT_ATTRIB_GENERIC0 slots=1)
        {code}
        32 %3 = @load_reg (%1) (base=0, legacy_fabs=0, legacy_fneg=0)
        @store_output (%3, %0) (base=0, range=1, wrmask=x, component=0, src_type=float32, io location=VARYING_SLOT_VAR0 slots=1, xfb(), xfb2())
        }}\n"
    );
    translate(&read(&text), &TgsiSettings::default()).unwrap()
}

fn store(value: usize) -> String {
    format!("@store_reg (%{value}, %1) (base=0, wrmask=x, legacy_fsat=0)\n")
}

#[test]
fn nesting_near_the_limit_is_emitted() {
    let depth = 1_990;
    let program =
        translated(&("if %2 {\n".repeat(depth) + &store(2) + &"} else {\n}\n".repeat(depth)));
    assert_eq!(
        program.instructions.iter().filter(|own| own.opcode == Opcode::ENDIF).count(),
        depth
    );
}

#[test]
fn a_long_chain_of_modifiers_folds_into_one_source() {
    let negations: String = (5..5_004).map(|n| format!("32 %{} = fneg %{n}\n", n + 1)).collect();
    let program =
        translated(&format!("32 %5 = fabs %2\n{negations}32 %4 = fadd %5004, %2\n{}", store(4)));
    assert_eq!(program.instructions[0].to_string(), "ADD OUT[0].x, -|IN[0].xxxx|, IN[0].xxxx");
}
