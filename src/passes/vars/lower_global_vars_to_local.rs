//! `nir_lower_global_vars_to_local`: a `shader_temp` variable that only the entry point uses becomes
//! its local, where `nir_lower_vars_to_ssa` can promote it. Any other function may be called twice,
//! and then expects the value to last.

use rustc_hash::FxHashSet;

use super::escape::named_variables;
use crate::{Action, Pass};
use nir_ir::{InstrKind, Shader, VarId, VarMode};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_global_vars_to_local",
    summary: "Makes the shader's temporaries that only the entry point uses into its locals.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(lower_global_vars_to_local(shader))),
};

pub fn lower_global_vars_to_local(shader: &mut Shader) -> bool {
    let Some(entry) = shader.entry() else {
        return false;
    };
    let mut moving: FxHashSet<VarId> = named_variables(entry)
        .filter(|&var| shader.variables[var].mode == VarMode::ShaderTemp)
        .collect();
    for var in shader.bodies().filter(|&body| !std::ptr::eq(body, entry)).flat_map(named_variables)
    {
        moving.remove(&var);
    }
    let moved: Vec<VarId> = shader.globals.extract_if(.., |var| moving.contains(var)).collect();
    moved.iter().for_each(|&var| shader.variables[var].mode = VarMode::FunctionTemp);
    let Some(entry) = shader.entry_mut().filter(|_| !moved.is_empty()) else { return false };
    entry.locals.extend(moved);
    entry.rewrite_instrs(|body, instr| {
        let has_moved = body.deref_var(instr).is_some_and(|var| moving.contains(&var));
        if let (true, InstrKind::Deref(step)) = (has_moved, &mut body[instr].kind) {
            step.modes.fill(VarMode::FunctionTemp);
        }
        has_moved
    })
}
