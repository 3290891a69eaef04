//! Which lines of a dump stay when its shader changes, and where the new ones go.
//!
//! Ids outlast passes, so each printed line of the result either has a row of its own in the text
//! or is new. The shader is printed before and after the change, and a row is untouched if its two
//! lines read the same, so nothing depends on how faithfully it prints. The longest run of rows that
//! is still in order stays in place. All other code is deleted or inserted. Comments, structs and the
//! log's own lines are never touched.
//!
//! So that dialects do not mix, a dump whose syntax cannot be printed has all its code replaced.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{self, is_converted};
use super::row::Rows;
use crate::dialect::float_controls;
use crate::layout::INDENT;
use crate::print::{self, BodyItem, Item, Line, has_marked_def};
use crate::read::{LineKind, Reading, TokenKind};
use nir_ir::{CfEvent, Instr, Origin, Shader};

/// Where a line of the result stands.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// The row stays as it is.
    Untouched(Origin),
    /// The line replaces the row.
    Over(Origin),
    /// The line is put below a row, or at the top, and looks like the row `model`.
    Below { row: Option<Origin>, model: Option<Origin> },
}

pub(super) struct Plan<'a> {
    pub rows: Rows<'a>,
    /// In order. A line's text lacks the margin.
    pub lines: Vec<(Place, Line)>,
    /// The rows that go, each with the user's comment that stays in its place.
    pub deleted: FxHashMap<Origin, Option<&'a str>>,
}

impl<'a> Plan<'a> {
    /// `reading` was read from `text`, and `after` is a changed clone of its shader.
    pub(super) fn new(text: &'a str, reading: &'a Reading, after: &Shader) -> Self {
        let rows = Rows::new(text, &reading.map);
        let (before, style) = (&reading.shader, model::style(&rows, reading));
        let row_of = model::items(&rows);
        let old_lines = print::styled(before, &style);
        let shown = old_lines.iter().filter(|line| row_of.contains_key(&line.item));
        let planner = Planner {
            rows: &rows,
            after,
            outer_depth: shown.map(|line| line.depth).min().unwrap_or(0),
            row_of,
            before: old_lines.into_iter().map(|line| (line.item, line)).collect(),
            variable_names: before.variables.values().map(|own| own.name.as_str()).collect(),
            is_converted: is_converted(&rows, before),
            moves_columns: before.bodies().any(has_marked_def)
                != after.bodies().any(has_marked_def),
        };
        let mut lines = print::styled(after, &style);
        lines.retain(|line| planner.belongs(line));
        let own_rows =
            lines.iter().map(|line| planner.row_of.get(&line.item).copied()).collect_vec();
        let staying = longest_increasing(&own_rows);
        let deleted = planner.deleted(&own_rows, &staying);
        Self { lines: planner.place(lines, &staying), deleted, rows }
    }
}

struct Planner<'a, 'b> {
    rows: &'b Rows<'a>,
    after: &'b Shader,
    row_of: FxHashMap<Item, Origin>,
    before: FxHashMap<Item, Line>,
    /// The levels of nesting that an excerpt does not show.
    outer_depth: usize,
    variable_names: FxHashSet<&'b str>,
    is_converted: bool,
    /// Marks come or go, so every line of code is padded anew.
    moves_columns: bool,
}

impl<'a> Planner<'a, '_> {
    fn instr(&self, item: Item) -> Option<&Instr> {
        let Item::Body(function, BodyItem::Instr(instr)) = item else { return None };
        Some(&self.after.functions[function].body.as_ref()?[instr])
    }

    /// Whether a printed line should be in the text. What a person left out is not made up, unless
    /// the code would read differently without it.
    fn belongs(&self, line: &Line) -> bool {
        let body = |function: usize| self.after.functions[function].body.as_ref();
        let is_whole = !self.after.provenance.is_excerpt;
        let is_needed = match line.item {
            Item::Blank | Item::Struct => return false,
            _ if self.row_of.contains_key(&line.item) => true,
            Item::Body(_, BodyItem::Instr(_)) => true,
            Item::Body(function, BodyItem::Cf(CfEvent::Else(id))) => {
                body(function).is_some_and(|body| {
                    body.blocks_in(body[id].else_list()).any(|block| !body[block].is_empty())
                })
            }
            Item::Body(_, BodyItem::Cf(CfEvent::Block(_))) => is_whole,
            Item::HeaderField(_) => !self.reads_the_same(line),
            _ => is_whole && self.is_converted,
        };
        is_needed || !self.before.contains_key(&line.item)
    }

    fn place(&self, lines: Vec<Line>, staying: &[Origin]) -> Vec<(Place, Line)> {
        let mut staying = staying.iter().copied().peekable();
        let (mut previous, mut model, mut placed) = (None, None, Vec::with_capacity(lines.len()));
        for line in lines {
            let own = self.row_of.get(&line.item).copied();
            if let Some(row) = staying.next_if(|&next| own == Some(next)) {
                (previous, model) = (Some(row), Some(row));
                placed.push(match self.is_untouched(&line) {
                    true => (Place::Untouched(row), line),
                    false => (Place::Over(row), self.worded(own, line)),
                });
                continue;
            }
            // What a pass makes of a line goes below the comments and positions above that line.
            let instr = self.instr(line.item);
            let is_gap = instr.is_some_and(Instr::is_gap);
            let source = instr.and(line.origin.line());
            let above = source.and_then(|source| source.checked_sub(u32::from(!is_gap)));
            let is_free = |row: &Origin| staying.peek().is_none_or(|next| row < next);
            previous = previous.max(above.map(Origin::at_line).filter(is_free));
            if !is_gap {
                placed.push((Place::Below { row: previous, model }, self.worded(own, line)));
            }
        }
        placed
    }

    fn deleted(
        &self,
        printed: &[Option<Origin>],
        staying: &[Origin],
    ) -> FxHashMap<Origin, Option<&'a str>> {
        let printed: FxHashSet<Origin> = printed.iter().flatten().copied().collect();
        let is_old_code = |&row: &Origin| {
            self.is_converted
                && (self.rows.map.kind(row) == LineKind::RegisterDeclaration
                    || self.rows.lists(row, "preds"))
        };
        let code = self.row_of.values().copied().chain(self.rows.map.origins().filter(is_old_code));
        let gone = code.filter(|row| staying.binary_search(row).is_err());
        // A line that moves takes its comment along.
        gone.map(|row| (row, self.users_comment(row).filter(|_| !printed.contains(&row)))).collect()
    }

    /// Whether the words are as before. Padding may differ, since it depends on the rest of a block.
    fn reads_the_same(&self, line: &Line) -> bool {
        self.before.get(&line.item).is_some_and(|old| are_alike(&old.text, &line.text))
    }

    fn is_untouched(&self, line: &Line) -> bool {
        let is_renewed = match line.item {
            Item::Stage | Item::HeaderField(_) => false,
            Item::Body(..) => self.is_converted || self.moves_columns,
            _ => self.is_converted,
        };
        !is_renewed && self.reads_the_same(line) && self.before[&line.item].depth == line.depth
    }

    /// The line with all that still holds of its row: the words after its head, or else the head and
    /// the comment.
    fn worded(&self, row: Option<Origin>, mut line: Line) -> Line {
        line.text.drain(..INDENT.len() * self.outer_depth.min(line.depth));
        let Some(row) = row else { return line };
        let written = self.rows.visible(row);
        let (written_head, written_rest) = split_head(line.item, &written);
        let old = self.before.get(&line.item).filter(|_| !self.is_converted);
        let (head, rest) = split_head(line.item, &line.text);
        if old.is_some_and(|old| split_head(old.item, &old.text).1 == rest) {
            line.text = [head, written_rest].concat().trim_end().to_owned();
            return line;
        }
        let keeps_head = old.is_some_and(|old| old.depth == line.depth && !self.moves_columns)
            && self.instr(line.item).is_some()
            && are_alike(head, written_head);
        if keeps_head {
            line.text = [self.rows.indentation(row), written_head, rest].concat();
        }
        if let Some(comment) = self.users_comment(row).filter(|own| !line.text.contains(own)) {
            line.text.extend(["  // ", comment]);
        }
        line
    }

    /// The words of the comment that ends a row, unless Mesa wrote them.
    fn users_comment(&self, row: Origin) -> Option<&'a str> {
        let map = self.rows.map;
        let token = map.tokens(row).next_back().filter(|token| token.kind == TokenKind::Comment)?;
        let comment = &map.text()[token.span];
        let words = comment.trim_start_matches(['/', '*']).trim_end_matches("*/").trim();
        let words = float_controls(words).map_or(words, |(_, rest)| rest);
        let starts = ["&", "preds:", "succs:", "(pass_flags", "ptr_stride="];
        let is_mesas = starts.iter().any(|start| words.starts_with(start))
            || self.variable_names.contains(words);
        (!is_mesas && !words.is_empty()).then_some(words)
    }
}

/// Whether two texts are equal but for their spaces.
fn are_alike(a: &str, b: &str) -> bool {
    let marks = |text| str::bytes(text).filter(|&byte| byte != b' ');
    a == b || marks(a).eq(marks(b))
}

/// The head of a line is what marks and padding can change: the indentation, and all before an
/// opcode or a block's edges.
fn split_head(item: Item, text: &str) -> (&str, &str) {
    let code = text.trim_start();
    let rest = match item {
        Item::Body(_, BodyItem::Cf(CfEvent::Block(_))) => {
            code.split_once(':').map_or("", |(_, edges)| edges.trim_start())
        }
        Item::Body(_, BodyItem::Instr(_)) if !code.starts_with('@') => {
            code.split_once('=').map_or(code, |(_, operation)| operation.trim_start())
        }
        _ => code,
    };
    text.split_at(text.len() - rest.len())
}

/// A longest subsequence of the rows that is in order.
fn longest_increasing(rows: &[Option<Origin>]) -> Vec<Origin> {
    // `ends[n]` is the lowest row that ends a subsequence of n + 1.
    let mut ends: Vec<Origin> = Vec::new();
    let mut predecessor = FxHashMap::default();
    for &row in rows.iter().flatten() {
        let length = ends.partition_point(|&end| end < row);
        predecessor.extend(length.checked_sub(1).map(|shorter| (row, ends[shorter])));
        ends.splice(length..ends.len().min(length + 1), [row]);
    }
    let backwards =
        std::iter::successors(ends.last().copied(), |row| predecessor.get(row).copied());
    backwards.sorted().collect()
}
