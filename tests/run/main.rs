//! The interpreter, and the debugger's answers that rest on it.

mod backends;
mod bisect;
mod comparison;
mod corpus;
mod damage;
mod equivalence;
mod generated;
mod semantics;

use nir_analysis::Divergence;
use nir_analysis::divergence::Level;
use nir_debug::false_uniforms;
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{Problem, Shader};
use nir_run::{Inputs, Options, Refusal};
use nir_settings::divergence::DivergenceSettings;
use nir_text::read::read_shader;

#[track_caller]
fn nir(text: &str) -> Shader {
    let reading = read_shader(text);
    assert!(
        !reading.diagnostics.iter().any(Diagnostic::is_error),
        "{:?}\n{text}",
        reading.diagnostics
    );
    reading.shader
}

/// A dump whose entry point starts with `code` in block 0. `top` is its header and variables.
fn dump(stage: &str, top: &str, code: &str) -> String {
    let blocks = code.matches("block b").count() + 1;
    format!(
        "shader: MESA_SHADER_{stage}\n{top}\ndecl_function main () (entrypoint)\n\nimpl main {{\n\
         block b0:\n{code}\nblock b{blocks}:\n}}\n"
    )
}

/// The values that the analysis calls uniform and that differ between lanes.
fn wrongly_uniform(
    shader: &Shader,
    settings: &DivergenceSettings,
    seed: u64,
) -> Result<Vec<Problem>, Refusal> {
    let divergence = Divergence::new(shader, settings);
    let is_uniform =
        |function, _: &_, def| divergence.function(function).computed(def) == Level::Uniform;
    let options = Options { max_steps: 160_000, ..Options::with_lanes(8) };
    false_uniforms(shader, is_uniform, &Inputs::seeded(seed), &options)
}
