//! An edit that cannot change what is made of any line but its own.
//!
//! Inside a dump with no prefixes and no other text, all that the scanner and the mask remember
//! after an instruction comes from that line alone. So the edited lines are tried in a small dump of
//! their own, between their two neighbours, and the dump that they are in is not looked at.

use std::ops::Range;

use itertools::Itertools;
use ropey::RopeSlice;

use super::kind::Kind;
use super::{Clues, Language, Masked, Region, Scanner, mask, nir};

const HEAD: &str = "shader: MESA_SHADER_VERTEX\nimpl main {\n";

/// How many blank lines may stand between the edit and its neighbours.
const MOST_BLANKS: usize = 16;

/// Whole lines of instructions, in the place of others.
#[derive(Debug)]
pub struct Replacement {
    /// The old lines, in the old text of the dump.
    pub span: Range<usize>,
    pub text: String,
    pub masked: String,
}

impl Replacement {
    /// The most bytes that are replaced, or inserted.
    pub(crate) const LONGEST: usize = 64 << 10;

    /// `dump` is the new text of `region`, in which the whole lines `lines` stand where `old` stood.
    /// `None` unless the region is surely what it was, but for its length.
    pub(crate) fn new(
        region: &Region,
        dump: RopeSlice,
        lines: Range<usize>,
        old: &str,
    ) -> Option<Self> {
        let is_plain = region.language == Language::Nir && region.has_header && !region.is_ragged;
        if !is_plain || lines.len().max(old.len()) > Self::LONGEST {
            return None;
        }
        let new = dump.get_byte_slice(lines.clone())?.to_string();
        let head = shared_length(old.split_inclusive('\n'), new.split_inclusive('\n'));
        let (old, new) = (&old[head..], &new[head..]);
        let tail = shared_length(old.split_inclusive('\n').rev(), new.split_inclusive('\n').rev());
        let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);

        let start = lines.start + head;
        let above = through_code(dump.lines_at(dump.byte_to_line(start)).reversed())?;
        let below = through_code(dump.lines_at(dump.byte_to_line(start + new.len())))?.concat();
        if !ends_statement(above.last()?) || !are_instructions(old) || !are_instructions(new) {
            return None;
        }
        let above = HEAD.to_owned() + &above.iter().rev().join("");
        let [before, after] = [old, new].map(|lines| format!("{above}{lines}{below}"));
        if !above.ends_with('\n') || clues_of(&before)? != clues_of(&after)? {
            return None;
        }
        let Masked { text, gaps, passages, ignored } = mask(&after, Language::Nir);
        let own = above.len()..above.len() + new.len();
        let is_joined = [own.start, own.end].iter().any(|&at| text.as_bytes()[at - 1] != b'\n');
        (!is_joined && gaps.is_empty() && passages.is_empty() && ignored.is_empty()).then(|| Self {
            span: start..start + old.len(),
            text: new.to_owned(),
            masked: text[own].to_owned(),
        })
    }
}

/// The bytes in the leading pieces that are equal.
pub(crate) fn shared_length<T: AsRef<[u8]> + PartialEq>(
    a: impl Iterator<Item = T>,
    b: impl Iterator<Item = T>,
) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(piece, _)| piece.as_ref().len()).sum()
}

/// The lines up to the first that is not blank.
fn through_code<'a>(lines: impl Iterator<Item = RopeSlice<'a>>) -> Option<Vec<String>> {
    let lines = lines.take(MOST_BLANKS).take_while(|line| line.len_bytes() <= Replacement::LONGEST);
    let lines = lines.map(String::from).take_while_inclusive(|line| is_blank(line)).collect_vec();
    (!is_blank(lines.last()?)).then_some(lines)
}

fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}

fn kind_of(line: &str) -> Option<Kind> {
    Some(nir::classify(line.trim_ascii().as_bytes())?.0)
}

/// Whether the line is a statement of a function's body, whatever stands above it.
fn ends_statement(line: &str) -> bool {
    match kind_of(line) {
        Some(Kind::Def(_) | Kind::Block) => true,
        // At the margin it may be the rest of a wrapped line.
        Some(Kind::Instruction) => line.starts_with("  ") || line.starts_with('\t'),
        _ => false,
    }
}

fn are_instructions(lines: &str) -> bool {
    let is_code =
        |line| matches!(kind_of(line), Some(Kind::Def(_) | Kind::Instruction | Kind::Comment));
    (lines.is_empty() || lines.ends_with('\n'))
        && lines.split(['\n', '\r']).all(|line| is_blank(line) || is_code(line))
}

/// What a text gives away, if it is one dump with nothing around or between its lines.
fn clues_of(text: &str) -> Option<Clues> {
    let regions = Scanner::default().feed_last(text.as_bytes());
    let region = regions.into_iter().exactly_one().ok()?;
    (region.span == (0..text.len()) && !region.is_ragged).then_some(region.clues)
}
