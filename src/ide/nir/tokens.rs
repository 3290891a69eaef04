//! Semantic tokens.

use super::NirView;
use crate::{Token, TokenKind as Colour};
use nir_analysis::divergence::Level;
use nir_ir::Origin;
use nir_text::read::{self, LineKind, Symbol, TokenKind};

pub(super) fn on_line(view: &NirView, line: Origin) -> impl Iterator<Item = Token> {
    let declared = match view.map().kind(line) {
        LineKind::Variable => TokenKind::VariableName,
        LineKind::RegisterDeclaration => TokenKind::Register,
        LineKind::Function => TokenKind::Name,
        LineKind::BlockHeader => TokenKind::BlockName,
        _ => TokenKind::Def,
    };
    view.map().tokens(line).filter(|token| !token.span.is_empty()).filter_map(move |token| {
        let kind = colour(token.kind)?;
        let is_divergent = kind == Colour::Variable && is_divergent(view, line, &token);
        Some(Token { span: token.span, kind, is_declaration: token.kind == declared, is_divergent })
    })
}

fn is_divergent(view: &NirView, line: Origin, token: &read::Token) -> bool {
    let Some(Symbol::Value { function, def }) = view.map().symbol(line, token) else {
        return false;
    };
    view.divergence().function(function).value(view.body(function), def) == Level::Divergent
}

fn colour(kind: TokenKind) -> Option<Colour> {
    use TokenKind::*;
    Some(match kind {
        Keyword | Mark | Jump | Goto | Call | Qualifier => Colour::Keyword,
        Size | ResultType | Declarator | Cast | DerefType | Signature => Colour::Type,
        Opcode | LoadConst | Undefined | Phi | DerefKind | Name => Colour::Function,
        IntrinsicName => Colour::Macro,
        Def | Value | Register | WrittenRegister => Colour::Variable,
        VariableName => Colour::Parameter,
        Key | Suffix | Index | Role | Field | DerefDetail => Colour::Property,
        Interpolation | Location => Colour::EnumMember,
        BlockName => Colour::Namespace,
        InlineConstant | Constant | Number | Offsets | Initializer => Colour::Number,
        Text | Note => Colour::String,
        Comment | Hint | Elision => Colour::Comment,
        _ => return None,
    })
}
