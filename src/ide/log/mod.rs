//! A whole log, open or on disk: its tree of shaders and passes, and the debugger's reports.

mod culprit;
mod links;
mod report;
mod tree;

use std::sync::Mutex;

use nir_debug::{Culprit, Log, LogDump, StepVerdict};
use rustc_hash::FxHashMap;

pub use self::links::{Link, NextStep, Side};
pub use self::report::{Question, Report};
pub use self::tree::{DumpRow, ShaderRow};

/// One version of a log, with what bisecting it has found.
#[derive(Debug)]
pub struct LogView {
    log: Log,
    /// By the number of the dump that a step leads to.
    verdicts: Mutex<FxHashMap<usize, StepVerdict>>,
    /// By shader. A good log may have helped to find one.
    culprits: Mutex<FxHashMap<usize, Culprit>>,
}

impl LogView {
    pub fn new(log: Log) -> Self {
        Self { log, verdicts: Mutex::default(), culprits: Mutex::default() }
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    /// The last dump that starts at or before a line, or else the first.
    pub fn dump_near(&self, line: usize) -> Option<&LogDump> {
        self.log.get(self.log.dumps.partition_point(|dump| dump.region.line <= line).max(1))
    }

    /// The same shader's next or previous NIR dump, and its line that stands for `line`. Lines are
    /// those of the log, from 0.
    pub fn neighbour(
        &self,
        dump: &LogDump,
        line: usize,
        direction: Direction,
    ) -> Option<(&LogDump, usize)> {
        let other = match direction {
            Direction::Previous => self.log.previous(dump),
            Direction::Next => self.log.dumps_of(dump.shader).find(|own| own.number > dump.number),
        }?;
        let is_in_dump = line > dump.region.line;
        let twin = is_in_dump.then(|| nir_debug::counterpart_line(dump, line + 1, other)).flatten();
        Some((other, twin.map_or(other.region.line, |line| line - 1)))
    }
}

/// Which way to go in a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    Previous,
    Next,
}
