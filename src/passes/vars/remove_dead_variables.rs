//! `nir_remove_dead_variables`: drops the variables that nothing needs.
//!
//! A temporary or shared variable is needed if something reads it or it escapes; any other if a
//! deref names it. The writes to a dropped variable go with it.

use rustc_hash::FxHashSet;

use super::escape::{escaping_variables, root_variable};
use super::path::Access;
use super::{MODES, modes};
use crate::{Action, Param, ParamKind, Pass};
use nir_ir::{Body, Element, InstrId, Shader, VarId, VarMode, Variable};

pub(super) const PASS: Pass = Pass {
    name: "nir_remove_dead_variables",
    summary: "Removes unused variables, and temporaries that are only written.",
    params: &[Param {
        name: "modes",
        summary: "The modes of the variables that may go.",
        kind: ParamKind::Set(MODES),
        default: "function_temp+shader_temp",
    }],
    action: Action::WholeShader(|shader, context| {
        Ok(remove_dead_variables(shader, &modes(context)))
    }),
};

pub fn remove_dead_variables(shader: &mut Shader, modes: &[VarMode]) -> bool {
    let live = live_variables(shader);
    let declared = shader.globals.iter().chain(shader.bodies().flat_map(|body| &body.locals));
    let dead: FxHashSet<VarId> = declared
        .copied()
        .filter(|&var| modes.contains(&shader.variables[var].mode) && !live.contains(&var))
        .collect();
    remove_variables(shader, &dead)
}

/// Removes declarations with their derefs and writes. Nothing may read them.
pub(super) fn remove_variables(shader: &mut Shader, dead: &FxHashSet<VarId>) -> bool {
    if dead.is_empty() {
        return false;
    }
    shader.globals.retain(|var| !dead.contains(var));
    shader.transform(|body| {
        body.locals.retain(|var| !dead.contains(var));
        let is_dead = |&instr: &InstrId| target(body, instr).is_some_and(|var| dead.contains(&var));
        let instrs: Vec<InstrId> = body.instrs().filter(is_dead).collect();
        instrs.into_iter().for_each(|instr| body.remove(instr));
        true
    })
}

/// The variable that a deref names or an access writes.
fn target(body: &Body, instr: InstrId) -> Option<VarId> {
    root_variable(body, Access::of(body, instr).and_then(Access::written).unwrap_or(instr))
}

fn live_variables(shader: &Shader) -> FxHashSet<VarId> {
    let mut live = FxHashSet::default();
    for body in shader.bodies() {
        live.extend(escaping_variables(body));
        for instr in body.instrs() {
            let read = Access::of(body, instr).and_then(Access::read);
            live.extend(read.and_then(|deref| root_variable(body, deref)));
            live.extend(target(body, instr).filter(|&var| writes_are_seen(&shader.variables[var])));
        }
    }
    live
}

/// Shared blocks may overlap, and a dump does not tell them from structs.
fn writes_are_seen(variable: &Variable) -> bool {
    match variable.mode {
        VarMode::Shared => variable.ty.element == Element::Opaque,
        _ => !variable.mode.is_temp(),
    }
}
