//! Diagnostics for people, with excerpts of the source, and for programs.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use nir_ir::diagnostic::{Diagnostic, Severity};
use serde::Serialize;

use super::input::Streamed;
use super::output::inert;

/// An excerpt shows no more of a line than this on either side of the place.
const CONTEXT_BYTES: usize = 400;

/// A diagnostic at its place in a file.
#[derive(Debug, Serialize)]
pub(super) struct Finding {
    pub severity: Severity,
    file: String,
    /// From 1, as is the column, which counts characters.
    line: usize,
    column: usize,
    code: &'static str,
    message: String,
    /// The line's text before, in and after the place.
    #[serde(skip)]
    excerpt: [String; 3],
}

/// The lines of a dump as the file has them.
pub(super) struct Lines<'a> {
    dump: &'a Streamed,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(dump: &'a Streamed) -> Self {
        let text = &dump.text;
        let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes())
            .filter(|&end| !text[end..].starts_with("\r\n"));
        Self { dump, starts: [0].into_iter().chain(ends.map(|end| end + 1)).collect() }
    }

    fn index(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    /// The number in the file, from 1, of the line that holds an offset of the dump.
    pub(super) fn number(&self, offset: usize) -> usize {
        self.dump.region.line + self.index(offset) + 1
    }

    /// Where that line starts, and its text.
    fn around(&self, offset: usize) -> (usize, &'a str) {
        let (index, text) = (self.index(offset), &self.dump.text);
        let line =
            &text[self.starts[index]..self.starts.get(index + 1).copied().unwrap_or(text.len())];
        (self.starts[index], line.trim_end_matches(['\r', '\n']))
    }
}

/// Places the diagnostics of one dump.
pub(super) fn findings(file: &str, dump: &Streamed, diagnostics: &[Diagnostic]) -> Vec<Finding> {
    if diagnostics.is_empty() {
        return Vec::new();
    }
    let lines = Lines::new(dump);
    let place = |diagnostic: &Diagnostic| {
        let Diagnostic { severity, code, message, span } = diagnostic.clone();
        let (line_start, line) = lines.around(span.start);
        let [start, end] =
            [span.start, span.end].map(|offset| line.floor_char_boundary(offset - line_start));
        let shown_start = line.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES));
        let shown_end = line.floor_char_boundary(start + CONTEXT_BYTES);
        let end = end.min(shown_end);
        Finding {
            severity,
            file: file.to_owned(),
            line: lines.number(span.start),
            column: line[..start].chars().count() + 1,
            code,
            message,
            excerpt: [shown_start..start, start..end, end..shown_end]
                .map(|part| inert(&line[part]).into_owned()),
        }
    };
    diagnostics.iter().map(place).collect()
}

/// The findings of one dump, in colour. Past the first hundred, nobody reads on.
pub(super) fn render(findings: &[Finding]) -> String {
    const MOST: usize = 100;
    let shown: String = findings.iter().take(MOST).map(Finding::render).collect();
    match findings.len().saturating_sub(MOST) {
        0 => shown,
        more => format!("{shown}… and {more} more in this dump; `check --json` lists them all\n\n"),
    }
}

impl Finding {
    fn render(&self) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Info => Level::INFO,
            Severity::Hint => Level::HELP.with_name("hint"),
        };
        let [before, within, _] = &self.excerpt;
        let snippet = Snippet::source(self.excerpt.concat())
            .path(inert(&self.file))
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(before.len()..before.len() + within.len()));
        let report = level.primary_title(inert(&self.message)).id(self.code).element(snippet);
        Renderer::styled().render(&[report]) + "\n\n"
    }
}
