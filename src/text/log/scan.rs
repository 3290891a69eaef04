//! Finds the regions of a text that comes in pieces.
//!
//! Each line goes to the [`Writer`] of its thread. A region is given once the next has begun, since
//! the text between them holds clues to it. A scan may begin at any header that
//! [stands alone](Region::stands_alone), and gives from there on what a scan from the top would.

use std::ops::Range;

use super::invisible::{Oddities, blank_invisibles};
use super::lines::lines;
use super::skim::Sieve;
use super::writer::{Shared, Writer};
use super::{Clues, Region, clues, prefix};

/// A shorter text is not worth a second thread.
const PARALLEL_BYTES: usize = 128 << 10;

/// A thread's dump ends after this many lines of other threads.
const LONGEST_SILENCE: usize = 100_000;

/// How many threads may be in the middle of a dump.
const MOST_WRITERS: usize = 64;

/// Finds regions in a text that comes in pieces.
#[derive(Debug)]
pub struct Scanner {
    log: Shared,
    writer: Writer,
    /// The other writers that are in the middle of something, each with its last line, oldest first.
    waiting: Vec<(usize, Writer)>,
}

impl Default for Scanner {
    fn default() -> Self {
        Self::starting_at(0, 0)
    }
}

impl Scanner {
    /// A scanner for the rest of a text, from the first line of a dump that stands alone.
    pub(crate) fn starting_at(offset: usize, line: usize) -> Self {
        let log = Shared {
            offset,
            line,
            is_crowded: false,
            registers_are_foreign: false,
            stated: Clues::default(),
            found: Vec::new(),
        };
        Self { log, writer: Writer::default(), waiting: Vec::new() }
    }

    /// Scans the next piece, which must consist of whole lines. Gives the regions of which no more
    /// is to be learnt, by their starts. A [`Stretch`](super::Stretch) has their surroundings.
    pub fn feed(&mut self, text: &[u8]) -> impl Iterator<Item = Region> {
        self.scan(text);
        let start = self.unfinished_start();
        let before = self.log.found.partition_point(|region| region.span.start < start);
        let has_next = self.writers().any(|writer| writer.open.is_some());
        let ready = if has_next { before } else { before.min(self.log.found.len().max(1) - 1) };
        self.log.found.drain(..ready)
    }

    /// Scans the piece that ends the text. Gives all regions that have not been given yet.
    pub fn feed_last(mut self, text: &[u8]) -> Vec<Region> {
        self.scan(text);
        self.writer.close(&mut self.log);
        self.waiting.iter_mut().for_each(|(_, writer)| writer.close(&mut self.log));
        if let Some(last) = self.log.found.last_mut() {
            last.clues.add(self.log.stated);
        }
        self.log.found
    }

    /// Whether some of these bytes may belong to a region that has not been given yet.
    pub fn needs(&self, span: &Range<usize>) -> bool {
        let overlaps = |own: &Range<usize>| own.start < span.end && span.start < own.end;
        span.end > self.unfinished_start() || self.log.found.iter().any(|it| overlaps(&it.span))
    }

    fn writers(&self) -> impl Iterator<Item = &Writer> {
        self.waiting.iter().map(|(_, writer)| writer).chain([&self.writer])
    }

    /// The least offset at which a region that has not ended can start.
    fn unfinished_start(&self) -> usize {
        self.writers().filter_map(Writer::start).min().unwrap_or(self.log.offset)
    }

    /// Scans the two halves of a long text at once, if a header stands near its middle.
    fn scan(&mut self, text: &[u8]) {
        let Some(header) =
            (text.len() >= PARALLEL_BYTES).then(|| header_near_middle(text)).flatten()
        else {
            return self.scan_lines(text);
        };
        let start = self.log.offset + header.start;
        let mut rest = Self::starting_at(start, 0);
        rayon::join(|| self.scan(&text[..header.end]), || rest.scan(&text[header.start..]));

        let is_header = |region: &Region| region.span.start == start && region.stands_alone();
        let ours = self.writer.open.as_ref().map(|open| &open.region).filter(|it| is_header(it));
        let (Some(ours), Some(theirs)) = (ours, rest.regions_mut().find(|it| is_header(it))) else {
            return self.scan_lines(&text[header.end..]);
        };
        theirs.take_heading_of(ours);
        rest.move_down(ours.line);
        self.log.found.append(&mut rest.log.found);
        rest.log.found = std::mem::take(&mut self.log.found);
        *self = rest;
    }

    /// The regions that have begun and have not been given.
    fn regions_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Region> {
        let writers = self.waiting.iter_mut().map(|(_, writer)| writer).chain([&mut self.writer]);
        let open = writers.filter_map(|writer| Some(&mut writer.open.as_mut()?.region));
        self.log.found.iter_mut().chain(open)
    }

    fn move_down(&mut self, lines: usize) {
        self.log.line += lines;
        self.log.found.iter_mut().for_each(|region| region.line += lines);
        self.waiting.iter_mut().for_each(|(last_line, _)| *last_line += lines);
        for writer in self.waiting.iter_mut().map(|(_, writer)| writer).chain([&mut self.writer]) {
            writer.open.iter_mut().chain(&mut writer.tentative).for_each(|it| it.move_down(lines));
        }
    }

    fn scan_lines(&mut self, text: &[u8]) {
        let (mut sieve, mut oddities) = (Sieve::new(text), Oddities::default());
        let (mut visible, mut skimmed) = (Vec::new(), None);
        for span in lines(text) {
            let line = &text[span.clone()];
            if let Some(kind) = self.writer.skim_code(line, self.log.offset) {
                skimmed = Some((kind, line));
            } else {
                self.writer.remember(skimmed.take());
                let is_odd = oddities.any_in(text, &span);
                if is_odd {
                    line.clone_into(&mut visible);
                    blank_invisibles(&mut visible);
                }
                let line = if is_odd { &visible[..] } else { line };
                self.turn_to(prefix::thread_of(line));
                if self.writer.start().is_none() && !is_odd && !sieve.may_matter(span.clone()) {
                    self.writer.title.offer(line);
                } else if self.writer.scan_line(line, &mut self.log) && clues::WORDS.is_match(line)
                {
                    self.note_other_text(line);
                }
            }
            self.log.offset += span.len();
            self.log.line += 1;
        }
        self.writer.remember(skimmed);
    }

    /// Makes the writer of `thread` the current one.
    #[inline]
    fn turn_to(&mut self, thread: Option<u32>) {
        if thread != self.writer.thread {
            let own = self.waiting.iter().position(|(_, writer)| writer.thread == thread);
            let new = own.map_or_else(|| Writer::new(thread), |index| self.waiting.remove(index).1);
            let old = std::mem::replace(&mut self.writer, new);
            if old.start().is_some() || old.title.is_promising() {
                self.waiting.push((self.log.line, old));
            }
        }
        if let Some((last_line, _)) = self.waiting.first()
            && (self.log.line - last_line > LONGEST_SILENCE || self.waiting.len() > MOST_WRITERS)
        {
            self.waiting.remove(0).1.close(&mut self.log);
        }
        self.log.is_crowded = !self.waiting.is_empty();
    }

    /// Takes the clues of a line between dumps. A version is stated for the dumps after it, and
    /// a backend prints about the dump before it.
    fn note_other_text(&mut self, line: &[u8]) {
        if let Some(version) = Clues::of_version(line) {
            self.log.stated = version;
        }
        let traces = Clues::of_traces(line);
        let open = self.writers().count();
        match self.regions_mut().rev().take(open + 1).max_by_key(|region| region.span.start) {
            Some(latest) => {
                latest.clues.add(traces);
                super::amd::note(latest, line);
            }
            None => self.log.stated.add(traces),
        }
    }
}

/// The first line in the third quarter of a text that seems to be a header of NIR.
fn header_near_middle(text: &[u8]) -> Option<Range<usize>> {
    let middle = text.len() / 2;
    let found =
        middle + memchr::memmem::find(&text[middle..middle + middle / 2], b"shader: MESA_SHADER_")?;
    let start = memchr::memrchr2(b'\n', b'\r', &text[..found])? + 1;
    let end = start + lines(&text[start..]).next()?.end;
    // Among threads, a header seldom stands alone, and the second half would be scanned twice.
    let is_single = prefix::thread_of(&text[start..end]).is_none();
    (is_single && start > middle / 2 && end < middle + middle / 2).then_some(start..end)
}
