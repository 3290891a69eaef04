//! Compares two dumps by the words of their lines.

use itertools::Itertools;
use nir_text::log::{self, Language};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Change, Side};
use crate::LogDump;

/// Every line in order, and whether it is a change.
pub(super) fn rows(before: &LogDump, after: &LogDump) -> Vec<(Change, bool)> {
    let [(old_keys, old), (new_keys, new)] = [before, after].map(lines);
    let mut rows = Vec::new();
    for op in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
        let (old, new) = (old[op.old_range()].iter().cloned(), new[op.new_range()].iter().cloned());
        let changes = old.zip_longest(new).map(|sides| sides.left_and_right());
        rows.extend(changes.map(|(old, new)| (Change::new(old, new), op.tag() != DiffTag::Equal)));
    }
    rows
}

/// The words of each line that has any, and the line.
fn lines(dump: &LogDump) -> (Vec<String>, Vec<Side>) {
    let text = log::mask(&dump.text(), dump.region.language).text.replace("\r\n", "\n");
    // TGSI's labels and jump targets follow from the position.
    let is_label = |word: &str| {
        let number = word.strip_suffix(':').or(word.strip_prefix(':'));
        dump.region.language == Language::Tgsi
            && number.is_some_and(|own| own.parse::<u32>().is_ok())
    };
    let line = |(text, line): (&str, usize)| {
        let key = text.split_whitespace().filter(|word| !is_label(word)).join("");
        (!key.is_empty()).then(|| (key, Side { line: Some(line), text: text.trim_end().into() }))
    };
    text.split(['\n', '\r']).zip(dump.label().line..).filter_map(line).unzip()
}
