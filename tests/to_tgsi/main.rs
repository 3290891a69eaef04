//! Tests of the translation from NIR to TGSI.

mod cases;
mod generated;
mod mesa;
mod scale;

use std::path::{Path, PathBuf};

use itertools::Itertools;
use nir_analysis::validate;
use nir_ir::cancel::Cancel;
use nir_ir::{Problem, Shader};
use nir_passes::{Failure, Runner};
use nir_settings::Settings;
use nir_settings::tgsi::TgsiSettings;
use nir_text::read::read_shader;
use nir_tgsi::{Floats, Program};

fn entries(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).sorted().collect()
}

fn read(text: &str) -> Shader {
    let reading = read_shader(text);
    let report = reading.report(validate(&reading.shader));
    let errors = report.iter().filter(|found| found.is_error());
    let errors = errors.map(|error| (&text[error.span.clone()], &error.message)).collect_vec();
    assert_eq!(errors, []);
    reading.shader
}

/// Whatever comes out must be TGSI in which the checker finds no error.
fn translate(shader: &Shader, tgsi: &TgsiSettings) -> Result<Program, Vec<Problem>> {
    let settings = Settings { tgsi: tgsi.clone(), ..Settings::default() };
    match nir_tgsi::emit::translate(shader.clone(), &mut Runner::new(&settings, &Cancel::default()))
    {
        Ok(program) => {
            let text = program.print(Floats::Hex);
            let errors =
                nir_tgsi::read(&text).diagnostics.into_iter().filter(|found| found.is_error());
            assert_eq!(errors.collect_vec(), [], "in\n{text}");
            Ok(program)
        }
        Err(Failure::Problems(problems)) => Err(problems),
        Err(Failure::Cancelled) => unreachable!("nothing cancels"),
    }
}
