//! Editor features for one TGSI dump.

mod complete;
mod divergence;
mod fixes;
mod format;
mod hover;
mod navigate;
mod outline;
mod translate;
mod values;

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use nir_settings::Settings;

pub use self::translate::{Sources, Translation};
use super::{
    Action, Completion, Features, Fold, Hint, Hover, Reference, Signature, Symbol, TextEdit, Token,
};
use nir_ir::diagnostic::{Diagnostic, Span, counted};
use nir_text::log::{self, Language};
use nir_tgsi::read::{Mention, Statement, StatementKind, Use};
use nir_tgsi::{Instruction, Program, Source, Waste};

/// A dump that has been read and checked.
#[derive(Debug)]
pub struct TgsiView {
    /// The dump as it is in the file.
    raw: String,
    /// The same, with spaces for log prefixes.
    text: String,
    source: Source,
    waste: Vec<Waste>,
    diagnostics: Vec<Diagnostic>,
    settings: Arc<Settings>,
    translation: OnceLock<Result<Translation, Vec<Diagnostic>>>,
}

impl TgsiView {
    /// Reads the text of a region, with whatever prefixes its lines have.
    pub fn new(raw: &str) -> Self {
        let masked = log::mask(raw, Language::Tgsi);
        let source = nir_tgsi::read_masked(&masked);
        let is_sound = |statement: &Statement| !statement.is_broken;
        let is_whole = !source.is_fragment()
            && source.statements.iter().all(is_sound)
            && masked.ignored.is_empty();
        let waste = if is_whole { nir_tgsi::find_waste(&source.program) } else { Vec::new() };
        let mut view = Self {
            raw: raw.into(),
            text: masked.text,
            diagnostics: source.diagnostics.clone(),
            source,
            waste,
            settings: Arc::default(),
            translation: OnceLock::new(),
        };
        let hints: Vec<_> = view.waste.iter().map(|waste| view.waste_diagnostic(waste)).collect();
        view.diagnostics.extend(hints);
        view.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        view
    }

    /// What could be read, even if the text has errors.
    pub fn program(&self) -> &Program {
        &self.source.program
    }

    /// The statement that holds or touches an offset.
    fn statement_at(&self, offset: usize) -> Option<&Statement> {
        let statements = &self.source.statements;
        let after = statements.partition_point(|statement| statement.span.start <= offset);
        statements[..after].last().filter(|statement| offset <= statement.span.end)
    }

    /// The statements that start in a span.
    fn statements_in(&self, span: &Span) -> &[Statement] {
        let statements = &self.source.statements;
        let before = |offset: usize| statements.partition_point(|own| own.span.start < offset);
        &statements[before(span.start)..before(span.end.max(span.start))]
    }

    /// A statement on one line, without its number.
    fn code_of(&self, statement: &Statement) -> String {
        self.text[statement.head.start..statement.span.end].split_whitespace().join(" ")
    }

    fn instruction_of(&self, statement: &Statement) -> Option<(usize, &Instruction)> {
        match statement.kind {
            StatementKind::Instruction(at) => Some((at, &self.program().instructions[at])),
            _ => None,
        }
    }

    fn declaring_statement(&self, mention: &Mention) -> Option<&Statement> {
        Some(&self.source.statements[self.source.declaring(mention)?.statement])
    }

    /// The registers that a span's statements name.
    fn mentions_in(&self, span: &Span) -> &[Mention] {
        let mentions = &self.source.mentions;
        let ending_by = |end: usize| mentions.partition_point(|mention| mention.span.end <= end);
        &mentions[ending_by(span.start)..ending_by(span.end.max(span.start))]
    }

    /// The operand that a register is, with its modifiers and channels.
    fn operand_span(&self, mention: &Mention) -> Span {
        let mut operands = self.source.statements[mention.statement].operands.iter();
        let own = operands.find(|operand| operand.contains(&mention.span.start));
        let is_address = matches!(mention.usage, Use::Address(_));
        own.filter(|_| !is_address).unwrap_or(&mention.span).clone()
    }

    /// The innermost register whose operand holds or touches an offset.
    fn mention_at(&self, offset: usize) -> Option<&Mention> {
        let mentions = self.mentions_in(&self.statement_at(offset)?.span);
        mentions.iter().find(|mention| touches(&self.operand_span(mention), &(offset..offset)))
    }

    /// A span, widened to whole lines without the last line end.
    fn lines_around(&self, span: &Span) -> Span {
        let (bytes, is_end) = (self.text.as_bytes(), |byte: &u8| *byte == b'\n');
        let (start, end) = (span.start.min(bytes.len()), span.end.min(bytes.len()));
        let start = bytes[..start].iter().rposition(is_end).map_or(0, |end| end + 1);
        start..bytes[end..].iter().position(is_end).map_or(bytes.len(), |length| end + length)
    }
}

fn touches(a: &Span, b: &Span) -> bool {
    a.start <= b.end && b.start <= a.end
}

impl Features for TgsiView {
    fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    fn hints(&self, span: Span) -> Vec<Hint> {
        let lines = self.lines_around(&span);
        let hints = self.divergence_hints(&lines).into_iter().chain(self.constant_hints(&lines));
        hints.sorted_by_key(|hint| hint.offset).collect()
    }

    fn hover(&self, offset: usize) -> Option<Hover> {
        self.hover_at(offset)
    }

    fn definitions(&self, offset: usize) -> Vec<Span> {
        self.mention_at(offset).map(|mention| self.definitions_of(mention)).unwrap_or_default()
    }

    fn references(&self, offset: usize) -> Vec<Reference> {
        self.mention_at(offset).map(|mention| self.references_to(mention)).unwrap_or_default()
    }

    fn rename(&self, offset: usize, new_name: &str) -> Result<Vec<TextEdit>, String> {
        self.renumber(self.mention_at(offset).ok_or("there is no register here")?, new_name)
    }

    fn symbols(&self) -> Vec<Symbol> {
        self.outline()
    }

    fn folds(&self) -> Vec<Fold> {
        self.folding_ranges()
    }

    fn selection(&self, offset: usize) -> Vec<Span> {
        self.enclosing_spans(offset)
    }

    fn tokens(&self, span: Span) -> Vec<Token> {
        self.tokens_in(&self.lines_around(&span))
    }

    fn completions(&self, offset: usize) -> Vec<Completion> {
        self.complete(offset).unwrap_or_default()
    }

    fn signature(&self, offset: usize) -> Option<Signature> {
        self.signature_at(offset)
    }

    fn format(&self) -> Vec<TextEdit> {
        self.layout_edits()
    }

    fn actions(&self, span: Span) -> Vec<Action> {
        self.quick_fixes(&span)
    }

    fn summary(&self) -> String {
        let instructions = counted(self.program().instructions.len(), "instruction");
        let temporaries = counted(self.program().temporary_count(), "temporary");
        if self.source.is_fragment() {
            instructions
        } else {
            format!("{instructions} · {temporaries}")
        }
    }
}
