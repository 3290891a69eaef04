//! Finds NIR and TGSI in raw text, and masks what surrounds it.
//!
//! Nothing here builds a tree: a line is judged by its first few tokens. [`Scanner`] groups lines
//! into [`Region`]s, and [`mask`] turns the text of one region into a clean dump of the same
//! length, so that an offset means the same in both.

mod amd;
mod clues;
mod cursor;
mod invisible;
mod kind;
mod line;
mod lines;
mod mask;
mod nir;
mod open;
mod prefix;
mod quote;
mod replacement;
mod scan;
mod sketch;
mod skim;
mod stretch;
mod tgsi;
mod title;
mod wrap;
mod writer;

use std::ops::Range;

use nir_ir::Surroundings;
use serde::Serialize;
use smol_str::SmolStr;

pub use amd::Programs;
pub use clues::Clues;
pub use lines::whole_lines;
pub use mask::{Masked, mask};
pub(crate) use prefix::thread_of;
pub use replacement::Replacement;
pub(crate) use replacement::shared_length;
pub use scan::Scanner;
pub use stretch::Stretch;
pub(crate) use stretch::{has_same_clues, surroundings};

/// The language of a dump.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Language {
    #[default]
    Nir,
    Tgsi,
}

/// The lines of one dump, or of one fragment of a dump.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub language: Language,
    /// Whole lines, with their prefixes and the last line end.
    pub span: Range<usize>,
    /// The first line, from 0. In a dump with a header, that of `shader:` or of `FRAG`.
    pub line: usize,
    /// False for a fragment.
    pub has_header: bool,
    /// As the header has it, less `MESA_SHADER_`: `FRAGMENT` in NIR, `FRAG` in TGSI.
    pub stage: Option<SmolStr>,
    /// The header's `name:`.
    pub name: Option<SmolStr>,
    /// The start of the header's hash of the source. Shaders that a driver builds have none.
    pub hash: Option<u64>,
    /// What the log says just before the dump.
    pub title: Option<SmolStr>,
    /// The pass that the title names.
    pub pass: Option<SmolStr>,
    /// The object of an `mda` archive, such as `NAME.mda/FS/NIR16`. Each has its own run of passes.
    pub variant: Option<SmolStr>,
    /// The id in the prefix of its lines. Lines of other threads inside the span are not its own.
    pub thread: Option<u32>,
    /// Another thread had begun a dump, or printed a title, when this one began.
    pub may_overlap: bool,
    /// Some of its lines have a prefix, or other text between them.
    pub is_ragged: bool,
    /// Another header came before its end.
    pub is_interrupted: bool,
    /// It is the dump of such a header, or a fragment after that.
    pub is_interrupting: bool,
    /// From its title, and a version that is stated before it.
    pub clues_before: Clues,
    /// From its own lines, and those up to the next region.
    pub clues: Clues,
    /// What AMD's compilers print up to the next region.
    pub programs: Programs,
    /// What it knows from the clues of its whole [`Stretch`].
    pub around: Surroundings,
}

impl Region {
    /// Whether the text before it has no bearing on the regions from here on, but for its heading.
    pub(crate) fn stands_alone(&self) -> bool {
        self.has_header && !self.may_overlap && !self.is_interrupting
    }

    /// Takes what the text before it says, from an earlier scan that saw that text.
    pub(crate) fn take_heading_of(&mut self, earlier: &Self) {
        let Self { title, pass, variant, clues_before, .. } = earlier.clone();
        (self.title, self.pass, self.variant) = (title, pass, variant);
        self.clues_before = clues_before;
    }
}
