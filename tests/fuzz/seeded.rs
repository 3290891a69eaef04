//! A quick, repeatable stand-in for the fuzzers: their checks, on fixtures with words moved about.

#[allow(unreachable_pub, reason = "it is the fuzzers' library too")]
mod checks;

use std::path::Path;

use itertools::Itertools;

const ROUNDS: u64 = 3;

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

/// Round 0 leaves the text as it is.
fn mutated(text: &str, round: u64) -> String {
    let mut random = fastrand::Rng::with_seed(round);
    let mut words = text.split_inclusive([' ', '\n', ',', '(', '.']).collect_vec();
    for _ in 0..round {
        let (to, from) = (random.usize(..words.len()), random.usize(..words.len()));
        words[to] = words[from];
    }
    words.concat()
}

#[test]
fn every_check_holds_on_mutated_fixtures() {
    for (text, round) in fixtures().iter().cartesian_product(0..ROUNDS) {
        let text = mutated(text, round);
        let holds = std::panic::catch_unwind(|| {
            [checks::scanner, checks::nir, checks::tgsi, checks::pipeline].map(|check| check(&text))
        });
        assert!(holds.is_ok(), "on:\n{text}");
    }
}
