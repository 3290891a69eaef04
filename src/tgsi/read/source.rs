//! A program together with the places of its parts in the text.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

use crate::flow::Flow;
use crate::{Declaration, File, Opcode, Program, WriteMask};
use nir_ir::diagnostic::{Diagnostic, Span};

/// What [`read`](super::read) makes of a text.
#[derive(Debug, Default)]
pub struct Source {
    pub program: Program,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
    pub statements: Vec<Statement>,
    /// The statement of each instruction.
    pub instructions: Vec<usize>,
    pub words: Vec<Word>,
    /// In the order of their ends, so an address register comes before the register that it indexes.
    pub mentions: Vec<Mention>,
    /// The mention that declares each range, by its file, its buffer and its first index.
    pub declared: BTreeMap<(File, i32, i32), usize>,
    pub flow: Flow,
    /// Whether something was left out with `...` or a `printf` hole.
    pub(crate) has_gaps: bool,
}

impl Source {
    /// Whether it is only a part of a program, so that what is missing is no error.
    pub fn is_fragment(&self) -> bool {
        let declares =
            |statement: &Statement| matches!(statement.kind, StatementKind::Declaration(_));
        self.program.stage.is_none() || self.has_gaps || !self.statements.iter().any(declares)
    }

    /// Whether it has every line from its stage to `END`, so that its results are a shader's.
    pub fn is_whole(&self) -> bool {
        self.program.stage.is_some()
            && !self.has_gaps
            && self.statements.iter().all(|statement| !statement.is_broken)
            && self.program.instructions.iter().any(|own| own.opcode == Opcode::END)
    }

    pub fn instruction_statement(&self, at: usize) -> &Statement {
        &self.statements[self.instructions[at]]
    }

    /// The mention in the `DCL` or `IMM` line that covers a register.
    pub fn declaring(&self, mention: &Mention) -> Option<&Mention> {
        let (file, buffer) = (mention.file, mention.buffer?);
        let covering =
            self.last_declared(file, buffer, mention.first).filter(|own| mention.first <= own.last);
        // Mesa declares shared memory as `MEMORY[1]` and then uses `MEMORY[0]`.
        covering
            .or_else(|| self.last_declared(file, buffer, i32::MAX).filter(|_| file == File::Memory))
    }

    /// The last declared range that starts at `index` or before it.
    pub(super) fn last_declared(&self, file: File, buffer: i32, index: i32) -> Option<&Mention> {
        let mut before = self.declared.range((file, buffer, i32::MIN)..=(file, buffer, index));
        before.next_back().map(|(_, &at)| &self.mentions[at])
    }

    /// The instruction in which a mention is read, and the channels that it reads.
    pub fn channels_read(&self, mention: &Mention) -> Option<(usize, WriteMask)> {
        let StatementKind::Instruction(at) = self.statements[mention.statement].kind else {
            return None;
        };
        match mention.usage {
            Use::Read(n) => Some((at, self.program.instructions[at].channels_read(n)?)),
            Use::Address(channel) => Some((at, WriteMask::of(channel))),
            Use::Declare | Use::Write(_) => None,
        }
    }

    /// The `DCL` line that covers a register.
    pub fn declaration_of(&self, mention: &Mention) -> Option<&Declaration> {
        match self.statements[self.declaring(mention)?.statement].kind {
            StatementKind::Declaration(Some(at)) => Some(&self.program.declarations[at]),
            _ => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
    pub line: u32,
    /// The keyword, or the opcode with its suffixes.
    pub head: Span,
    /// An instruction's destinations, sources and offsets, or an immediate's values.
    pub operands: SmallVec<[Span; 4]>,
    pub words: Range<usize>,
    /// Whether only its start could be read.
    pub is_broken: bool,
}

/// What a statement is, with its position in the program's list of its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StatementKind {
    Stage,
    Property,
    /// It has no position if it breaks before the end of its range.
    Declaration(Option<usize>),
    Immediate(usize),
    Instruction(usize),
    #[default]
    Other,
}

/// A word, a number or a sign.
#[derive(Clone, Debug)]
pub struct Word {
    pub span: Span,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Keyword,
    Opcode,
    File,
    Channels,
    /// A semantic, a target, a type or the like.
    Name,
    Number,
    /// The number before an instruction, or its branch target.
    Label,
    Sign,
}

/// A register, or a range of them, in the text.
#[derive(Clone, Debug)]
pub struct Mention {
    /// From the file's name to the last bracket.
    pub span: Span,
    /// The first index, or an empty span if none is written.
    pub number: Span,
    pub file: File,
    /// The constant buffer: 0 where there is none, and `None` if it is chosen at run time.
    pub buffer: Option<i32>,
    pub first: i32,
    pub last: i32,
    /// Whether an address is added to `first`.
    pub is_indirect: bool,
    pub usage: Use,
    pub statement: usize,
}

impl Mention {
    pub(super) fn new(file: File, index: i32, start: usize, usage: Use) -> Self {
        Self {
            span: start..start,
            number: start..start,
            file,
            buffer: Some(0),
            first: index,
            last: index,
            is_indirect: false,
            usage,
            statement: 0,
        }
    }

    /// Whether its last bracket alone says which register it is.
    pub fn is_exact(&self) -> bool {
        self.buffer.is_some() && !self.is_indirect
    }

    /// Whether the two can name the same register by their text.
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.file, self.buffer) == (other.file, other.buffer)
            && self.first <= other.last
            && other.first <= self.last
    }
}

/// What a statement does with a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Declare,
    /// As its nth destination.
    Write(usize),
    /// As the nth of its sources and offsets.
    Read(usize),
    /// It takes an index from this channel.
    Address(u8),
}
