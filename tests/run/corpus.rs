//! Checks on Mesa's real output. They run on the fixtures, or on the corpus that `NIR_CORPUS` names.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nir_run::{Trials, Verdict, compare};
use nir_settings::Settings;

use crate::{nir, wrongly_uniform};

pub(crate) fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(nir_tests::corpus().join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

#[test]
fn mesas_tgsi_computes_what_its_nir_does() {
    let (mut same, mut wrong) = (0, Vec::new());
    let cases = entries(if nir_tests::corpus().join("tgsi").exists() { "tgsi" } else { "to_tgsi" });
    for case in &cases {
        let read = |name| fs::read_to_string(case.join(name)).unwrap();
        let program = nir_tgsi::read(&read("mesa-hex.tgsi")).program;
        let integers_become_floats = case.extension().is_some_and(|own| own == "float");
        let trials = Trials { integers_become_floats, ..Trials::default() };
        match compare(&nir(&read("entry.nir")), &program, &trials) {
            Verdict::Same(_) => same += 1,
            verdict @ Verdict::Different(_) => wrong.push(format!("{}: {verdict}", case.display())),
            verdict => println!("{}: {verdict}", case.display()),
        }
    }
    println!("{same} of {} cases compute the same", cases.len());
    assert!(10 * same >= 8 * cases.len(), "too few were compared");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_uniform_value_of_the_divergence_cases_differs_between_lanes() {
    let (mut ran, mut total, mut refusals) = (0, 0, BTreeMap::<String, usize>::new());
    for folder in entries("divergence") {
        let settings = fs::read_to_string(folder.join("nir-lsp.toml")).unwrap();
        let settings: Settings = toml::from_str(&settings).unwrap();
        for case in
            entries(&folder).iter().filter(|case| case.extension().is_some_and(|own| own == "nir"))
        {
            let shader = nir(&fs::read_to_string(case).unwrap());
            let runs = [0, 1].map(|seed| wrongly_uniform(&shader, &settings.divergence, seed));
            runs.iter()
                .flatten()
                .for_each(|problems| assert_eq!(*problems, [], "{}", case.display()));
            match runs {
                [Err(refusal), Err(_)] => *refusals.entry(refusal.to_string()).or_default() += 1,
                _ => ran += 1,
            }
            total += 1;
        }
    }
    println!("{ran} of {total} divergence cases ran; refused: {refusals:#?}");
    assert!(10 * ran >= 8 * total.max(1), "too few ran");
}
