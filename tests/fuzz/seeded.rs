//! A quick, repeatable stand-in for the fuzzers: their checks, on fixtures that their mutator changed.

#[allow(unreachable_pub, reason = "it is the fuzzers' library too")]
mod checks;
#[allow(unreachable_pub, reason = "it is the fuzzers' library too")]
mod meaning;
#[allow(unreachable_pub, reason = "it is the fuzzers' library too")]
mod mutate;

use std::path::Path;

use itertools::Itertools;
use nir_tests::cases;
use proptest::prelude::*;
use proptest::sample::select;

fn fixtures() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders =
        ["../docs/samples", "fixtures/pasted", "fuzz/findings"].map(|folder| root.join(folder));
    let paths = folders
        .iter()
        .flat_map(|folder| folder.read_dir().into_iter().flatten())
        .map(|entry| entry.unwrap().path());
    paths
        .sorted()
        .map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned())
        .collect()
}

fn check(text: &str) {
    for check in [checks::scanner, checks::nir, checks::tgsi, checks::pipeline] {
        check(text);
    }
}

#[test]
fn every_check_holds_on_the_fixtures() {
    for text in fixtures() {
        let checks = || (check(&text), meaning::meaning(&text));
        assert!(std::panic::catch_unwind(checks).is_ok(), "on:\n{text}");
    }
}

fn mutants() -> impl Strategy<Value = String> {
    (select(fixtures()), any::<u64>()).prop_map(|(text, seed)| mutate::mutated(&text, seed))
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn every_check_holds_on_mutated_fixtures(text in mutants()) {
        check(&text);
    }
}
