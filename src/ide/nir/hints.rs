//! Inlay hints: divergence where Mesa would print it, and after the line, a loop's trip count or
//! the name of an AMD argument.

use super::{NirView, flow, value};
use crate::Hint;
use nir_analysis::divergence::Level;
use nir_ir::{DefId, Origin};
use nir_passes::amd::reads_argument;
use nir_text::read::{Entity, LineKind};

pub(super) fn on_line(view: &NirView, line: Origin) -> impl Iterator<Item = Hint> {
    let end = view.map().content(line).end;
    let hints = match view.map().entity(line) {
        Entity::Instr { function, def: Some(def), .. } => {
            let body = view.body(function);
            // The layout of the arguments takes a look at the whole shader.
            let argument =
                reads_argument(body, def).then(|| view.amd().argument_label(body, def)).flatten();
            let argument =
                argument.map(|label| Hint::new(end, label, view.amd().hover(function, body, def)));
            [divergence(view, line, function, def), argument]
        }
        Entity::Loop { function, id } if view.map().kind(line) == LineKind::Loop => {
            let info = view.loop_info(function, id);
            [Some(Hint::new(end, info.to_string(), Some(flow::trips(view, function, &info)))), None]
        }
        _ => [None, None],
    };
    hints.into_iter().flatten()
}

/// None where the printed mark agrees, or is all that is known.
fn divergence(view: &NirView, line: Origin, function: usize, def: DefId) -> Option<Hint> {
    let (body, result) = (view.body(function), view.divergence().function(function));
    let label = match (result.computed(def), body[def].def?.mark) {
        (Level::Divergent, None) if result.is_disputed(def) => "div?",
        (Level::Divergent, None) => "div",
        (Level::Uniform, None) => "con",
        (Level::Unknown, None) => "div?",
        (Level::Divergent, _) if result.contradicts_mark(body, def) => "div ≠",
        (Level::Uniform, _) if result.contradicts_mark(body, def) => "con ≠",
        _ => return None,
    };
    let mut tooltip = value::verdict(view, function, def);
    if let Some(cause) = result.steps_back(view.shader(), body, def).next().map(|word| word()) {
        tooltip.text(" ").prose(cause.text);
    }
    Some(Hint::new(view.map().content(line).start, label, Some(tooltip)))
}
