//! A region that is still growing, and the rules for which lines it takes.

use std::mem;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::cursor::{Cursor, contains};
use super::kind::Kind;
use super::line::{Line, Recognizer};
use super::{Language, Region, nir, prefix, sketch};
use crate::releases;

/// How many lines of other text may stand inside a region.
const LONGEST_GAP: usize = 12;
/// The same in a header, where a label may be any passage of text.
const LONGEST_HEADER_GAP: usize = 200;
/// The same before a line that could as well be another language's, such as `}`.
const LONGEST_GAP_BEFORE_WEAK: usize = 2;

/// How many lines of title may stand between a dump and the header of another that interrupts it.
const LONGEST_TITLE: usize = 3;

/// In a function, a value that is defined again later than this after a gap starts no new excerpt.
const DEFS_AFTER_GAP: usize = 4;

/// Most dumps of a pass log have fewer values, and then their list never grows.
const USUAL_DEFS: usize = 256;

/// A region whose end is not yet known.
#[derive(Debug, Default)]
pub(super) struct Open {
    pub(super) region: Region,
    last: Kind,
    depth: isize,
    /// Lines of prose since the last line of code.
    prose: usize,
    after_blank: bool,
    /// The string or the fence that held the last line has ended.
    after_quote: bool,
    has_impl: bool,
    /// So far every line is on the old side of a diff.
    all_removed: bool,
    /// The values defined so far. A dump with a header lists them in `later_defs` until a gap.
    defs: FxHashSet<u32>,
    /// The values that loose instructions read before the last gap, and since then.
    uses: [FxHashSet<u32>; 2],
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
        let later_defs = Vec::with_capacity(USUAL_DEFS);
        Self { region, all_removed: true, later_defs, ..Self::default() }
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

    /// Whether the last line stands outside every function of a dump with a header.
    fn is_at_top(&self) -> bool {
        self.region.has_header && self.last == Kind::Declaration && self.depth <= 0
    }

    /// Whether this is a dump of NIR that would have gone on, and has just been printing.
    pub(super) fn is_cut_short(&self) -> bool {
        let is_dump = self.region.has_header || self.region.is_interrupting;
        let may_be_over = self.depth <= 0
            && (self.last == Kind::End || self.has_impl || matches!(self.last, Kind::Note));
        is_dump
            && self.region.language == Language::Nir
            && !may_be_over
            && self.prose <= LONGEST_TITLE
    }

    /// Whether the next line comes right after code, and no def of it could start a new excerpt.
    #[inline]
    pub(super) fn is_running(&self) -> bool {
        let is_past_gap = self.last_gap.is_none() || self.later_defs.len() >= DEFS_AFTER_GAP;
        self.region.has_header
            && self.prose == 0
            && !self.after_blank
            && !self.after_quote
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

    pub(super) fn pass_over_blank(&mut self, line: &Line) {
        self.after_blank = true;
        self.after_quote |= line.closes_quote;
    }

    /// Tells whether the region has ended with that.
    pub(super) fn pass_over_prose(&mut self) -> bool {
        self.prose += 1;
        let longest = match self.last {
            _ if self.is_closed() => 0,
            Kind::Header | Kind::Field | Kind::Struct => LONGEST_HEADER_GAP,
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
            // What follows a string is the program's own.
            _ if self.after_quote && !is_sure => false,
            Kind::End if self.is_at_top() => false,
            Kind::Elision => self.prose == 0 && !self.is_closed(),
            kind if kind.language() != Some(self.region.language) => false,
            Kind::Tgsi if self.is_closed() => {
                is_adjacent && contains(&text[line.content.clone()], "BGNSUB")
            }
            Kind::Declaration | Kind::Note | Kind::ErrorCount if self.is_closed() => true,
            Kind::Impl => self.prose == 0 || !self.has_impl && self.region.has_header,
            // A lost `{` closes a function too early.
            Kind::Instruction if self.is_closed() && !is_sure => false,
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
            Kind::Instruction if text[line.content.clone()].contains(&b'=') => is_adjacent,
            _ => self.prose == 0 || self.depth > 0 && self.prose <= LONGEST_GAP_BEFORE_WEAK,
        }
    }

    fn forget_defs(&mut self) {
        (self.defs, self.uses, self.last_gap) = Default::default();
        self.later_defs.clear();
    }

    pub(super) fn mark_gap(&mut self, next: Region) {
        self.defs.extend(self.later_defs.drain(..));
        let [earlier, later] = &mut self.uses;
        earlier.extend(later.drain());
        self.last_gap = Some(Gap { end: self.region.span.end, next, depth: self.depth });
    }

    /// Whether only a new excerpt explains a definition: it repeats one, or an earlier excerpt has
    /// read the value. Inside a function, it is more likely a mistake unless it follows a gap.
    pub(super) fn is_restarted_by(&self, def: u32, prefix: &[u8]) -> bool {
        let is_after_gap = self.later_defs.len() < DEFS_AFTER_GAP && self.has_gap_since(def);
        (is_after_gap || !self.is_structured())
            && (self.defs.contains(&def) || self.uses[0].contains(&def))
            && self.all_removed == prefix::is_removal(prefix)
    }

    /// Goes on as the region after the last gap, and gives the one before it.
    pub(super) fn split_at_gap(&mut self) -> Option<Region> {
        let Gap { end, next, depth } = self.last_gap.take()?;
        let later_defs = mem::take(&mut self.later_defs);
        let (defs, depth) = (later_defs.iter().copied().collect(), self.depth - depth);
        let uses = [FxHashSet::default(), mem::take(&mut self.uses[1])];
        let all_removed = self.all_removed;
        let rest = Self { defs, uses, later_defs, depth, all_removed, ..Self::new(next) };
        let ended = mem::replace(self, rest).region;
        Some(Region { span: ended.span.start..end, ..ended })
    }

    pub(super) fn add(&mut self, text: &[u8], line: &Line, end: usize) {
        self.region.span.end = end;
        (self.prose, self.after_blank, self.after_quote) = (0, false, line.closes_quote);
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
        let code = &text[line.content.clone()];
        match line.kind {
            Kind::If | Kind::Loop | Kind::Else if sketch::closes_own_body(code) => self.depth -= 1,
            // The `}` stood on a line of its own.
            Kind::Else if self.last == Kind::End && code.starts_with(b"else") => self.depth += 1,
            _ => {}
        }
        if !self.is_structured() && matches!(line.kind, Kind::Def(_) | Kind::Instruction | Kind::If)
        {
            self.uses[1].extend(nir::dominating_sources(code));
        }
        self.add_code(line.kind, code, end);
    }

    fn add_field(&mut self, code: &[u8]) {
        let Some((key, value)) = str::from_utf8(code).ok().and_then(|code| code.split_once(':'))
        else {
            return;
        };
        let value = value.trim();
        match key {
            "name" => self.region.name = Some(SmolStr::new(value)),
            "source_blake3" | "source_sha1" => self.region.hash = hash_start(value),
            _ => {}
        }
        self.region.clues.add(releases::clues::of_field(key, value).into());
    }

    #[inline]
    pub(super) fn add_code(&mut self, kind: Kind, code: &[u8], end: usize) {
        self.region.span.end = end;
        self.last = if kind == Kind::Wrapped { self.last } else { kind };
        match kind {
            Kind::Field => self.add_field(code),
            Kind::Impl => {
                (self.depth, self.has_impl) = (1, true);
                self.forget_defs();
            }
            Kind::If | Kind::Loop => self.depth += 1,
            Kind::End => self.depth -= 1,
            Kind::Def(def) => {
                self.later_defs.push(def);
                if code.ends_with(b"sz") && contains(code, "// preserve:") {
                    self.region.clues.add(releases::since(26, 1).into());
                }
                if !self.region.has_header {
                    self.defs.insert(def);
                }
            }
            _ => {}
        }
    }
}

/// The first two words of `{0xdf92809a, 0x19c4fdf6, …}`, unless they are zero.
fn hash_start(value: &str) -> Option<u64> {
    let words = value.split("0x").skip(1).take(2).filter_map(|rest| {
        let digits = Cursor(rest.as_bytes()).run(|byte| byte.is_ascii_hexdigit())?;
        u32::from_str_radix(&rest[..digits.len()], 16).ok()
    });
    Some(words.fold(0, |hash, word| hash << 32 | u64::from(word))).filter(|&hash| hash != 0)
}
