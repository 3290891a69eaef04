//! The interpreter, and the debugger's answers that rest on it.

mod corpus;
mod generated;

use mesa_nir::ir::Shader;
use mesa_nir::text::read::read_shader;

fn nir(text: &str) -> Shader {
    let reading = read_shader(text);
    assert!(reading.diagnostics.is_empty(), "{:?}", reading.diagnostics);
    reading.shader
}
