//! What differs between two dumps, whatever their numbering, layout, comments and marks.

pub(super) mod align;
pub(super) mod outline;

use std::fmt;

use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;

use self::align::Alignment;
use self::outline::{Entry, outline};
use super::{DumpLabel, Log, LogDump, ReadDump};
use nir_ir::cancel::{Cancel, Cancelled};

/// The unchanged lines that are shown around a change.
const CONTEXT: usize = 2;

/// A line of one of the two dumps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Side {
    /// In its file, from 1.
    pub line: Option<usize>,
    pub text: String,
}

/// A line that was removed, added or, with both sides, changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub before: Option<Side>,
    pub after: Option<Side>,
}

/// It displays as a unified diff, and as nothing if there is no change.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    pub from: DumpLabel,
    pub to: DumpLabel,
    pub changes: Vec<Change>,
    /// Every line in order, and whether it is a change.
    #[serde(skip)]
    rows: Vec<(Change, bool)>,
}

/// What changed from one dump to another, whatever their numbering.
pub fn diff(before: &ReadDump, after: &ReadDump) -> Diff {
    let (old, new) = (outline(before.shader()), outline(after.shader()));
    let alignment = Alignment::new(&old, &new);
    let side = |dump: &ReadDump, entry: &Entry| {
        Some(Side { line: dump.line(entry.line.origin), text: entry.line.text.clone() })
    };
    let (mut rows, mut next) = (Vec::new(), (0, 0));
    for &(from, to) in alignment.pairs.iter().chain([&(old.len(), new.len())]) {
        let removed =
            old[next.0..from].iter().map(|own| Change { before: side(before, own), after: None });
        let added =
            new[next.1..to].iter().map(|own| Change { before: None, after: side(after, own) });
        rows.extend(removed.chain(added).map(|change| (change, true)));
        if let (Some(old), Some(new)) = (old.get(from), new.get(to)) {
            rows.push((
                Change { before: side(before, old), after: side(after, new) },
                !alignment.agree(old, new),
            ));
        }
        next = (from + 1, to + 1);
    }
    let changes =
        rows.iter().filter(|(_, is_change)| *is_change).map(|(change, _)| change.clone()).collect();
    Diff { from: before.label.clone(), to: after.label.clone(), changes, rows }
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
                format!(
                    "{},{}",
                    sides.clone().find_map(|side| side.line).unwrap_or(0),
                    sides.count()
                )
            };
            writeln!(
                f,
                "@@ -{} +{} @@",
                range(|own| own.before.as_ref()),
                range(|own| own.after.as_ref())
            )?;
            for run in hunk.chunk_by(|a, b| a.1 == b.1) {
                let is_change = run[0].1;
                for side in run.iter().filter(|_| is_change).flat_map(|(row, _)| &row.before) {
                    writeln!(f, "-{}", side.text)?;
                }
                for side in run.iter().flat_map(|(row, _)| &row.after) {
                    writeln!(f, "{}{}", if is_change { '+' } else { ' ' }, side.text)?;
                }
            }
        }
        Ok(())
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
            EitherOrBoth::Both(old, new) if old.text == new.text => {}
            EitherOrBoth::Both(old, new) => {
                let difference = diff(&old.read(), &new.read());
                if !difference.changes.is_empty() {
                    return Ok(LogDiff::Different(difference));
                }
            }
        }
        dumps += 1;
    }
    Ok(LogDiff::Same { dumps })
}

fn by_shader<'a>(log: &'a Log) -> Vec<Vec<&'a LogDump<'a>>> {
    let groups = log.nir().into_group_map_by(|dump| dump.shader);
    groups.into_values().sorted_by_key(|dumps| dumps[0].number).collect()
}

impl fmt::Display for LogDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same { .. } => Ok(()),
            Self::Different(diff) => write!(f, "The logs part at {}.\n{diff}", diff.to),
            Self::Longer { log, next } => {
                writeln!(
                    f,
                    "The logs part at {next}, which only the {} has.",
                    ["first", "second"][*log]
                )
            }
        }
    }
}
