//! What differs between two dumps, whatever their numbering, layout, comments and marks.

pub(super) mod align;
pub(super) mod outline;
mod rules;
mod words;

use std::fmt;

use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;

use self::align::Alignment;
use self::outline::{Entry, outline};
pub use self::rules::RuleUse;
use super::{DumpLabel, Log, LogDump, ReadDump};
use nir_ir::cancel::{Cancel, Cancelled};
use nir_ir::diagnostic::Diagnostic;
use nir_text::log::Language;

/// The unchanged lines that are shown around a change.
const CONTEXT: usize = 2;

/// A line of one of the two dumps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Side {
    /// In its file, from 1.
    pub line: Option<usize>,
    pub text: String,
}

/// A line that was removed, added or, with both sides, changed or moved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub before: Option<Side>,
    pub after: Option<Side>,
    /// Only its position differs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub moved: bool,
}

impl Change {
    fn new(before: Option<Side>, after: Option<Side>) -> Self {
        Self { before, after, moved: false }
    }
}

/// It displays as a unified diff, and as nothing if there is no change.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    pub from: DumpLabel,
    pub to: DumpLabel,
    pub changes: Vec<Change>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleUse>,
    /// Every line in order, and whether it is a change.
    #[serde(skip)]
    rows: Vec<(Change, bool)>,
}

impl Diff {
    fn new(from: DumpLabel, to: DumpLabel, rows: Vec<(Change, bool)>) -> Self {
        let changes = rows.iter().filter(|row| row.1).map(|row| row.0.clone()).collect();
        Self { from, to, changes, rules: Vec::new(), rows }
    }
}

/// What changed from one dump to another, whatever their numbering.
pub fn diff(before: &ReadDump, after: &ReadDump) -> Diff {
    let (old, new) = (outline(before.shader()), outline(after.shader()));
    let alignment = Alignment::new(&old, &new);
    let side = |dump: &ReadDump, entry: &Entry| {
        Some(Side { line: dump.line(entry.line.origin), text: entry.line.text.clone() })
    };
    let has_moved =
        |from: usize, to: usize| old[from].is_value() && alignment.is_kept(&old[from], &new[to]);
    let (mut rows, mut next) = (Vec::new(), (0, 0));
    for &(from, to) in alignment.pairs.iter().chain([&(old.len(), new.len())]) {
        let stays = |&at: &usize| alignment.counterparts[at].is_some_and(|to| has_moved(at, to));
        let removed = (next.0..from).filter(|at| !stays(at));
        rows.extend(removed.map(|at| (Change::new(side(before, &old[at]), None), true)));
        rows.extend((next.1..to).map(|at| {
            let origin = alignment.origins[at].filter(|&from| has_moved(from, at));
            let before = origin.and_then(|from| side(before, &old[from]));
            (Change { moved: origin.is_some(), ..Change::new(before, side(after, &new[at])) }, true)
        }));
        if let (Some(old), Some(new)) = (old.get(from), new.get(to)) {
            let is_change = !alignment.is_kept(old, new);
            rows.push((Change::new(side(before, old), side(after, new)), is_change));
        }
        next = (from + 1, to + 1);
    }
    Diff::new(before.label.clone(), after.label.clone(), rows)
}

/// Like [`diff`], for two dumps of either language. With TGSI or broken lines, which a reading does
/// not keep whole, the words of the text decide.
pub fn diff_dumps(before: &LogDump, after: &LogDump) -> Diff {
    if [before, after].iter().all(|dump| dump.region.language == Language::Nir) {
        let old = before.read();
        let new = after.read_after(Some(&old));
        let found = diff(&old, &new);
        let is_broken = |dump: &ReadDump| dump.reading.diagnostics.iter().any(Diagnostic::is_error);
        if !found.changes.is_empty() || !(is_broken(&old) || is_broken(&new)) {
            return found;
        }
    }
    Diff::new(before.label(), after.label(), words::rows(before, after))
}

pub(crate) fn are_equal(before: &LogDump, after: &LogDump) -> bool {
    before.text() == after.text() || diff_dumps(before, after).changes.is_empty()
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.changes.is_empty() {
            writeln!(f, "--- {}\n+++ {}", self.from, self.to)?;
        }
        let is_shown = |at: usize| {
            let near =
                &self.rows[at.saturating_sub(CONTEXT)..self.rows.len().min(at + CONTEXT + 1)];
            near.iter().any(|(_, is_change)| *is_change)
        };
        for (_, hunk) in
            (0..self.rows.len()).chunk_by(|&at| is_shown(at)).into_iter().filter(|group| group.0)
        {
            let hunk = hunk.map(|at| &self.rows[at]).collect_vec();
            let range = |side: fn(&Change) -> Option<&Side>| {
                let sides = hunk.iter().filter_map(|(change, _)| side(change));
                let first_line = sides.clone().find_map(|side| side.line).unwrap_or(0);
                format!("{first_line},{}", sides.count())
            };
            let removed = range(|own| own.before.as_ref().filter(|_| !own.moved));
            writeln!(f, "@@ -{removed} +{} @@", range(|own| own.after.as_ref()))?;
            for run in hunk.chunk_by(|a, b| a.1 == b.1) {
                let is_change = run[0].1;
                for (row, _) in run.iter().filter(|(row, _)| is_change && !row.moved) {
                    row.before.iter().try_for_each(|side| writeln!(f, "-{}", side.text))?;
                }
                for (row, _) in run {
                    let sign = match (row.moved, is_change) {
                        (true, _) => '>',
                        (_, true) => '+',
                        _ => ' ',
                    };
                    row.after.iter().try_for_each(|side| writeln!(f, "{sign}{}", side.text))?;
                }
            }
        }
        self.rules.iter().try_for_each(|rule| writeln!(f, "{rule}"))
    }
}

/// Where two logs part.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum LogDiff {
    /// All this many dumps are the same.
    Same { dumps: usize },
    /// The first two dumps that differ.
    Different(Diff),
    /// The first (0) or second (1) log goes on with a dump that the other lacks.
    Longer { log: usize, next: DumpLabel },
}

/// Compares each shader's dumps in order, however the shaders interleave.
pub fn diff_logs(first: &Log, second: &Log, cancel: &Cancel) -> Result<LogDiff, Cancelled> {
    let (old, new) = (by_shader(first), by_shader(second));
    let shaders = old.into_iter().zip_longest(new).map(EitherOrBoth::or_default);
    let pairs = shaders.flat_map(|(old, new): (Vec<_>, Vec<_>)| old.into_iter().zip_longest(new));
    let mut dumps = 0;
    for pair in pairs.sorted_by_key(|pair| pair.into_right().number) {
        cancel.check()?;
        match pair {
            EitherOrBoth::Left(dump) => return Ok(LogDiff::Longer { log: 0, next: dump.label() }),
            EitherOrBoth::Right(dump) => return Ok(LogDiff::Longer { log: 1, next: dump.label() }),
            EitherOrBoth::Both(old, new) if old.text() == new.text() => {}
            EitherOrBoth::Both(old, new) => {
                let difference = diff_dumps(old, new);
                if !difference.changes.is_empty() {
                    return Ok(LogDiff::Different(difference));
                }
            }
        }
        dumps += 1;
    }
    Ok(LogDiff::Same { dumps })
}

fn by_shader(log: &Log) -> Vec<Vec<&LogDump>> {
    (1..=log.shader_count()).map(|shader| log.all_dumps_of(shader).collect()).collect()
}

impl fmt::Display for LogDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same { .. } => Ok(()),
            Self::Different(diff) => write!(f, "The logs part at {}.\n{diff}", diff.to),
            Self::Longer { log, next } => {
                let which = ["first", "second"][*log];
                writeln!(f, "The logs part at {next}, which only the {which} has.")
            }
        }
    }
}
