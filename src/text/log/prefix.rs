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

/// The thread in a prefix of logcat or Android Studio, or the process in one of the journal.
#[inline]
pub(crate) fn thread_of(line: &[u8]) -> Option<u32> {
    match line.trim_ascii_start() {
        dated @ ([b'0'..=b'9', _, b'-', ..] | [b'2', b'0', _, _, b'-', ..]) => logcat_thread(dated),
        dated @ [b'A'..=b'Z', b'a'..=b'z', b'a'..=b'z', b' ', b' ' | b'0'..=b'9', ..] => {
            journal_process(dated)
        }
        _ => None,
    }
}

/// `06-01 10:02:03.456  700  731 I`, or `700-731` after the time.
fn logcat_thread(line: &[u8]) -> Option<u32> {
    let mut at = Cursor(line);
    at.run(|byte| byte.is_ascii_digit() || byte == b'-');
    at.skip().run(|byte| byte.is_ascii_digit() || b":.".contains(&byte))?;
    at.skip().number()?;
    let is_studio = at.eat("-").is_some();
    let thread = at.skip().number()?;
    let has_level = matches!(at.0, [b' ', b'V' | b'D' | b'I' | b'W' | b'E' | b'F', b' ', ..]);
    (is_studio || has_level).then_some(thread)
}

/// `Jun 01 10:02:03 host app[700]:`.
fn journal_process(line: &[u8]) -> Option<u32> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let program = words.nth(4)?.strip_suffix(b"]:")?;
    Cursor(program.rsplit(|&byte| byte == b'[').next()?).number()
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
