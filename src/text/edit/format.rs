//! Bringing a dump into Mesa's layout. Only blanks change, so nothing can be lost, and a line that
//! is not understood stays as it is.

use itertools::Itertools;

use super::model::{WrittenDef, padded_digits};
use super::row::{Rows, is_blank};
use super::{TextEdit, merged};
use crate::dialect::{Dialect, float_controls};
use crate::layout::{Columns, INDENT, MEMBER_INDENT};
use crate::read::{Entity, LineKind, Reading, Token, TokenKind};
use nir_ir::diagnostic::Span;
use nir_ir::{Origin, Variable, limits};

/// The edits that format `text`, from which `reading` was read.
pub fn format(text: &str, reading: &Reading) -> Vec<TextEdit> {
    let rows = Rows::new(text, &reading.map);
    let depths = depths(&rows);
    if depths.iter().any(|&depth| depth > limits::NESTING + 1) {
        return Vec::new();
    }
    let dialect = Dialect::of(&reading.shader.provenance);
    let mut formatter =
        Formatter { reading, rows, dialect, is_in_struct: false, edits: Vec::new() };
    let lines = reading.map.origins().zip(depths).collect_vec();
    let kind = |&(row, _): &(Origin, usize)| reading.map.kind(row);
    for function in lines.chunk_by(|_, next| kind(next) != LineKind::Impl) {
        let columns = formatter.columns(function.iter().map(|&(row, _)| row));
        for block in function
            .chunk_by(|_, next| matches!(kind(next), LineKind::Instruction | LineKind::Other))
        {
            let has_def = block.iter().any(|&(row, _)| reading.map.def_name(row).is_some());
            block.iter().for_each(|&(row, depth)| formatter.line(row, depth, columns, has_def));
        }
    }
    merged(formatter.edits)
}

/// How deep each line is nested. An excerpt may close more than it opens.
fn depths(rows: &Rows) -> Vec<usize> {
    use LineKind::*;
    let mut next = 0isize;
    let depth = |row| {
        let (own, opens) = match rows.map.kind(row) {
            Impl => (0, true),
            If | Loop => (next, true),
            Else | ContinueConstruct => (next - 1, true),
            End => (next - 1, false),
            Function => (0, false),
            _ => (next, false),
        };
        next = own + isize::from(opens);
        own
    };
    let depths = rows.map.origins().map(depth).collect_vec();
    let has_impl = rows.map.origins().any(|row| rows.map.kind(row) == Impl);
    let lowest = depths.iter().copied().min().filter(|_| !has_impl).unwrap_or(0);
    depths.into_iter().map(|depth| (depth - lowest).max(0) as usize).collect()
}

struct Formatter<'a> {
    reading: &'a Reading,
    rows: Rows<'a>,
    dialect: Dialect,
    is_in_struct: bool,
    edits: Vec<TextEdit>,
}

impl Formatter<'_> {
    fn def(&self, row: Origin) -> Option<WrittenDef> {
        WrittenDef::on(row, &self.rows, self.reading)
    }

    fn columns(&self, rows: impl Iterator<Item = Origin> + Clone) -> Columns {
        let map = self.rows.map;
        let has_marked_def = |row| {
            map.kind(row) == LineKind::Instruction
                && map.tokens(row).next().is_some_and(|token| token.kind == TokenKind::Mark)
        };
        let marked = rows.clone().any(has_marked_def);
        let defs = rows.filter_map(|row| self.def(row)).collect_vec();
        Columns::new(self.dialect, marked, padded_digits(self.dialect, &defs))
    }

    fn line(&mut self, row: Origin, depth: usize, columns: Columns, block_has_def: bool) {
        let (map, is_old) = (self.rows.map, self.dialect.has_old_layout());
        let Some(first) = map.tokens(row).next() else { return self.struct_line(row) };
        if map.is_broken(row)
            || map.kind(row) == LineKind::Other && first.kind != TokenKind::Comment
        {
            return;
        }
        let has_no_def = map.kind(row) == LineKind::Instruction
            && !map.tokens(row).any(|token| token.kind == TokenKind::Equals);
        let is_padded = !is_old && (has_no_def || self.rows.lists(row, "succs"));
        let padding = " ".repeat(if is_padded { columns.opcode(block_has_def) } else { 0 });
        let indent = if is_old { "\t" } else { INDENT }.repeat(depth);
        self.set_blanks(self.rows.lead(row), &[self.rows.margin(row), &indent, &padding].concat());

        if matches!(map.kind(row), LineKind::Impl | LineKind::Function) {
            self.separate(row);
        }
        if is_old || map.kind(row) == LineKind::HeaderField {
            return;
        }
        for (left, right) in map.tokens(row).tuple_windows() {
            let width = self.gap(row, &left, &right, columns, block_has_def);
            self.set_blanks(left.span.end..right.span.start, &" ".repeat(width));
        }
    }

    /// The members of a struct are indented by three spaces. Other lines with no token stay.
    fn struct_line(&mut self, row: Origin) {
        let text = self.rows.map.passage(row).map_or("", |passage| &self.rows.text[passage]);
        let opens = text.starts_with("struct ") && text.ends_with('{');
        if opens || self.is_in_struct && !text.is_empty() {
            self.is_in_struct = text != "}";
            let indent = if self.is_in_struct && !opens { MEMBER_INDENT } else { "" };
            self.set_blanks(self.rows.lead(row), &[self.rows.margin(row), indent].concat());
        }
    }

    /// Puts a blank line between a body and the declaration before or after it.
    fn separate(&mut self, row: Origin) {
        let previous =
            row.line().and_then(|line| line.checked_sub(1)).map_or(Origin::NONE, Origin::at_line);
        let kinds = (self.rows.map.kind(previous), self.rows.map.kind(row));
        if matches!(
            kinds,
            (LineKind::Function, LineKind::Impl) | (LineKind::End, LineKind::Function)
        ) {
            let start = self.rows.map.line(row).start;
            // It must come before an edit of the line's own indentation.
            let at = self.edits.partition_point(|edit| edit.span.start < start);
            self.edits.insert(at, TextEdit::new(start..start, self.rows.line_like(row, "")));
        }
    }

    /// How many spaces stand between two tokens.
    fn gap(
        &self,
        row: Origin,
        left: &Token,
        right: &Token,
        columns: Columns,
        block_has_def: bool,
    ) -> usize {
        use TokenKind::*;
        let map = self.rows.map;
        let text = |token: &Token| &map.text()[token.span.clone()];
        let written = usize::from(left.span.end < right.span.start);
        match (left.kind, right.kind) {
            (Size, Def) => self.def(row).map_or(1, |WrittenDef { shape, number, .. }| {
                columns.size(shape, number).len().saturating_sub(left.span.len()).max(1)
            }),
            (_, Comment)
                if map.kind(row) == LineKind::BlockHeader && !text(right).contains("succs:") =>
            {
                let name = map.tokens(row).find(|token| token.kind == BlockName);
                name.filter(|_| text(right).contains("preds:"))
                    .map_or(2, |name| columns.preds_gap(block_has_def, text(&name)))
            }
            (_, Comment)
                if !text(right).starts_with("//") || float_controls(text(right)).is_some() =>
            {
                1
            }
            (_, Comment | Hint) => 2,
            (DerefType, DerefDetail) => 2,
            // A temporary's mode is an empty word, and so can a variable's name be.
            (_, Interpolation) if self.variable(row).is_some_and(|own| own.mode.is_temp()) => 2,
            (_, Location) if self.variable(row).is_some_and(|own| own.name.is_empty()) => 2,
            (_, Comma) => 0,
            (Comma | Equals, _) | (_, Equals) => 1,
            _ => written,
        }
    }

    fn variable(&self, row: Origin) -> Option<&Variable> {
        let Entity::Variable(id) = self.rows.map.entity(row) else { return None };
        Some(&self.reading.shader.variables[id])
    }

    /// Leaves a gap that holds more than blanks, such as a colour code or a wrapped line's end.
    fn set_blanks(&mut self, gap: Span, blanks: &str) {
        let old = &self.rows.text[gap.clone()];
        if old != blanks && old.chars().all(is_blank) {
            self.edits.push(TextEdit::new(gap, blanks));
        }
    }
}
