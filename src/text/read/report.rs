//! Brings together what the reader, Mesa's validator and ours say, with each fault counted once.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reading;
use super::link::Linked;
use super::map::SourceMap;
use super::statement::Meaning;
use super::syntax::{LineKind, TokenKind};
use nir_ir::diagnostic::{Diagnostic, Severity, Span};
use nir_ir::{Origin, Problem};

const MESA_NOTE: &str = "mesa-validation";

/// The reader's own diagnostics in order of place, with at most one error on a line.
pub(super) fn gather(
    map: &SourceMap,
    linked: &mut Linked,
    ignored: Vec<Span>,
    pass: Option<&str>,
) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    for (origin, statement) in map.origins().zip(&map.statements) {
        if let Some(fault) = statement.fault.as_deref().filter(|_| !statement.is_elided) {
            let start = map.line(origin).start;
            let is_sure = linked.is_whole || fault.code == "limit";
            let severity = if is_sure { fault.severity } else { Severity::Warning };
            all.push(Diagnostic {
                severity,
                span: start + fault.span.start..start + fault.span.end,
                ..fault.clone()
            });
        }
        if statement.has_note {
            all.extend(note(map, origin, pass));
        }
    }
    all.append(&mut linked.diagnostics);
    let message = "this line is not NIR, and is left out";
    all.extend(
        ignored
            .into_iter()
            .map(|span| Diagnostic::new(Severity::Warning, "foreign-line", span, message)),
    );

    let mut faulty_lines = FxHashSet::default();
    all.retain(|diagnostic| {
        faulty_lines.insert(map.origin_at(diagnostic.span.start)) || diagnostic.code == MESA_NOTE
    });
    all.sort_by_key(|diagnostic| diagnostic.span.start);
    all
}

/// A note of Mesa's validator, placed on the instruction or variable that it is about.
fn note(map: &SourceMap, origin: Origin, pass: Option<&str>) -> Option<Diagnostic> {
    let text = map.tokens(origin).find(|token| token.kind == TokenKind::Note)?.span;
    let above = Origin::at_line(origin.line()?.saturating_sub(1));
    let subject = [origin, above]
        .into_iter()
        .find(|&line| matches!(map.kind(line), LineKind::Instruction | LineKind::Variable));
    let subject = subject.map(|line| map.content(line));
    let span = subject.map_or(text.clone(), |subject| {
        subject.start..subject.end.min(map.text[..text.start].trim_end().len())
    });
    let after = pass.map_or(String::new(), |pass| format!(" after {pass}"));
    let condition = map.text[text].split_whitespace().skip(1).join(" ").replace(" ->", "->");
    Some(Diagnostic::error(
        MESA_NOTE,
        span,
        format!("Mesa's validation failed{after}: {condition}"),
    ))
}

impl Reading {
    /// The reader's diagnostics together with the validator's `problems`, in order of place.
    ///
    /// What follows from a broken line or a lost brace is left out. A fault that Mesa's own note
    /// reports too is one diagnostic, with both messages.
    pub fn report(&self, problems: impl IntoIterator<Item = Problem>) -> Vec<Diagnostic> {
        let mut all = self.diagnostics.clone();
        let serious = all
            .iter()
            .enumerate()
            .filter(|(_, diagnostic)| diagnostic.severity <= Severity::Warning);
        let mut taken: FxHashMap<Origin, Option<usize>> = serious
            .map(|(index, diagnostic)| {
                (
                    self.map.origin_at(diagnostic.span.start),
                    (diagnostic.code == MESA_NOTE).then_some(index),
                )
            })
            .collect();
        for problem in problems {
            let origin = problem.site.origin;
            let mut diagnostic = self.place(problem);
            match taken.get_mut(&origin).filter(|_| diagnostic.is_error()).map(Option::take) {
                Some(Some(note)) => {
                    diagnostic.message = format!("{}. {}", diagnostic.message, all[note].message);
                    all[note] = diagnostic;
                }
                Some(None) => {}
                None if diagnostic.is_error() && self.is_doubtful(origin) => {}
                // With no release to go by, only a read past a value's end is wrong for certain.
                None if diagnostic.is_error() && !self.is_whole && diagnostic.code != "swizzle" => {
                    all.push(Diagnostic { severity: Severity::Warning, ..diagnostic })
                }
                None => all.push(diagnostic),
            }
        }
        all.sort_by_key(|diagnostic| diagnostic.span.start);
        all
    }

    /// A problem at its place in the text.
    pub fn place(&self, problem: Problem) -> Diagnostic {
        Diagnostic::new(
            problem.severity,
            problem.code,
            self.map.span_of(&problem.site),
            problem.message,
        )
    }

    /// Whether a line's IR rests on a guess: about nesting, or about what a person left out.
    fn is_doubtful(&self, origin: Origin) -> bool {
        let Some((_, statement)) = self.map.statement(origin) else {
            return self.is_misnested;
        };
        let has = |kind| statement.token(kind).is_some();
        let is_about_flow = has(TokenKind::Phi)
            || has(TokenKind::Jump)
            || !matches!(statement.meaning, Meaning::Instruction(_));
        let is_sketch = has(TokenKind::Def) && !has(TokenKind::Size) || statement.is_elided;
        let is_last = origin.line() == Some(self.map.statements.len() as u32 - 1);
        if self.is_whole {
            return self.is_misnested || self.has_lost_line && is_about_flow;
        }
        is_sketch || is_about_flow || is_last && self.shader.stage.is_some()
    }
}
