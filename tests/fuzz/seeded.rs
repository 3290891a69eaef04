//! A quick, repeatable stand-in for the fuzzers: their checks, on fixtures with words moved about.

#[allow(unreachable_pub, reason = "it is the fuzzers' library too")]
mod checks;

use std::path::Path;

use itertools::Itertools;
use nir_tests::cases;
use proptest::prelude::*;
use proptest::sample::{Index, select};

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

/// With each pair, one word takes the place of another.
fn mutated(text: &str, moves: Vec<[Index; 2]>) -> String {
    let mut words = text.split_inclusive([' ', '\n', ',', '(', '.']).collect_vec();
    for indices in moves {
        let [to, from] = indices.map(|index| index.index(words.len()));
        words[to] = words[from];
    }
    words.concat()
}

fn check(text: &str) {
    for check in [checks::scanner, checks::nir, checks::tgsi, checks::pipeline] {
        check(text);
    }
}

#[test]
fn every_check_holds_on_the_fixtures() {
    for text in fixtures() {
        assert!(std::panic::catch_unwind(|| check(&text)).is_ok(), "on:\n{text}");
    }
}

fn mutants() -> impl Strategy<Value = String> {
    let moves = prop::collection::vec(any::<[Index; 2]>(), 1..4);
    (select(fixtures()), moves).prop_map(|(text, moves)| mutated(&text, moves))
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn every_check_holds_on_mutated_fixtures(text in mutants()) {
        check(&text);
    }
}
