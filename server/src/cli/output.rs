//! Writing to the terminal. Results go to standard output and notes to standard error, and a
//! shader's control characters reach neither.

pub(super) use nir_ir::diagnostic::counted;
use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();

/// `text` with a visible stand-in for each character that a terminal would act on.
pub(super) fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| c.is_control() && c != '\n' && c != '\t';
    if is_printable_ascii(text) || !text.contains(is_active) {
        return text.into();
    }
    let picture = |c: char| {
        char::from_u32(0x2400 + u32::from(c))
            .filter(|_| c < ' ')
            .unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    text.replace("\r\n", "\n").chars().map(|c| if is_active(c) { picture(c) } else { c }).collect()
}

fn is_printable_ascii(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}

/// The columns that `text` takes once it is inert.
fn shown_width(text: &str) -> usize {
    if is_printable_ascii(text) { text.len() } else { inert(text).width() }
}

/// `text`, made inert, in a style.
pub(super) fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", inert(text))
}

/// Prints a result that has no colour.
pub(super) fn plain(text: &str) -> io::Result<()> {
    raw(inert(text).as_bytes())
}

/// Prints a result whose parts went through [`paint`] or [`inert`]. Colour follows the terminal
/// and `NO_COLOR`.
pub(super) fn painted(text: &str) -> io::Result<()> {
    anstream::stdout().write_all(text.as_bytes())
}

pub(super) fn raw(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}

pub(super) fn json(report: &impl Serialize) -> io::Result<()> {
    raw((serde_json::to_string_pretty(report)? + "\n").as_bytes())
}

pub(super) fn json_or_plain(
    as_json: bool,
    report: &impl Serialize,
    text: impl Display,
) -> io::Result<()> {
    if as_json { json(report) } else { plain(&text.to_string()) }
}

/// Prints rows in aligned columns, under a heading in bold. `rows` is gone through twice.
pub(super) fn table<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    rows: impl Iterator<Item = [impl AsRef<str>; COLUMNS]> + Clone,
) -> io::Result<()> {
    let mut widths = heading.map(str::width);
    for row in rows.clone() {
        for (width, cell) in widths.iter_mut().zip(&row) {
            *width = shown_width(cell.as_ref()).max(*width);
        }
    }
    let fill = |line: &mut String, cells: [&str; COLUMNS]| {
        line.clear();
        for (cell, width) in cells.map(inert).iter().zip(widths) {
            line.push_str(cell);
            line.extend(std::iter::repeat_n(' ', 2 + width - shown_width(cell)));
        }
        line.truncate(line.trim_end().len());
    };
    let mut line = String::new();
    fill(&mut line, heading);
    painted(&(paint(BOLD, &line) + "\n"))?;
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    for row in rows {
        fill(&mut line, row.each_ref().map(AsRef::as_ref));
        writeln!(stdout, "{line}")?;
    }
    stdout.flush()
}

/// Writes painted text to standard error. With nowhere to report a failure, it is dropped.
pub(super) fn aside(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

pub(super) fn note(message: &str) {
    aside(&format!("{} {}\n", paint(AnsiColor::Cyan.on_default().bold(), "note:"), inert(message)));
}

pub(super) fn error(message: &str) {
    aside(&format!("{} {}\n", paint(AnsiColor::Red.on_default().bold(), "error:"), inert(message)));
}

/// A bar on standard error, which shows only on a terminal and goes when it is dropped.
pub(super) fn progress(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% {eta:>4}")
        .expect("the template is valid");
    ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear)
}
