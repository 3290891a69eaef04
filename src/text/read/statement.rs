//! What one line says, before its names are looked up. An edit leaves the statements of all other
//! lines as they are.

use std::ops::{Deref, Range};
use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::token::{LineKind, LineToken, TokenKind};
use crate::releases::Releases;
use nir_ir::diagnostic::{Diagnostic, Span};
use nir_ir::{
    ComponentMask, Def, Function, GlslType, HeaderField, InstrKind, IntrinsicOp, Mark, Notes,
    RegDecl, VarMode, Variable,
};

/// Bytes of a line, from its start.
pub(super) type LineSpan = Range<u32>;

/// The same bytes in the dump, for a line that starts at `start`.
pub(super) fn placed(start: usize, part: &LineSpan) -> Span {
    start + part.start as usize..start + part.end as usize
}

/// It is small, since linking goes over all statements several times, and a clone is cheap.
#[derive(Clone, Debug)]
pub(super) struct Statement {
    /// The length of the line with its end.
    pub(super) len: u32,
    pub(super) kind: LineKind,
    pub(super) releases: Releases,
    pub(super) has_note: bool,
    pub(super) is_elided: bool,
    /// It defines or uses a value whose name needs [`labels`](super::labels).
    pub(super) has_odd_label: bool,
    /// Why the line is broken, placed from its start.
    pub(super) fault: Option<Arc<Diagnostic>>,
    pub(super) content: Arc<Content>,
}

/// The bulk of a statement.
#[derive(Debug)]
pub(super) struct Content {
    pub(super) meaning: Meaning,
    pub(super) tokens: Arc<[LineToken]>,
    /// The names that were hidden from the grammar. Few lines have any, so the pointer is thin.
    pub(super) hidden: Option<Arc<Vec<LineSpan>>>,
}

// Each line has one. With the counts of its `Arc`, it fits the allocator's class of 160 bytes.
#[cfg(test)]
const _: () = assert!(size_of::<Content>() <= 144);

impl Deref for Statement {
    type Target = Content;

    fn deref(&self) -> &Content {
        &self.content
    }
}

#[derive(Debug)]
pub(super) enum Meaning {
    Nothing,
    Field(Box<HeaderField>),
    Variable(Box<Variable>),
    Register(u32, RegDecl),
    Function(Box<Function>),
    Impl(SmolStr),
    Preamble(SmolStr),
    Block { number: Option<u32>, mark: Option<Mark>, has_edges: bool },
    If { condition: Option<Operand>, hint: Option<SmolStr> },
    Loop { mark: Option<Mark>, hint: Option<SmolStr> },
    Else,
    Continue,
    End,
    Instruction(Operation),
    ParallelCopy(Vec<Operation>),
}

/// An instruction as written.
#[derive(Debug)]
pub(super) struct Operation {
    pub(super) dest: Dest,
    pub(super) action: Action,
    pub(super) operands: SmallVec<[Operand; 2]>,
    pub(super) saturate: bool,
    pub(super) notes: Option<Arc<Notes>>,
}

#[derive(Debug)]
pub(super) enum Dest {
    None,
    Value(Def),
    Register(Box<RegisterName>, Option<ComponentMask>),
}

#[derive(Debug)]
pub(super) enum Action {
    /// It names nothing but its operands.
    Plain(InstrKind),
    /// The number of each source's block.
    Phi(SmallVec<[u32; 4]>),
    /// The target, and for a conditional one the other target.
    Goto(SmallVec<[u32; 4]>),
    DerefVar(Box<NamedVariable>),
}

/// What a `deref_var` says of its variable.
#[derive(Debug)]
pub(super) struct NamedVariable {
    pub(super) name: SmolStr,
    pub(super) mode: VarMode,
    pub(super) precision: Option<SmolStr>,
    pub(super) ty: GlslType,
}

/// A source as written. Most are a bare name, and a dump has two for each line.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Operand {
    pub(super) name: Name,
    pub(super) span: LineSpan,
    trim: Option<Box<Trim>>,
}

/// What only some sources have.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Trim {
    pub(super) register: Option<Box<RegisterName>>,
    /// What follows the name: a swizzle, the value's label, or both.
    pub(super) suffix: LineSpan,
    pub(super) constant: LineSpan,
    pub(super) negate: bool,
    pub(super) absolute: bool,
}

const NO_TRIM: &Trim =
    &Trim { register: None, suffix: 0..0, constant: 0..0, negate: false, absolute: false };

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Name {
    Value(u32),
    /// [`Trim::register`] tells which.
    Register,
    /// A number in place of a value, as people write.
    Literal,
    /// A path from a variable, as 18.0 has in place of derefs: `lamps[2 + ssa_3].dir`.
    Chain,
}

/// `r3` or `r3[1 + ssa_6]`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct RegisterName {
    pub(super) number: u32,
    pub(super) base: i64,
    pub(super) indirect: Option<Operand>,
    pub(super) span: LineSpan,
}

impl Operand {
    pub(super) fn plain(name: Name, span: LineSpan) -> Self {
        Self { name, span, trim: None }
    }

    pub(super) fn trimmed(name: Name, span: LineSpan, trim: Trim) -> Self {
        Self { name, span, trim: (trim != *NO_TRIM).then(|| Box::new(trim)) }
    }
}

impl Deref for Operand {
    type Target = Trim;

    fn deref(&self) -> &Trim {
        self.trim.as_deref().unwrap_or(NO_TRIM)
    }
}

impl Statement {
    pub(super) fn token(&self, kind: TokenKind) -> Option<LineToken> {
        self.tokens.iter().find(|token| token.kind == kind).copied()
    }

    /// Whether the line is so broken that it may have been meant to define any name, or to hold
    /// a brace.
    pub(super) fn is_lost(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.is_error())
            && match &self.meaning {
                Meaning::Instruction(operation) => matches!(operation.dest, Dest::None),
                Meaning::Nothing | Meaning::End | Meaning::Block { number: None, .. } => {
                    self.kind != LineKind::Variable
                }
                _ => false,
            }
    }

    pub(super) fn operations(&self) -> &[Operation] {
        match &self.meaning {
            Meaning::Instruction(operation) => std::slice::from_ref(operation),
            Meaning::ParallelCopy(entries) => entries,
            _ => &[],
        }
    }

    /// The sources of its instructions, or its condition.
    pub(super) fn operands(&self) -> impl Iterator<Item = &Operand> {
        let condition = match &self.meaning {
            Meaning::If { condition, .. } => condition.as_ref(),
            _ => None,
        };
        self.operations().iter().flat_map(|operation| &operation.operands).chain(condition)
    }

    pub(super) fn intrinsic_op(&self) -> Option<IntrinsicOp> {
        match &self.operations().first()?.action {
            Action::Plain(InstrKind::Intrinsic(intrinsic)) => Some(intrinsic.op),
            _ => None,
        }
    }
}

/// The number of `gr0`, the first shader-wide register. Written numbers are below it.
const FIRST_GLOBAL: u32 = 1 << 31;

pub(super) fn register_name(number: u32) -> SmolStr {
    number
        .checked_sub(FIRST_GLOBAL)
        .map_or_else(|| format_smolstr!("r{number}"), |global| format_smolstr!("gr{global}"))
}

/// The number in `%7`, `ssa_7`, `b7`, `r7` or `gr7`.
pub(super) fn number_of(name: &str) -> Option<u32> {
    let number: u32 = name.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok()?;
    (number < FIRST_GLOBAL).then_some(if name.starts_with('g') {
        number + FIRST_GLOBAL
    } else {
        number
    })
}
