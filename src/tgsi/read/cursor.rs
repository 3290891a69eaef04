//! Steps through the text, and records each word that it takes.

use std::str::FromStr;

use super::{Role, Word};
use crate::CHANNEL_NAMES;
use nir_ir::diagnostic::Span;

/// What should have come next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Expected(pub(super) &'static str);

pub(super) type Parsed<T = ()> = Result<T, Expected>;

#[derive(Default)]
pub(super) struct Cursor<'a> {
    pub(super) text: &'a str,
    /// The end of what was taken last.
    pub(super) at: usize,
    pub(super) words: Vec<Word>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn leading(text: &str, accept: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().take_while(|&byte| accept(byte)).count()]
}

impl<'a> Cursor<'a> {
    /// The text after the next gap.
    pub(super) fn ahead(&self) -> &'a str {
        self.text[self.at..].trim_start()
    }

    /// Moves past the next gap, and says whether any text is left.
    pub(super) fn skip_gap(&mut self) -> bool {
        self.at = self.text.len() - self.ahead().len();
        self.at < self.text.len()
    }

    /// Whether the next word is on this line.
    pub(super) fn continues_line(&self) -> bool {
        !self.text[self.at..self.text.len() - self.ahead().len()].contains('\n')
    }

    /// Goes on from `end`, and forgets the words after it.
    pub(super) fn rewind_to(&mut self, end: usize) {
        while self.words.pop_if(|word| word.span.end > end).is_some() {}
        self.at = end;
    }

    fn take(&mut self, length: usize, role: Role) -> Span {
        self.skip_gap();
        let span = self.at..self.at + length;
        self.at = span.end;
        self.words.push(Word { span: span.clone(), role });
        span
    }

    pub(super) fn is_at(&self, sign: u8) -> bool {
        self.ahead().as_bytes().first() == Some(&sign)
    }

    pub(super) fn eat(&mut self, sign: u8) -> bool {
        self.is_at(sign).then(|| self.take(1, Role::Sign)).is_some()
    }

    /// Like [`Self::eat`], for a sign that would mean something else at the start of a line.
    pub(super) fn eat_on_line(&mut self, sign: u8) -> bool {
        self.continues_line() && self.eat(sign)
    }

    pub(super) fn expect(&mut self, sign: u8, what: &'static str) -> Parsed {
        self.eat(sign).then_some(()).ok_or(Expected(what))
    }

    pub(super) fn peek_word(&self) -> &'a str {
        leading(self.ahead(), is_word_byte)
    }

    /// Whether `sign` follows the next word.
    pub(super) fn is_word_before(&self, sign: char) -> bool {
        self.ahead()[self.peek_word().len()..].trim_start_matches([' ', '\t']).starts_with(sign)
    }

    /// Whether an instruction's number comes next.
    pub(super) fn is_at_label(&self) -> bool {
        self.peek_word().parse::<u64>().is_ok() && self.is_word_before(':')
    }

    pub(super) fn word(&mut self, role: Role, what: &'static str) -> Parsed<(&'a str, Span)> {
        let word = Some(self.peek_word()).filter(|word| !word.is_empty()).ok_or(Expected(what))?;
        Ok((word, self.take(word.len(), role)))
    }

    /// Takes the next word if it is of this vocabulary.
    pub(super) fn keyword<T: FromStr>(&mut self, role: Role) -> Option<T> {
        let word = self.peek_word();
        let value = word.parse().ok()?;
        self.take(word.len(), role);
        Some(value)
    }

    /// Takes the next word if it is this one, in any case.
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word()
            .eq_ignore_ascii_case(word)
            .then(|| self.take(word.len(), Role::Name))
            .is_some()
    }

    pub(super) fn unsigned(&mut self, role: Role) -> Parsed<u32> {
        Ok(self.digits(role, "a number within the limit of 4294967295")?.0)
    }

    /// A register's index, or an offset to one.
    pub(super) fn index(&mut self) -> Parsed<(i32, Span)> {
        self.digits(Role::Number, "an index within the limit of 2147483647")
    }

    /// `in_range` says what is expected of a number that does not fit.
    pub(super) fn digits<T: FromStr>(
        &mut self,
        role: Role,
        in_range: &'static str,
    ) -> Parsed<(T, Span)> {
        let digits = leading(self.ahead(), |byte| byte.is_ascii_digit());
        let what = if digits.is_empty() { "a number" } else { in_range };
        let value = digits.parse().map_err(|_| Expected(what))?;
        Ok((value, self.take(digits.len(), role)))
    }

    pub(super) fn signed(&mut self) -> Parsed<(i32, Span)> {
        let sign = if !self.eat(b'+') && self.eat(b'-') { -1 } else { 1 };
        let (value, span) = self.index()?;
        Ok((sign * value, span))
    }

    /// Takes a value of an immediate, if `parse` accepts it.
    pub(super) fn number<T>(
        &mut self,
        what: &'static str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Parsed<(T, Span)> {
        let text = leading(self.ahead(), |byte| is_word_byte(byte) || b"+-.".contains(&byte));
        let value = parse(text).ok_or(Expected(what))?;
        Ok((value, self.take(text.len(), Role::Number)))
    }

    /// Takes a dot and its letters, if there is a dot and `accept` makes something of them.
    pub(super) fn channels<T>(
        &mut self,
        what: &'static str,
        accept: impl Fn(&[u8]) -> Option<T>,
    ) -> Parsed<Option<T>> {
        if self.ahead().starts_with("..") || !self.eat(b'.') {
            return Ok(None);
        }
        let word = self.peek_word();
        let value =
            parse_channels(word).and_then(|channels| accept(&channels)).ok_or(Expected(what))?;
        self.take(word.len(), Role::Channels);
        Ok(Some(value))
    }
}

/// One to four of the letters `xyzw`.
pub(super) fn parse_channels(word: &str) -> Option<smallvec::SmallVec<[u8; 4]>> {
    let channel =
        |letter: char| CHANNEL_NAMES.iter().position(|name| name.eq_ignore_ascii_case(&letter));
    (1..=4)
        .contains(&word.len())
        .then(|| word.chars().map(|letter| Some(channel(letter)? as u8)).collect())?
}
