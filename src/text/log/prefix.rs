//! What loggers, mailers, diffs and people put before each line.

use std::sync::LazyLock;

use regex::bytes::Regex;
use smallvec::SmallVec;

use super::cursor::{Cursor, is_word_byte};

/// Any stack of the usual prefixes.
static USUAL: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"[\w.-]+: +(?:info|error|warning|debug):", // Mesa's logger
        r"\d+-\d+ [\d:.]+ +\d+ +\d+ [VDIWEF] [^:]*:", // logcat
        r"[VDIWEF]/[^(:]*(?:\( *\d+\))?:",          // logcat, brief
        r"[A-Z][a-z]{2} +\d+ [\d:.]+ \S+ [^ :]+:",  // the journal
        r"\d[\d:.,TZ+-]*[|)]?",                     // times and line numbers
        r"\[[^\]]*\]:?",                            // tags
        r#"//+|/\*+|[>*+<\#|"`'-]"#,                // quotes, comments and diffs
    ];
    Regex::new(&format!(r"(?-u)^(?:[ \t]*(?:{}))*[ \t]*", parts.join("|")))
        .expect("a valid pattern")
});

/// The length of the usual prefixes that `line` starts with.
pub(super) fn usual_length(line: &[u8]) -> usize {
    USUAL.find(line).map_or(0, |found| found.end())
}

pub(super) fn is_usual(prefix: &[u8]) -> bool {
    prefix.trim_ascii().is_empty() || usual_length(prefix) == prefix.len()
}

/// Whether a prefix marks the old side of a diff, which may itself be quoted.
pub(super) fn is_removal(prefix: &[u8]) -> bool {
    let mut at = Cursor(prefix.trim_ascii_end());
    at.run(|byte| b"> \t".contains(&byte));
    matches!(at.0, b"-" | b"<")
}

/// What stays the same in a prefix from line to line: its punctuation, and the number of words
/// after that.
#[derive(Clone, Debug, Default)]
pub(super) struct Shape {
    punctuation: SmallVec<[u8; 16]>,
    words: usize,
    /// Its letters, which tell one writer of a log from another.
    letters: SmallVec<[u8; 32]>,
}

fn is_punctuation(byte: u8) -> bool {
    !is_word_byte(byte) && !byte.is_ascii_whitespace()
}

fn letters(prefix: &[u8]) -> impl Iterator<Item = u8> {
    prefix.iter().copied().filter(u8::is_ascii_alphabetic)
}

impl Shape {
    pub(super) fn of(prefix: &[u8]) -> Self {
        let tail = prefix.rsplit(|&byte| is_punctuation(byte)).next().unwrap_or_default();
        Self {
            letters: letters(prefix).collect(),
            punctuation: prefix.iter().copied().filter(|&byte| is_punctuation(byte)).collect(),
            words: tail.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count(),
        }
    }

    pub(super) fn has_letters_of(&self, prefix: &[u8]) -> bool {
        letters(prefix).eq(self.letters.iter().copied())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.punctuation.is_empty() && self.words == 0
    }

    /// The length of the prefix of this shape that `line` starts with.
    pub(super) fn length_in(&self, line: &[u8]) -> Option<usize> {
        let mut at = Cursor(line);
        for &expected in &self.punctuation {
            at.run(|byte| !is_punctuation(byte));
            at.0 = at.0.strip_prefix(&[expected])?;
        }
        for _ in 0..self.words {
            at.skip().word()?;
        }
        Some(line.len() - at.0.len())
    }
}
