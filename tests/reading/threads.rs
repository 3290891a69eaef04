//! Threads that print at once.

use itertools::Itertools;
use nir_tests::{cases, seed, steps};
use nir_text::document::Document;
use proptest::prelude::*;

use crate::logs::SMALL;
use crate::{LOOPS, messages, pasted};

/// The lines of the logs, taken in random turns.
fn interleaved(logs: &[&str], seed: u64, prefix: impl Fn(usize) -> String) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut rests = logs.iter().map(|log| log.lines()).enumerate().collect_vec();
    let mut text = String::new();
    while !rests.is_empty() {
        let turn = random.usize(..rests.len());
        let (thread, lines) = &mut rests[turn];
        let length = text.len();
        let taken = lines.take(random.usize(1..30));
        text.extend(taken.map(|line| format!("{}{line}\n", prefix(*thread))));
        if text.len() == length {
            _ = rests.remove(turn);
        }
    }
    text
}

fn logcat(thread: usize) -> String {
    format!("06-01 10:02:03.456   700   73{thread} I MESA    : ")
}

/// Each dump's pass, code and messages, in any order.
fn dumps(document: &Document) -> Vec<String> {
    let describe = |dump: &nir_text::document::Section| {
        let reading = document.read(dump);
        let code = nir_text::print::shader(&reading.shader);
        format!("{:?}\n{code}{:?}", dump.region.pass, messages(&reading))
    };
    document.dumps().iter().map(describe).sorted().collect()
}

const LOGS: [&str; 3] = [LOOPS, pasted!("nir-debug-passes.nir"), pasted!("v22-intel-debug.nir")];

#[test]
fn threads_with_ids_are_separate_logs() {
    let expected = LOGS.iter().flat_map(|log| dumps(&Document::new(log))).sorted().collect_vec();
    let prefixes: [fn(usize) -> String; 3] = [
        logcat,
        |thread| format!("2025-06-01 10:02:03.456   700-73{thread}  MESA  org.app  I  "),
        |process| format!("Jun 01 10:02:03 host app[70{process}]: "),
    ];
    proptest!(cases(4), |(seed in seed())| {
        for prefix in prefixes {
            let text = interleaved(&LOGS, seed, prefix);
            assert_eq!(dumps(&Document::new(&text)), expected, "in {text}");
        }
    });
}

#[test]
fn a_line_belongs_to_the_dump_of_its_thread() {
    let text = interleaved(&LOGS, 1, logcat);
    let document = Document::new(&text);
    for (offset, _) in text.match_indices(" = load_const") {
        let dump = &document.dumps()[document.dump_at(offset).unwrap()];
        let masked = document.masked(dump).text;
        assert!(masked[offset - dump.region.span.start..].starts_with(" = load_const"));
    }
}

proptest! {
    #![proptest_config(cases(3))]

    #[test]
    fn edits_among_threads_equal_a_fresh_open(edits in steps(30)) {
        let mut text = (0..3).map(|seed| interleaved(&LOGS, seed, logcat)).join("");
        let mut document = Document::new(&text);
        let regions =
            |document: &Document| document.dumps().iter().map(|dump| dump.region.clone()).collect_vec();
        for mut random in edits.into_iter().map(fastrand::Rng::with_seed) {
            let start = random.usize(..text.len());
            let end = text.len().min(start + random.usize(..2000));
            text.replace_range(start..end, "\n");
            document.edit(start..end, "\n");
            prop_assert_eq!(regions(&document), regions(&Document::new(&text)));
        }
    }
}

fn codes(text: &str) -> Vec<&'static str> {
    let document = Document::new(text);
    let readings = document.dumps().iter().map(|dump| document.read(dump));
    readings.flat_map(|reading| crate::diagnostics(&reading)).map(|found| found.code).collect()
}

#[test]
fn mixed_dumps_without_ids_get_their_cause_and_no_other_error() {
    let (head, tail) = LOOPS.split_at(LOOPS.find("    div loop").unwrap());
    proptest!(cases(8), |(seed in seed())| {
        let text = head.to_owned() + &interleaved(&[LOOPS, tail], seed, |_| String::new());
        let found = codes(&text);
        assert!(found.contains(&"mixed-dumps") && found.len() <= 4, "{found:?} in {text}");
    });
}

#[test]
fn a_cut_dump_before_a_sound_one_is_only_cut() {
    assert_eq!(
        codes(&[&SMALL[..SMALL.find("    block b1").unwrap()], SMALL].concat()),
        ["cut-off"]
    );
}

#[test]
fn another_threads_passage_is_one_warning() {
    let key = "SHADER KEY\n  opt.prefer_mono = 0\n  opt.inline_uniforms = 0\n";
    for place in ["decl_function", "    32 "] {
        assert_eq!(codes(&SMALL.replace(place, &[key, place].concat())), ["foreign-line"]);
    }
}
