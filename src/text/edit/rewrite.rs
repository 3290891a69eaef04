//! The smallest edit that turns a dump's text into a transformed shader.
//!
//! Ids outlast passes, so each printed line of the result either has a line of its own in the text
//! or is new. The longest run of such lines that is still in order stays in place; a line of it
//! changes only if the pass changed how it prints. All other code is deleted or inserted. Comments
//! and the log's own lines are never touched.
//!
//! The printer knows today's syntax only. So that dialects do not mix, an older dump has all its
//! code replaced.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::row::Rows;
use super::{TextEdit, merged};
use crate::dialect::float_controls;
use crate::print::{self, BodyItem, Item, Line};
use crate::read::{Entity, LineKind, Reading, TokenKind};
use nir_ir::{Body, CfEvent, Origin, Shader};

/// The edits that turn `text`, from which `reading` was read, into `after`, a transformed clone of
/// its shader.
pub fn rewrite(text: &str, reading: &Reading, after: &Shader) -> Vec<TextEdit> {
    let rewriter = Rewriter::new(text, reading, after);
    let lines = print::lines(after).into_iter().filter(|line| rewriter.belongs(line)).collect_vec();
    let rows = lines.iter().map(|line| rewriter.row_of.get(&line.item).copied()).collect_vec();
    let staying = longest_increasing(&rows);

    let mut edits = Vec::new();
    let mut previous = None;
    for (index, line) in lines.iter().enumerate() {
        match rows[index] {
            Some(row) if staying.contains(&row) => {
                edits.extend(rewriter.update(row, line));
                previous = Some(row);
            }
            moved => edits.push(rewriter.insert(previous, moved, line)),
        }
    }
    let printed: FxHashSet<Origin> = rows.iter().flatten().copied().collect();
    let gone = reading.map.origins().filter(|row| rewriter.is_code(*row) && !staying.contains(row));
    edits.extend(gone.map(|row| rewriter.delete(row, printed.contains(&row))));
    rewriter.end_last_line(merged(edits))
}

struct Rewriter<'a> {
    rows: Rows<'a>,
    after: &'a Shader,
    row_of: FxHashMap<Item, Origin>,
    known_rows: FxHashSet<Origin>,
    before: FxHashMap<Item, Line>,
    variable_names: FxHashSet<&'a str>,
    changes_dialect: bool,
}

impl<'a> Rewriter<'a> {
    fn new(text: &'a str, reading: &'a Reading, after: &'a Shader) -> Self {
        let rows = Rows::new(text, &reading.map);
        let row_of = items(&rows);
        Self {
            changes_dialect: after.shows_modifiers || has_old_syntax(&rows, &reading.shader),
            rows,
            after,
            known_rows: row_of.values().copied().collect(),
            row_of,
            before: print::lines(&reading.shader)
                .into_iter()
                .map(|line| (line.item, line))
                .collect(),
            variable_names: reading
                .shader
                .variables
                .values()
                .map(|variable| variable.name.as_str())
                .collect(),
        }
    }

    /// Whether a printed line should be in the text. An excerpt does not gain the structure that
    /// the reader made up for it.
    fn belongs(&self, line: &Line) -> bool {
        let is_needed = match line.item {
            Item::Blank => return false,
            Item::Body(function, BodyItem::Cf(CfEvent::Else(id))) => {
                let body = self.after.functions[function].body.as_ref();
                body.is_some_and(|body| {
                    body.blocks_in(body[id].else_list()).any(|block| !body[block].is_empty())
                })
            }
            Item::Body(_, BodyItem::Instr(_)) => true,
            _ => false,
        };
        is_needed
            || !self.after.provenance.is_excerpt
            || self.row_of.contains_key(&line.item)
            || !self.before.contains_key(&line.item)
    }

    fn is_code(&self, row: Origin) -> bool {
        let is_old_code = self.rows.map.kind(row) == LineKind::RegisterDeclaration
            || self.rows.lists(row, "preds");
        self.known_rows.contains(&row) || self.changes_dialect && is_old_code
    }

    /// Whether the words are as before. Padding may differ, since it follows the highest number.
    fn reads_the_same(&self, line: &Line) -> bool {
        let is_same =
            |before: &Line| before.text.split_whitespace().eq(line.text.split_whitespace());
        !self.changes_dialect && self.before.get(&line.item).is_some_and(is_same)
    }

    /// The text for a line that `row` had, with all of the old that still holds.
    fn renewed(&self, row: Origin, line: &Line) -> String {
        if self.reads_the_same(line) {
            let indent = line.text.len() - line.text.trim_start().len();
            return [&line.text[..indent], self.rows.content(row)].concat();
        }
        match self.users_comment(row).filter(|comment| !line.text.contains(comment)) {
            Some(comment) => format!("{}  // {comment}", line.text),
            None => line.text.clone(),
        }
    }

    fn update(&self, row: Origin, line: &Line) -> Option<TextEdit> {
        if self.reads_the_same(line) && self.before[&line.item].depth == line.depth {
            return None;
        }
        let span = self.rows.lead(row).start..self.rows.map.content(row).end;
        let text = [self.rows.margin(row), &self.renewed(row, line)].concat();
        (self.rows.text[span.clone()] != text).then(|| TextEdit::new(span, text))
    }

    /// Puts a line after the row `previous`. If it was `moved` from a row, it keeps that text.
    fn insert(&self, previous: Option<Origin>, moved: Option<Origin>, line: &Line) -> TextEdit {
        let content = moved.map_or_else(|| line.text.clone(), |row| self.renewed(row, line));
        let at = previous.map_or(0, |row| self.rows.map.line(row).end);
        // A dump can start in the middle of a line, so its first line is no model.
        let second = Origin::at_line(u32::from(self.rows.map.origins().nth(1).is_some()));
        let model = previous.filter(|row| row.line() != Some(0)).unwrap_or(second);
        let model = if self.rows.map.kind(model) == LineKind::Other {
            previous.unwrap_or(Origin::at_line(0))
        } else {
            model
        };
        TextEdit::new(at..at, self.rows.line_like(model, &content))
    }

    /// Removes a row. A comment that the user wrote on it stays, unless the line takes it along.
    fn delete(&self, row: Origin, is_moved: bool) -> TextEdit {
        match self.users_comment(row).filter(|_| !is_moved) {
            Some(comment) => TextEdit::new(self.rows.map.content(row), format!("// {comment}")),
            None => TextEdit::new(self.rows.map.line(row), ""),
        }
    }

    /// The words of the comment that ends a row, unless Mesa wrote them.
    fn users_comment(&self, row: Origin) -> Option<&'a str> {
        let token = self
            .rows
            .map
            .tokens(row)
            .next_back()
            .filter(|token| token.kind == TokenKind::Comment)?;
        let comment = &self.rows.map.text()[token.span];
        let words = comment.trim_start_matches(['/', '*']).trim_end_matches("*/").trim();
        let is_mesas = ["&", "preds:", "succs:", "(pass_flags", "ptr_stride="]
            .iter()
            .any(|start| words.starts_with(start))
            || float_controls(words).is_some()
            || self.variable_names.contains(words);
        (!is_mesas).then_some(words)
    }

    /// Lines that follow a last line with no end need one before them.
    fn end_last_line(&self, mut edits: Vec<TextEdit>) -> Vec<TextEdit> {
        let text = self.rows.text;
        if let Some(last) = edits
            .last_mut()
            .filter(|last| last.span.start == text.len() && !text.ends_with(['\n', '\r']))
        {
            last.text.insert(0, '\n');
        }
        edits
    }
}

/// Whether the text has names, registers or modifiers that the printer would not write.
fn has_old_syntax(rows: &Rows, shader: &Shader) -> bool {
    use TokenKind::{Def, Register, Value, WrittenRegister};
    let has_modifier =
        |body: &Body| body.instrs().any(|id| body[id].as_alu().is_some_and(|alu| alu.as_modifier));
    rows.has_token(&[Def, Value], "ssa_")
        || rows.has_token(&[Register, WrittenRegister], "")
        || shader.bodies().any(has_modifier)
}

/// The row of each printed item that the text has.
fn items(rows: &Rows) -> FxHashMap<Item, Origin> {
    let mut block = None;
    let mut item = |row| {
        let cf = |function, event| Item::Body(function, BodyItem::Cf(event));
        Some(match (rows.map.kind(row), rows.map.entity(row)) {
            (LineKind::HeaderField, _) if rows.content(row).starts_with("shader:") => Item::Stage,
            (LineKind::HeaderField, _) => Item::HeaderField(row),
            (LineKind::Preamble, _) => Item::Body(rows.map.function_at(row)?, BodyItem::Preamble),
            (_, Entity::Variable(id)) => Item::Variable(id),
            (LineKind::Impl, Entity::Function(function)) => Item::Body(function, BodyItem::Open),
            (LineKind::End, Entity::Function(function)) => Item::Body(function, BodyItem::Close),
            (_, Entity::Function(function)) => Item::Function(function),
            (_, Entity::Block { function, block: id }) => {
                block = Some((function, id));
                cf(function, CfEvent::Block(id))
            }
            (LineKind::If, Entity::If { function, id }) => cf(function, CfEvent::If(id)),
            (LineKind::Else, Entity::If { function, id }) => cf(function, CfEvent::Else(id)),
            (_, Entity::If { function, id }) => cf(function, CfEvent::EndIf(id)),
            (LineKind::Loop, Entity::Loop { function, id }) => cf(function, CfEvent::Loop(id)),
            (LineKind::End, Entity::Loop { function, id }) => cf(function, CfEvent::EndLoop(id)),
            (_, Entity::Loop { function, id }) => cf(function, CfEvent::Continue(id)),
            (_, Entity::Instr { function, instr, .. }) => {
                Item::Body(function, BodyItem::Instr(instr))
            }
            (_, Entity::None) if rows.lists(row, "succs") => {
                block.take().map(|(function, id)| Item::Body(function, BodyItem::Successors(id)))?
            }
            (_, Entity::None) => return None,
        })
    };
    rows.map.origins().filter_map(|row| Some((item(row)?, row))).collect()
}

/// A longest subsequence of the rows that is in order.
fn longest_increasing(rows: &[Option<Origin>]) -> FxHashSet<Origin> {
    // `ends[n]` is the lowest row that ends a subsequence of n + 1.
    let mut ends: Vec<Origin> = Vec::new();
    let mut predecessor = FxHashMap::default();
    for &row in rows.iter().flatten() {
        let length = ends.partition_point(|&end| end < row);
        predecessor.extend(length.checked_sub(1).map(|shorter| (row, ends[shorter])));
        ends.splice(length..ends.len().min(length + 1), [row]);
    }
    std::iter::successors(ends.last().copied(), |row| predecessor.get(row).copied()).collect()
}
