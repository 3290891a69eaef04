//! Groups the lines of one writer into regions. A log that names no threads has one writer.
//!
//! A header always starts a region. Without one, a line that is surely code starts a fragment. A
//! region ends at its last line of code: before the next header, before other text once its braces
//! have closed, before a long run of other text, or where an excerpt starts its names afresh.

use super::cursor::Cursor;
use super::kind::{Evidence, Kind};
use super::line::{Line, Recognizer};
use super::open::Open;
use super::title::Candidate;
use super::{Clues, Language, Region, nir, skim};
use crate::releases::names::is_opcode;

/// How many lines may wait for one that shows them to be code.
const LONGEST_TENTATIVE: usize = 8;

/// What all writers of a log share.
#[derive(Debug)]
pub(super) struct Shared {
    /// Of the line that is being scanned.
    pub(super) offset: usize,
    pub(super) line: usize,
    /// Another writer is in the middle of something.
    pub(super) is_crowded: bool,
    /// A header, a backend's block or today's syntax was seen. Lines that name no SSA value are
    /// then a backend's own IR, however much they look like NIR's old registers.
    pub(super) registers_are_foreign: bool,
    /// What the log has stated since the last region began.
    pub(super) stated: Clues,
    /// The regions that have ended, by their starts.
    pub(super) found: Vec<Region>,
}

impl Shared {
    fn add(&mut self, region: Region) {
        let index = self.found.partition_point(|other| other.span.start < region.span.start);
        self.found.insert(index, region);
    }
}

#[derive(Debug, Default)]
pub(super) struct Writer {
    pub(super) thread: Option<u32>,
    recognizer: Recognizer,
    pub(super) title: Candidate,
    /// Starts at a line such as `loop {` or `FRAG`, which counts only if code follows at once.
    pub(super) tentative: Option<Open>,
    pub(super) open: Option<Open>,
    /// The last header came in the middle of another dump.
    is_interrupting: bool,
}

impl Writer {
    pub(super) fn new(thread: Option<u32>) -> Self {
        Self { thread, ..Self::default() }
    }

    /// Where the first of its regions that has not ended starts.
    pub(super) fn start(&self) -> Option<usize> {
        self.open.as_ref().or(self.tentative.as_ref()).map(|open| open.region.span.start)
    }

    /// Takes a line that plainly goes on with the open dump.
    #[inline]
    pub(super) fn skim_code(&mut self, line: &[u8], offset: usize) -> Option<Kind> {
        let open = self.open.as_mut().filter(|open| open.is_running())?;
        let kind = match &self.recognizer {
            _ if self.tentative.is_some() => None,
            recognizer if recognizer.expects_plain_code() => skim::plain_code(line),
            recognizer if recognizer.expects_plain_field() => skim::plain_field(line),
            _ => None,
        }?;
        open.add_code(kind, line.trim_ascii_end(), offset + line.len());
        Some(kind)
    }

    /// Catches up with the last line that was skimmed.
    pub(super) fn remember(&mut self, skimmed: Option<(Kind, &[u8])>) {
        if let Some((kind, line)) = skimmed {
            self.recognizer.remember(kind, line.trim_ascii_end());
        }
    }

    /// Tells whether the line is other text than a dump's.
    pub(super) fn scan_line(&mut self, text: &[u8], log: &mut Shared) -> bool {
        let line = self.recognizer.recognize(text);
        if line.kind == Kind::Blank {
            self.recognizer.pass_over();
            self.title.offer(b"");
            self.open.iter_mut().for_each(|open| open.pass_over_blank(&line));
            return false;
        }
        let is_sure = is_sure(text, &line, log);
        if self.settle_tentative(text, &line, is_sure, log) {
            return false;
        }
        if self.open.as_ref().is_some_and(|open| open.takes(text, &line, is_sure, &self.recognizer))
        {
            self.extend(text, &line, log);
            return false;
        }
        // A sketch may start with an opcode that its author is proposing.
        let is_sketch = matches!(line.kind, Kind::Def(_))
            && !is_sure
            && self.open.is_none()
            && text[line.content.clone()].starts_with(b"ssa");
        if is_sketch || matches!(line.kind, Kind::TgsiStage | Kind::Loop) {
            self.tentative = Some(Open::new(self.region_at(text, &line, log)));
            self.extend_tentative(text, &line, log);
        } else if is_sure {
            self.begin(Open::new(self.region_at(text, &line, log)), log);
            self.extend(text, &line, log);
        } else {
            self.pass_over(text, log);
            return true;
        }
        false
    }

    /// Opens the tentative region or drops it, unless the line is as doubtful and joins it.
    fn settle_tentative(
        &mut self,
        text: &[u8],
        line: &Line,
        is_sure: bool,
        log: &mut Shared,
    ) -> bool {
        let Some(tentative) = self.tentative.take() else { return false };
        let Region { language, has_header, line: first_line, .. } = tentative.region;
        let is_confirmed = line.kind.language() == Some(language)
            && !matches!(line.kind, Kind::TgsiStage | Kind::Header)
            && (is_sure || has_header);
        let is_structure = matches!(
            line.kind,
            Kind::Elision | Kind::Loop | Kind::End | Kind::Instruction | Kind::Comment
        );
        if is_confirmed {
            self.begin(tentative, log);
        } else if is_structure && !has_header && log.line - first_line < LONGEST_TENTATIVE {
            self.tentative = Some(tentative);
            self.extend_tentative(text, line, log);
            return true;
        } else if let Some(open) = &self.open {
            self.recognizer.language = Some(open.region.language);
        } else {
            self.recognizer = Recognizer::default();
        }
        false
    }

    fn extend_tentative(&mut self, text: &[u8], line: &Line, log: &Shared) {
        self.tentative.iter_mut().for_each(|open| open.add(text, line, log.offset + text.len()));
        self.recognizer.accept(text, line);
        self.title.offer(text);
    }

    fn region_at(&self, text: &[u8], line: &Line, log: &Shared) -> Region {
        let has_header = matches!(line.kind, Kind::Header | Kind::TgsiStage | Kind::TgsiShader);
        let mut at = Cursor(&text[line.content.clone()]);
        at.attempt(|at| at.eat("shader:").and_then(|()| at.skip().eat("MESA_SHADER_")));
        let stage = at.word().filter(|_| has_header);
        Region {
            language: line.kind.language().unwrap_or(Language::Nir),
            span: log.offset..log.offset,
            line: log.line,
            has_header,
            stage: stage.map(|word| String::from_utf8_lossy(word).to_uppercase().into()),
            thread: self.thread,
            may_overlap: log.is_crowded,
            is_interrupting: self.is_interrupting && !has_header,
            ..self.title.region(&text[..line.content.start])
        }
    }

    fn begin(&mut self, mut new: Open, log: &mut Shared) {
        if new.region.has_header {
            let is_nir = new.region.language == Language::Nir;
            let old = self.open.as_mut().filter(|old| is_nir && old.is_cut_short());
            self.is_interrupting = old.is_some();
            new.region.is_interrupting = old.is_some();
            old.into_iter().for_each(|old| old.region.is_interrupted = true);
            log.registers_are_foreign = true;
        }
        new.region.clues_before.add(std::mem::take(&mut log.stated));
        self.close(log);
        self.open = Some(new);
    }

    fn extend(&mut self, text: &[u8], line: &Line, log: &mut Shared) {
        let Some(mut open) = self.open.take() else {
            return;
        };
        open.region.is_ragged |= open.is_in_gap()
            || line.closes_quote
            || !text[..line.content.start].trim_ascii().is_empty();
        if open.is_in_gap() {
            open.mark_gap(self.region_at(text, line, log));
        }
        if let Kind::Def(def) = line.kind
            && open.is_restarted_by(def, &text[..line.content.start])
        {
            if !open.has_gap_since(def) {
                open.mark_gap(self.region_at(text, line, log));
            }
            open.split_at_gap().into_iter().for_each(|ended| log.add(ended));
        }
        log.registers_are_foreign |= text[line.content.clone()].contains(&b'%');
        open.add(text, line, log.offset + text.len());
        self.open = Some(open);
        self.recognizer.accept(text, line);
        self.title.clear();
    }

    fn pass_over(&mut self, text: &[u8], log: &mut Shared) {
        log.registers_are_foreign |=
            text.starts_with(b"block") && text.trim_ascii_end().ends_with(b"{");
        self.title.offer(text);
        self.recognizer.pass_over();
        if self.open.as_mut().is_some_and(Open::pass_over_prose) {
            self.close(log);
        }
        if self.open.is_none()
            && (self.recognizer.language.is_some() || self.recognizer.has_prefix())
        {
            self.recognizer = Recognizer::default();
        }
    }

    pub(super) fn close(&mut self, log: &mut Shared) {
        self.open.take().into_iter().for_each(|open| log.add(open.region));
    }
}

/// Whether the line is code even with no code around it.
fn is_sure(text: &[u8], line: &Line, log: &Shared) -> bool {
    match line.evidence {
        Evidence::Weak => false,
        Evidence::Registers if log.registers_are_foreign => false,
        Evidence::Registers | Evidence::Opcode => nir::opcode(&text[line.content.clone()])
            .is_some_and(|opcode| str::from_utf8(opcode).is_ok_and(is_opcode)),
        Evidence::Clear | Evidence::Strong => true,
    }
}
