//! Adding inputs and outputs to a shader.

use super::slots::{is_at, named};
use crate::ir::{GlslType, Placement, Shader, VarId, VarMode, Variable};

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
    let count_key = if mode == VarMode::ShaderIn { "inputs" } else { "outputs" };
    let counted = shader.header.number(count_key).and_then(|count| count.try_into().ok());
    let ends = shader.globals_of(mode.clone()).filter_map(|(_, variable)| {
        let slots =
            super::slots::slot_range(variable, shader.stage).map_or(1, |range| range.len() as u32);
        Some(variable.placement.as_ref()?.driver_location.saturating_add(slots))
    });
    let driver_location: u32 = ends.chain(counted).max().unwrap_or(0);
    shader.header.set(count_key, driver_location.saturating_add(1));
    let placement =
        Placement { location: named(location), component: 0, driver_location, binding: 0 };
    shader.add_global(Variable { placement: Some(placement), ..Variable::new(name, mode, ty) })
}
