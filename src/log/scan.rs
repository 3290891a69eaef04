//! Groups lines into regions.
//!
//! A header always starts a region, so a scan may begin at any header and gives what a scan from
//! the top would. Without one, a line that is surely code starts a fragment. A region ends at its
//! last line of code: before the next header, before other text once its braces have closed,
//! before a long run of other text, or where an excerpt defines a value a second time.

use std::mem;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::cursor::Cursor;
use super::line::{Evidence, Kind, Line, Recognizer};
use super::title::Candidate;
use super::{Language, Region, nir, prefix};

/// How many lines of other text may stand inside a region.
const LONGEST_GAP: usize = 12;
/// The same in a header, where a label may be any passage of text.
const LONGEST_HEADER_GAP: usize = 200;
/// The same before a line that could as well be another language's, such as `}`.
const LONGEST_GAP_BEFORE_WEAK: usize = 2;

/// In a function, a value that is defined again later than this after a gap starts no new excerpt.
const DEFS_AFTER_GAP: usize = 4;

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

/// A region whose end is not yet known.
#[derive(Debug)]
struct Open {
    region: Region,
    last: Kind,
    depth: isize,
    /// Lines of prose since the last line of code.
    prose: usize,
    after_blank: bool,
    has_impl: bool,
    /// So far every line is on the old side of a diff.
    all_removed: bool,
    /// The values defined so far. A dump with a header lists them in `later_defs` until a gap.
    defs: FxHashSet<u32>,
    /// The values defined since the last gap.
    later_defs: Vec<u32>,
    last_gap: Option<Gap>,
}

/// A place where a region may turn out to have ended.
#[derive(Debug)]
struct Gap {
    /// The end of the code before it.
    end: usize,
    /// The region that would start after it.
    next: Region,
    /// The nesting before it.
    depth: isize,
}

impl Scanner {
    /// `is_opcode` tells NIR that was written by hand from look-alikes.
    pub fn new(is_opcode: fn(&str) -> bool) -> Self {
        Self::starting_at(0, 0, is_opcode)
    }

    /// A scanner for the rest of a text, from the first line of a dump that has a header.
    pub fn starting_at(offset: usize, line: usize, is_opcode: fn(&str) -> bool) -> Self {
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
        let mut visible = Vec::new();
        for span in super::mask::lines(text) {
            let mut line = &text[span.clone()];
            if prefix::has_invisibles(line) {
                line.clone_into(&mut visible);
                prefix::blank_invisibles(&mut visible);
                line = &visible;
            }
            self.scan_line(line);
            self.offset += span.len();
            self.line += 1;
        }
        self.found.drain(..)
    }

    /// Ends the text, and gives the region that was still open.
    pub fn finish(self) -> Option<Region> {
        self.open.map(|open| open.region)
    }

    fn scan_line(&mut self, text: &[u8]) {
        let line = self.recognizer.recognize(text);
        if line.kind == Kind::Blank {
            self.recognizer.pass_over();
            if let Some(open) = &mut self.open {
                open.after_blank = true;
            }
            return;
        }
        let is_sure = self.is_sure(text, &line);
        if let Some(tentative) = self.tentative.take() {
            let is_confirmed = line.kind.language() == Some(tentative.region.language)
                && line.kind != Kind::TgsiStage
                && (is_sure || line.kind != Kind::Loop && tentative.region.has_header);
            if is_confirmed {
                self.close();
                self.open = Some(tentative);
            } else {
                self.recognizer.language = self.open.as_ref().map(|open| open.region.language);
            }
        }
        if self.open.as_ref().is_some_and(|open| open.takes(text, &line, is_sure, &self.recognizer))
        {
            return self.extend(text, &line);
        }
        match line.kind {
            Kind::TgsiStage | Kind::Loop => {
                let mut tentative = Open::new(self.region_at(text, &line));
                tentative.add(text, &line, self.offset + text.len());
                self.tentative = Some(tentative);
                self.recognizer.accept(text, &line);
                self.title.offer(text);
            }
            _ if is_sure => {
                self.close();
                self.open = Some(Open::new(self.region_at(text, &line)));
                self.extend(text, &line);
            }
            _ => self.pass_over(text),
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
        }
    }

    fn extend(&mut self, text: &[u8], line: &Line) {
        let Some(mut open) = self.open.take() else {
            return;
        };
        if open.prose > 0 || open.after_blank && !open.is_structured() {
            open.mark_gap(self.region_at(text, line));
        }
        if let Kind::Def(def) = line.kind
            && open.is_redefined_by(def, &text[..line.content.start])
        {
            if open.last_gap.is_none() || open.later_defs.contains(&def) {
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
        if let Some(open) = &mut self.open {
            open.prose += 1;
            if open.is_over() {
                self.close();
            }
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

impl Open {
    fn new(region: Region) -> Self {
        Self {
            region,
            last: Kind::Blank,
            depth: 0,
            prose: 0,
            after_blank: false,
            has_impl: false,
            all_removed: true,
            defs: FxHashSet::default(),
            later_defs: Vec::new(),
            last_gap: None,
        }
    }

    /// Whether this is more than a few loose instructions.
    fn is_structured(&self) -> bool {
        self.region.has_header || self.has_impl
    }

    /// Whether the last line could be the dump's last.
    fn is_closed(&self) -> bool {
        match self.last {
            Kind::End | Kind::Note | Kind::ErrorCount => self.depth <= 0 && self.has_impl,
            Kind::TgsiEnd => true,
            _ => false,
        }
    }

    fn is_over(&self) -> bool {
        let longest = match self.last {
            _ if self.is_closed() => 0,
            Kind::Header | Kind::Field => LONGEST_HEADER_GAP,
            Kind::Tgsi | Kind::TgsiShader if !self.region.has_header => 1,
            _ => LONGEST_GAP,
        };
        self.prose > longest
    }

    /// Whether a line goes on with this region.
    fn takes(&self, text: &[u8], line: &Line, is_sure: bool, recognizer: &Recognizer) -> bool {
        let is_adjacent = self.prose == 0 && !self.after_blank;
        match line.kind {
            Kind::Prose | Kind::Header | Kind::TgsiStage | Kind::TgsiShader => false,
            Kind::Elision => self.prose == 0 && !self.is_closed(),
            kind if kind.language() != Some(self.region.language) => false,
            Kind::Tgsi if self.is_closed() => {
                is_adjacent && starts_subroutine(&text[line.content.clone()])
            }
            Kind::Declaration | Kind::Note | Kind::ErrorCount if self.is_closed() => true,
            Kind::Impl => self.prose == 0 || !self.has_impl && self.region.has_header,
            _ if self.is_closed() => is_adjacent && !line.has_new_prefix,
            // One instruction after a message stands alone.
            _ if is_sure => {
                self.is_structured()
                    || is_adjacent && !line.has_new_prefix
                    || recognizer.has_same_writer(text, line)
                    || prefix::is_usual(&text[..line.content.start])
            }
            _ if self.is_structured() => {
                self.prose <= LONGEST_GAP_BEFORE_WEAK || line.kind == Kind::Field
            }
            Kind::Def(_) => is_adjacent,
            _ => self.prose == 0 || self.depth > 0 && self.prose <= LONGEST_GAP_BEFORE_WEAK,
        }
    }

    fn forget_defs(&mut self) {
        (self.defs, self.last_gap) = Default::default();
        self.later_defs.clear();
    }

    fn mark_gap(&mut self, next: Region) {
        self.defs.extend(self.later_defs.drain(..));
        self.last_gap = Some(Gap { end: self.region.span.end, next, depth: self.depth });
    }

    /// Whether a definition repeats one in a way that only a new excerpt explains. Inside a
    /// function, it is more likely a mistake unless it comes soon after a gap.
    fn is_redefined_by(&self, def: u32, prefix: &[u8]) -> bool {
        let is_after_gap = self.last_gap.is_some()
            && self.later_defs.len() < DEFS_AFTER_GAP
            && !self.later_defs.contains(&def);
        (is_after_gap || !self.is_structured())
            && self.defs.contains(&def)
            && self.all_removed == prefix::is_removal(prefix)
    }

    /// Goes on as the region after the last gap, and gives the one before it.
    fn split_at_gap(&mut self) -> Option<Region> {
        let Gap { end, next, depth } = self.last_gap.take()?;
        let later_defs = mem::take(&mut self.later_defs);
        let (defs, depth) = (later_defs.iter().copied().collect(), self.depth - depth);
        let ended = mem::replace(
            self,
            Self { defs, later_defs, depth, all_removed: self.all_removed, ..Self::new(next) },
        )
        .region;
        Some(Region { span: ended.span.start..end, ..ended })
    }

    fn add(&mut self, text: &[u8], line: &Line, end: usize) {
        self.region.span.end = end;
        (self.prose, self.after_blank) = (0, false);
        let is_removed = line.content.start > 0 && prefix::is_removal(&text[..line.content.start]);
        if is_removed && !self.all_removed {
            return;
        }
        if !is_removed
            && line.kind != Kind::Elision
            && mem::take(&mut self.all_removed)
            && self.last != Kind::Blank
        {
            self.forget_defs();
        }
        self.last = line.kind;
        match line.kind {
            Kind::Impl => {
                (self.depth, self.has_impl) = (1, true);
                self.forget_defs();
            }
            Kind::If | Kind::Loop => self.depth += 1,
            Kind::End => self.depth -= 1,
            Kind::Def(def) => {
                self.later_defs.push(def);
                if !self.region.has_header {
                    self.defs.insert(def);
                }
            }
            Kind::Field => {
                if let Some(name) = text[line.content.clone()].strip_prefix(b"name:") {
                    self.region.name = Some(SmolStr::new(String::from_utf8_lossy(name).trim()));
                }
            }
            _ => {}
        }
    }
}

fn starts_subroutine(text: &[u8]) -> bool {
    super::cursor::contains(text, "BGNSUB")
}
