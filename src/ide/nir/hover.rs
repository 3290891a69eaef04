//! Which hover belongs to which token.

use super::{NirView, flow, indices, opcode, value};
use crate::{Hover, Markdown, counted};
use nir_ir::{Origin, TexSrcKind, VarId};
use nir_text::read::{Entity, LineKind, Symbol, Token, TokenKind};

pub(super) fn at(view: &NirView, offset: usize) -> Option<Hover> {
    if let Some((span, symbol)) = view.map().symbol_at(offset) {
        return Some(Hover { span, contents: of_symbol(view, symbol) });
    }
    let token = view.map().token_at(offset)?;
    let contents = of_token(view, view.map().origin_at(offset), &token)?;
    Some(Hover { span: token.span, contents })
}

fn of_symbol(view: &NirView, symbol: Symbol) -> Markdown {
    match symbol {
        Symbol::Value { function, def } => dated(view, value::describe(view, function, def)),
        Symbol::Block { function, block } => dated(view, flow::block(view, function, block)),
        Symbol::Variable(id) => variable(view, id),
        Symbol::Function(index) => {
            let function = &view.shader().functions[index];
            let mut text = Markdown::new();
            text.code_block("mesa-nir", view.excerpt(function.origin));
            text.text(format!("A function with {}.", counted(function.params.len(), "parameter")));
            text
        }
    }
}

fn of_token(view: &NirView, line: Origin, token: &Token) -> Option<Markdown> {
    use TokenKind::*;
    Some(match (view.map().entity(line), token.kind) {
        (_, Suffix | InlineConstant) => {
            let is_name =
                |name: &Token| matches!(name.kind, Def | Value | Register | WrittenRegister);
            let mut names = view.map().tokens(line).filter(is_name);
            let name = names.rfind(|it| it.span.end <= token.span.start)?;
            of_symbol(view, view.map().symbol(line, &name)?)
        }
        (Entity::Instr { function, def, .. }, Mark | Size | Constant) => {
            dated(view, value::describe(view, function, def?))
        }
        (
            Entity::Instr { function, instr, .. },
            Opcode | IntrinsicName | LoadConst | Undefined | Phi | DerefKind | Jump | Goto | Call,
        ) => dated(view, opcode::describe(view, function, instr)),
        (Entity::Instr { function, instr, .. }, Index) => {
            let (key, _) = view.map().indices(line).find(|(_, span)| *span == token.span)?;
            let all = &view.body(function)[instr].as_intrinsic()?.indices;
            indices::describe(all.iter().find(|index| index.key == key)?)
        }
        (_, Role) => Markdown::of_prose(
            TexSrcKind::from(view.slice(token.span.clone()).trim_matches(['(', ')']))
                .description()?,
        ),
        (Entity::Block { function, block }, Keyword | Mark) => {
            dated(view, flow::block(view, function, block))
        }
        (Entity::If { function, id }, Keyword) => dated(view, flow::branch(view, function, id)),
        (Entity::Loop { function, id }, Keyword | Mark) => {
            dated(view, flow::repetition(view, function, id))
        }
        _ if line == Origin::at_line(0) && view.map().kind(line) == LineKind::HeaderField => {
            assumptions(view)
        }
        _ => return None,
    })
}

/// Ends a text that depends on the release with that release.
fn dated(view: &NirView, mut text: Markdown) -> Markdown {
    text.paragraph().prose(format_args!("For {}.", view.shader().provenance));
    text
}

fn variable(view: &NirView, id: VarId) -> Markdown {
    let (variable, mut text) = (&view.shader().variables[id], Markdown::new());
    if view.map().entity(variable.origin) == Entity::Variable(id) {
        text.code_block("mesa-nir", view.excerpt(variable.origin));
    }
    text.text("A ").code(&variable.mode).text(" variable of type ").code(&variable.ty).text(".");
    if let Some(place) = &variable.placement {
        text.text(" Location ").code(&place.location).text(format!(
            ", component {}, driver location {}, binding {}.",
            place.component, place.driver_location, place.binding
        ));
    }
    text
}

fn assumptions(view: &NirView) -> Markdown {
    let mut text = Markdown::new();
    let provenance = &view.shader().provenance;
    text.item().prose(format!("{provenance}; `mesa.release` changes that."));
    if let Some(driver) = provenance.driver {
        text.item().text(format!("The log is from {driver}."));
    }
    text.item().prose(format!("Divergence assumes {}.", view.divergence().assumption));
    text.item()
        .prose(format!("AMD lowerings are for {}; `[amd]` changes that.", view.amd().abi.target));
    let driver = view.settings.tgsi.target(view.shader()).driver;
    text.item().prose(format!("TGSI is for `{driver}`; `tgsi.driver` changes that."));
    text
}
