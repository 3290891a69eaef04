//! Groups lines into regions.
//!
//! A header always starts a region, so a scan may begin at any header and gives what a scan from
//! the top would. Without one, a line that is surely code starts a fragment. A region ends at its
//! last line of code: before the next header, before other text once its braces have closed,
//! before a long run of other text, or where an excerpt defines a value a second time.

use super::cursor::Cursor;
use super::line::{Evidence, Kind, Line, Recognizer};
use super::lines::{Oddities, blank_invisibles, lines};
use super::open::Open;
use super::skim::{self, Sieve};
use super::title::Candidate;
use super::{Language, Region, nir};
use nir_ir::Surroundings;

/// A shorter text is not worth a second thread.
const PARALLEL_BYTES: usize = 128 << 10;

/// Finds regions in a text that comes in pieces.
#[derive(Debug)]
pub struct Scanner {
    is_opcode: fn(&str) -> bool,
    offset: usize,
    line: usize,
    recognizer: Recognizer,
    title: Candidate,
    /// Starts at a line such as `loop {` or `FRAG`, which counts only if code follows at once.
    tentative: Option<Open>,
    open: Option<Open>,
    found: Vec<Region>,
}

impl Scanner {
    /// `is_opcode` tells NIR that was written by hand from look-alikes.
    pub fn new(is_opcode: fn(&str) -> bool) -> Self {
        Self::starting_at(0, 0, is_opcode)
    }

    /// A scanner for the rest of a text, from the first line of a dump that has a header.
    pub(crate) fn starting_at(offset: usize, line: usize, is_opcode: fn(&str) -> bool) -> Self {
        Self {
            is_opcode,
            offset,
            line,
            recognizer: Recognizer::default(),
            title: Candidate::default(),
            tentative: None,
            open: None,
            found: Vec::new(),
        }
    }

    /// Scans the next piece, which must consist of whole lines. Gives the regions that ended.
    pub fn feed(&mut self, text: &[u8]) -> impl Iterator<Item = Region> {
        self.scan(text);
        self.found.drain(..)
    }

    /// Scans the piece that ends the text. Gives all regions that have not been given yet.
    pub(crate) fn feed_last(mut self, text: &[u8]) -> Vec<Region> {
        self.scan(text);
        self.close();
        self.found
    }

    /// Scans the two halves of a long text at once, if a header stands near its middle.
    fn scan(&mut self, text: &[u8]) {
        let Some(header) =
            (text.len() >= PARALLEL_BYTES).then(|| header_near_middle(text)).flatten()
        else {
            return self.scan_lines(text);
        };
        let start = self.offset + header.start;
        let mut rest = Self::starting_at(start, 0, self.is_opcode);
        rayon::join(|| self.scan(&text[..header.end]), || rest.scan(&text[header.start..]));

        let ours = self.open.as_ref().map(|open| &open.region);
        let theirs = rest.found.first_mut().or(rest.open.as_mut().map(|open| &mut open.region));
        let is_header = |region: &Region| region.span.start == start && region.has_header;
        let (Some(ours), Some(theirs)) =
            (ours.filter(|ours| is_header(ours)), theirs.filter(|theirs| is_header(theirs)))
        else {
            return self.scan_lines(&text[header.end..]);
        };
        (theirs.title, theirs.pass) = (ours.title.clone(), ours.pass.clone());
        rest.move_down(ours.line);
        self.found.append(&mut rest.found);
        *self = Self { found: std::mem::take(&mut self.found), ..rest };
    }

    fn move_down(&mut self, lines: usize) {
        self.line += lines;
        self.found.iter_mut().for_each(|region| region.line += lines);
        self.open.iter_mut().chain(&mut self.tentative).for_each(|open| open.move_down(lines));
    }

    fn scan_lines(&mut self, text: &[u8]) {
        let (mut sieve, mut oddities) = (Sieve::new(text), Oddities::default());
        let (mut visible, mut skimmed) = (Vec::new(), None);
        for span in lines(text) {
            let line = &text[span.clone()];
            if let Some(kind) = self.skim_code(line) {
                skimmed = Some((kind, line));
            } else if self.open.is_none()
                && self.tentative.is_none()
                && !sieve.may_start_region(span.clone())
                && !oddities.any_in(text, &span)
            {
                self.title.offer(line);
            } else {
                self.remember(skimmed.take());
                if oddities.any_in(text, &span) {
                    line.clone_into(&mut visible);
                    blank_invisibles(&mut visible);
                    self.scan_line(&visible);
                } else {
                    self.scan_line(line);
                }
            }
            self.offset += span.len();
            self.line += 1;
        }
        self.remember(skimmed);
    }

    /// The least offset at which a region that has not been given yet can start.
    pub fn earliest_start(&self) -> usize {
        let first = self.open.as_ref().or(self.tentative.as_ref());
        first.map_or(self.offset, |open| open.region.span.start)
    }

    /// Ends the text, and gives the region that was still open.
    pub fn finish(self) -> Option<Region> {
        self.open.map(|open| open.region)
    }

    /// Takes a line that plainly goes on with the open dump.
    fn skim_code(&mut self, line: &[u8]) -> Option<Kind> {
        let open = self.open.as_mut().filter(|open| open.is_running())?;
        let kind = match &self.recognizer {
            _ if self.tentative.is_some() => None,
            recognizer if recognizer.expects_plain_code() => skim::plain_code(line),
            recognizer if recognizer.expects_plain_field() => skim::plain_field(line),
            _ => None,
        }?;
        open.add_code(kind, self.offset + line.len());
        Some(kind)
    }

    fn remember(&mut self, skimmed: Option<(Kind, &[u8])>) {
        if let Some((kind, line)) = skimmed {
            self.recognizer.remember(kind, line.trim_ascii_end());
        }
    }

    fn scan_line(&mut self, text: &[u8]) {
        let line = self.recognizer.recognize(text);
        if line.kind == Kind::Blank {
            self.recognizer.pass_over();
            if let Some(open) = &mut self.open {
                open.pass_over_blank();
            }
            return;
        }
        let is_sure = self.is_sure(text, &line);
        if let Some(tentative) = self.tentative.take() {
            let is_confirmed = line.kind.language() == Some(tentative.region.language)
                && !matches!(line.kind, Kind::TgsiStage | Kind::Header)
                && (is_sure || line.kind != Kind::Loop && tentative.region.has_header);
            if is_confirmed {
                self.close();
                self.open = Some(tentative);
            } else {
                match &self.open {
                    Some(open) => self.recognizer.language = Some(open.region.language),
                    None => self.recognizer = Recognizer::default(),
                }
            }
        }
        if self.open.as_ref().is_some_and(|open| open.takes(text, &line, is_sure, &self.recognizer))
        {
            return self.extend(text, &line);
        }
        // A sketch may start with an opcode that its author is proposing.
        let is_sketch = matches!(line.kind, Kind::Def(_))
            && !is_sure
            && self.open.is_none()
            && text[line.content.clone()].starts_with(b"ssa_");
        if is_sketch || matches!(line.kind, Kind::TgsiStage | Kind::Loop) {
            let mut tentative = Open::new(self.region_at(text, &line));
            tentative.add(text, &line, self.offset + text.len());
            self.tentative = Some(tentative);
            self.recognizer.accept(text, &line);
            self.title.offer(text);
        } else if is_sure {
            self.close();
            self.open = Some(Open::new(self.region_at(text, &line)));
            self.extend(text, &line);
        } else {
            self.pass_over(text);
        }
    }

    /// Whether the line is code even with no code around it.
    fn is_sure(&self, text: &[u8], line: &Line) -> bool {
        match line.evidence {
            Evidence::Weak => false,
            Evidence::Opcode => nir::opcode(&text[line.content.clone()])
                .is_some_and(|opcode| str::from_utf8(opcode).is_ok_and(self.is_opcode)),
            Evidence::Clear | Evidence::Strong => true,
        }
    }

    fn region_at(&self, text: &[u8], line: &Line) -> Region {
        let (title, pass) = self.title.resolve(&text[..line.content.start]);
        let has_header = matches!(line.kind, Kind::Header | Kind::TgsiStage | Kind::TgsiShader);
        let mut at = Cursor(&text[line.content.clone()]);
        at.attempt(|at| at.eat("shader:").and_then(|()| at.skip().eat("MESA_SHADER_")));
        let stage = at.word().filter(|_| has_header);
        Region {
            language: line.kind.language().unwrap_or(Language::Nir),
            span: self.offset..self.offset,
            line: self.line,
            has_header,
            stage: stage.map(|word| String::from_utf8_lossy(word).to_uppercase().into()),
            name: None,
            title,
            pass,
            around: Surroundings::default(),
        }
    }

    fn extend(&mut self, text: &[u8], line: &Line) {
        let Some(mut open) = self.open.take() else {
            return;
        };
        if open.is_in_gap() {
            open.mark_gap(self.region_at(text, line));
        }
        if let Kind::Def(def) = line.kind
            && open.is_redefined_by(def, &text[..line.content.start])
        {
            if !open.has_gap_since(def) {
                open.mark_gap(self.region_at(text, line));
            }
            self.found.extend(open.split_at_gap());
        }
        open.add(text, line, self.offset + text.len());
        self.open = Some(open);
        self.recognizer.accept(text, line);
        self.title.clear();
    }

    fn pass_over(&mut self, text: &[u8]) {
        self.title.offer(text);
        self.recognizer.pass_over();
        if self.open.as_mut().is_some_and(Open::pass_over_prose) {
            self.close();
        }
        if self.open.is_none()
            && (self.recognizer.language.is_some() || self.recognizer.has_prefix())
        {
            self.recognizer = Recognizer::default();
        }
    }

    fn close(&mut self) {
        self.found.extend(self.open.take().map(|open| open.region));
    }
}

/// The first line in the third quarter of a text that seems to be a header of NIR.
fn header_near_middle(text: &[u8]) -> Option<std::ops::Range<usize>> {
    let middle = text.len() / 2;
    let found =
        middle + memchr::memmem::find(&text[middle..middle + middle / 2], b"shader: MESA_SHADER_")?;
    let start = memchr::memrchr2(b'\n', b'\r', &text[..found])? + 1;
    let end = start + lines(&text[start..]).next()?.end;
    (start > middle / 2 && end < middle + middle / 2).then_some(start..end)
}
