//! From lines to statements. No line's syntax depends on another's, so they are parsed in batches,
//! on all cores.

use rayon::prelude::*;

use super::decode::decode;
use super::statement::{LineSpan, Statement};
use super::syntax::{lines_of, tokenize, tokens_by_pattern};

/// The size of a batch of lines: large enough to be worth a thread, and small enough that its
/// tree stays in the cache.
const BATCH_BYTES: usize = 16 << 10;

/// One statement for each line. The last line must end in `\n` like the others.
pub(super) fn parse(text: &str) -> Vec<Statement> {
    let mut rest = text;
    let batches = std::iter::from_fn(|| {
        let least = BATCH_BYTES.min(rest.len().checked_sub(1)?);
        let end = memchr::memchr(b'\n', &rest.as_bytes()[least..])? + least + 1;
        let batch;
        (batch, rest) = rest.split_at(end);
        Some(batch)
    });
    match batches.collect::<Vec<_>>().as_slice() {
        [batch] => parse_batch(batch),
        batches => batches.par_iter().flat_map_iter(|batch| parse_batch(batch)).collect(),
    }
}

fn parse_batch(text: &str) -> Vec<Statement> {
    lines_of(text.as_bytes())
        .zip(tokens_by_pattern(text))
        .map(|(span, line)| decode(&text[span], line, None))
        .collect()
}

/// Parses one line as if `_` stood in the places of `hidden`.
pub(super) fn parse_hiding(line: &str, hidden: Vec<LineSpan>) -> Statement {
    let mut shown = line.as_bytes().to_vec();
    hidden.iter().for_each(|span| shown[span.start as usize..span.end as usize].fill(b'_'));
    decode(line, tokenize(&shown).swap_remove(0), (!hidden.is_empty()).then(|| hidden.into()))
}
