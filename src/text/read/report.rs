//! Brings together what the reader, Mesa's validator and ours say, with each fault counted once.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reading;
use super::link::Linked;
use super::map::SourceMap;
use super::statement::{Meaning, Statement};
use super::token::{LineKind, TokenKind};
use crate::log::Region;
use nir_ir::diagnostic::{Diagnostic, Severity, Span};
use nir_ir::{Function, Origin, Problem, Shader};

const MESA_NOTE: &str = "mesa-validation";
const CUT_OFF: &str = "cut-off";
const MIXED: &str = "mixed-dumps";

/// Fewer faults in a dump that follows a cut one may as well be a person's mistakes.
const FAULTS_OF_A_MIX: usize = 2;

const ONE_THREAD: &str = "have the driver compile on one thread, and take the log again";

/// The reader's own diagnostics in order of place, with at most one error on a line.
pub(super) fn gather(
    map: &SourceMap,
    linked: &mut Linked,
    ignored: Vec<Span>,
    region: &Region,
) -> Vec<Diagnostic> {
    let (mut all, pass) = (Vec::new(), region.pass.as_deref());
    for (origin, statement) in map.origins().zip(&map.statements) {
        all.extend(fault(map, origin, linked.is_whole));
        if statement.has_note {
            all.extend(note(map, origin, pass));
        }
    }
    all.append(&mut linked.diagnostics);
    all.extend(ignored.into_iter().map(|span| foreign(map, span)));

    // A cut explains whatever else is wrong with the last line.
    all.sort_by_key(|diagnostic| diagnostic.code != CUT_OFF);
    put_in_order(&mut all, map);
    blame_threads(&mut all, map, linked, region);
    // Faults were excused for a line that was left out, and no error keeps passes from the rest.
    let is_excused = linked.has_lost_line
        && (linked.is_misnested || linked.has_undefined)
        && !all.iter().any(Diagnostic::is_error);
    linked.shader.provenance.is_excerpt |=
        is_excused || linked.has_undefined && !linked.is_whole || lacks_a_body(&linked.shader);
    all
}

/// Whether a function that must have a body has none, as in a dump that stops between two.
fn lacks_a_body(shader: &Shader) -> bool {
    let has_body =
        |name: &str| shader.functions.iter().any(|own| own.name == name && own.body.is_some());
    let is_entry = |function: &&Function| function.attributes.contains(&"entrypoint".into());
    shader.functions.iter().filter(is_entry).any(|entry| match &entry.body {
        Some(body) => body.preamble.as_ref().is_some_and(|name| !has_body(name)),
        None => true,
    })
}

/// The same for some lines of a whole dump that have no notes. `linked` is what linking them found.
pub(super) fn of_lines(
    map: &SourceMap,
    lines: Range<usize>,
    linked: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let faults = lines.filter_map(|line| fault(map, Origin::at_line(line as u32), true));
    let mut all = faults.chain(linked).collect();
    put_in_order(&mut all, map);
    all
}

fn put_in_order(all: &mut Vec<Diagnostic>, map: &SourceMap) {
    let mut faulty_lines = FxHashSet::default();
    all.retain(|diagnostic| {
        faulty_lines.insert(map.origin_at(diagnostic.span.start)) || diagnostic.code == MESA_NOTE
    });
    all.sort_by_key(|diagnostic| diagnostic.span.start);
}

/// Why the line is broken, unless what is left out may explain it.
fn fault(map: &SourceMap, origin: Origin, is_whole: bool) -> Option<Diagnostic> {
    let (start, statement) = map.statement(origin)?;
    let is_excused = || statement.is_elided || !is_whole && lacks_only_braces(statement);
    let fault = statement.fault.as_deref().filter(|_| !is_excused())?;
    let is_sure = is_whole || fault.code == "limit";
    Some(Diagnostic {
        severity: if is_sure { fault.severity } else { Severity::Warning },
        span: start + fault.span.start..start + fault.span.end,
        ..fault.clone()
    })
}

/// Whether there are faults that a second header explains. One that is glued to another thread's
/// word starts no region.
pub(super) fn may_be_mixed(map: &SourceMap, all: &[Diagnostic]) -> bool {
    all.iter().any(|diagnostic| diagnostic.severity <= Severity::Warning)
        && memchr::memmem::find_iter(map.text.as_bytes(), "shader: MESA_SHADER_").nth(1).is_some()
}

fn foreign(map: &SourceMap, span: Span) -> Diagnostic {
    let message = match map.text[span.clone()].matches('\n').count() + 1 {
        1 if map.kind(map.origin_at(span.start)) != LineKind::Other => {
            "this is another program's message, and is left out".to_owned()
        }
        1 => "this line is not NIR, and is left out".to_owned(),
        lines => format!(
            "these {lines} lines are not NIR, and are left out; another thread or program printed \
            them in the middle of the dump"
        ),
    };
    Diagnostic::new(Severity::Warning, "foreign-line", span, message)
}

/// Whether a faulty line of control flow has all that gives it its meaning, as in `else {`.
fn lacks_only_braces(statement: &Statement) -> bool {
    let is_flow = matches!(
        statement.meaning,
        Meaning::If { condition: Some(_), .. } | Meaning::Loop { .. } | Meaning::Else
    );
    is_flow && statement.token(TokenKind::Unparsed).is_none()
}

/// Where dumps have run into each other, one message with the cause takes the place of the many
/// that follow from it.
fn blame_threads(all: &mut Vec<Diagnostic>, map: &SourceMap, linked: &mut Linked, region: &Region) {
    let faults = all.iter().filter(|diagnostic| diagnostic.severity <= Severity::Warning).count();
    let is_mixed = region.is_interrupting
        && (faults >= FAULTS_OF_A_MIX || faults > 0 && linked.is_misnested)
        || may_be_mixed(map, all);
    if is_mixed {
        let message = format!(
            "lines of two dumps are mixed here, because two threads printed at once; {ONE_THREAD}"
        );
        let span = map.content(Origin::at_line(0));
        let severity = if region.has_header { Severity::Error } else { Severity::Warning };
        *all = vec![Diagnostic::new(severity, MIXED, span, message)];
        (linked.is_misnested, linked.has_lost_line) = (true, true);
        linked.shader.provenance.is_excerpt = true;
    } else if region.is_interrupted {
        let last = map.origins().rfind(|&line| map.kind(line) != LineKind::Other);
        let span = map.content(last.unwrap_or(Origin::NONE));
        let message = "the dump stops here, where another starts: it was cut, or two threads \
            printed at once";
        all.retain(|diagnostic| diagnostic.span.start < span.start);
        all.push(Diagnostic::new(Severity::Warning, CUT_OFF, span, message));
    }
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
    let message = format!("Mesa's validation failed{after}: {condition}");
    Some(Diagnostic::error(MESA_NOTE, span, message))
}

impl Reading {
    /// The reader's diagnostics together with the validator's `problems`, in order of place.
    ///
    /// What follows from a broken line or a lost brace is left out. A fault that Mesa's own note
    /// reports too is one diagnostic, with both messages.
    pub fn report(&self, problems: impl IntoIterator<Item = Problem>) -> Vec<Diagnostic> {
        let mut all = self.diagnostics.clone();
        if all.first().is_some_and(|diagnostic| diagnostic.code == MIXED) {
            return all;
        }
        let serious = all.iter().enumerate().filter(|(_, own)| own.severity <= Severity::Warning);
        let claim = |(index, own): (usize, &Diagnostic)| {
            (self.map.origin_at(own.span.start), (own.code == MESA_NOTE).then_some(index))
        };
        let mut taken: FxHashMap<Origin, Option<usize>> = serious.map(claim).collect();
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
                // A sketch may leave out a result that nothing reads.
                None if diagnostic.code == "result"
                    && !self.is_whole
                    && self.map.def_name(origin).is_none() => {}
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
        let Problem { severity, code, message, site } = problem;
        Diagnostic::new(severity, code, self.map.span_of(&site), message)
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
