//! Writing to the terminal. Results go to standard output and notes to standard error, and a
//! shader's control characters reach neither.

pub(super) use mesa_nir::diagnostic::counted;
use std::borrow::Cow;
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
    if !text.contains(is_active) {
        return text.into();
    }
    let picture = |c: char| {
        char::from_u32(0x2400 + u32::from(c))
            .filter(|_| c < ' ')
            .unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    text.replace("\r\n", "\n").chars().map(|c| if is_active(c) { picture(c) } else { c }).collect()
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

/// Prints rows in aligned columns, the first in bold.
pub(super) fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> io::Result<()> {
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter().map(|row| inert(&row[column]).width()).max().unwrap_or(0)
    });
    let mut text = String::new();
    for (index, row) in rows.iter().enumerate() {
        let padded = |(cell, width): (&String, usize)| {
            format!("{cell}{}", " ".repeat(2 + width - inert(cell).width()))
        };
        let line: String = row.iter().zip(widths).map(padded).collect();
        text += &paint(if index == 0 { BOLD } else { Style::new() }, line.trim_end());
        text.push('\n');
    }
    painted(&text)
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
