//! A text that is being edited, and the dumps in it.
//!
//! An edit of a few instructions only stretches its dump. Any other scans again from the header
//! before it to the first header after it. A dump keeps its id unless its text or its surroundings
//! change, and its lineage even then, so that what is known of it can be kept or renewed.

mod section;

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use nir_ir::{Release, Surroundings};
use ropey::Rope;

pub use section::Section;

use crate::log::{self, Region, Replacement, Scanner};

/// How much is scanned at a time after an edit.
const PIECE_BYTES: usize = 16 << 10;

/// Enough of a line to hold its thread's id.
const PREFIX_BYTES: usize = 200;

/// The regions of a whole text, in order.
pub fn regions(text: &[u8]) -> impl Iterator<Item = Region> {
    let found = Scanner::default().feed_last(text);
    let all = log::surroundings(&found.iter().collect_vec());
    found.into_iter().zip(all).map(|(region, around)| Region { around, ..region })
}

/// A text with its dumps. A clone is a cheap snapshot, which later edits do not change.
#[derive(Clone, Debug, Default)]
pub struct Document {
    rope: Rope,
    dumps: Arc<Vec<Section>>,
    release: Option<Release>,
    /// Those of the log that the text was taken from.
    surroundings: Option<Surroundings>,
}

impl Document {
    /// Finds the dumps, and reads none of them yet.
    pub fn new(text: &str) -> Self {
        let scan = || regions(text.as_bytes()).map(Section::new).collect();
        // Only a large log repays a wait for the thread pool.
        let (rope, dumps) = match text.len() {
            ..=0xf_ffff => (Rope::from_str(text), scan()),
            _ => rayon::join(|| Rope::from_str(text), scan),
        };
        Self { rope, dumps: Arc::new(dumps), release: None, surroundings: None }
    }

    /// Sets the release that every dump is taken for, in place of its own.
    pub fn set_release(&mut self, release: Option<Release>) {
        if std::mem::replace(&mut self.release, release) != release {
            Arc::make_mut(&mut self.dumps).iter_mut().for_each(Section::note_change);
        }
    }

    /// Sets what every dump knows of its log, in place of what this text gives away.
    pub fn set_surroundings(&mut self, around: Surroundings) {
        let dumps = Arc::make_mut(&mut self.dumps);
        dumps.iter_mut().for_each(|dump| dump.set_surroundings(around.clone()));
        self.surroundings = Some(around);
    }

    /// The whole text.
    pub fn rope(&self) -> &Rope {
        &self.rope
    }

    /// By their starts. Those of two threads may overlap.
    pub fn dumps(&self) -> &[Section] {
        &self.dumps
    }

    /// The index of the dump that holds `offset`, or that ends the text there.
    pub fn dump_at(&self, offset: usize) -> Option<usize> {
        let holds = |&index: &usize| {
            let Region { span, thread, .. } = &self.dumps[index].region;
            let is_own = || {
                let line = self.rope.line(self.rope.byte_to_line(offset));
                log::thread_of(&line.bytes().take(PREFIX_BYTES).collect_vec()) == *thread
            };
            (offset < span.end || offset == span.end && offset == self.rope.len_bytes())
                && (thread.is_none() || is_own())
        };
        self.starting_by(offset).rfind(holds)
    }

    /// The indices of the dumps that `span` touches, with those between them.
    pub fn dumps_touched_by(&self, span: &Range<usize>) -> Range<usize> {
        let mut earlier = self.starting_by(span.start);
        let end = earlier.end;
        let first = earlier.find(|&index| self.dumps[index].region.span.end > span.start);
        first.unwrap_or(end)..self.starting_by(span.end).end.max(end)
    }

    /// The last dump that starts by `offset`, and the earlier ones that may reach as far.
    fn starting_by(&self, offset: usize) -> Range<usize> {
        let end = self.dumps.partition_point(|dump| dump.region.span.start <= offset);
        self.dumps[..end].iter().rposition(|dump| !dump.region.may_overlap).unwrap_or(0)..end
    }

    /// Replaces a range of bytes. A bound inside a character or past the end moves back to where
    /// one starts.
    pub fn edit(&mut self, range: Range<usize>, text: &str) {
        let old_len = self.rope.len_bytes();
        let [start, end] = [range.start, range.end.max(range.start)]
            .map(|byte| self.rope.byte_to_char(byte.min(old_len)));
        let range = self.rope.char_to_byte(start)..self.rope.char_to_byte(end);
        let old_lines = self.rope.len_lines();
        let touched = self.short_lines_around(&range);
        self.rope.remove(start..end);
        self.rope.insert(start, text);
        let shift = Shift {
            bytes: self.rope.len_bytes().wrapping_sub(old_len),
            lines: self.rope.len_lines().wrapping_sub(old_lines),
        };
        if touched.and_then(|(lines, old)| self.stretch(lines, &old, shift)).is_none() {
            self.rescan(range, shift);
        }
    }

    /// The whole lines that `span` touches, and their text.
    fn short_lines_around(&self, span: &Range<usize>) -> Option<(Range<usize>, String)> {
        let [first, last] = [span.start, span.end].map(|offset| self.rope.byte_to_line(offset));
        let lines = self.rope.line_to_byte(first)..self.rope.line_to_byte(last + 1);
        (lines.len() <= Replacement::LONGEST)
            .then(|| (lines.clone(), self.rope.byte_slice(lines).into()))
    }

    /// Moves the end of the dump that had the text `old` at `lines`, if nothing else can follow from
    /// the edit.
    fn stretch(&mut self, lines: Range<usize>, old: &str, shift: Shift) -> Option<()> {
        let index = self.starting_by(lines.start).last()?;
        let region = &self.dumps[index].region;
        let is_alone = !region.may_overlap
            && self.dumps.get(index + 1).is_none_or(|next| !next.region.may_overlap);
        if !is_alone || lines.end > region.span.end {
            return None;
        }
        let span = region.span.start..region.span.end.wrapping_add(shift.bytes);
        let lines = lines.start - span.start..lines.end.wrapping_add(shift.bytes) - span.start;
        Replacement::new(region, self.rope.byte_slice(span.clone()), lines, old)?;

        let (dump, later) = Arc::make_mut(&mut self.dumps)[index..].split_first_mut()?;
        dump.region.span = span;
        dump.note_change();
        shift.move_all(later);
        Some(())
    }

    fn rescan(&mut self, edited: Range<usize>, shift: Shift) {
        // The two lines that make a header of TGSI one must both lie before the edit.
        let edited_line = self.rope.byte_to_line(edited.start);
        let is_anchor = |dump: &Section| {
            dump.region.stands_alone() && dump.is_confirmed_before(edited_line, edited.start)
        };
        let before = self.dumps.partition_point(|dump| dump.region.span.start <= edited.start);
        let anchor = self.dumps[..before].iter().rposition(is_anchor);
        let first = anchor.unwrap_or(0);
        let (offset, line) = anchor.map_or((0, 0), |index| {
            (self.dumps[index].region.span.start, self.dumps[index].region.line)
        });

        let (mut found, mut resumed) = (Vec::new(), None);
        for region in self.regions_from(offset, line) {
            let old_start = region.span.start.wrapping_sub(shift.bytes);
            let is_past_edit =
                region.stands_alone() && region.span.start > edited.end.wrapping_add(shift.bytes);
            let same =
                self.dumps.binary_search_by_key(&old_start, |dump| dump.region.span.start).ok();
            resumed = same.filter(|&index| is_past_edit && self.dumps[index].region.stands_alone());
            found.push(region);
            if resumed.is_some() {
                break;
            }
        }
        if let (Some(old), Some(new)) =
            (anchor.map(|index| &self.dumps[index].region), found.first_mut())
        {
            new.take_heading_of(old);
        }

        let old_count = self.dumps.len();
        let replaced = first..resumed.map_or(old_count, |index| index + 1);
        let dumps = Arc::make_mut(&mut self.dumps);
        let old = dumps.splice(replaced.clone(), found.into_iter().map(Section::new)).collect_vec();
        let new = first..dumps.len() - (old_count - replaced.end);
        shift.move_all(&mut dumps[new.end..]);
        let is_alike =
            |(old, new): (&Section, &Section)| log::has_same_clues(&old.region, &new.region);
        if old.len() == new.len() && old.iter().zip(&dumps[new.clone()]).all(is_alike) {
            let pairs = dumps[new.clone()].iter_mut().zip(&old);
            pairs.for_each(|(dump, old)| dump.region.around.clone_from(&old.region.around));
        } else if let Some(around) = &self.surroundings {
            dumps.iter_mut().for_each(|dump| dump.set_surroundings(around.clone()));
        } else {
            let all = log::surroundings(&dumps.iter().map(|dump| &dump.region).collect_vec());
            dumps.iter_mut().zip(all).for_each(|(dump, around)| dump.set_surroundings(around));
        }
        Section::succeed_all(&mut dumps[new], &old, &edited, shift);
    }

    /// Scans lazily, from the start of a line.
    fn regions_from(&self, offset: usize, line: usize) -> impl Iterator<Item = Region> {
        let mut scanner = Some(Scanner::starting_at(offset, line));
        let mut chunks = self.rope.byte_slice(offset..).chunks().peekable();
        let mut piece = Vec::new();
        let batches = std::iter::from_fn(move || {
            let wanted = piece.len() + PIECE_BYTES;
            while let Some(chunk) = chunks.next_if(|_| piece.len() < wanted) {
                piece.extend_from_slice(chunk.as_bytes());
            }
            if chunks.peek().is_none() {
                return scanner.take().map(|scanner| scanner.feed_last(&piece));
            }
            let fresh = wanted - PIECE_BYTES;
            let whole = log::whole_lines(&piece[fresh..]).map_or(0, |length| fresh + length);
            let ended = scanner.as_mut()?.feed(&piece[..whole]).collect();
            piece.drain(..whole);
            Some(ended)
        });
        batches.flatten()
    }
}

/// How far an edit moves what follows it. The numbers wrap, to move back.
#[derive(Clone, Copy)]
struct Shift {
    bytes: usize,
    lines: usize,
}

impl Shift {
    fn span(self, span: &Range<usize>) -> Range<usize> {
        span.start.wrapping_add(self.bytes)..span.end.wrapping_add(self.bytes)
    }

    fn move_all(self, dumps: &mut [Section]) {
        for Section { region, .. } in dumps {
            (region.span, region.line) =
                (self.span(&region.span), region.line.wrapping_add(self.lines));
        }
    }
}
