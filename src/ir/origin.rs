//! Where a piece of IR came from, and reports that point there.

use crate::IndexKey;
use crate::diagnostic::Severity;

/// The line that something was read from, counted from zero within its dump. What a pass makes
/// takes the origin of what it replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin(u32);

impl Origin {
    /// For what stands for no line.
    pub const NONE: Self = Self(u32::MAX);

    pub fn at_line(line: u32) -> Self {
        Self(line)
    }

    /// Counted from 0 in the dump. `None` for what no line gave rise to.
    pub fn line(self) -> Option<u32> {
        (self != Self::NONE).then_some(self.0)
    }

    /// Its line once the line `from`, with all below it, has become the line `to`.
    pub(crate) fn moved(self, from: u32, to: u32) -> Self {
        if self.0 >= from && self != Self::NONE { Self(self.0 - from + to) } else { self }
    }

    /// A part of this line.
    pub fn site(self, part: Part) -> Site {
        Site { origin: self, part }
    }
}

impl Default for Origin {
    fn default() -> Self {
        Self::NONE
    }
}

/// A part of a printed line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// The def's size and name.
    Def,
    Opcode,
    Src(usize),
    /// An intrinsic's index, by its key in the opcode table.
    Index(IndexKey),
}

/// A place in a dump, in the IR's terms. The text layer turns it into a byte range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub origin: Origin,
    pub part: Part,
}

impl From<Origin> for Site {
    fn from(origin: Origin) -> Self {
        origin.site(Part::Whole)
    }
}

/// What the validator, a pass or the emitter has to say about a place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub severity: Severity,
    /// A stable name in kebab case.
    pub code: &'static str,
    pub message: String,
    pub site: Site,
}

impl Problem {
    pub fn error(code: &'static str, site: impl Into<Site>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, code, message: message.into(), site: site.into() }
    }
}
