//! Links a few lines anew, in a body that is otherwise finished.

use std::mem::{replace, take};

use itertools::Itertools;

use super::{BodyLinker, Linked, Linker, Outline};
use crate::read::Reading;
use crate::read::map::Entity;
use crate::releases::Releases;
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{Body, Cursor, DefId, Instr, InstrId, Patch};

/// Replaces the old instructions of `patch` with those of its new lines, which the source map has
/// already, and which start at `cursor`. Gives what is wrong with those lines, or `None` if another
/// line would now be read in another way. The IR is then lost.
pub(in crate::read) fn relink(
    reading: &mut Reading,
    releases: Releases,
    patch: &mut Patch,
    cursor: Cursor,
) -> Option<Vec<Diagnostic>> {
    let Reading { shader, map, .. } = reading;
    let function = patch.function;
    let body = shader.functions[function].body.take()?;
    let mut bindings = take(&mut map.bindings);
    let scope = take(&mut bindings.scopes[function]);
    let out = Linked { shader: take(shader), releases, is_whole: true, ..Linked::default() };
    let (mut dump, outline) = (Linker::new(map, out, bindings), Outline::default());
    let mut linker = BodyLinker::new(&mut dump, &outline, function, body, scope);
    linker.replace(patch, cursor)?;

    let BodyLinker { body, scope, .. } = linker;
    let Linker { out, bindings, .. } = dump;
    (*shader, map.bindings) = (out.shader, bindings);
    map.bindings.scopes[function] = scope;
    shader.functions[function].body = Some(body);
    Some(out.diagnostics)
}

impl BodyLinker<'_, '_> {
    fn replace(&mut self, patch: &mut Patch, mut cursor: Cursor) -> Option<()> {
        let mut sources = patch.old.values().flat_map(sources_of).collect_vec();
        // The first use of a value that is not defined has the error.
        if sources.iter().any(|&def| self.body.block_of(def).is_none()) {
            return None;
        }
        patch.old.keys().for_each(|&id| self.retract(id));
        for line in patch.new_lines.clone() {
            self.statement(line as usize)?;
            if let Entity::Instr { instr, .. } = self.dump.bindings.entities[line as usize] {
                self.body.move_to(instr, replace(&mut cursor, Cursor::After(instr)));
                patch.new.push(instr);
            }
        }
        let is_contained = !self.dump.out.has_lost_line
            && patch.new.iter().all(|&id| self.fits_in(id))
            && patch.old.iter().all(|(&id, old)| is_same_to_users(&self.body, id, old));
        if !is_contained {
            return None;
        }
        for (&id, old) in &patch.old {
            if let Some(def) = old.def.filter(|_| self.body.block_of(id).is_none()) {
                // The values that have no name are numbered on from the highest that has.
                if self.scope.first_spare == Some(def.number + 1) {
                    return None;
                }
                self.scope.values.remove(def.number);
                self.body.release_number(id);
            }
        }
        sources.extend(patch.new.iter().flat_map(|&id| sources_of(&self.body[id])));
        sources.into_iter().unique().for_each(|def| self.body.sort_uses(def));
        Some(())
    }

    /// Whether it reads only what stands above it, and has a number of its own.
    fn fits_in(&self, id: InstrId) -> bool {
        let (body, instr) = (&self.body, &self.body[id]);
        let is_above = |def| body.block_of(def).is_some() && body[def].origin < instr.origin;
        sources_of(instr).all(is_above)
            && instr.def.zip(self.scope.first_spare).is_none_or(|(def, spare)| def.number < spare)
    }
}

fn sources_of(instr: &Instr) -> impl Iterator<Item = DefId> {
    instr.srcs().iter().map(|src| src.def)
}

/// A use needs the value's label to find its swizzle, and an old modifier takes the value's size.
fn is_same_to_users(body: &Body, id: DefId, old: &Instr) -> bool {
    let mut users = body.uses(id).iter().filter_map(|at| at.instr());
    !body.is_used(id)
        || body.block_of(id).is_some()
            && old.label() == body[id].label()
            && (old.shape() == body.shape(id) || !users.any(|user| body[user].is_modifier()))
}
