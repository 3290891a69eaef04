//! A dump after a change to its shader: as edits of the text, or as a text of its own.

use super::model::is_converted;
use super::plan::{Place, Plan};
use super::row::{Rows, is_blank};
use super::{TextEdit, merged};
use crate::dialect::Dialect;
use crate::print::{Item, Line};
use crate::read::{LineKind, Reading};
use nir_ir::{Origin, Release, Shader};

/// The release into whose syntax a change would convert all of the dump's code, if it cannot be
/// printed in its own.
pub fn conversion(text: &str, reading: &Reading) -> Option<Release> {
    let is_converted = is_converted(&Rows::new(text, &reading.map), &reading.shader);
    is_converted.then(|| Dialect::printed(&reading.shader.provenance).release())
}

/// The edits that turn `text`, from which `reading` was read, into `after`, a transformed clone of
/// its shader.
pub fn rewrite(text: &str, reading: &Reading, after: &Shader) -> Vec<TextEdit> {
    let Plan { rows, lines, deleted } = Plan::new(text, reading, after);
    let written = lines.iter().filter_map(|(place, line)| match *place {
        Place::Untouched(_) => None,
        Place::Over(row) => replace(&rows, row, &line.text),
        Place::Below { row, model } => Some(insert(&rows, row, model, &line.text)),
    });
    let removed = deleted.iter().map(|(&row, comment)| match comment {
        Some(comment) => TextEdit::new(rows.map.content(row), format!("// {comment}")),
        None => TextEdit::new(rows.map.line(row), ""),
    });
    let mut edits: Vec<TextEdit> = written.chain(removed).collect();
    // Lines that follow a last line with no end need one before them.
    let last = rows.map.origins().next_back();
    if !text.ends_with(['\n', '\r'])
        && last.is_some_and(|last| deleted.get(&last) != Some(&None))
        && let Some(first) = edits.iter_mut().find(|edit| edit.span.start == text.len())
    {
        first.text.insert(0, '\n');
    }
    merged(edits)
}

fn replace(rows: &Rows, row: Origin, content: &str) -> Option<TextEdit> {
    let span = rows.lead(row).start..rows.map.content(row).end;
    let text = [rows.margin(row), content.trim_end()].concat();
    (rows.text[span.clone()] != text).then(|| TextEdit::new(span, text))
}

fn insert(rows: &Rows, below: Option<Origin>, model: Option<Origin>, content: &str) -> TextEdit {
    // A dump can start in the middle of a line, so its first line is no model.
    let second = Some(Origin::at_line(1)).filter(|&row| rows.map.kind(row) != LineKind::Other);
    let model = model.filter(|row| row.line() != Some(0)).or(second).unwrap_or(Origin::at_line(0));
    let at = below.map_or(0, |row| rows.map.line(row).end);
    TextEdit::new(at..at, rows.line_like(model, content))
}

/// The dump as [`rewrite`] would leave it, without the prefixes and the other lines of its log.
pub fn reprint(text: &str, reading: &Reading, after: &Shader) -> Vec<Line> {
    let Plan { rows, lines, deleted } = Plan::new(text, reading, after);
    let aside = |row: Origin| {
        let text = match deleted.get(&row) {
            Some(comment) => format!("{}// {}", rows.indentation(row), (*comment)?),
            None => aside(&rows, row)?,
        };
        let item = if text.is_empty() { Item::Blank } else { Item::Aside(row) };
        Some(Line { item, origin: Origin::NONE, depth: 0, text })
    };
    let (mut result, mut pending) = (Vec::new(), rows.map.origins().peekable());
    for (place, mut line) in lines {
        let (own, last) = match place {
            Place::Untouched(row) | Place::Over(row) => (Some(row), Some(row)),
            Place::Below { row, .. } => (None, row),
        };
        let passed = std::iter::from_fn(|| pending.next_if(|&row| Some(row) <= last));
        result.extend(passed.filter(|&row| Some(row) != own).filter_map(aside));
        if let Place::Untouched(row) = place {
            line.text = as_written(&rows, row);
        }
        result.push(line);
    }
    result.extend(pending.filter_map(aside));
    // Mesa ends a dump with a blank line, which a log's region does not hold.
    if !after.provenance.is_excerpt && result.last().is_some_and(|last| last.text == "}") {
        result.push(Line::blank());
    }
    result
}

fn as_written(rows: &Rows, row: Origin) -> String {
    let after = &rows.text[rows.span(row).end..rows.map.line(row).end];
    let after = after.trim_end_matches(['\r', '\n']);
    let trailing = if after.chars().all(is_blank) { after } else { "" };
    [rows.indentation(row), &rows.visible(row), trailing].concat().replace('\u{a0}', " ")
}

/// The text of a row that stands for nothing in the IR. `None` if it is no part of the dump.
fn aside(rows: &Rows, row: Origin) -> Option<String> {
    let is_function = |line: Option<u32>| {
        line.is_some_and(|line| rows.map.kind(Origin::at_line(line)) == LineKind::Function)
    };
    let line = row.line()?;
    if rows.map.gap(row).is_some() {
        Some([rows.indentation(row), "..."].concat())
    } else if !rows.content(row).is_empty() {
        Some(as_written(rows, row))
    } else {
        // Where every line has a prefix, the blank ones are known by their place.
        let is_blank = rows.text[rows.map.line(row)].trim().is_empty()
            || is_function(line.checked_sub(1))
            || is_function(Some(line + 1));
        is_blank.then(String::new)
    }
}
