//! Splits a line into prefix and content, and says what the content is.
//!
//! The content is first looked for after a prefix like that of the dump's previous line, and then
//! at the start of every word. The less a construct stands out from prose, the more is asked of
//! the text before it: see [`Evidence`].

use std::ops::Range;

use super::cursor::{Cursor, contains, is_word_byte};
use super::kind::{Evidence, Kind};
use super::prefix::{self, Shape};
use super::quote::Quotable;
use super::wrap::Unfinished;
use super::{Language, nir, tgsi};

/// Past this column only the header of a dump is looked for.
const LONGEST_PREFIX: usize = 200;

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) kind: Kind,
    pub(super) evidence: Evidence,
    pub(super) content: Range<usize>,
    /// The prefix differs from that of the dump's previous line.
    pub(super) has_new_prefix: bool,
    /// It ends a string or a fence that an earlier line began.
    pub(super) closes_quote: bool,
}

/// What earlier lines say about the next one.
#[derive(Debug, Default)]
pub(super) struct Recognizer {
    /// The language of the dump that is being read.
    pub(super) language: Option<Language>,
    prefix: Shape,
    in_header: bool,
    in_struct: bool,
    previous: Unfinished,
}

impl Recognizer {
    pub(super) fn recognize(&self, line: &[u8]) -> Line {
        let line = line.trim_ascii_end();
        let quotable = Quotable::new(line);
        let expected = self.prefix_length(line).map(|length| quotable.content(length));
        let found = |(kind, evidence), content, has_new_prefix| Line {
            kind,
            evidence,
            closes_quote: quotable.closes_earlier_quote(&content),
            content,
            has_new_prefix,
        };
        if let Some(content) = expected.clone() {
            let may_be_rest = !is_indented(line, &content);
            let is_rest =
                |kind| kind == Kind::Instruction && may_be_rest && self.previous.lacks_opcode();
            if let Some(class) = self.classify(&line[content.clone()]).filter(|it| !is_rest(it.0)) {
                return found(class, content, false);
            }
            if may_be_rest && self.previous.goes_on_with(&line[content.clone()]) {
                return found((Kind::Wrapped, Evidence::Weak), content, false);
            }
        }
        if let Some((class, content)) = self.search(line, quotable) {
            return found(class, content, true);
        }
        let has_new_prefix = expected.is_none();
        let content = expected.unwrap_or_else(|| quotable.content(0));
        let kind = if self.language.is_some()
            && (tells_of_lost_lines(line) || is_aside(&line[content.clone()]))
        {
            Kind::Elision
        } else if line.len() < LONGEST_PREFIX
            && !line.last().is_some_and(|&byte| is_word_byte(byte))
            && self.language.is_some()
            && prefix::is_usual(line)
        {
            Kind::Blank
        } else {
            Kind::Prose
        };
        found((kind, Evidence::Weak), content, has_new_prefix)
    }

    /// Words that were glued to one line are no prefix of the next, whose own would match them.
    fn prefix_length(&self, line: &[u8]) -> Option<usize> {
        let is_code = || matches!(nir::classify(line.trim_ascii()), Some((_, Evidence::Strong)));
        let length = self.prefix.length_in(line)?;
        (length == 0 || self.prefix.has_letters_of(&line[..length]) || !is_code()).then_some(length)
    }

    /// Takes note of a line that belongs to the dump.
    pub(super) fn accept(&mut self, text: &[u8], line: &Line) {
        if line.has_new_prefix {
            self.prefix = Shape::of(&text[..line.content.start]);
        }
        self.language = line.kind.language().or(self.language);
        self.in_header = match line.kind {
            Kind::Header => true,
            Kind::Field | Kind::Struct | Kind::Wrapped | Kind::Elision | Kind::Comment => {
                self.in_header
            }
            _ => false,
        };
        self.in_struct = line.kind == Kind::Struct && text[line.content.clone()] != *b"}";
        // Code that ends with its quotation is complete.
        let is_complete = line.content.end < text.trim_ascii_end().len();
        self.remember(if is_complete { Kind::Blank } else { line.kind }, &text[..line.content.end]);
    }

    /// Keeps the last line of the dump, in case the next one is its rest.
    pub(super) fn remember(&mut self, kind: Kind, line: &[u8]) {
        self.previous.follow(kind, line);
    }

    /// Whether this is past the header of a NIR dump whose lines have no prefix.
    pub(super) fn expects_plain_code(&self) -> bool {
        self.language == Some(Language::Nir) && !self.in_header && self.prefix.is_empty()
    }

    /// Whether this is inside the header of a NIR dump whose lines have no prefix.
    pub(super) fn expects_plain_field(&self) -> bool {
        self.language == Some(Language::Nir) && self.in_header && self.prefix.is_empty()
    }

    /// Takes note of a line that does not belong to the dump.
    pub(super) fn pass_over(&mut self) {
        self.remember(Kind::Prose, b"");
    }

    fn classify(&self, text: &[u8]) -> Option<(Kind, Evidence)> {
        let Some(&first) = text.first() else {
            return Some((Kind::Blank, Evidence::Weak));
        };
        if self.in_struct && (text.ends_with(b";") || text == b"}")
            || self.in_header && text.starts_with(b"struct ") && text.ends_with(b"{")
        {
            return Some((Kind::Struct, Evidence::Weak));
        }
        if let Some(class) = nir::classify(text) {
            if class.0 == Kind::Comment && is_elision_comment(text) {
                return Some((Kind::Elision, Evidence::Weak));
            }
            let is_commented_out = class.0 == Kind::Comment && self.language.is_none();
            let is_wrapped = class.0 == Kind::Comment && self.previous.owns_comment(text);
            return (!is_commented_out && !is_wrapped).then_some(class);
        }
        if self.in_header && nir::is_field(text) {
            return Some((Kind::Field, Evidence::Weak));
        }
        if !first.is_ascii_alphanumeric() && is_elision(text) {
            return Some((Kind::Elision, Evidence::Weak));
        }
        let in_tgsi = self.language == Some(Language::Tgsi);
        let may_be_tgsi = in_tgsi || !first.is_ascii_lowercase() || text.len() <= "tess_ctrl".len();
        may_be_tgsi
            .then(|| tgsi::classify(text))?
            .filter(|class| in_tgsi || class.1 > Evidence::Weak)
    }

    /// The first construct that stands out enough for the text before it.
    fn search(&self, line: &[u8], quotable: Quotable) -> Option<((Kind, Evidence), Range<usize>)> {
        let near = (0..line.len().min(LONGEST_PREFIX)).filter(|&start| {
            !line[start].is_ascii_whitespace() && (start == 0 || may_end_prefix(line[start - 1]))
        });
        let far = (line.len() > LONGEST_PREFIX).then(|| far_header(line)).flatten();
        near.chain(far).find_map(|start| {
            let content = quotable.content(start);
            let class = self.classify(&line[content.clone()])?;
            let is_credible = match class.1 {
                Evidence::Strong => true,
                Evidence::Weak if self.language.is_none() && class.0 != Kind::Loop => false,
                _ => class.0 != Kind::Blank && prefix::is_usual(&line[..start]),
            };
            is_credible.then_some((class, content))
        })
    }

    /// Whether a line comes from the writer of the dump, going by its prefix.
    pub(super) fn has_same_writer(&self, text: &[u8], line: &Line) -> bool {
        !line.has_new_prefix && self.prefix.has_letters_of(&text[..line.content.start])
    }

    /// Whether the dump's lines have a prefix.
    pub(super) fn has_prefix(&self) -> bool {
        !self.prefix.is_empty()
    }
}

/// Whether more space precedes the content than a prefix ends with.
pub(super) fn is_indented(line: &[u8], content: &Range<usize>) -> bool {
    let before = &line[..content.start];
    before.ends_with(b"  ") || before.ends_with(b"\t")
}

fn may_end_prefix(byte: u8) -> bool {
    !is_word_byte(byte) && !b"%@.=&".contains(&byte)
}

/// Where a dump starts in a long line of a trace.
fn far_header(line: &[u8]) -> Option<usize> {
    let nir = memchr::memmem::find(line, b"shader: MESA_SHADER_");
    nir.or_else(|| {
        let end = memchr::memmem::find(line, b"&#10;")?;
        Some(line[..end].iter().rposition(|&byte| !is_word_byte(byte))? + 1)
    })
}

fn is_elision(text: &[u8]) -> bool {
    let mut at = Cursor(text);
    let bracketed = at.run(|byte| b"[(<".contains(&byte)).is_some();
    at.skip();
    at.is_at("..")
        || at.is_at(". . .")
        || at.is_at("…")
        || at.is_at("⋮")
        || at.is_at("@@ ")
        || bracketed && at.is_at("snip")
        || text == b"--"
}

/// Words in brackets, such as `(lots of math here)`, stand for lines that are left out.
fn is_aside(text: &[u8]) -> bool {
    let ([b'(', words @ .., b')'] | [b'[', words @ .., b']'] | [b'<', words @ .., b'>']) = text
    else {
        return false;
    };
    nir::is_sentence(words)
}

fn is_elision_comment(text: &[u8]) -> bool {
    let inner = text[2..].trim_ascii_start();
    let is_mesas = inner.starts_with(b"succs:") || inner.starts_with(b"preds:");
    !is_mesas && (is_elision(inner) || tells_of_lost_lines(inner))
}

/// What logcat, the journal and people say where lines are missing.
fn tells_of_lost_lines(line: &[u8]) -> bool {
    ["chatty", "uppressed", "omitted", "truncated", "dropped", "elided", "more lines"]
        .iter()
        .any(|word| contains(line, word))
}
