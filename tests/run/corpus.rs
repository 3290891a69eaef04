//! Checks on Mesa's real output. They run on the corpus that `NIR_CORPUS` names, if it is set.

use std::fs;
use std::path::PathBuf;

use mesa_nir::run::{Trials, Verdict, compare};
use mesa_nir::tgsi;

use crate::nir;

fn entries(folder: &str) -> Vec<PathBuf> {
    let Some(corpus) = std::env::var_os("NIR_CORPUS") else { return Vec::new() };
    let entries = fs::read_dir(PathBuf::from(corpus).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn mesas_tgsi_computes_what_its_nir_does() {
    let (mut same, mut wrong) = (0, Vec::new());
    let cases = entries("tgsi");
    for case in &cases {
        let read = |name| fs::read_to_string(case.join(name)).unwrap();
        let program = tgsi::read(&read("mesa-hex.tgsi")).program;
        let integers_become_floats = case.extension().is_some_and(|own| own == "float");
        let trials = Trials { integers_become_floats, ..Trials::default() };
        match compare(&nir(&read("entry.nir")), &program, &trials) {
            Verdict::Same(_) => same += 1,
            verdict @ Verdict::Different(_) => wrong.push(format!("{}: {verdict}", case.display())),
            verdict => println!("{}: {verdict}", case.display()),
        }
    }
    println!("{same} of {} cases compute the same", cases.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
