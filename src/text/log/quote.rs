//! Where code ends in a code span, a string of a program or an element of XML or HTML.
//!
//! Code has no quotation marks of its own. So it ends where a quotation closes, whether the prefix
//! opened that or an earlier line did.

use std::ops::Range;

use super::cursor::is_word_byte;

/// The longest delimiter of a raw string in C++.
const LONGEST_DELIMITER: usize = 16;

/// A line without its end.
#[derive(Clone, Copy)]
pub(super) struct Quotable<'a> {
    line: &'a [u8],
    is_plain: bool,
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'`' | b'\'')
}

fn count(text: &[u8], byte: u8) -> usize {
    memchr::memchr_iter(byte, text).count()
}

impl<'a> Quotable<'a> {
    pub(super) fn new(line: &'a [u8]) -> Self {
        let has_sign = memchr::memchr3(b'"', b'`', b'\'', line).is_some()
            || memchr::memchr2(b'<', b'\\', line).is_some();
        Self { line, is_plain: !has_sign }
    }

    /// The code that follows a prefix of this length.
    pub(super) fn content(self, prefix_length: usize) -> Range<usize> {
        let (prefix, rest) = self.line.split_at(prefix_length);
        let text = rest.trim_ascii_start();
        let start = self.line.len() - text.len();
        start..start + if self.is_plain { text } else { unquoted(prefix, text) }.len()
    }

    /// Whether the line closes a quotation that an earlier line opened.
    pub(super) fn closes_earlier_quote(self, content: &Range<usize>) -> bool {
        !self.is_plain
            && self.line[content.end..].iter().copied().any(is_quote)
            && open_quote(&self.line[..content.start]).is_none()
    }
}

fn unquoted<'a>(prefix: &[u8], text: &'a [u8]) -> &'a [u8] {
    let is_tag = |&at: &usize| text.get(at + 2).is_some_and(u8::is_ascii_alphabetic);
    let tag = memchr::memmem::find_iter(text, b"</").find(is_tag);
    let text = &text[..tag.unwrap_or(text.len())];
    let end = match open_quote(prefix) {
        Some(b'`') => memchr::memchr(b'`', text),
        Some(quote) => memchr::memrchr(quote, text),
        None => unpaired_quote(text),
    };
    let text = end.map_or(text, |end| without_raw_delimiter(&text[..end]));
    let text = text.strip_suffix(b"\\").unwrap_or(text).trim_ascii_end();
    text.strip_suffix(b"\\n").unwrap_or(text).trim_ascii_end()
}

/// The mark of a quotation that the prefix leaves open. Within words, `'` is an apostrophe.
fn open_quote(prefix: &[u8]) -> Option<u8> {
    let last = prefix.trim_ascii_end().last().copied().filter(|&byte| is_quote(byte));
    last.or_else(|| [b'`', b'"'].into_iter().find(|&quote| count(prefix, quote) % 2 == 1))
}

/// Where the marks start that end a line, as in `");`, if nothing in the line pairs with them.
fn unpaired_quote(text: &[u8]) -> Option<usize> {
    let last = text.iter().rposition(|byte| !b";,.)]# ".contains(byte))?;
    let first = text.iter().position(|&byte| byte == text[last])?;
    let is_one_run = text[first..last].iter().all(|&byte| byte == text[last]);
    (is_quote(text[last]) && is_one_run).then_some(first)
}

/// Less the `)` or `)tag` of a raw string, which no `(` in the code accounts for.
fn without_raw_delimiter(text: &[u8]) -> &[u8] {
    let tag = text.iter().rev().take(LONGEST_DELIMITER).take_while(|&&it| is_word_byte(it)).count();
    let code = text[..text.len() - tag].strip_suffix(b")");
    code.filter(|code| count(code, b'(') <= count(code, b')')).unwrap_or(text)
}
