//! Tests of the translation from NIR to TGSI.

mod cases;
mod generated;
mod mesa;
mod scale;

use std::path::{Path, PathBuf};

use itertools::Itertools;
use mesa_nir::analysis::validate;
use mesa_nir::cancel::Cancel;
use mesa_nir::ir::{Problem, Shader};
use mesa_nir::passes::{Failure, Runner};
use mesa_nir::settings::Settings;
use mesa_nir::settings::tgsi::TgsiSettings;
use mesa_nir::text::read::read_shader;
use mesa_nir::tgsi::{self, Floats, Program};

fn entries(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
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
    match tgsi::emit::translate(shader.clone(), &mut Runner::new(&settings, &Cancel::default())) {
        Ok(program) => {
            let text = program.print(Floats::Hex);
            let errors = tgsi::read(&text).diagnostics.into_iter().filter(|found| found.is_error());
            assert_eq!(errors.collect_vec(), [], "in\n{text}");
            Ok(program)
        }
        Err(Failure::Problems(problems)) => Err(problems),
        Err(Failure::Cancelled) => unreachable!("nothing cancels"),
    }
}
