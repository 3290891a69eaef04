//! Whether lanes can differ in what an instruction writes or tests, as its translation has it.

use itertools::Itertools;
use nir_analysis::divergence::Level;
use nir_ir::diagnostic::Span;
use nir_ir::{DefId, Origin};
use nir_tgsi::Opcode;
use nir_tgsi::read::Statement;
use rustc_hash::FxHashMap;

use super::{TgsiView, Translation};
use crate::{Hint, Markdown};

/// A hover follows a chain of causes through so many values at most.
const MOST_STEPS: usize = 100;

/// The value that stands for an instruction.
#[derive(Clone, Copy)]
struct Verdict {
    function: usize,
    def: DefId,
    level: Level,
}

impl Translation {
    fn verdict(&self, (function, def): (usize, DefId)) -> Verdict {
        let result = self.view.divergence().function(function);
        let level = if result.is_disputed(def) { Level::Unknown } else { result.computed(def) };
        Verdict { function, def, level }
    }

    /// By line of TGSI, the most divergent condition that it tests.
    fn conditions(&self) -> FxHashMap<Origin, Verdict> {
        let functions = self.view.shader().functions.iter().enumerate();
        let bodies = functions.filter_map(|(function, own)| Some((function, own.body.as_ref()?)));
        let conditions = bodies.flat_map(|(function, body)| {
            body.ifs().map(move |id| {
                let level = self.view.divergence().function(function).branch(body, id);
                let verdict = Verdict { function, def: body[id].condition(), level };
                (self.sources.origin(body[id].origin), verdict)
            })
        });
        conditions.sorted_by_key(|(_, verdict)| verdict.level).collect()
    }
}

impl TgsiView {
    /// Those of `statements` that write a register or branch. A program with no translation has none.
    fn verdicts<'a>(&self, statements: &'a [Statement]) -> Vec<(&'a Statement, Verdict)> {
        let Ok(translation) = self.translation() else { return Vec::new() };
        let conditions = std::cell::LazyCell::new(|| translation.conditions());
        let verdict = |statement: &Statement| {
            let (number, own) = self.instruction_of(statement)?;
            match own.opcode {
                Opcode::IF | Opcode::UIF | Opcode::BREAKC | Opcode::CASE => {
                    conditions.get(&own.origin).copied()
                }
                _ => Some(translation.verdict(translation.result(number)?)),
            }
        };
        statements.iter().filter_map(|own| Some((own, verdict(own)?))).collect()
    }

    pub(super) fn divergence_hints(&self, lines: &Span) -> Vec<Hint> {
        let hint = |(statement, Verdict { level, .. }): (&Statement, Verdict)| {
            let label = level.mark().map_or("div?".into(), |mark| mark.to_string());
            Hint::new(statement.head.start, label, Some(headline(level)))
        };
        self.verdicts(self.statements_in(lines)).into_iter().map(hint).collect()
    }

    /// The verdict on an instruction, and the instructions that lead to it.
    pub(super) fn divergence_text(&self, statement: &Statement) -> Option<Markdown> {
        let (_, Verdict { function, def, level }) =
            self.verdicts(std::slice::from_ref(statement)).pop()?;
        let Translation { view, sources } = self.translation().ok()?;
        let (shader, divergence) = (view.shader(), view.divergence());
        let body = shader.functions[function].body.as_ref()?;
        let steps = divergence.function(function).steps_back(shader, body, def);
        let steps = steps.take(MOST_STEPS + 1).map(|word| word()).collect_vec();
        let mut text = headline(level);
        if level != Level::Uniform {
            text.paragraph();
            // The names of the translation mean nothing here, so only the reason is worded.
            match steps.last()?.text.split_once("`: ").filter(|_| steps.len() <= MOST_STEPS) {
                Some((_, reason)) => text.item().text("In NIR, ").prose(reason),
                None => text.item().prose("… `nir-lsp divergence --why` gives the chain in full"),
            };
            let lines = steps.iter().rev().filter_map(|step| sources.origin(step.origin).line());
            for cause in lines.dedup().filter_map(|line| self.statement_on(line)) {
                text.item().link(self.code_of(cause), Origin::at_line(cause.line));
            }
        }
        text.paragraph().prose(format!("Assumes {}.", divergence.assumption));
        Some(text)
    }

    fn statement_on(&self, line: u32) -> Option<&Statement> {
        let statements = &self.source.statements;
        statements.get(statements.partition_point(|own| own.line < line))
    }
}

fn headline(level: Level) -> Markdown {
    let mut text = Markdown::new();
    text.bold(match level {
        Level::Uniform => "Uniform",
        Level::Divergent => "Divergent",
        Level::Unknown => "Divergence unknown",
    });
    text.text(".");
    text
}
