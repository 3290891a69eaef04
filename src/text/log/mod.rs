//! Finds NIR and TGSI in raw text, and masks what surrounds it.
//!
//! Nothing here builds a tree: a line is judged by its first few tokens. [`Scanner`] groups lines
//! into [`Region`]s, and [`mask`] turns the text of one region into a clean dump of the same
//! length, so that an offset means the same in both.

mod cursor;
mod line;
mod lines;
mod mask;
mod nir;
mod open;
mod prefix;
mod scan;
mod skim;
mod tgsi;
mod title;

use std::ops::Range;

use nir_ir::Surroundings;
use serde::Serialize;
use smol_str::SmolStr;

pub use mask::{Masked, mask};
pub use scan::Scanner;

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
    /// What the log says just before the dump.
    pub title: Option<SmolStr>,
    /// The pass that the title names.
    pub pass: Option<SmolStr>,
    pub around: Surroundings,
}
