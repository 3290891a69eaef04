//! Tests of the validator, the analyses and AMD's arguments.
//!
//! `corpus.rs` runs on `tests/fixtures`, or on the folder that `NIR_CORPUS` names.

mod amd;
mod corpus;
mod divergence;
mod validate;

use nir_ir::{Body, DefId, Shader};
use nir_text::read::read_shader;

/// A whole dump of this stage around the lines of `main`. Header lines may follow the stage.
fn dump(stage: &str, code: &str) -> String {
    format!(
        "shader: MESA_SHADER_{stage}\ndecl_function main () (entrypoint)\n\nimpl main {{\n{code}\n}}\n"
    )
}

fn read(text: &str) -> Shader {
    let reading = read_shader(text);
    assert!(!reading.diagnostics.iter().any(|own| own.is_error()), "{:?}", reading.diagnostics);
    reading.shader
}

/// The def that the text calls `%number`.
fn def(body: &Body, number: u32) -> DefId {
    let found = body.instrs().find(|&id| body[id].def.is_some_and(|def| def.number == number));
    found.expect("the text defines it")
}
