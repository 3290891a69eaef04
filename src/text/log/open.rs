//! A region that is still growing, and the rules for which lines it takes.

use std::mem;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::line::{Kind, Line, Recognizer};
use super::{Region, prefix};

/// How many lines of other text may stand inside a region.
const LONGEST_GAP: usize = 12;
/// The same in a header, where a label may be any passage of text.
const LONGEST_HEADER_GAP: usize = 200;
/// The same before a line that could as well be another language's, such as `}`.
const LONGEST_GAP_BEFORE_WEAK: usize = 2;

/// In a function, a value that is defined again later than this after a gap starts no new excerpt.
const DEFS_AFTER_GAP: usize = 4;

/// Most dumps of a pass log have fewer values, and then their list never grows.
const USUAL_DEFS: usize = 256;

/// A region whose end is not yet known.
#[derive(Debug)]
pub(super) struct Open {
    pub(super) region: Region,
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

impl Open {
    pub(super) fn new(region: Region) -> Self {
        Self {
            region,
            last: Kind::Blank,
            depth: 0,
            prose: 0,
            after_blank: false,
            has_impl: false,
            all_removed: true,
            defs: FxHashSet::default(),
            later_defs: Vec::with_capacity(USUAL_DEFS),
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

    /// Whether the next line comes right after code, and no def of it could start a new excerpt.
    #[inline]
    pub(super) fn is_running(&self) -> bool {
        let is_past_gap = self.last_gap.is_none() || self.later_defs.len() >= DEFS_AFTER_GAP;
        self.region.has_header
            && self.prose == 0
            && !self.after_blank
            && is_past_gap
            && !self.is_closed()
    }

    pub(super) fn move_down(&mut self, lines: usize) {
        self.region.line += lines;
        self.last_gap.iter_mut().for_each(|gap| gap.next.line += lines);
    }

    pub(super) fn is_in_gap(&self) -> bool {
        self.prose > 0 || self.after_blank && !self.is_structured()
    }

    /// Whether a gap lies between the definition of a value and here.
    pub(super) fn has_gap_since(&self, def: u32) -> bool {
        self.last_gap.is_some() && !self.later_defs.contains(&def)
    }

    pub(super) fn pass_over_blank(&mut self) {
        self.after_blank = true;
    }

    /// Tells whether the region has ended with that.
    pub(super) fn pass_over_prose(&mut self) -> bool {
        self.prose += 1;
        let longest = match self.last {
            _ if self.is_closed() => 0,
            Kind::Header | Kind::Field => LONGEST_HEADER_GAP,
            Kind::Tgsi | Kind::TgsiShader if !self.region.has_header => 1,
            _ => LONGEST_GAP,
        };
        self.prose > longest
    }

    /// Whether a line goes on with this region.
    pub(super) fn takes(
        &self,
        text: &[u8],
        line: &Line,
        is_sure: bool,
        recognizer: &Recognizer,
    ) -> bool {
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

    pub(super) fn mark_gap(&mut self, next: Region) {
        self.defs.extend(self.later_defs.drain(..));
        self.last_gap = Some(Gap { end: self.region.span.end, next, depth: self.depth });
    }

    /// Whether a definition repeats one in a way that only a new excerpt explains. Inside a
    /// function, it is more likely a mistake unless it comes soon after a gap.
    pub(super) fn is_redefined_by(&self, def: u32, prefix: &[u8]) -> bool {
        let is_after_gap = self.later_defs.len() < DEFS_AFTER_GAP && self.has_gap_since(def);
        (is_after_gap || !self.is_structured())
            && self.defs.contains(&def)
            && self.all_removed == prefix::is_removal(prefix)
    }

    /// Goes on as the region after the last gap, and gives the one before it.
    pub(super) fn split_at_gap(&mut self) -> Option<Region> {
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

    pub(super) fn add(&mut self, text: &[u8], line: &Line, end: usize) {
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
        if line.kind == Kind::Field
            && let Some(name) = text[line.content.clone()].strip_prefix(b"name:")
        {
            self.region.name = Some(SmolStr::new(String::from_utf8_lossy(name).trim()));
        }
        self.add_code(line.kind, end);
    }

    #[inline]
    pub(super) fn add_code(&mut self, kind: Kind, end: usize) {
        (self.last, self.region.span.end) = (kind, end);
        match kind {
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
            _ => {}
        }
    }
}

fn starts_subroutine(text: &[u8]) -> bool {
    super::cursor::contains(text, "BGNSUB")
}
