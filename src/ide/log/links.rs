//! Makes a link of each place that a report names.
//!
//! The debugger names places in a few fixed ways, also inside its sentences. So the links are found
//! in the text, by patterns with a group `link` around a group `dump`, `line` or `shader`.

use nir_debug::Log;
use nir_ir::diagnostic::Span;
use regex::{Captures, Regex};

use crate::PreviewKind;

/// Any place in a sentence.
pub(super) const PLACE: &str =
    r"\b(?<link>dump (?<dump>\d+)(, line \d+)?|line (?<line>\d+)|shader (?<shader>\d+))";

/// The heading and the hunks of each side of a diff.
pub(super) const REMOVED: [&str; 3] = [
    r"(?m)^--- .*\b(?<link>dump (?<dump>\d+), line \d+)",
    r"(?m)^@@ (?<link>-(?<line>\d+),\d+)",
    r"(?m)^# (?<link>line (?<line>\d+)) matches",
];
pub(super) const ADDED: [&str; 2] = [
    r"(?m)^\+\+\+ .*\b(?<link>dump (?<dump>\d+), line \d+)",
    r"(?m)^@@ \S+ (?<link>\+(?<line>\d+),\d+)",
];

/// An event of a history, and the instruction below it.
pub(super) const EVENTS: [&str; 2] =
    [r"(?m)^\S.*\b(?<link>dump (?<dump>\d+), line \d+)", r"(?m)^  (?<link>(?<line>\d+)):"];

/// A row of the chart of sizes.
pub(super) const BARS: [&str; 1] = [r"(?m)^ +(?<link>(?<dump>\d+) \S+)"];

/// Which log a place is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The one that the report is about.
    Own,
    /// The one that it is held against.
    Good,
}

/// A place that a report names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// In the report's text.
    pub span: Span,
    pub side: Side,
    /// Of the log, from 0.
    pub line: usize,
}

/// A preview that a report offers.
#[derive(Debug)]
pub struct NextStep {
    pub title: &'static str,
    pub kind: PreviewKind,
    /// Of the report's own log, from 0.
    pub line: usize,
}

/// A text that grows, with its links.
#[derive(Debug)]
pub(super) struct Page<'a> {
    own: &'a Log,
    good: Option<&'a Log>,
    pub text: String,
    pub links: Vec<Link>,
    pub next_steps: Vec<NextStep>,
    /// Where the last piece starts.
    start: usize,
}

impl<'a> Page<'a> {
    pub(super) fn new(own: &'a Log, good: Option<&'a Log>) -> Self {
        Self { own, good, text: String::new(), links: Vec::new(), next_steps: Vec::new(), start: 0 }
    }

    pub(super) fn push(&mut self, piece: impl ToString) -> &mut Self {
        self.start = self.text.len();
        self.text += &piece.to_string();
        self
    }

    /// Links the places in the last piece.
    pub(super) fn link(&mut self, patterns: &[&str], side: Side) -> &mut Self {
        patterns.iter().for_each(|pattern| self.link_by(pattern, |_| side));
        self
    }

    /// `side` tells a place's log by the text after it.
    pub(super) fn link_by(&mut self, pattern: &str, side: impl Fn(&str) -> Side) {
        let (pattern, piece) =
            (Regex::new(pattern).expect("a valid pattern"), &self.text[self.start..]);
        let links = pattern.captures_iter(piece).filter_map(|found| {
            let span = found.name("link")?.range();
            let side = side(&piece[span.end..]);
            let line = line_of(&found, if side == Side::Own { self.own } else { self.good? })?;
            Some(Link { span: self.start + span.start..self.start + span.end, side, line })
        });
        self.links.extend(links);
        self.links.sort_by_key(|link| link.span.start);
    }
}

fn line_of(place: &Captures, log: &Log) -> Option<usize> {
    let number = |group| place.name(group)?.as_str().parse::<usize>().ok();
    let dump = match (number("dump"), number("shader")) {
        (Some(dump), _) => log.get(dump),
        (_, Some(shader)) => log.all_dumps_of(shader).next(),
        _ => return number("line")?.checked_sub(1),
    };
    Some(dump?.region.line)
}
