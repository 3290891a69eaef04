//! Adding inputs and outputs to a shader, moving them, and taking them away.

use rustc_hash::FxHashSet;

use super::footprint::io_mode;
use super::slots::{is_at, named};
use super::structs::slot_range;
use crate::edit;
use crate::vars::path;
use nir_ir::{
    GlslType, HeaderKey, IndexKey, InstrKind, Intrinsic, IntrinsicOp, Location, Placement, Shader,
    VarId, VarMode, Variable,
};

pub(super) fn find(shader: &Shader, mode: VarMode, location: &str) -> Option<VarId> {
    shader.globals_of(mode).find(|(_, variable)| is_at(variable, location)).map(|(id, _)| id)
}

/// Declares a variable of one slot, at the next free driver location.
pub(super) fn declare(
    shader: &mut Shader,
    mode: VarMode,
    name: &str,
    location: &str,
    ty: GlslType,
) -> VarId {
    let count_key = if mode == VarMode::ShaderIn { HeaderKey::Inputs } else { HeaderKey::Outputs };
    let counted = shader.header.number(count_key).and_then(|count| count.try_into().ok());
    let structs = super::Structs::new(shader);
    let ends = shader.globals_of(mode.clone()).filter_map(|(_, variable)| {
        let slots =
            slot_range(variable, shader.stage, &structs).map_or(1, |range| range.len() as u32);
        Some(variable.placement.as_ref()?.driver_location.saturating_add(slots))
    });
    let driver_location: u32 = ends.chain(counted).max().unwrap_or(0);
    shader.header.set(count_key, driver_location.saturating_add(1));
    let placement =
        Placement { location: named(location), component: 0, driver_location, binding: 0 };
    shader.add_global(Variable { placement: Some(placement), ..Variable::new(name, mode, ty) })
}

/// Gives the variables and lowered accesses of some modes the location that `moved` has for theirs.
pub(crate) fn relocate(
    shader: &mut Shader,
    includes: impl Fn(&VarMode) -> bool,
    moved: impl Fn(&Location) -> Option<Location>,
) -> bool {
    let update = |location: &mut Location| moved(location).map(|new| *location = new).is_some();
    let variables = shader.variables.values_mut().filter(|variable| includes(&variable.mode));
    let placements = variables.filter_map(|variable| variable.placement.as_mut());
    let declared = placements.fold(false, |any, placement| update(&mut placement.location) | any);
    let update_access = |access: &mut Intrinsic| {
        io_mode(access.op).filter(&includes)?;
        let mut io = access.io_semantics()?.clone();
        update(&mut io.location).then(|| access.indices.set(IndexKey::IoSemantics, io))
    };
    let lowered = edit::rewrite_instrs(shader, |body, instr| {
        body[instr].as_intrinsic_mut().and_then(update_access).is_some()
    });
    declared || lowered
}

/// Makes inputs or outputs into variables of the shader's own.
pub(super) fn demote(shader: &mut Shader, vars: &FxHashSet<VarId>) {
    for &var in vars {
        let old = &shader.variables[var];
        shader.variables[var] = Variable {
            precision: old.precision.clone(),
            origin: old.origin,
            ..Variable::new(old.name.clone(), VarMode::ShaderTemp, old.ty.clone())
        };
    }
    shader.globals.sort_by_key(|var| vars.contains(var));
    edit::rewrite_instrs(shader, |body, instr| {
        let is_load = path::is_load_or_store(body, instr) && body[instr].def.is_some();
        let deref = if is_load { body[instr].src(0) } else { instr };
        if !body.deref_var(deref).is_some_and(|var| vars.contains(&var)) {
            return false;
        }
        match &mut body[instr].kind {
            InstrKind::Deref(step) => step.modes.fill(VarMode::ShaderTemp),
            // Only an input can be interpolated.
            InstrKind::Intrinsic(load) if load.op != IntrinsicOp::LoadDeref => {
                *load = Intrinsic::new(IntrinsicOp::LoadDeref);
                body.set_srcs(instr, [deref.into()]);
            }
            _ => {}
        }
        true
    });
}
