//! The algebraic rules of a Python file, and what is known of them so far.

use std::sync::Arc;

use nir_ir::diagnostic::{Diagnostic, Severity, Span};
use nir_prove::rule::python::{self, Unread, Written};
use nir_prove::rule::{Rule, Verdict};
use rustc_hash::FxHashMap;

use crate::Markdown;

/// One version of a file. A verdict stays for as long as its rule is somewhere in the file.
#[derive(Clone, Debug, Default)]
pub struct RuleFile {
    written: Arc<Vec<Written>>,
    known: FxHashMap<Rule, Known>,
}

#[derive(Clone, Debug)]
struct Known {
    verdict: Option<Verdict>,
    /// The edits since the rule was written.
    age: usize,
}

impl RuleFile {
    /// The next version.
    pub fn with_text(&self, text: &str) -> Self {
        let written = python::rules(text);
        let known = written.iter().filter_map(|it| it.rule.as_ref().ok()).map(|rule| {
            let older = self.known.get(rule).map(|it| Known { age: it.age + 1, ..it.clone() });
            (rule.clone(), older.unwrap_or(Known { verdict: None, age: 0 }))
        });
        Self { known: known.collect(), written: Arc::new(written) }
    }

    /// The rules without a verdict, the one that was typed last first.
    pub fn pending(&self) -> Vec<Rule> {
        let rules = self.written.iter().filter_map(|it| it.rule.as_ref().ok());
        let mut rules: Vec<_> =
            rules.filter(|&rule| self.verdict(rule).is_none()).cloned().collect();
        rules.sort_by_cached_key(|rule| self.known[rule].age);
        rules
    }

    pub fn verdict(&self, rule: &Rule) -> Option<&Verdict> {
        self.known.get(rule)?.verdict.as_ref()
    }

    pub fn record(&mut self, rule: &Rule, verdict: Verdict) {
        if let Some(known) = self.known.get_mut(rule) {
            known.verdict = Some(verdict);
        }
    }

    pub fn at(&self, offset: usize) -> Option<&Written> {
        self.written.iter().find(|written| written.span.contains(&offset))
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let diagnostic = |written: &Written| {
            let (severity, code, message) = match &written.rule {
                Ok(rule) => match self.verdict(rule)? {
                    Verdict::Wrong(example) if written.is_marked => {
                        (Severity::Hint, "wrong-rule", format!("Marked as failing, and {example}"))
                    }
                    Verdict::Wrong(example) => {
                        (Severity::Error, "wrong-rule", format!("Wrong rule: {example}"))
                    }
                    _ => return None,
                },
                Err(Unread::Malformed(why)) => {
                    (Severity::Warning, "malformed-rule", format!("Not checked: {why}"))
                }
                Err(Unread::Computed) => return None,
            };
            Some(Diagnostic::new(severity, code, Span::clone(&written.span), message))
        };
        self.written.iter().filter_map(diagnostic).collect()
    }
}

/// A verdict, for a hover.
pub fn verdict_text(verdict: &Verdict) -> Markdown {
    let mut text = Markdown::new();
    text.text("NIR rule ").bold(verdict.name()).text(": ").prose(verdict);
    text
}
