//! Turns the text of a region into a clean dump of the same length.

use std::ops::Range;

use super::cursor::contains;
use super::invisible::{Oddities, blank_invisibles};
use super::kind::Kind;
use super::line::{Line, Recognizer, is_indented};
use super::lines::lines;
use super::{Language, nir, prefix, sketch, skim, tgsi};

/// A dump with spaces in place of all that is not part of it.
///
/// Every line end is `\n`, and each statement has one line: a wrapped line is joined to its start,
/// and `if ssa_5 { break }` is broken up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Masked {
    pub text: String,
    /// Where lines were left out: each `...`, `[snip]` or start of a diff's hunk.
    pub gaps: Vec<Range<usize>>,
    /// Lines of the header that are no fields: those of structs, and of a long label.
    pub passages: Vec<Range<usize>>,
    /// Text inside the dump that is no part of it, though it has the dump's prefix. A run of
    /// such lines is one span.
    pub ignored: Vec<Range<usize>>,
}

/// Masks the text of one region.
pub fn mask(text: &str, language: Language) -> Masked {
    let mut masker = Masker { bytes: text.as_bytes().to_vec(), ..Masker::default() };
    let mut recognizer = Recognizer::default();
    let (mut oddities, mut skimmed, mut own_thread) = (Oddities::default(), None, None);
    for span in lines(text.as_bytes()) {
        let original = &text.as_bytes()[span.clone()];
        let is_odd = oddities.any_in(text.as_bytes(), &span);
        let is_plain = !is_odd
            && recognizer.expects_plain_code()
            && span.end < text.len()
            && original.ends_with(b"\n")
            && !original.ends_with(b"\r\n");
        if let Some(kind) = is_plain.then(|| skim::plain_code(original)).flatten() {
            skimmed = Some((kind, original));
            (masker.has_new_side, masker.in_foreign_text) = (true, false);
            masker.last_brace = (kind == Kind::End).then(|| span.start..span.end - 2);
            continue;
        }
        if let Some((kind, previous)) = skimmed.take() {
            recognizer.remember(kind, previous.trim_ascii_end());
        }
        let bytes = &mut masker.bytes[span.clone()];
        if is_odd {
            blank_invisibles(bytes);
        }
        let thread = prefix::thread_of(bytes);
        if own_thread.is_some_and(|own| own != thread) {
            recognizer.pass_over();
            masker.keep_only(span.clone(), span.start..span.start);
            continue;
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
            _ => {
                recognizer.accept(bytes, &line);
                own_thread = Some(thread);
            }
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
    /// The previous line was another writer's, which may indent its next ones.
    in_foreign_text: bool,
    /// What stands before the `}` of the previous line, if that closed a body.
    last_brace: Option<Range<usize>>,
    out: Masked,
    /// The old side of a diff, which is dropped if there is a new side.
    removed: Vec<Range<usize>>,
    has_new_side: bool,
}

impl Masker {
    fn mask_line(&mut self, span: Range<usize>, line: &Line, language: Language) {
        let text = &self.bytes[span.clone()];
        let mut content = span.start + line.content.start..span.start + line.content.end;
        let is_passage = line.kind == Kind::Struct
            || self.in_header && self.has_label && line.kind == Kind::Prose;
        let is_kept = match line.kind {
            _ if is_passage => false,
            Kind::Blank | Kind::Elision | Kind::ErrorCount => false,
            Kind::Prose => {
                let may_be_code = self.has_header && !self.in_header && !self.in_foreign_text;
                may_be_code && is_damaged_code(text, line, language)
                    || self.has_header && is_damaged_declaration(text, line)
            }
            _ => true,
        };
        let mut is_foreign = false;
        if is_kept && prefix::is_removal(&text[..line.content.start]) {
            self.removed.push(content.clone());
        } else if is_kept {
            self.has_new_side = true;
        } else if is_passage {
            self.out.passages.push(content.clone());
        } else if line.kind == Kind::Elision {
            self.out.gaps.push(content.clone());
        } else if line.kind == Kind::Prose && self.has_header && !line.has_new_prefix {
            let run = self.out.ignored.pop_if(|_| self.in_foreign_text);
            self.out.ignored.push(run.map_or(content.start, |run| run.start)..content.end);
            is_foreign = true;
        }
        self.in_foreign_text = is_foreign;
        self.has_header |= matches!(line.kind, Kind::Header | Kind::TgsiStage);
        self.in_header = match line.kind {
            Kind::Header | Kind::Field => true,
            Kind::Struct | Kind::Wrapped => self.in_header,
            kind => self.in_header && kind.language().is_none(),
        };
        let code = &text[line.content.clone()];
        self.has_label |= line.kind == Kind::Field && code.starts_with(b"label:");

        if matches!(line.kind, Kind::Def(_) | Kind::Instruction)
            && (!self.has_header || span.end == self.bytes.len())
            && let Some(start) = sketch::glued_message(code)
        {
            self.out.ignored.push(content.start + start..content.end);
            content.end = content.start + start;
        }
        let before = span.start..content.start;
        let is_rest_of_brace = line.kind == Kind::Else
            && code.starts_with(b"else")
            && self.last_brace.as_ref().is_some_and(|above| above.len() == before.len());
        self.last_brace = (line.kind == Kind::End).then_some(before);

        self.keep_only(
            span.clone(),
            if is_kept { content.clone() } else { span.start..span.start },
        );
        if line.kind == Kind::Wrapped || is_rest_of_brace {
            self.bytes[span.start - 1] = b' ';
        }
        if matches!(line.kind, Kind::If | Kind::Loop | Kind::Else) {
            sketch::break_at_braces(&mut self.bytes[content]);
        }
    }

    /// Blanks the rest of a line.
    fn keep_only(&mut self, line: Range<usize>, kept: Range<usize>) {
        let has_line_end = matches!(self.bytes[line.end - 1], b'\n' | b'\r');
        self.bytes[line.start..kept.start].fill(b' ');
        self.bytes[kept.end..line.end].fill(b' ');
        if has_line_end {
            self.bytes[line.end - 1] = b'\n';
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
            // Those between two strings on one line.
            text = text.replace('"', " ");
            for end in tgsi::ESCAPED_LINE_ENDS {
                text = text.replace(end, &format!("{:>1$}", "\n", end.len()));
            }
        }
        Masked { text, ..self.out }
    }
}

/// Whether a line inside a dump was meant as code, rather than written by another program.
fn is_damaged_code(text: &[u8], line: &Line, language: Language) -> bool {
    let content = &text[line.content.clone()];
    let looks_like_code = match language {
        Language::Nir => nir::mentions_value(content) && !nir::is_sentence(content),
        Language::Tgsi => content.first().is_some_and(u8::is_ascii_digit),
    };
    !line.has_new_prefix && (is_indented(text, &line.content) || looks_like_code)
}

fn is_damaged_declaration(text: &[u8], line: &Line) -> bool {
    !line.has_new_prefix && contains(&text[line.content.clone()], "INTERP_MODE_")
}
