//! Tells the start of a variant from a step.
//!
//! A driver compiles a shader again for another state or for binning, from a copy that it made
//! earlier. The first dump of that is more like the dump at which the copy was made, or like the
//! first dump of the other variant, than like the dump before it.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Log, LogDump};

/// How many of a shader's dumps are looked at.
const REACH: usize = 400;

/// A dump before `previous` that `dump` clearly resembles more.
pub(super) fn closer_ancestor<'a>(
    log: &'a Log,
    previous: &LogDump,
    dump: &LogDump,
) -> Option<&'a LogDump> {
    let lines = census(dump);
    let distance = |other: &LogDump| {
        let mut counts = census(other);
        lines.iter().for_each(|(&line, count)| *counts.entry(line).or_default() -= count);
        counts.values().map(|count| count.unsigned_abs()).sum::<u64>()
    };
    let to_previous = distance(previous);
    let earlier = log.dumps_of(dump.shader).rev().filter(|own| own.number < previous.number);
    let candidates =
        earlier.take(REACH).map(|own| (distance(own), own)).filter(|&(distance, own)| {
            let is_twin = own.region.pass == dump.region.pass;
            distance * if is_twin { 1 } else { 2 } < to_previous
        });
    candidates.min_by_key(|&(distance, _)| distance).map(|(_, own)| own)
}

/// How often each line occurs, leaving out numbering, layout, marks and whatever precedes them.
fn census(dump: &LogDump) -> FxHashMap<u64, i64> {
    let mut counts = FxHashMap::default();
    for line in dump.text().split(['\n', '\r']) {
        let code = line.split("//").next().unwrap_or_default();
        let code = code.split_once(" = ").map_or(code, |(_, operation)| operation);
        let is_number = |word: &&str| word.starts_with("ssa_") || word.starts_with('%');
        let words = code.split([' ', '\t', '(', ')', ',']).filter(|word| !is_number(word));
        let words = words.filter(|word| !matches!(*word, "" | "div" | "con"));
        let key = words.fold(0, |key, word| FxBuildHasher.hash_one((key, word)));
        *counts.entry(key).or_default() += i64::from(!code.contains("block"));
    }
    counts
}
