//! Removing what is invisible in a line, without changing its length.

use std::ops::Range;

use super::cursor::Cursor;
use super::nir;

/// Tells which lines may hold something that [`blank_invisibles`] removes. It
/// looks at whole blocks of text, which the compiler turns into vector instructions.
#[derive(Default)]
pub(super) struct Oddities {
    /// There is none from the last line that was asked about to here.
    plain_until: usize,
}

impl Oddities {
    /// Lines must be asked about in order.
    #[inline]
    pub(super) fn any_in(&mut self, text: &[u8], line: &Range<usize>) -> bool {
        const BLOCK: usize = 256;
        self.plain_until = self.plain_until.max(line.start);
        while self.plain_until < line.end {
            match text[self.plain_until..].first_chunk::<BLOCK>() {
                Some(block) if !has_oddity(block) => self.plain_until += BLOCK - 1,
                _ => return has_oddity(&text[self.plain_until..line.end]),
            }
        }
        false
    }
}

fn has_oddity(bytes: &[u8]) -> bool {
    let is_special = |byte: u8| (byte == 0) | (byte == 0x1b) | (byte >= 0x80);
    let ends_escape = |byte: u8, next: u8| ((byte == b't') | (byte == b'p')) & (next == b';');
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    pairs.fold(false, |found, (&byte, &next)| found | is_special(byte) | ends_escape(byte, next))
        || bytes.last().is_some_and(|&byte| is_special(byte))
}

/// Turns colour codes, byte order marks, NULs and unusual spaces into plain spaces, and
/// undoes the escapes of HTML.
pub(super) fn blank_invisibles(line: &mut [u8]) {
    blank_colours(line);
    let mut start = 0;
    while start < line.len() {
        let length = match line[start..] {
            [0, ..] => 1,
            [0xc2, 0xa0, ..] => 2,
            [0xef, 0xbb, 0xbf, ..] | [0xe2, 0x80, 0x80..=0x8b | 0xaf, ..] => 3,
            [b'&' | b'-', ..] => unescape(&mut line[start..]),
            _ => 0,
        };
        line[start..start + length].fill(b' ');
        start += length.max(1);
    }
}

/// The length of the colour codes that a text starts with.
fn colour_length(text: &[u8]) -> usize {
    let mut at = Cursor(text);
    while at.eat("\x1b[").is_some() {
        at.run(|byte| (0x20..0x40).contains(&byte));
        at.0 = &at.0[usize::from(at.peek().is_some_and(|byte| byte.is_ascii_graphic()))..];
    }
    text.len() - at.0.len()
}

/// `grep` colours a part of a word, whose parts must then move together. They move towards the
/// word's start, or in the last word of a line towards its end, so that the line's ends stay.
fn blank_colours(line: &mut [u8]) {
    let Some(first) = memchr::memchr(0x1b, line) else { return };
    let is_solid = |byte: &u8| byte.is_ascii_graphic();
    let mut word = line[..first].iter().rposition(|byte| !is_solid(byte)).map_or(0, |at| at + 1);
    // The word so far is `word..end`, and blanks follow it up to `next`.
    let (mut end, mut next) = (first, first);
    while next <= line.len() {
        let after = next + colour_length(&line[next..]);
        line[next..after].fill(b' ');
        let goes_on = line.get(after).is_some_and(is_solid)
            && (after == next || end > word && !borders_value(&line[word..end], &line[after..]));
        if goes_on {
            line.swap(end, after);
            (end, next) = (end + 1, after + 1);
            continue;
        }
        if end < next && line[after..].iter().all(u8::is_ascii_whitespace) && word > 0 {
            line[word..next].rotate_right(next - end);
        }
        next = after + usize::from(after == next);
        (word, end) = (next, next);
    }
}

/// Whether a value's name ends before a place or starts after it. A blank does no harm there, and
/// keeps the name where it is.
fn borders_value(before: &[u8], after: &[u8]) -> bool {
    let digits = before.iter().rev().take(10).take_while(|byte| byte.is_ascii_digit()).count();
    let sigil = &before[..before.len() - digits];
    let ends_value = digits > 0 && (sigil.ends_with(b"%") || sigil.ends_with(b"ssa_"));
    ends_value && !after[0].is_ascii_digit() || nir::value(&mut Cursor(after)).is_some()
}

/// Writes what an escape stands for over its end, and gives the number of bytes before that.
fn unescape(text: &mut [u8]) -> usize {
    const ESCAPES: [(&str, &str); 6] = [
        ("&amp;", "&"),
        ("-&gt;", "->"),
        ("&gt;", ">"),
        ("&lt;", "<"),
        ("&quot;", "\""),
        ("&nbsp;", " "),
    ];
    let found = ESCAPES.iter().find(|(escape, _)| text.starts_with(escape.as_bytes()));
    let Some((escape, plain)) = found else { return 0 };
    let start = escape.len() - plain.len();
    text[start..escape.len()].copy_from_slice(plain.as_bytes());
    start
}
