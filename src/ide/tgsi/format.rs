//! Brings a dump into the layout of `tgsi_dump`.
//!
//! Only gaps, case and instruction numbers change, so no digit of a float is lost. Prefixes, broken
//! statements and unknown text stay as they are.

use super::TgsiView;
use crate::TextEdit;
use nir_ir::diagnostic::Span;
use nir_tgsi::read::{Role, Statement, StatementKind, Word};
use nir_tgsi::{ImmediateType, nesting_depths};

impl TgsiView {
    pub(super) fn layout_edits(&self) -> Vec<TextEdit> {
        let depths: Vec<_> = nesting_depths(&self.program().instructions).collect();
        let keeps_numbers = self.source.is_fragment()
            || self.source.statements.iter().any(|s| s.kind == StatementKind::Other);
        if self.source.flow.too_deep.is_some() {
            return Vec::new();
        }
        let mut edits = Vec::new();
        let mut previous_end = 0;
        for statement in &self.source.statements {
            let gap =
                std::mem::replace(&mut previous_end, statement.span.end)..statement.span.start;
            if statement.is_broken || !self.is_unmasked(&statement.span) {
                continue;
            }
            let mut text = self.spaced(statement);
            if let StatementKind::Instruction(at) = statement.kind {
                let own =
                    self.label(statement).map(|label| self.text[label.span.clone()].to_owned());
                let number = if keeps_numbers { own } else { Some(at.to_string()) };
                let label = number.map(|number| format!("{number:>3}: ")).unwrap_or_default();
                text = format!("{label}{}{text}", "  ".repeat(depths[at]));
            }
            let edit = self.placed(gap, statement.span.end, &text);
            edits.extend((self.raw.get(edit.span.clone()) != Some(&edit.text)).then_some(edit));
        }
        edits
    }

    /// Whether the file holds nothing here but what was read, and white space.
    fn is_unmasked(&self, span: &Span) -> bool {
        let raw = self.raw.get(span.clone());
        raw.is_some_and(|raw| raw.split_whitespace().eq(self.text[span.clone()].split_whitespace()))
    }

    /// The edit that puts a statement's text at the start of a line, or right after its prefix.
    fn placed(&self, gap: Span, end: usize, text: &str) -> TextEdit {
        let line_start = self.text[gap.clone()].rfind('\n').map(|at| gap.start + at + 1);
        match line_start.or((gap.start == 0).then_some(0)) {
            Some(start) if self.is_unmasked(&(start..gap.end)) => TextEdit::new(start..end, text),
            None if self.is_prefixless() && self.is_unmasked(&gap) => {
                TextEdit::new(gap.start..end, format!("{}{text}", self.line_end()))
            }
            _ => TextEdit::new(gap.end..end, text.trim_start()),
        }
    }

    fn is_prefixless(&self) -> bool {
        self.source.statements.first().is_some_and(|first| self.is_unmasked(&(0..first.span.start)))
    }

    fn line_end(&self) -> &'static str {
        let first_end = self.raw.find('\n').unwrap_or(0);
        if self.raw[..first_end].ends_with('\r') { "\r\n" } else { "\n" }
    }

    /// The number before an instruction.
    pub(super) fn label(&self, statement: &Statement) -> Option<&Word> {
        self.source.words[statement.words.clone()].first().filter(|word| word.role == Role::Label)
    }

    /// The words of a statement from its head on, with Mesa's case and gaps.
    fn spaced(&self, statement: &Statement) -> String {
        let pads_values = matches!(statement.kind, StatementKind::Immediate(at)
            if matches!(self.program().immediates[at].ty, ImmediateType::Flt32 | ImmediateType::Flt64));
        let words = self.source.words[statement.words.clone()].iter();
        let (mut text, mut previous) = (String::new(), None);
        for word in words.skip_while(|word| word.span.start < statement.head.start) {
            let written = &self.text[word.span.clone()];
            let wants_gap = match previous {
                Some(Role::Keyword | Role::Opcode) => true,
                Some(Role::Name) if statement.kind == StatementKind::Property => written != ",",
                _ => {
                    text.ends_with(',')
                        || matches!(written, ":" | "{")
                        || word.role == Role::Name && !text.ends_with('-')
                }
            };
            text += if wants_gap { " " } else { "" };
            match word.role {
                Role::Number if pads_values && statement.operands.contains(&word.span) => {
                    text += &format!("{written:>10}")
                }
                Role::Number => text += written,
                Role::Channels => text += &written.to_ascii_lowercase(),
                _ => text += &written.to_ascii_uppercase(),
            }
            previous = Some(word.role);
        }
        text
    }
}
