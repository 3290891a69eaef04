//! Tells the start of a variant from a step.
//!
//! A driver compiles a shader again for another state or for binning, from a copy that it made
//! earlier. The first dump of that is more like the dump at which the copy was made, or like the
//! first dump of the other variant, than like the dump before it. So is each later
//! dump of the second compile, but the dump before it has a twin there too.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Log, LogDump};

/// How many of a shader's dumps are looked at.
const REACH: usize = 400;

/// A dump before `previous` that `dump` clearly resembles more, unless the two only repeat
/// a step of an earlier compile.
pub(super) fn closer_ancestor<'a>(
    log: &'a Log,
    previous: &LogDump,
    dump: &LogDump,
) -> Option<&'a LogDump> {
    let (lines, previous_lines) = (census(dump), census(previous));
    let to_previous = distance(&lines, previous);
    let is_twin = |a: &LogDump, b: &LogDump| a.region.pass == b.region.pass;
    let earlier = log.dumps_of(dump.shader).rev().filter(|own| own.number < previous.number);
    let mut candidates = earlier.take(REACH).map(|own| (distance(&lines, own), own)).collect_vec();
    candidates.retain(|&(far, own)| far * if is_twin(own, dump) { 1 } else { 2 } < to_previous);
    let is_repeated = |&(far, own): &(u64, &LogDump)| {
        let before = log.previous(own).filter(|it| is_twin(own, dump) && is_twin(it, previous));
        before.is_some_and(|before| distance(&previous_lines, before) <= far)
    };
    let closest = candidates.iter().min_by_key(|&&(far, _)| far)?;
    (!candidates.iter().any(is_repeated)).then_some(closest.1)
}

/// How many lines only one of two dumps has.
fn distance(lines: &FxHashMap<u64, i64>, other: &LogDump) -> u64 {
    let mut counts = census(other);
    lines.iter().for_each(|(&line, count)| *counts.entry(line).or_default() -= count);
    counts.values().map(|count| count.unsigned_abs()).sum()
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
