//! The place of one dump in a document, and what it keeps through edits.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use nir_ir::Surroundings;
use ropey::RopeSlice;

use super::{Document, Shift};
use crate::log::{self, Language, Masked, Region, Replacement};
use crate::read::{Reading, read_dump};

/// A region of a document. Spans in what is read from it count from the region's start.
#[derive(Clone, Debug)]
pub struct Section {
    pub region: Region,
    id: u64,
    lineage: u64,
}

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Section {
    pub(super) fn new(region: Region) -> Self {
        let id = new_id();
        Self { region, id, lineage: id }
    }

    /// Makes it the next version of itself.
    pub(super) fn note_change(&mut self) {
        self.id = new_id();
    }

    /// Gives the dumps that were found after an edit what still holds of those that stood there.
    pub(super) fn succeed_all(new: &mut [Self], old: &[Self], edited: &Range<usize>, shift: Shift) {
        new.iter_mut().for_each(|dump| dump.succeed(old, edited, shift));
        // Of the parts of a dump that was split, the longest goes on with it.
        for parts in new.chunk_by_mut(|a, b| a.lineage == b.lineage) {
            let longest = (0..parts.len()).max_by_key(|&index| parts[index].region.span.len());
            let others = parts.iter_mut().enumerate().filter(|&(index, _)| Some(index) != longest);
            others.for_each(|(_, part)| part.lineage = new_id());
        }
    }

    fn succeed(&mut self, old: &[Self], edited: &Range<usize>, shift: Shift) {
        let span = &self.region.span;
        let is_before = span.end <= edited.start;
        let is_after = span.start >= edited.end.wrapping_add(shift.bytes);
        let back = Shift { bytes: shift.bytes.wrapping_neg(), lines: 0 };
        let old_span = if is_after && !is_before { back.span(span) } else { span.clone() };
        let last = old.partition_point(|dump| dump.region.span.start <= old_span.start);
        let inside = old[..last].last().filter(|dump| dump.region.span.end > old_span.start);
        let Some(earlier) = inside.or(old.get(last)) else { return };
        let as_before = Region { span: old_span, line: earlier.region.line, ..self.region.clone() };
        self.lineage = earlier.lineage;
        if (is_before || is_after) && earlier.region == as_before {
            self.id = earlier.id;
        }
    }

    /// A change of what the log says makes it another version, though its text is the same.
    pub(super) fn set_surroundings(&mut self, around: Surroundings) {
        if self.region.around != around {
            self.region.around = around;
            self.note_change();
        }
    }

    /// Whether the lines that make this a dump with a header all lie before an edit.
    pub(super) fn is_confirmed_before(&self, line: usize, offset: usize) -> bool {
        match self.region.language {
            Language::Nir => self.region.line < line,
            Language::Tgsi => self.region.span.end < offset,
        }
    }

    /// Equal for two dumps only if they have the same text. It outlasts edits elsewhere.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Equal for the versions of one dump. It outlasts edits of the dump too.
    pub fn lineage(&self) -> u64 {
        self.lineage
    }
}

impl Document {
    fn slice_of(&self, dump: &Section) -> RopeSlice<'_> {
        self.rope.byte_slice(dump.region.span.clone())
    }

    /// The text of a dump of this snapshot, with its prefixes.
    pub fn text_of(&self, dump: &Section) -> Cow<'_, str> {
        self.slice_of(dump).into()
    }

    /// The text of a dump of this snapshot, as a clean dump.
    pub fn masked(&self, dump: &Section) -> Masked {
        log::mask(&self.text_of(dump), dump.region.language)
    }

    /// Reads a dump of this snapshot as NIR.
    pub fn read(&self, dump: &Section) -> Reading {
        read_dump(&self.text_of(dump), &dump.region, self.release, None)
    }

    /// What turns `old`, the text of another version, into this dump, if that is a few instructions.
    pub fn replacement(&self, dump: &Section, old: &str) -> Option<Replacement> {
        let new = self.slice_of(dump);
        let head = common_head(new, old.as_bytes());
        let head = memchr::memrchr(b'\n', &old.as_bytes()[..head]).map_or(0, |end| end + 1);
        let tail = common_tail(new.byte_slice(head..), &old.as_bytes()[head..]);
        let shared = &old.as_bytes()[old.len() - tail..];
        let tail = memchr::memchr(b'\n', shared).map_or(0, |end| tail - end - 1);
        let lines = head..new.len_bytes() - tail;
        Replacement::new(&dump.region, new, lines, &old[head..old.len() - tail])
    }
}

/// How many bytes two texts share at their start.
fn common_head(new: RopeSlice, old: &[u8]) -> usize {
    let mut rest = old;
    for chunk in new.chunks().map(str::as_bytes) {
        let Some(after) = rest.strip_prefix(chunk) else {
            return old.len() - rest.len()
                + chunk.iter().zip(rest).take_while(|(a, b)| a == b).count();
        };
        rest = after;
    }
    old.len() - rest.len()
}

/// How many bytes two texts share at their end.
fn common_tail(new: RopeSlice, old: &[u8]) -> usize {
    let mut rest = old;
    for chunk in new.chunks_at_byte(new.len_bytes()).0.reversed().map(str::as_bytes) {
        let Some(before) = rest.strip_suffix(chunk) else {
            let pairs = chunk.iter().rev().zip(rest.iter().rev());
            return old.len() - rest.len() + pairs.take_while(|(a, b)| a == b).count();
        };
        rest = before;
    }
    old.len() - rest.len()
}
