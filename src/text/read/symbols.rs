//! The names in a dump, and where each is defined and used.

use itertools::Itertools;

use super::Reading;
use super::map::{SourceMap, Token};
use super::statement::number_of;
use super::token::{LineKind, TokenKind};
use nir_ir::diagnostic::Span;
use nir_ir::{BlockId, DefId, Origin, User, VarId};

/// What a name refers to. An old register is the value of its `decl_reg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Value { function: usize, def: DefId },
    Block { function: usize, block: BlockId },
    Variable(VarId),
    Function(usize),
}

/// One place where a name is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub span: Span,
    pub is_definition: bool,
}

impl SourceMap {
    /// What a token of the line `origin` names.
    pub fn symbol(&self, origin: Origin, token: &Token) -> Option<Symbol> {
        let name = &self.text[token.span.clone()];
        let local = || {
            let function = self.function_at(origin)?;
            Some((function, self.bindings.scopes.get(function)?, number_of(name)?))
        };
        match token.kind {
            TokenKind::Def | TokenKind::Value => {
                let (function, scope, number) = local()?;
                Some(Symbol::Value { function, def: scope.values.get(number)? })
            }
            TokenKind::Register | TokenKind::WrittenRegister => {
                let (function, scope, number) = local()?;
                Some(Symbol::Value { function, def: *scope.registers.get(&number)? })
            }
            TokenKind::BlockName => {
                let (function, scope, number) = local()?;
                Some(Symbol::Block { function, block: *scope.blocks.get(&number)? })
            }
            TokenKind::VariableName => {
                self.bindings.variables.get(name).copied().map(Symbol::Variable)
            }
            TokenKind::Name => self.bindings.functions.get(name).copied().map(Symbol::Function),
            _ => None,
        }
    }

    /// The tokens of a line, and the names inside its comments and variable chains: blocks in
    /// `// preds:`, and the variable and values of a deref's whole path.
    pub fn names(&self, origin: Origin) -> impl Iterator<Item = Token> {
        self.tokens(origin).flat_map(|token| {
            let has_names =
                matches!(token.kind, TokenKind::Comment | TokenKind::Index | TokenKind::Word);
            let inner = if has_names { self.names_inside(&token) } else { Vec::new() };
            inner.into_iter().chain((!has_names).then_some(token))
        })
    }

    fn names_inside(&self, token: &Token) -> Vec<Token> {
        let text = &self.text[token.span.clone()];
        let inner = text.trim_start_matches(['/', '*', ' ']).trim_end_matches(['/', '*', ' ']);
        let place = |part: &str, kind| {
            let start = part.as_ptr().addr() - self.text.as_ptr().addr();
            Token { kind, span: start..start + part.len() }
        };
        let words = inner
            .split([' ', ',', '[', ']', '(', ')', '*'])
            .filter(|word| number_of(word).is_some());
        if inner.starts_with("preds:") || inner.starts_with("succs:") {
            return words.map(|word| place(word, TokenKind::BlockName)).collect();
        }
        let path = inner.strip_prefix('&').unwrap_or(inner);
        let ends = path.match_indices(['.', '[']).map(|(end, _)| end).take(32).chain([path.len()]);
        let variable = ends
            .map(|end| &path[..end])
            .filter(|name| !name.is_empty() && self.bindings.variables.contains_key(*name))
            .last();
        let is_path = inner.starts_with('&') || token.kind != TokenKind::Comment;
        let values =
            words.filter(|word| is_path && (word.starts_with('%') || word.starts_with("ssa_")));
        let variable = variable.filter(|name| is_path || name.len() == path.len());
        variable
            .map(|name| place(name, TokenKind::VariableName))
            .into_iter()
            .chain(values.map(|word| place(word, TokenKind::Value)))
            .collect()
    }

    /// The name at `offset`, and what it refers to.
    pub fn symbol_at(&self, offset: usize) -> Option<(Span, Symbol)> {
        let origin = self.origin_at(offset);
        let mut names = self
            .names(origin)
            .filter(|token| token.span.start <= offset && offset <= token.span.end);
        names.find_map(|token| Some((token.span.clone(), self.symbol(origin, &token)?)))
    }
}

impl Reading {
    /// Every place where a symbol is written, in order. A value costs only its own lines.
    pub fn occurrences(&self, symbol: Symbol) -> Vec<Occurrence> {
        let lines = match symbol {
            Symbol::Value { function, def } => self.lines_naming(function, def),
            _ => self.map.origins().collect(),
        };
        let on_line = |origin| {
            let (map, kind) = (&self.map, self.map.kind(origin));
            let names =
                map.names(origin).filter(move |token| map.symbol(origin, token) == Some(symbol));
            let declares = matches!(
                kind,
                LineKind::Variable | LineKind::RegisterDeclaration | LineKind::Function
            );
            let first_block = map.tokens(origin).find(|token| token.kind == TokenKind::BlockName);
            let own_name = first_block.filter(|_| kind == LineKind::BlockHeader);
            names.map(move |token| Occurrence {
                is_definition: declares
                    || kind == LineKind::Impl && token.kind == TokenKind::VariableName
                    || token.kind == TokenKind::Def
                    || Some(&token) == own_name.as_ref(),
                span: token.span,
            })
        };
        lines.into_iter().flat_map(on_line).collect()
    }

    /// The lines of a def and its uses, and of the derefs whose comments repeat those uses.
    fn lines_naming(&self, function: usize, def: DefId) -> Vec<Origin> {
        let Some(body) =
            self.shader.functions.get(function).and_then(|function| function.body.as_ref())
        else {
            return Vec::new();
        };
        let mut lines = vec![body[def].origin];
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![def];
        while let Some(value) = pending.pop() {
            for at in body.uses(value) {
                match at.user {
                    User::If(id) => lines.push(body[id].origin),
                    User::Instr(user) => {
                        lines.push(body[user].origin);
                        pending.extend(
                            (body[user].as_deref().is_some() && seen.insert(user)).then_some(user),
                        );
                    }
                }
            }
        }
        lines.into_iter().sorted().dedup().collect()
    }
}
