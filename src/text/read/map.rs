//! Between offsets in a dump's text and its IR.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::decode::indices;
use super::numbered::Numbered;
use super::statement::{Statement, placed};
use super::token::{LineKind, TokenKind};
use nir_ir::diagnostic::Span;
use nir_ir::{BlockId, DefId, IfId, IndexKey, InstrId, LoopId, Origin, Part, Site, VarId};

/// What a line stands for. `function` indexes [`Shader::functions`](nir_ir::Shader::functions).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entity {
    #[default]
    None,
    Variable(VarId),
    /// Its `decl_function`, its `impl` or its last brace.
    Function(usize),
    Block {
        function: usize,
        block: BlockId,
    },
    /// Its first line, its `else` or its last brace.
    If {
        function: usize,
        id: IfId,
    },
    /// Its first line, its `continue` construct or its last brace.
    Loop {
        function: usize,
        id: LoopId,
    },
    /// `instr` has the line's opcode, and `def` is the value that the line names. They differ for
    /// an old `.sat`; a write to an old register names no value.
    Instr {
        function: usize,
        instr: InstrId,
        def: Option<DefId>,
    },
}

/// A token at its place in the dump.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

/// The names of one function.
#[derive(Clone, Debug, Default)]
pub(super) struct Scope {
    pub(super) lines: Range<usize>,
    pub(super) values: Numbered,
    pub(super) registers: FxHashMap<u32, DefId>,
    pub(super) blocks: FxHashMap<u32, BlockId>,
    /// The lowest number of the values that the text has no name for.
    pub(super) first_spare: Option<u32>,
}

/// What linking has found the lines and names to stand for.
#[derive(Clone, Debug, Default)]
pub(super) struct Bindings {
    /// By line.
    pub(super) entities: Vec<Entity>,
    /// By function.
    pub(super) scopes: Vec<Scope>,
    pub(super) variables: FxHashMap<SmolStr, VarId>,
    pub(super) functions: FxHashMap<SmolStr, usize>,
}

/// A dump's lines and tokens. Offsets count from the start of the dump's region, and hold in both
/// the masked and the original text. A line that a mailer wrapped is one line here, so get an
/// [`Origin`]'s place from [`SourceMap::line`] and not by counting.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub(super) text: String,
    pub(super) statements: Vec<Statement>,
    /// Where each line starts, and then the end of the text.
    pub(super) starts: Vec<usize>,
    pub(super) bindings: Bindings,
    /// As in [`Masked`](crate::log::Masked).
    pub(super) gaps: Vec<Span>,
    pub(super) passages: Vec<Span>,
    /// The length of the region. The text has one more line end if the region lacks its last.
    pub(super) len: usize,
}

impl SourceMap {
    pub(super) fn new(text: String, len: usize, statements: Vec<Statement>) -> Self {
        let ends = statements.iter().scan(0, |end, statement| {
            *end += statement.len as usize;
            Some(*end)
        });
        let starts = [0].into_iter().chain(ends).collect();
        Self { starts, text, len, statements, ..Self::default() }
    }

    /// Puts `text`, which has these statements, in the place of some lines of one function. The new
    /// lines stand for nothing yet.
    pub(super) fn splice(&mut self, lines: Range<usize>, text: &str, statements: Vec<Statement>) {
        let span = self.starts[lines.start]..self.starts[lines.end];
        let count = statements.len();
        if text.len() != span.len() {
            let later = &mut self.starts[lines.end..];
            later.iter_mut().for_each(|start| *start = *start - span.len() + text.len());
        }
        let starts = statements.iter().scan(span.start, |start, statement| {
            Some(std::mem::replace(start, *start + statement.len as usize))
        });
        self.starts.splice(lines.clone(), starts.collect::<Vec<_>>());
        self.bindings.entities.splice(lines.clone(), vec![Entity::None; count]);
        self.statements.splice(lines.clone(), statements);
        self.len = self.len - span.len() + text.len();
        self.text.replace_range(span, text);
        let moved = |line: usize| line - lines.len() + count;
        for Scope { lines: own, .. } in &mut self.bindings.scopes {
            if own.start >= lines.end {
                *own = moved(own.start)..moved(own.end);
            } else if own.end > lines.start {
                own.end = moved(own.end);
            }
        }
    }

    /// The masked text: spaces stand for prefixes and for lines that are not NIR.
    pub fn text(&self) -> &str {
        &self.text[..self.len]
    }

    /// Every line, in order.
    pub fn origins(&self) -> impl DoubleEndedIterator<Item = Origin> + use<> {
        (0..self.statements.len() as u32).map(Origin::at_line)
    }

    /// The line that holds `offset`, or the last one.
    pub fn origin_at(&self, offset: usize) -> Origin {
        let after = self.starts[..self.statements.len()].partition_point(|&start| start <= offset);
        after.checked_sub(1).map_or(Origin::NONE, |line| Origin::at_line(line as u32))
    }

    pub(super) fn statement(&self, origin: Origin) -> Option<(usize, &Statement)> {
        let line = origin.line()? as usize;
        Some((self.starts[line.min(self.statements.len())], self.statements.get(line)?))
    }

    /// The whole line, with its prefix and its end. Empty for [`Origin::NONE`].
    pub fn line(&self, origin: Origin) -> Span {
        self.statement(origin)
            .map_or(0..0, |(start, statement)| start..self.len.min(start + statement.len as usize))
    }

    /// From the line's first token to its last. Empty, at the line's start, if it has none.
    pub fn content(&self, origin: Origin) -> Span {
        let Some((start, statement)) = self.statement(origin) else { return 0..0 };
        let ends = statement.tokens.first().zip(statement.tokens.last());
        ends.map_or(start..start, |(first, last)| placed(start, &(first.start..last.end)))
    }

    /// Where the line says that others are left out.
    pub(crate) fn gap(&self, origin: Origin) -> Option<Span> {
        self.first_on_line(&self.gaps, origin)
    }

    /// The content of a line of a struct or of a long label, which the masked text lacks.
    pub(crate) fn passage(&self, origin: Origin) -> Option<Span> {
        self.first_on_line(&self.passages, origin)
    }

    fn first_on_line(&self, spans: &[Span], origin: Origin) -> Option<Span> {
        spans.first()?;
        let line = self.line(origin);
        let first = spans.get(spans.partition_point(|span| span.start < line.start))?;
        (first.start < line.end).then(|| first.clone())
    }

    pub fn kind(&self, origin: Origin) -> LineKind {
        self.statement(origin).map_or(LineKind::Other, |(_, statement)| statement.kind)
    }

    /// Whether some of the line was not understood.
    pub fn is_broken(&self, origin: Origin) -> bool {
        self.statement(origin).is_some_and(|(_, statement)| statement.fault.is_some())
    }

    /// What the line stands for in the IR.
    pub fn entity(&self, origin: Origin) -> Entity {
        let entity = origin.line().and_then(|line| self.bindings.entities.get(line as usize));
        entity.copied().unwrap_or_default()
    }

    /// The function whose body holds this line.
    pub fn function_at(&self, origin: Origin) -> Option<usize> {
        match self.entity(origin) {
            Entity::Block { function, .. }
            | Entity::If { function, .. }
            | Entity::Loop { function, .. }
            | Entity::Instr { function, .. } => Some(function),
            _ => {
                let line = origin.line()? as usize;
                self.bindings.scopes.iter().position(|scope| scope.lines.contains(&line))
            }
        }
    }

    /// The tokens of a line in order, comments included.
    pub fn tokens(&self, origin: Origin) -> impl DoubleEndedIterator<Item = Token> + Clone {
        let (start, tokens) = self
            .statement(origin)
            .map_or((0, &[][..]), |(start, statement)| (start, &statement.tokens));
        tokens
            .iter()
            .map(move |own| Token { kind: own.kind, span: placed(start, &(own.start..own.end)) })
    }

    /// The token that holds `offset`, or else the one that ends there.
    pub fn token_at(&self, offset: usize) -> Option<Token> {
        self.tokens(self.origin_at(offset))
            .rfind(|token| token.span.start <= offset)
            .filter(|token| offset <= token.span.end)
    }

    /// The `%7` that a line defines.
    pub fn def_name(&self, origin: Origin) -> Option<Span> {
        self.tokens(origin).find(|token| token.kind == TokenKind::Def).map(|token| token.span)
    }

    /// Each source as written, with its modifiers, constant and swizzle.
    pub fn srcs(&self, origin: Origin) -> impl Iterator<Item = Span> {
        self.statement(origin).into_iter().flat_map(|(start, statement)| {
            statement.operands().map(move |operand| placed(start, &operand.span))
        })
    }

    /// Each index of an intrinsic, by its key in the opcode table.
    pub fn indices(&self, origin: Origin) -> impl Iterator<Item = (IndexKey, Span)> {
        let op = self.statement(origin).and_then(|(_, statement)| statement.intrinsic_op());
        let entries = self.tokens(origin).filter(|token| token.kind == TokenKind::Index);
        entries.map(move |token| {
            let entry = self.text[token.span.clone()].trim_start_matches(['/', '*', ' ']);
            (indices::split(entry, op).0, token.span)
        })
    }

    /// Where a site is. A part that the line does not have gives all of its content.
    pub fn span_of(&self, site: &Site) -> Span {
        use TokenKind::*;
        let mut tokens = self.tokens(site.origin).filter(|token| token.kind != Comment);
        let part = match &site.part {
            Part::Whole => None,
            Part::Def => {
                let name = tokens.clone().find(|token| matches!(token.kind, Def | WrittenRegister));
                tokens
                    .find(|token| token.kind != Mark)
                    .zip(name)
                    .map(|(first, name)| first.span.start..name.span.end)
            }
            Part::Opcode => {
                let opcodes =
                    [Opcode, IntrinsicName, LoadConst, Undefined, Phi, DerefKind, Jump, Goto, Call];
                tokens.find(|token| opcodes.contains(&token.kind)).map(|token| token.span)
            }
            Part::Src(index) => self.srcs(site.origin).nth(*index),
            Part::Index(key) => {
                self.indices(site.origin).find(|(own, _)| own == key).map(|(_, span)| span)
            }
        };
        part.unwrap_or_else(|| self.content(site.origin))
    }
}
