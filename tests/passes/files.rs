//! On real dumps.

use std::path::PathBuf;

use nir_analysis::validate;
use nir_text::read::read_shader;
use rayon::prelude::*;

use crate::{Tally, each_pass};

fn nir_files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| nir_files(entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|ending| ending == "nir") => vec![path],
        Err(_) => Vec::new(),
    }
}

#[test]
fn each_pass_alone() {
    let files = nir_files(nir_tests::corpus());
    let tally = Tally::default();
    let failures = files.par_iter().filter_map(|path| {
        let reading = read_shader(&std::fs::read_to_string(path).unwrap());
        let is_read = !reading.diagnostics.iter().any(|found| found.is_error());
        (is_read && validate(&reading.shader).is_empty()).then_some(())?;
        Some(format!("{}: {}", path.display(), each_pass(&reading.shader, &tally).err()?))
    });
    let failures: Vec<String> = failures.collect();
    if let Some(shortest) = failures.iter().min_by_key(|failure| failure.len()) {
        let headlines: Vec<_> = failures.iter().filter_map(|own| own.lines().next()).collect();
        panic!("{shortest}\n{} failures:\n{}", failures.len(), headlines.join("\n"));
    }
    tally.require(3);
}
