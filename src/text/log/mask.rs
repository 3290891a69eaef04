//! Turns the text of a region into a clean dump of the same length.

use std::ops::Range;

use super::cursor::contains;
use super::line::{Kind, Line, Recognizer, is_indented};
use super::lines::{Oddities, blank_invisibles, lines};
use super::{Language, nir, prefix, skim, tgsi};

/// A dump with spaces in place of all that is not part of it.
///
/// Every line end is `\n`, and a wrapped line is joined to its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Masked {
    pub text: String,
    /// Lines were left out, by `...` or between the hunks of a diff.
    pub is_elided: bool,
    /// Text inside the dump that is no part of it, though it has the dump's prefix.
    pub ignored: Vec<Range<usize>>,
}

/// Masks the text of one region.
pub fn mask(text: &str, language: Language) -> Masked {
    let mut masker = Masker { bytes: text.as_bytes().to_vec(), ..Masker::default() };
    let mut recognizer = Recognizer::default();
    let (mut oddities, mut skimmed) = (Oddities::default(), None);
    for span in lines(text.as_bytes()) {
        let original = &text.as_bytes()[span.clone()];
        let is_odd = oddities.any_in(text.as_bytes(), &span);
        let is_plain = !is_odd
            && recognizer.expects_plain_code()
            && original.ends_with(b"\n")
            && !original.ends_with(b"\r\n");
        if let Some(kind) = is_plain.then(|| skim::plain_code(original)).flatten() {
            (skimmed, masker.has_new_side) = (Some((kind, original)), true);
            continue;
        }
        if let Some((kind, previous)) = skimmed.take() {
            recognizer.remember(kind, previous.trim_ascii_end());
        }
        let bytes = &mut masker.bytes[span.clone()];
        if is_odd {
            blank_invisibles(bytes);
        }
        let mut line = recognizer.recognize(bytes);
        // The scanner started this region at a line that only its neighbours showed to be code.
        if recognizer.language.is_none() && line.kind.language().is_none() {
            recognizer.language = Some(language);
            line = recognizer.recognize(bytes);
        }
        if line.kind.language().is_some_and(|own| own != language) {
            line.kind = Kind::Prose;
        }
        match line.kind {
            Kind::Blank => recognizer.pass_over(),
            Kind::Prose => {
                line.has_new_prefix = !recognizer.has_same_writer(bytes, &line);
                recognizer.pass_over();
            }
            _ => recognizer.accept(bytes, &line),
        }
        masker.mask_line(span, &line, language);
    }
    masker.finish(language)
}

#[derive(Default)]
struct Masker {
    bytes: Vec<u8>,
    has_header: bool,
    in_header: bool,
    /// The header has a label, which may be any passage of text.
    has_label: bool,
    is_elided: bool,
    ignored: Vec<Range<usize>>,
    /// The old side of a diff, which is dropped if there is a new side.
    removed: Vec<Range<usize>>,
    has_new_side: bool,
}

impl Masker {
    fn mask_line(&mut self, span: Range<usize>, line: &Line, language: Language) {
        let text = &self.bytes[span.clone()];
        let content = span.start + line.content.start..span.start + line.content.end;
        // A header may be followed by the definitions of structs.
        let is_struct = self.in_header
            && matches!(text[line.content.clone()].last(), Some(b'{' | b';' | b'}'))
            && matches!(line.kind, Kind::Prose | Kind::End);
        let is_expected = is_struct || self.in_header && self.has_label && line.kind == Kind::Prose;
        let is_kept = match line.kind {
            _ if is_expected => false,
            Kind::Blank | Kind::Elision | Kind::ErrorCount => false,
            Kind::Prose => self.has_header && is_damaged_code(text, line, language),
            _ => true,
        };
        if is_kept && prefix::is_removal(&text[..line.content.start]) {
            self.removed.push(content.clone());
        } else if is_kept {
            self.has_new_side = true;
        } else if line.kind == Kind::Prose
            && self.has_header
            && !is_expected
            && !line.has_new_prefix
        {
            self.ignored.push(content.clone());
        }
        self.is_elided |= line.kind == Kind::Elision;
        self.has_header |= matches!(line.kind, Kind::Header | Kind::TgsiStage);
        self.in_header = matches!(line.kind, Kind::Header | Kind::Field)
            || self.in_header && (is_struct || line.kind.language().is_none());
        self.has_label |=
            line.kind == Kind::Field && text[line.content.clone()].starts_with(b"label:");

        let has_line_end = matches!(text.last(), Some(b'\n' | b'\r'));
        let kept = if is_kept { content } else { span.start..span.start };
        self.bytes[span.start..kept.start].fill(b' ');
        self.bytes[kept.end..span.end].fill(b' ');
        if has_line_end {
            self.bytes[span.end - 1] = b'\n';
        }
        if line.kind == Kind::Wrapped {
            self.bytes[span.start - 1] = b' ';
        }
    }

    fn finish(mut self, language: Language) -> Masked {
        if self.has_new_side {
            for span in self.removed {
                self.bytes[span].fill(b' ');
            }
        }
        let mut text = String::from_utf8(self.bytes).expect("only whole characters are blanked");
        if language == Language::Tgsi {
            for end in tgsi::ESCAPED_LINE_ENDS {
                text = text.replace(end, &format!("{:>1$}", "\n", end.len()));
            }
        }
        Masked { text, is_elided: self.is_elided, ignored: self.ignored }
    }
}

/// Whether a line inside a dump was meant as code, rather than written by another program.
fn is_damaged_code(text: &[u8], line: &Line, language: Language) -> bool {
    let content = &text[line.content.clone()];
    let looks_like_code = match language {
        Language::Nir => {
            nir::mentions_value(content) && !nir::is_sentence(content)
                || contains(content, "INTERP_MODE_")
        }
        Language::Tgsi => content.first().is_some_and(u8::is_ascii_digit),
    };
    !line.has_new_prefix && (is_indented(text, &line.content) || looks_like_code)
}
