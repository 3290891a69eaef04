//! On real dumps.

use std::path::{Path, PathBuf};

use nir_analysis::validate;
use nir_text::read::read_shader;
use rayon::prelude::*;

use crate::{assert_none, failures_of_each_pass};

fn nir_files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| nir_files(entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|ending| ending == "nir") => vec![path],
        Err(_) => Vec::new(),
    }
}

#[test]
fn each_pass_alone() {
    let fixtures = || Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let files = nir_files(std::env::var_os("NIR_CORPUS").map_or_else(fixtures, PathBuf::from));
    assert!(!files.is_empty());
    let failures = files.par_iter().flat_map_iter(|path| {
        let reading = read_shader(&std::fs::read_to_string(path).unwrap());
        let is_read = !reading.diagnostics.iter().any(|found| found.is_error());
        match is_read && validate(&reading.shader).is_empty() {
            true => failures_of_each_pass(path.display(), &reading.shader),
            false => Vec::new(),
        }
    });
    assert_none(failures.collect());
}
