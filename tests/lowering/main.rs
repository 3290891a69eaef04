//! The interpreter confirms what the lowerings of variables, I/O and textures are meant to compute.

mod excerpts;
mod linking;
mod stages;
mod textures;
mod variables;

use nir_analysis::validate;
use nir_ir::cancel::Cancel;
use nir_ir::{Scalar, Shader};
use nir_passes::Runner;
use nir_run::{Executable, Inputs, Options, Outcome};
use nir_settings::Settings;
use nir_text::read::read_shader;
use nir_text::{document, print};

/// The shaders of a file test.
fn case<const N: usize>(name: &str) -> [Shader; N] {
    let path = format!("{}/filetests/{name}.nir", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    let shaders =
        document::regions(text.as_bytes()).map(|region| read_shader(&text[region.span]).shader);
    shaders.collect::<Vec<_>>().try_into().unwrap()
}

fn assert_valid(shader: &Shader) {
    assert_eq!(validate(shader), [], "in\n{}", print::shader(shader));
}

/// Runs a pass, and tells whether it made progress.
fn apply(shader: &mut Shader, pass: &str) -> bool {
    let progress = Runner::new(&Settings::default(), &Cancel::default())
        .invoke(&pass.parse().unwrap(), shader);
    assert_valid(shader);
    progress.unwrap()
}

/// The shader after a pass that must change it.
fn lowered(shader: &Shader, pass: &str) -> Shader {
    let mut result = shader.clone();
    assert!(apply(&mut result, pass), "{pass} made no progress");
    result
}

fn given(values: &[&str]) -> Inputs {
    let mut inputs = Inputs::seeded(0);
    inputs.given.extend(values.iter().map(|value| value.parse().unwrap()));
    inputs
}

fn run(shader: &Shader, inputs: &Inputs) -> Outcome {
    Executable::new(shader).unwrap().run(inputs, &Options::default()).unwrap()
}

/// What was written to the output slot of this name.
fn output(outcome: &Outcome, slot: &str) -> Vec<Scalar> {
    let written = outcome
        .writes
        .iter()
        .filter(|(place, _)| outcome.name_of(place).split('.').next() == Some(slot));
    written.map(|(_, value)| value.scalar).collect()
}

fn floats(outcome: &Outcome, slot: &str) -> Vec<f64> {
    output(outcome, slot).into_iter().map(Scalar::as_float).collect()
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    let close =
        actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 1e-5);
    assert!(close && actual.len() == expected.len(), "{actual:?} is not {expected:?}");
}
