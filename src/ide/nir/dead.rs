//! Values that nothing with an effect depends on. Editors fade them.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::NirView;
use nir_analysis::Unneeded;
use nir_ir::diagnostic::{Diagnostic, Severity};
use nir_ir::{Body, DerefKind, Instr, Patch, Shader};
use nir_text::read::Entity;

const CODE: &str = "dead-value";

/// All diagnostics are sent again after each edit, so their number has a bound.
const MOST: usize = 500;

/// Whether editors should fade the text instead of marking it.
pub fn is_faded(diagnostic: &Diagnostic) -> bool {
    diagnostic.code == CODE
}

pub(super) fn values<'a>(view: &'a NirView) -> Vec<Diagnostic> {
    // A line that is missing or was not understood may hold the only use.
    let is_in_doubt = |found: &Diagnostic| found.severity <= Severity::Warning;
    if view.shader().provenance.is_excerpt || view.reading.diagnostics.iter().any(is_in_doubt) {
        return Vec::new();
    }
    let of_body = |(body, (_, unneeded)): (&'a Body, &'a (Indices, Unneeded))| {
        unneeded.iter().map(move |id| (body[id].origin, id))
    };
    let dead = view.shader().bodies().zip(&view.dead().0).flat_map(of_body);
    let named = dead.filter(|&(line, id)| {
        matches!(view.map().entity(line), Entity::Instr { def, .. } if def == Some(id))
    });
    let faded = named.k_smallest(MOST).filter_map(|(line, _)| {
        let message = format!("{} has no effect", view.slice(view.map().def_name(line)?));
        Some(Diagnostic::new(Severity::Hint, CODE, view.map().content(line), message))
    });
    faded.collect()
}

/// For each body, its constant array indices and what it does not need.
#[derive(Clone, Debug)]
pub(super) struct Dead(Vec<(Indices, Unneeded)>);

impl Dead {
    pub(super) fn new(shader: &Shader) -> Self {
        let of_body = |body: &Body| {
            let indices = Indices::of(body.instrs().map(|id| &body[id]));
            let unneeded = Unneeded::new(body, |instr| indices.may_come_from(instr));
            (indices, unneeded)
        };
        Self(shader.bodies().map(of_body).collect())
    }

    /// `None` if the patch may have changed which constants are indices.
    pub(super) fn renewed(mut self, shader: &Shader, patch: &Patch) -> Option<Self> {
        let body = patch.body(shader);
        if Indices::of(patch.old.values()) != Indices::of(patch.new.iter().map(|&id| &body[id])) {
            return None;
        }
        let (indices, unneeded) =
            &mut self.0[shader.bodies().position(|own| std::ptr::eq(own, body))?];
        unneeded.renew(body, patch, |instr| indices.may_come_from(instr));
        Some(self)
    }
}

/// Mesa prints a constant array index as a number, which hides the use.
#[derive(Clone, Debug, PartialEq)]
struct Indices(FxHashSet<i64>);

impl Indices {
    fn of<'a>(instrs: impl Iterator<Item = &'a Instr>) -> Self {
        let literal = |instr: &Instr| match instr.as_deref()?.kind {
            DerefKind::Array(index) | DerefKind::PtrAsArray(index) => index,
            _ => None,
        };
        Self(instrs.filter_map(literal).collect())
    }

    fn may_come_from(&self, instr: &Instr) -> bool {
        instr
            .as_const()
            .is_some_and(|value| value.len() == 1 && self.0.contains(&value[0].as_int()))
    }
}
