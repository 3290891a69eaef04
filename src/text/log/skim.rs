//! Shortcuts for the two kinds of line that make up most of a log: the plain code inside a dump,
//! and the text between dumps.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::cursor::{Cursor, contains};
use super::kind::Kind;
use super::{clues, nir};

/// The usual lines of a dump that has no prefix, known by a glance at their start.
#[inline]
pub(super) fn plain_code(line: &[u8]) -> Option<Kind> {
    let indent = line.iter().position(|&byte| byte != b' ' && byte != b'\t')?;
    let code = &line[indent..];
    match code {
        // A string or an element may end here.
        [.., b';' | b',' | b'"' | b'`' | b'>' | b'\\', b'\n'] => None,
        [b'd', b'e', b'c', b'l', b'_', b'v', ..] => Some(Kind::Declaration),
        _ if indent == 0 => None,
        [b'1'..=b'9', ..] | [b'v', b'e', b'c', ..] => definition(code),
        [b'd', b'i', b'v', b' ', rest @ ..] | [b'c', b'o', b'n', b' ', rest @ ..] => {
            definition(code).or_else(|| rest.starts_with(b"block b").then_some(Kind::Block))
        }
        [b'@', b'a'..=b'z', ..] => Some(Kind::Instruction),
        [b'/', _, b' ', b's', b'u', b'c', b'c', b's', ..]
        | [b'/', _, b' ', b'p', b'r', b'e', b'd', b's', ..] => Some(Kind::Comment),
        [b'b', b'l', b'o', b'c', b'k', b' ', b'b', ..] => Some(Kind::Block),
        [b'i', b'f', b' ', b'%', b'0'..=b'9', .., b'{', b'\n'] if !code.contains(&b'}') => {
            Some(Kind::If)
        }
        b"} else {\n" => Some(Kind::Else),
        b"}\n" => Some(Kind::End),
        _ => None,
    }
}

#[inline]
fn definition(code: &[u8]) -> Option<Kind> {
    let sigil = code.iter().take(20).position(|&byte| byte == b'%' || byte == b'_')?;
    let mut at = Cursor(&code[sigil + 1..]);
    at.number().filter(|_| at.is_at(" = ")).map(Kind::Def)
}

/// A line of a header that has no prefix.
pub(super) fn plain_field(line: &[u8]) -> Option<Kind> {
    let mut at = Cursor(line);
    let key = at.run(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')?;
    let is_plain = key.len() < 64
        && !matches!(key, b"shader" | b"error")
        && line.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\r' | b'\n'));
    (is_plain && key[0].is_ascii_lowercase() && at.is_at(": ")).then_some(Kind::Field)
}

/// Words of which every line that starts a region has one, unless it has a result or a `{`.
static STARTING_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    // Few and plain, so that the search can use vector instructions.
    let nir = r"shader:|decl_|block b|loop |intrinsic ";
    let tgsi =
        r"VERT|FRAG|GEOM|COMP|TESS_|DCL|PROPERTY|(?:IN|OUT|TEMP|CONST|IMM|BUFFER|MEMORY|IMAGE)\[";
    Regex::new(&format!("{nir}|{tgsi}")).expect("a valid pattern")
});

/// Finds the lines of a text that may start a region or hold a clue. It searches ahead through many lines at once.
pub(super) struct Sieve<'a> {
    text: &'a [u8],
    next_word: Option<usize>,
    next_clue: Option<usize>,
    next_sign: Option<usize>,
}

impl<'a> Sieve<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, next_word: None, next_clue: None, next_sign: None }
    }

    /// Lines must be asked about in order.
    pub(super) fn may_matter(&mut self, line: std::ops::Range<usize>) -> bool {
        let text = self.text;
        let find = |words: &Regex, known: &mut Option<usize>| {
            let search = || words.find_at(text, line.start).map_or(text.len(), |it| it.start());
            *known.insert(known.filter(|&word| word >= line.start).unwrap_or_else(search))
        };
        let word = find(&STARTING_WORDS, &mut self.next_word);
        if word < line.end || find(&clues::WORDS, &mut self.next_clue) < line.end {
            return true;
        }
        let find_sign = |from: usize| {
            memchr::memchr3(b'=', b'@', b'{', &text[from..]).map_or(text.len(), |sign| from + sign)
        };
        let mut sign = self
            .next_sign
            .filter(|&sign| sign >= line.start)
            .unwrap_or_else(|| find_sign(line.start));
        while sign < line.end && !is_telling(&text[line.clone()], sign - line.start) {
            sign = find_sign(sign + 1);
        }
        self.next_sign = Some(sign);
        // Only a stage's name in lower case is left.
        sign < line.end || line.len() < 12 && text[line.start].is_ascii_lowercase()
    }
}

/// Whether the `=`, `@` or `{` at `sign` may be NIR's.
fn is_telling(line: &[u8], sign: usize) -> bool {
    let mut after = Cursor(&line[sign + 1..]);
    match line[sign] {
        b'{' => {
            after.0.trim_ascii().is_empty() || after.skip().is_at("/") || line.ends_with(b"}\n")
        }
        b'@' => after.word().is_some() && after.skip().is_at("("),
        _ => {
            let before = line[..sign].trim_ascii_end();
            let name = before.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
            let may_be_result = name.iter().any(u8::is_ascii_digit)
                && (name.iter().any(|byte| b"%_r]".contains(byte)) || contains(name, "ssa"))
                || name.ends_with(b"...");
            may_be_result && !(name.contains(&b'%') && nir::is_other_language(*after.skip()))
        }
    }
}
