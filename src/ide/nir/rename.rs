//! New numbers for values, registers and blocks, and new names for values, variables and functions.

use super::NirView;
use crate::TextEdit;
use nir_ir::diagnostic::Span;
use nir_ir::{Release, Swizzle};
use nir_text::read::Symbol;

/// The first release that prints `%7.normal`.
const LABELS: Release = Release(25, 1);

pub(super) fn edits(view: &NirView, offset: usize, name: &str) -> Result<Vec<TextEdit>, String> {
    let (span, symbol) = view.map().symbol_at(offset).ok_or("There is no name here.")?;
    let old = view.slice(span);
    let places = view.reading.occurrences(symbol).into_iter().map(|found| found.span);
    if !places.clone().all(|span| is_written_whole(view, span)) {
        return Err("A colour code stands inside this name. Remove the colour codes first.".into());
    }
    let prefix = old.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = name.strip_prefix(prefix).unwrap_or(name).parse::<u32>().ok();
    let new = match (symbol, number.filter(|&number| i32::try_from(number).is_ok())) {
        (Symbol::Value { .. } | Symbol::Block { .. }, Some(number)) => format!("{prefix}{number}"),
        (Symbol::Value { function, def }, None)
            if prefix == "%" && *view.shader().provenance.releases.end() >= LABELS =>
        {
            let notes = view.body(function)[def].notes.as_deref();
            let label = notes.and_then(|notes| notes.label.as_deref());
            let name = name.strip_prefix(&format!("{old}.")).unwrap_or(name);
            return labelled(view, places, label, name);
        }
        (Symbol::Value { .. } | Symbol::Block { .. }, None) => {
            return Err(format!("In this dump's syntax the name must be a number, as in {old}."));
        }
        (Symbol::Variable(_) | Symbol::Function(_), _) => identifier(name)?.to_owned(),
    };
    if new != old && is_taken(view, symbol, &new) {
        return Err(format!("The name {new} is taken."));
    }
    Ok(places.map(|span| TextEdit { span, text: new.clone() }).collect())
}

/// Whether the file has a token where the reader does. It moves the parts of a split word together.
pub(super) fn is_written_whole(view: &NirView, token: Span) -> bool {
    view.text().get(token.clone()) == Some(view.slice(token))
}

fn identifier(name: &str) -> Result<&str, String> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word && name.starts_with(|c: char| !c.is_ascii_digit()) {
        return Ok(name);
    }
    Err("A name has letters, digits and `_`, and does not start with a digit.".into())
}

/// Sets the `normal` of `%7.normal` at each place.
fn labelled(
    view: &NirView,
    places: impl Iterator<Item = Span>,
    old: Option<&str>,
    new: &str,
) -> Result<Vec<TextEdit>, String> {
    if Swizzle::from_letters(identifier(new)?).is_some() && new.chars().all(|c| "xyzw".contains(c))
    {
        return Err(format!("`{new}` would look like a swizzle."));
    }
    let old = old.map_or(String::new(), |old| format!(".{old}"));
    let edit = |Span { end, .. }| {
        let written = if view.map().text()[end..].starts_with(&old) { old.len() } else { 0 };
        TextEdit { span: end..end + written, text: format!(".{new}") }
    };
    Ok(places.map(edit).collect())
}

fn is_taken(view: &NirView, symbol: Symbol, name: &str) -> bool {
    let map = view.map();
    let is_rival = |other| match (symbol, other) {
        (Symbol::Value { function, .. }, Symbol::Value { function: own, .. })
        | (Symbol::Block { function, .. }, Symbol::Block { function: own, .. }) => function == own,
        _ => std::mem::discriminant(&symbol) == std::mem::discriminant(&other),
    };
    map.origins().any(|line| {
        let mut same = map.tokens(line).filter(|token| view.slice(token.span.clone()) == name);
        same.any(|token| map.symbol(line, &token).is_some_and(is_rival))
    })
}
