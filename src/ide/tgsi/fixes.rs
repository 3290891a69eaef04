//! Hints about wasteful instructions, and quick fixes for them and for misspelt opcodes.

use super::{TgsiView, touches};
use crate::{Action, TextEdit};
use nir_ir::diagnostic::{Diagnostic, Severity, Span};
use nir_tgsi::read::{Role, Spelling};
use nir_tgsi::{Remedy, Waste};

/// How many fixes one request offers. Each can hold an edit for every later line.
const MAX_FIXES: usize = 16;

impl TgsiView {
    pub(super) fn waste_diagnostic(&self, waste: &Waste) -> Diagnostic {
        let (code, message) = match &waste.remedy {
            Remedy::Unread => ("dead-value", "nothing reads this result".into()),
            Remedy::SelfMove => ("needless-move", "this moves channels onto themselves".into()),
            Remedy::Fold(_) => {
                let src = &self.program().instructions[waste.at].srcs[0];
                ("needless-move", format!("its readers could take `{src}` directly"))
            }
            Remedy::WriteDirectly(dst) => {
                ("needless-move", format!("the instruction before could write `{dst}` directly"))
            }
        };
        let statement = self.source.instruction_statement(waste.at);
        Diagnostic::new(Severity::Hint, code, statement.head.start..statement.span.end, message)
    }

    pub(super) fn quick_fixes(&self, span: &Span) -> Vec<Action> {
        let is_misspelt = |d: &&Diagnostic| d.code == "unknown-opcode" && touches(&d.span, span);
        let is_touched =
            |waste: &&Waste| touches(&self.source.instruction_statement(waste.at).span, span);
        let misspelt = self.diagnostics.iter().filter(is_misspelt);
        let wasteful = self.waste.iter().filter(is_touched);
        let fixes = misspelt.filter_map(|diagnostic| self.respell(diagnostic));
        fixes.chain(wasteful.map(|waste| self.remove(waste))).take(MAX_FIXES).collect()
    }

    fn respell(&self, diagnostic: &Diagnostic) -> Option<Action> {
        let word = self.text[diagnostic.span.clone()].to_ascii_uppercase();
        let (spelling, start) = (Spelling::of(&word), diagnostic.span.start);
        let name = spelling.suggestion()?;
        let edits = vec![TextEdit::new(start..start + spelling.name.len(), name)];
        Some(Action { title: format!("Change to {name}"), edits, fixes: Some(diagnostic.clone()) })
    }

    fn remove(&self, waste: &Waste) -> Action {
        let replace = |at: usize, operand: usize, text: String| {
            TextEdit::new(self.source.instruction_statement(at).operands[operand].clone(), text)
        };
        let (title, mut edits) = match &waste.remedy {
            Remedy::Unread | Remedy::SelfMove => ("Remove this instruction", Vec::new()),
            Remedy::Fold(readers) => {
                let first_src = |at: usize| self.program().instructions[at].dsts.len();
                let edits = readers
                    .iter()
                    .map(|&(at, n, src)| replace(at, first_src(at) + n, src.to_string()));
                ("Fold this MOV into its readers", edits.collect())
            }
            Remedy::WriteDirectly(dst) => {
                ("Write the destination directly", vec![replace(waste.at - 1, 0, dst.to_string())])
            }
        };
        edits.push(TextEdit::new(self.extent(waste.at), ""));
        edits.extend(self.renumbering(waste.at));
        edits.sort_by_key(|edit| edit.span.start);
        Action { title: title.into(), edits, fixes: Some(self.waste_diagnostic(waste)) }
    }

    /// An instruction's lines if it has them to itself, or else only its own text.
    fn extent(&self, at: usize) -> Span {
        let span = self.source.instruction_statement(at).span.clone();
        let lines = self.lines_around(&span);
        let ends_line =
            self.raw.get(span.end..lines.end).is_some_and(|rest| rest.trim().is_empty());
        match ends_line && self.text[lines.start..span.start].trim().is_empty() {
            true => lines.start..self.text.len().min(lines.end + 1),
            false => span,
        }
    }

    /// Lowers the numbers and branch targets that come after a removed instruction.
    fn renumbering(&self, removed: usize) -> impl Iterator<Item = TextEdit> {
        let own = &self.source.instruction_statement(removed).span;
        let labels = self.source.words.iter().filter(|word| word.role == Role::Label);
        labels.filter(|label| !own.contains(&label.span.start)).filter_map(move |label| {
            let number = self.text[label.span.clone()].parse().ok();
            let number: usize = number.filter(|&number| number > removed)?;
            let is_target = self.text[..label.span.start].ends_with(':');
            let width = if is_target { 0 } else { label.span.len() };
            Some(TextEdit::new(label.span.clone(), format!("{:width$}", number - 1)))
        })
    }
}
