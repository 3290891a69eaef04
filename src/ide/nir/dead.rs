//! Values that nothing with an effect depends on. Editors fade them.

use rustc_hash::FxHashSet;

use super::NirView;
use nir_analysis::needed_instrs;
use nir_ir::diagnostic::{Diagnostic, Severity};
use nir_ir::{Body, DefId, DerefKind, InstrKind};
use nir_text::read::Entity;

const CODE: &str = "dead-value";

/// All diagnostics are sent again after each edit, so their number has a bound.
const MOST: usize = 500;

/// Whether editors should fade the text instead of marking it.
pub fn is_faded(diagnostic: &Diagnostic) -> bool {
    diagnostic.code == CODE
}

pub(super) fn values(view: &NirView) -> Vec<Diagnostic> {
    // A line that is missing or was not understood may hold the only use.
    let is_in_doubt = |found: &Diagnostic| found.severity <= Severity::Warning;
    if view.shader().provenance.is_excerpt || view.reading.diagnostics.iter().any(is_in_doubt) {
        return Vec::new();
    }
    let dead = view.shader().bodies().flat_map(|body| {
        let live = needed_instrs(body, possible_indices(body));
        body.instrs().filter(move |&id| !live.contains(id)).map(|id| (id, body[id].origin))
    });
    let named = dead.filter(|&(id, line)| {
        matches!(view.map().entity(line), Entity::Instr { def, .. } if def == Some(id))
    });
    let faded = named.filter_map(|(_, line)| {
        let message = format!("{} has no effect", view.slice(view.map().def_name(line)?));
        Some(Diagnostic::new(Severity::Hint, CODE, view.map().content(line), message))
    });
    faded.take(MOST).collect()
}

/// Mesa prints a constant array index as a number, which hides the use.
fn possible_indices(body: &Body) -> impl Iterator<Item = DefId> {
    let (mut constants, mut literal_indices) = (Vec::new(), FxHashSet::default());
    for id in body.instrs() {
        match &body[id].kind {
            InstrKind::Const(value) if value.len() == 1 => constants.push((id, value[0].as_int())),
            InstrKind::Deref(deref) => {
                if let DerefKind::Array(index) | DerefKind::PtrAsArray(index) = deref.kind {
                    literal_indices.extend(index);
                }
            }
            _ => {}
        }
    }
    constants
        .into_iter()
        .filter_map(move |(id, value)| literal_indices.contains(&value).then_some(id))
}
