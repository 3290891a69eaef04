//! Real logs, cut off or given a fault at random.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use nir_debug::{Log, Request, bisect};

use crate::corpus::entries;
use crate::equivalence::verdict;

const SAMPLE: &str = include_str!("../../docs/samples/miscompile.log");

/// Opcodes that differ for most sources.
const SWAPS: [(&str, &str); 10] = [
    ("fadd", "fmul"),
    ("fmul", "fadd"),
    ("fmin", "fmax"),
    ("fmax", "fmin"),
    ("flt", "fge"),
    ("iadd", "isub"),
    ("iand", "ior"),
    ("ior", "iand"),
    ("ishl", "ushr"),
    ("ieq", "ine"),
];

fn clean_sample() -> String {
    SAMPLE.replace("%16.xxxx, %20, %19", "%16.xxxx, %19, %20")
}

#[track_caller]
fn assert_cuts_are_innocent(log: &str, count: usize) {
    let mut rng = Rng::with_seed(log.len() as u64);
    for end in std::iter::repeat_with(|| rng.usize(..log.len()))
        .filter(|&end| log.is_char_boundary(end))
        .take(count)
    {
        let found = bisect(&Log::of_text(&log[..end]), &Request::default(), |_| ()).unwrap();
        assert!(found.culprit.is_none(), "cut at byte {end}:\n{found}");
    }
}

/// The dump with one opcode swapped, if it has any to swap.
fn swapped(dump: &str, rng: &mut Rng) -> Option<String> {
    let places = SWAPS.iter().flat_map(|&(from, to)| {
        dump.match_indices(&format!("= {from} ")).map(|(at, _)| (at + 2, from, to)).collect_vec()
    });
    let (at, from, to) = rng.choice(places.collect_vec())?;
    Some([&dump[..at], to, &dump[at + from.len()..]].concat())
}

/// The text of each NIR shader's last dump, after its stage.
fn final_dumps(text: &str) -> Vec<(String, &str)> {
    let log = Log::of_text(text);
    let last = log.nir().rev().unique_by(|dump| dump.shader);
    last.filter_map(|dump| {
        Some((dump.region.stage.as_ref()?.to_string(), &text[dump.region.span.clone()]))
    })
    .collect()
}

#[test]
fn a_clean_log_that_is_cut_anywhere_has_no_culprit() {
    assert_cuts_are_innocent(&clean_sample(), 12);
    let is_clean = |name: &str| name.ends_with(".log") && !name.contains("faulty");
    let has_logs = nir_tests::corpus().join("passes").exists();
    let logs = if has_logs { entries("passes") } else { Vec::new() };
    for path in logs.iter().filter(|path| is_clean(&path.to_string_lossy())) {
        assert_cuts_are_innocent(&std::fs::read_to_string(path).unwrap(), 25);
    }
}

#[test]
fn a_swapped_opcode_is_caught() {
    let (log, mut rng) = (clean_sample(), Rng::with_seed(0));
    let dump = final_dumps(&log)[0].1;
    let is_caught = |_: &_| verdict(dump, &swapped(dump, &mut rng).unwrap()) == "differs";
    let caught = (0..8).filter(is_caught).count();
    assert!(caught >= 6, "{caught} of 8");
}

#[test]
fn most_swapped_opcodes_in_the_drivers_final_dumps_are_caught() {
    let (mut rng, mut counts) = (Rng::with_seed(0), BTreeMap::<String, [usize; 3]>::new());
    let folders =
        entries("drivers").into_iter().filter(|path| path.to_string_lossy().contains("26.1"));
    for path in
        folders.flat_map(entries).filter(|path| path.extension().is_some_and(|own| own == "log"))
    {
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        for (stage, dump) in final_dumps(&text) {
            for faulty in (0..3).filter_map(|_| swapped(dump, &mut rng)) {
                let found = verdict(dump, &faulty);
                let kind = ["differs", "same"].iter().position(|&own| own == found).unwrap_or(2);
                counts.entry(stage.clone()).or_default()[kind] += 1;
                if kind != 0 {
                    println!("{}: {found}", path.display());
                }
            }
        }
    }
    for (stage, [caught, same, unknown]) in &counts {
        println!("{stage}: {caught} caught, {unknown} not judged, {same} the same");
    }
    let total = |kind: usize| counts.values().map(|own| own[kind]).sum::<usize>();
    assert!(total(0) >= 3 * (total(1) + total(2)), "{counts:?}");
}
