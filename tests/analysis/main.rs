//! Tests of the validator, the analyses and AMD's arguments.
//!
//! `corpus.rs` runs on `tests/fixtures`, or on the folder that `NIR_CORPUS` names.

mod amd;
mod amd_logs;
mod corpus;
mod divergence;
mod excerpts;
mod marks;
mod registers;
mod releases;
mod validate;

use nir_analysis::Divergence;
use nir_analysis::divergence::Level;
use nir_ir::{Body, DefId, Release, Shader};
use nir_settings::Settings;
use nir_text::read::read_dump;

/// A whole dump of this stage around the lines of `main`. Header lines may follow the stage.
fn dump(stage: &str, code: &str) -> String {
    format!(
        "shader: MESA_SHADER_{stage}\ndecl_function main () (entrypoint)\n\nimpl main {{\n{code}\n}}\n"
    )
}

fn read(text: &str) -> Shader {
    read_in(text, None)
}

fn read_in(text: &str, release: Option<Release>) -> Shader {
    let reading = read_dump(text, &Default::default(), release, None);
    assert!(!reading.diagnostics.iter().any(|own| own.is_error()), "{:?}", reading.diagnostics);
    reading.shader
}

fn without_marks(text: &str) -> String {
    let strip = |line: &str| {
        let code = line.trim_start();
        format!("{}\n", code.strip_prefix("div ").or(code.strip_prefix("con ")).unwrap_or(code))
    };
    text.lines().map(strip).collect()
}

/// `settings` are keys of `[divergence]`, and may go on to `[mesa]`.
fn analysed(text: &str, settings: &str) -> (Shader, Divergence) {
    let settings: Settings = toml::from_str(&format!("[divergence]\n{settings}")).unwrap();
    let shader = read_in(text, settings.mesa.release);
    let result = Divergence::new(&shader, &settings.divergence);
    (shader, result)
}

fn levels<const N: usize>(text: &str, settings: &str, numbers: [u32; N]) -> [Level; N] {
    let (shader, result) = analysed(text, settings);
    let body = shader.entry().unwrap();
    numbers.map(|number| result.function(0).value(body, def(body, number)))
}

/// Each step with its line.
fn why(text: &str, number: u32) -> Vec<String> {
    let (shader, result) = analysed(text, "");
    let body = shader.entry().unwrap();
    let steps = result.function(0).why(&shader, body, def(body, number));
    steps.iter().map(|step| format!("{}: {}", step.origin.line().unwrap() + 1, step.text)).collect()
}

/// The def that the text calls `%number`.
fn def(body: &Body, number: u32) -> DefId {
    let found = body.instrs().find(|&id| body[id].def.is_some_and(|def| def.number == number));
    found.expect("the text defines it")
}
