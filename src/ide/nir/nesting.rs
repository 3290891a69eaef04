//! The outline, folds and selections. They follow the braces as written, so they work on any text.

use itertools::Itertools;

use super::NirView;
use crate::results::widening;
use crate::{Fold, Symbol, SymbolKind};
use nir_ir::Origin;
use nir_ir::diagnostic::Span;
use nir_text::read::{Entity, LineKind, TokenKind};

/// The lines of a function, an `if` or a loop.
struct Construct {
    first: u32,
    /// Its `} else {` or `} continue {`.
    middle: Option<u32>,
    /// Its brace, or the last line if that is missing.
    last: u32,
    depth: usize,
}

/// In the order of their first lines.
fn constructs(view: &NirView) -> Vec<Construct> {
    let end = view.map().origins().next_back().and_then(Origin::line).unwrap_or(0);
    let (mut all, mut open) = (Vec::<Construct>::new(), Vec::new());
    for (line, kind) in kinds(view) {
        if kind == LineKind::Impl {
            open.drain(..).for_each(|index: usize| all[index].last = line - 1);
        }
        match (kind, open.last()) {
            (LineKind::Impl | LineKind::If | LineKind::Loop, _) => {
                all.push(Construct { first: line, middle: None, last: end, depth: open.len() });
                open.push(all.len() - 1);
            }
            (LineKind::Else | LineKind::ContinueConstruct, Some(&index)) => {
                all[index].middle = Some(line)
            }
            (LineKind::End, Some(&index)) => {
                all[index].last = line;
                open.pop();
            }
            _ => {}
        }
    }
    all
}

fn kinds(view: &NirView) -> impl Iterator<Item = (u32, LineKind)> {
    (0..).zip(view.map().origins().map(|line| view.map().kind(line)))
}

/// The lines of each block, of the header, and of each run of declarations.
fn paragraphs(view: &NirView) -> Vec<Fold> {
    let (mut all, mut current) = (Vec::<Fold>::new(), LineKind::Other);
    for (line, kind) in kinds(view) {
        let continues = match (current, kind) {
            (LineKind::BlockHeader, LineKind::Instruction | LineKind::Other) => true,
            (LineKind::HeaderField | LineKind::Variable, _) => kind == current,
            _ => false,
        };
        match all.last_mut().filter(|_| continues) {
            Some(fold) => fold.last_line = line,
            None => {
                current = kind;
                all.push(Fold { first_line: line, last_line: line });
            }
        }
    }
    all.retain(|fold| fold.first_line < fold.last_line);
    all
}

fn span(view: &NirView, first: u32, last: u32) -> Span {
    let content = |line| view.map().content(Origin::at_line(line));
    content(first).start..content(last).end
}

pub(super) fn folds(view: &NirView) -> Vec<Fold> {
    let arms = constructs(view).into_iter().flat_map(|it| {
        [Some(it.first), it.middle, Some(it.last)].into_iter().flatten().tuple_windows()
    });
    let arms =
        arms.map(|(first_line, next)| Fold { first_line, last_line: next.saturating_sub(1) });
    // The whole dump folds from its first line, and editors keep one fold for a line.
    let below_first = |fold: Fold| Fold { first_line: fold.first_line.max(1), ..fold };
    arms.chain(paragraphs(view).into_iter().map(below_first)).collect()
}

pub(super) fn selection(view: &NirView, offset: usize) -> Vec<Span> {
    let (map, line) = (view.map(), view.map().origin_at(offset));
    let within_line =
        map.token_at(offset).map(|token| token.span).into_iter().chain(map.srcs(line));
    let paragraphs = paragraphs(view).into_iter().map(|it| span(view, it.first_line, it.last_line));
    let constructs = constructs(view).into_iter().rev().map(|it| span(view, it.first, it.last));
    let spans = within_line.chain([map.content(line)]).chain(paragraphs).chain(constructs);
    widening(std::iter::once(offset..offset).chain(spans)).skip(1).collect()
}

pub(super) fn symbols(view: &NirView) -> Vec<Symbol> {
    let shader = view.shader();
    let globals = shader.globals.iter().map(|&id| shader.variables[id].origin);
    let mut top = globals.filter_map(|line| variable(view, line)).collect_vec();
    for construct in constructs(view).iter().filter(|it| it.depth < Symbol::MAX_DEPTH) {
        let mut siblings = &mut top;
        for _ in 0..construct.depth {
            siblings = &mut siblings.last_mut().expect("a parent comes first").children;
        }
        siblings.push(symbol(view, construct));
    }
    top
}

fn variable(view: &NirView, line: Origin) -> Option<Symbol> {
    let Entity::Variable(id) = view.map().entity(line) else { return None };
    let (variable, span) = (&view.shader().variables[id], view.map().content(line));
    Some(Symbol {
        name: variable.name.to_string(),
        detail: Some(format!("{} {}", variable.mode, variable.ty)),
        kind: SymbolKind::Variable,
        name_span: view.token(line, TokenKind::VariableName).unwrap_or(span.clone()),
        span,
        children: Vec::new(),
    })
}

fn symbol(view: &NirView, construct: &Construct) -> Symbol {
    let line = Origin::at_line(construct.first);
    let word = |kind| view.token(line, kind).map(|span| view.slice(span));
    let (name, kind) = match view.map().kind(line) {
        LineKind::Impl => {
            (word(TokenKind::Name).unwrap_or("impl").to_owned(), SymbolKind::Function)
        }
        LineKind::Loop => ("loop".to_owned(), SymbolKind::Loop),
        _ => {
            let condition = word(TokenKind::Value).or_else(|| word(TokenKind::Register));
            (["if"].into_iter().chain(condition).join(" "), SymbolKind::Branch)
        }
    };
    let (span, name_span) = (span(view, construct.first, construct.last), view.map().content(line));
    Symbol { name, detail: None, kind, span, name_span, children: Vec::new() }
}
