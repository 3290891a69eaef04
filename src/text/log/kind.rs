//! What a line of a log can be, and how sure that is.

use super::Language;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Blank,
    Prose,
    /// `...` and the like: lines were left out here.
    Elision,
    /// The rest of the previous line, wrapped by a mailer.
    Wrapped,
    Header,
    Field,
    /// A line of a struct's declaration, in a header.
    Struct,
    Declaration,
    Impl,
    Block,
    If,
    Loop,
    Else,
    End,
    Def(u32),
    /// An instruction that defines no value.
    Instruction,
    Comment,
    Note,
    ErrorCount,
    /// The first line of TGSI, unless it is the last word of a sentence.
    TgsiStage,
    /// A stage's name with statements after it.
    TgsiShader,
    Tgsi,
    TgsiEnd,
}

impl Kind {
    pub(super) fn language(self) -> Option<Language> {
        match self {
            Self::Blank | Self::Prose | Self::Elision => None,
            Self::TgsiStage | Self::TgsiShader | Self::Tgsi | Self::TgsiEnd => Some(Language::Tgsi),
            _ => Some(Language::Nir),
        }
    }
}

/// How surely a construct belongs to a dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// Only inside a dump, after a usual prefix: `}`, `break`.
    Weak,
    /// Like `Opcode`, unless a backend may have written it: `r2 = fadd r0, r1`.
    Registers,
    /// After a usual prefix, if NIR has the opcode: `ssa_2 = fadd ssa_0, ssa_1`.
    Opcode,
    /// After a usual prefix: `impl main {`.
    Clear,
    /// After any text: `vec1 32 ssa_2 =`.
    Strong,
}
