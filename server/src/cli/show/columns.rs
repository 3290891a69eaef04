//! Two columns of coloured text, with related lines level where their order allows.

use anstyle::Style;
use itertools::{EitherOrBoth, Itertools};
use unicode_width::UnicodeWidthChar;

use crate::cli::output::{DIM, inert, paint};

/// A narrower left column would wrap nearly every line, so the right one goes below it instead.
const NARROWEST_LEFT: usize = 56;
const WIDEST_RIGHT: usize = 64;
const RULE: &str = " │ ";

/// One line of a column, before it is wrapped.
pub(super) struct Cell {
    indent: usize,
    runs: Box<[(Style, String)]>,
}

/// Painted text with its width.
type Piece = (String, usize);

fn width_of(characters: &[(Style, char)]) -> usize {
    characters.iter().map(|(_, c)| c.width().unwrap_or(0)).sum()
}

impl Cell {
    pub(super) fn new<'a>(
        indent: usize,
        parts: impl IntoIterator<Item = (Style, &'a str)>,
    ) -> Self {
        let runs = parts.into_iter().filter(|(_, text)| !text.is_empty());
        let runs = runs.map(|(style, text)| (style, inert(text).replace('\t', " ")));
        Self { indent, runs: runs.collect_vec().into() }
    }

    fn characters(&self) -> Vec<(Style, char)> {
        self.runs.iter().flat_map(|(style, text)| text.chars().map(|c| (*style, c))).collect()
    }

    fn width(&self) -> usize {
        let characters = self.runs.iter().flat_map(|(_, text)| text.chars());
        self.indent + characters.filter_map(UnicodeWidthChar::width).sum::<usize>()
    }

    /// Breaks after spaces where it can. Later pieces are indented further.
    fn wrap(&self, width: usize) -> Vec<Piece> {
        let characters = self.characters();
        let (mut rest, mut pieces) = (characters.as_slice(), Vec::new());
        while pieces.is_empty() || !rest.is_empty() {
            let indent = (self.indent + if pieces.is_empty() { 0 } else { 8 }).min(width / 2);
            let ends = rest.iter().scan(indent, |end, (_, c)| {
                *end += c.width().unwrap_or(0);
                Some(*end)
            });
            let fits = ends.take_while(|&end| end <= width).count().max(1).min(rest.len());
            let after_space =
                rest[..fits].iter().rposition(|&(_, c)| c == ' ').filter(|_| fits < rest.len());
            let piece;
            (piece, rest) = rest.split_at(after_space.map_or(fits, |space| space + 1));
            let runs = piece
                .chunk_by(|a, b| a.0 == b.0)
                .map(|run| paint(run[0].0, &run.iter().map(|&(_, c)| c).collect::<String>()));
            pieces.push((" ".repeat(indent) + &runs.collect::<String>(), indent + width_of(piece)));
        }
        pieces
    }
}

/// Gives painted lines. Each right cell names the left one that it should be level with, if any.
pub(super) fn side_by_side(
    left: Vec<Cell>,
    right: Vec<(Option<usize>, Cell)>,
    width: usize,
) -> Box<dyn Iterator<Item = String>> {
    let right_width =
        right.iter().map(|(_, cell)| cell.width()).max().unwrap_or(0).min(WIDEST_RIGHT);
    let room = width.saturating_sub(right_width + RULE.chars().count());
    if right.is_empty() || room < NARROWEST_LEFT {
        let cells = left.into_iter().chain(right.into_iter().map(|(_, cell)| cell));
        return Box::new(cells.flat_map(move |cell| cell.wrap(width)).map(|(text, _)| text + "\n"));
    }
    let left_width = left.iter().map(Cell::width).max().unwrap_or(0).clamp(2, room);

    let (mut left_pieces, mut starts) = (Vec::new(), Vec::new());
    for cell in left {
        starts.push(left_pieces.len());
        left_pieces.extend(cell.wrap(left_width));
    }
    // A line waits for its partner, unless a later line belongs higher up.
    let mut wanted = right.iter().map(|(row, _)| row.map(|row| starts[row])).collect_vec();
    let mut lowest = usize::MAX;
    for row in wanted.iter_mut().rev().flatten() {
        lowest = lowest.min(*row);
        *row = lowest;
    }
    let mut right_pieces = Vec::new();
    for ((_, cell), row) in right.into_iter().zip(wanted) {
        right_pieces.resize(right_pieces.len().max(row.unwrap_or(0)), Piece::default());
        right_pieces.extend(cell.wrap(right_width));
    }
    let row = move |pair: EitherOrBoth<Piece, Piece>| {
        let ((left, width), (right, _)) = pair.or_default();
        let rule = if right.is_empty() { RULE.trim_end() } else { RULE };
        format!(
            "{left}{}{}{right}\n",
            " ".repeat(left_width.saturating_sub(width)),
            paint(DIM, rule)
        )
    };
    Box::new(left_pieces.into_iter().zip_longest(right_pieces).map(row))
}
