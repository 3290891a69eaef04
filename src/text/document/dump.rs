//! One dump of a document, read when it is first asked for.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nir_ir::Surroundings;

use super::{Document, Shift};
use crate::log::{self, Language, Masked, Region};
use crate::read::{Reading, read_dump};

/// A region of a document. Spans in what is read from it count from the region's start.
#[derive(Clone, Debug)]
pub struct Dump {
    pub region: Region,
    content: Arc<Content>,
}

/// What all snapshots share for as long as a dump's text stays the same.
#[derive(Debug)]
struct Content {
    id: u64,
    /// Held while reading, so that two requests do the work once.
    reading: Mutex<Option<Arc<Reading>>>,
    /// The newest reading of this text or an earlier one. An edit takes it without waiting.
    latest: Mutex<Option<Arc<Reading>>>,
}

/// The cells hold whole values only, so a panic leaves nothing half done.
fn lock<T>(cell: &Mutex<T>) -> MutexGuard<'_, T> {
    cell.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Dump {
    pub(super) fn new(region: Region) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self {
            region,
            content: Arc::new(Content { id, reading: Mutex::default(), latest: Mutex::default() }),
        }
    }

    /// Takes what still holds of the dumps that stood here before an edit.
    pub(super) fn succeed(&mut self, old: &[Self], edited: &Range<usize>, shift: Shift) {
        let span = &self.region.span;
        let is_before = span.end <= edited.start;
        let is_after = span.start >= edited.end.wrapping_add(shift.bytes);
        let back = Shift { bytes: shift.bytes.wrapping_neg(), lines: 0 };
        let old_span = if is_after && !is_before { back.span(span) } else { span.clone() };
        let last = old.partition_point(|dump| dump.region.span.start <= old_span.start);
        let inside = old[..last].last().filter(|dump| dump.region.span.end > old_span.start);
        let Some(earlier) = inside.or(old.get(last)) else { return };
        let as_before = Region { span: old_span, line: earlier.region.line, ..self.region.clone() };
        if (is_before || is_after) && earlier.region == as_before {
            self.content = earlier.content.clone();
        } else {
            *lock(&self.content.latest) = lock(&earlier.content.latest).clone();
        }
    }

    /// A change of what the log says makes it another dump, though its lines need no new parse.
    pub(super) fn set_surroundings(&mut self, around: Surroundings) {
        if self.region.around != around {
            let latest = lock(&self.content.latest).clone();
            *self = Self::new(Region { around, ..std::mem::take(&mut self.region) });
            *lock(&self.content.latest) = latest;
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
        self.content.id
    }

    /// Frees what was read, in every snapshot. It is read again when it is next asked for.
    pub fn forget(&self) {
        *lock(&self.content.latest) = None;
        *lock(&self.content.reading) = None;
    }
}

impl Document {
    /// The text of a dump of this snapshot, with its prefixes.
    pub fn text_of(&self, dump: &Dump) -> Cow<'_, str> {
        self.rope.byte_slice(dump.region.span.clone()).into()
    }

    /// The text of a dump of this snapshot, as a clean dump.
    pub fn masked(&self, dump: &Dump) -> Masked {
        log::mask(&self.text_of(dump), dump.region.language)
    }

    /// Reads a dump of this snapshot as NIR, unless that was done before. Two tasks of the thread
    /// pool must not ask for the same dump, as reading waits for that pool.
    pub fn read(&self, dump: &Dump) -> Arc<Reading> {
        let mut reading = lock(&dump.content.reading);
        let read = || {
            let earlier = lock(&dump.content.latest).clone();
            let new = Arc::new(read_dump(
                &self.text_of(dump),
                &dump.region,
                self.release,
                earlier.as_deref(),
            ));
            *lock(&dump.content.latest) = Some(new.clone());
            // Freeing a large IR takes as long as a step of reading one.
            earlier.into_iter().for_each(|earlier| rayon::spawn(|| drop(earlier)));
            new
        };
        reading.get_or_insert_with(read).clone()
    }
}
