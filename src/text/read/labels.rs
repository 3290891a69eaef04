//! Names of values that hold spaces or punctuation, as in `%7.light dir.zx`.
//!
//! Mesa does not escape them, so a use alone does not show where one ends. A definition does: at
//! its ` = `. The lines that have such a name are parsed again, with the name hidden behind `_`.

use rustc_hash::FxHashMap;

use super::map::SourceMap;
use super::parse::parse_hiding;
use super::statement::LineSpan;
use super::token::odd_label;

/// A number has one name in each function. More than this are not looked for.
const MOST_NAMES: usize = 64;

/// Parses each line again whose odd labels are not those that it was parsed with.
pub(super) fn settle(map: &mut SourceMap) {
    if !map.statements.iter().any(|statement| statement.has_odd_label) {
        return;
    }
    let SourceMap { text, starts, statements, .. } = map;
    let lines = || starts.windows(2).map(|line| &text[line[0]..line[1]]);
    let mut labels = FxHashMap::<&str, Vec<&str>>::default();
    for (line, statement) in lines().zip(statements.iter()) {
        if let Some((value, label)) = odd_label(line, &statement.tokens) {
            let known = labels.entry(value).or_default();
            known.extend((known.len() < MOST_NAMES && !known.contains(&label)).then_some(label));
        }
    }
    for (line, statement) in lines().zip(statements) {
        let hidden = places(line, &labels);
        if hidden != statement.hidden.as_deref().map_or(&[][..], Vec::as_slice) {
            *statement = parse_hiding(line, hidden);
        }
    }
}

/// Where a line has one of the labels after its value.
fn places(line: &str, labels: &FxHashMap<&str, Vec<&str>>) -> Vec<LineSpan> {
    let mut found = Vec::<LineSpan>::new();
    for (dot, _) in line.match_indices('.') {
        let sigil_end = line[..dot].trim_end_matches(|c: char| c.is_ascii_digit());
        let start = sigil_end.strip_suffix('%').or_else(|| sigil_end.strip_suffix("ssa_"));
        let is_free = found.last().is_none_or(|last| last.end as usize <= dot);
        let known = start.filter(|_| is_free).and_then(|start| labels.get(&line[start.len()..dot]));
        let written =
            known.into_iter().flatten().filter(|label| line[dot + 1..].starts_with(**label));
        let length = written.map(|label| label.len()).max();
        found.extend(length.map(|length| dot as u32 + 1..(dot + 1 + length) as u32));
    }
    found
}
