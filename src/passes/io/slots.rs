//! How inputs and outputs lie in slots of four 32-bit components.

use nir_ir::{Element, GlslType, Location, Stage, VarMode, Variable};

/// Whether a column of the type fills more than one slot, as those of `dvec3` and `dvec4` do.
pub(super) fn is_dual_slot(ty: &GlslType) -> bool {
    matches!(ty.element, Element::Numeric { ty, rows: 3.., .. } if ty.bit_size == Some(64))
}

/// The number of vectors in a type; `None` for a struct, whose members a dump does not list.
pub(super) fn count_columns(ty: &GlslType) -> Option<u32> {
    let columns = match ty.element {
        Element::Numeric { columns, .. } => columns,
        Element::Image(_) => 1,
        Element::AtomicCounter | Element::Opaque => return None,
    };
    ty.flat_length().saturating_mul(columns.into()).try_into().ok()
}

pub(super) fn count_slots(ty: &GlslType) -> Option<u32> {
    count_columns(ty)?.checked_mul(1 + u32::from(is_dual_slot(ty)))
}

/// Whether the variable's outermost index picks a vertex, primitive or view, not a slot.
pub(super) fn is_arrayed(variable: &Variable, stage: Option<Stage>) -> bool {
    use Stage::*;
    let by_stage = match variable.mode {
        VarMode::ShaderIn => {
            matches!(stage, Some(TessCtrl | TessEval | Geometry))
                || variable.interpolation == nir_ir::Interpolation::Explicit
                || variable.is("per_vertex")
        }
        VarMode::ShaderOut => matches!(stage, Some(TessCtrl | Mesh)) || variable.is("per_view"),
        _ => false,
    };
    by_stage && variable.ty.is_array() && !variable.is("patch")
}

/// The variable's type for one vertex.
pub(super) fn slot_type(variable: &Variable, stage: Option<Stage>) -> GlslType {
    let element = variable.ty.indexed().filter(|_| is_arrayed(variable, stage));
    element.map_or_else(|| variable.ty.clone(), |(element, _)| element)
}

/// The location `count` slots further on.
pub(crate) fn advance(
    location: &Location,
    stage: Option<Stage>,
    mode: &VarMode,
    count: u32,
) -> Location {
    match (location.number(), stage) {
        (Some(number), Some(stage)) => Location::of_slot(stage, mode, number.saturating_add(count)),
        (Some(number), None) => Location::Number(number.saturating_add(count)),
        (None, _) => location.clone(),
    }
}

pub(super) fn is_at(variable: &Variable, name: &str) -> bool {
    variable.location().and_then(Location::number) == named(name).number()
}

pub(super) fn named(name: &str) -> Location {
    Location::Named(name.into())
}
