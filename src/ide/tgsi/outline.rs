//! The structure of a dump: outline, folds, selection ranges and tokens.

use itertools::Itertools;

use super::{TgsiView, touches};
use crate::results::widening;
use crate::{Fold, Symbol, SymbolKind, Token, TokenKind};
use nir_ir::diagnostic::Span;
use nir_tgsi::read::{Role, Statement, StatementKind, Word};
use nir_tgsi::{File, Kind, Opcode};

impl TgsiView {
    pub(super) fn outline(&self) -> Vec<Symbol> {
        let mut symbols: Vec<Symbol> = Vec::new();
        let mut open: Vec<Symbol> = Vec::new();
        let mut close_before = |open: &mut Vec<Symbol>, offset: usize| {
            while let Some(done) = open.pop_if(|symbol| symbol.span.end <= offset) {
                open.last_mut().map_or(&mut symbols, |parent| &mut parent.children).push(done);
            }
        };
        for symbol in self.source.statements.iter().filter_map(|statement| self.symbol(statement)) {
            close_before(&mut open, symbol.span.start);
            if open.len() + 1 < Symbol::MAX_DEPTH {
                open.push(symbol);
            }
        }
        close_before(&mut open, usize::MAX);
        symbols
    }

    fn symbol(&self, statement: &Statement) -> Option<Symbol> {
        let words = |span: Span| self.text[span].split_whitespace().join(" ");
        let (kind, span, name_span) = match statement.kind {
            StatementKind::Instruction(at) => {
                let kind = match self.program().instructions[at].opcode {
                    Opcode::BGNLOOP => SymbolKind::Loop,
                    Opcode::BGNSUB => SymbolKind::Function,
                    _ => SymbolKind::Branch,
                };
                let end = statement.operands.last().unwrap_or(&statement.head).end;
                (kind, self.body_span(at)?, statement.head.start..end)
            }
            StatementKind::Declaration(_) | StatementKind::Immediate(_) => {
                let mention = self.mentions_in(&statement.span).first()?;
                let is_constant = matches!(mention.file, File::Imm | File::Const);
                let kind = if is_constant { SymbolKind::Constant } else { SymbolKind::Variable };
                (kind, statement.span.clone(), mention.span.clone())
            }
            _ => return None,
        };
        let rest = words(name_span.end..statement.span.end).trim_start_matches(", ").to_owned();
        let detail = Some(rest).filter(|rest| !rest.is_empty() && !rest.starts_with(':'));
        let name = words(name_span.clone());
        Some(Symbol { name, detail, kind, span, name_span, children: Vec::new() })
    }

    /// From an instruction that opens a body to its end. An `ELSE` belongs to the arm after it.
    fn body_span(&self, opener: usize) -> Option<Span> {
        let closer = self.source.flow.closer(opener)?;
        let last = closer - usize::from(self.program().instructions[closer].opcode == Opcode::ELSE);
        let span = |at: usize| &self.source.instruction_statement(at).span;
        Some(span(opener).start..span(last).end)
    }

    pub(super) fn folding_ranges(&self) -> Vec<Fold> {
        let source = &self.source;
        let is_preamble = |s: &&Statement| !matches!(s.kind, StatementKind::Instruction(_));
        let preamble = source.statements.iter().take_while(is_preamble);
        let preamble = preamble.filter(|s| s.kind != StatementKind::Stage);
        let preamble = preamble.map(|statement| statement.line).minmax().into_option();
        let line = |at: usize| source.instruction_statement(at).line;
        let bodies = (0..source.instructions.len())
            .filter_map(|at| Some((line(at), line(source.flow.closer(at)?).checked_sub(1)?)));
        let folds = preamble.into_iter().chain(bodies).filter(|(first, last)| first < last);
        folds.map(|(first_line, last_line)| Fold { first_line, last_line }).collect()
    }

    pub(super) fn enclosing_spans(&self, offset: usize) -> Vec<Span> {
        let Some(statement) = self.statement_at(offset) else { return Vec::new() };
        let words = self.source.words[statement.words.clone()].iter();
        let words = words.filter(|word| word.role != Role::Sign).map(|word| &word.span);
        let registers = self.mentions_in(&statement.span).iter().map(|mention| &mention.span);
        let parts = words.chain(registers).chain(&statement.operands).chain([&statement.span]);
        let flow = &self.source.flow;
        let innermost = self
            .instruction_of(statement)
            .and_then(|(at, _)| flow.closer(at).map(|_| at).or(flow.block_at(at).in_body));
        let parent = |&opener: &usize| {
            let around = flow.block_at(opener).in_body?;
            // An `ELSE` stands in the block of its `IF`.
            if flow.closer(around) == Some(opener) {
                flow.block_at(around).in_body
            } else {
                Some(around)
            }
        };
        let bodies =
            std::iter::successors(innermost, parent).filter_map(|opener| self.body_span(opener));
        let spans = parts.cloned().chain(bodies);
        widening(spans.filter(|span| touches(span, &(offset..offset)))).collect()
    }

    pub(super) fn tokens_in(&self, lines: &Span) -> Vec<Token> {
        let words = &self.source.words;
        let first = words.partition_point(|word| word.span.start < lines.start);
        let within = words[first..].iter().take_while(|word| word.span.start < lines.end);
        within.filter_map(|word| self.token(word)).collect()
    }

    fn token(&self, word: &Word) -> Option<Token> {
        let statement = || self.statement_at(word.span.start);
        let instruction = || self.instruction_of(statement()?).map(|(_, instruction)| instruction);
        let kind = match word.role {
            Role::Opcode if instruction().is_some_and(|i| i.opcode.info().kind == Kind::Flow) => {
                TokenKind::Keyword
            }
            Role::Opcode => TokenKind::Function,
            Role::Keyword => TokenKind::Keyword,
            Role::File => TokenKind::Variable,
            Role::Channels => TokenKind::Property,
            Role::Name => TokenKind::EnumMember,
            Role::Number => TokenKind::Number,
            Role::Label => TokenKind::Namespace,
            Role::Sign => return None,
        };
        let is_declaration = word.role == Role::File && instruction().is_none();
        Some(Token { span: word.span.clone(), kind, is_declaration, is_divergent: false })
    }
}
