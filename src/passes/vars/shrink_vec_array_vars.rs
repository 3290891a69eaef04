//! `nir_shrink_vec_array_vars`: cuts arrays of vectors, and matrices, down to what is needed.
//!
//! [`array_usage`](super::array_usage) tells which components and how many elements that is. The
//! variable and its derefs get the smaller type, stores pack the components that are kept, and
//! loads spread them out again. An access to an element that is gone goes too.

use rustc_hash::FxHashMap;

use super::array_usage::{Extent, shrinkable};
use super::modes;
use super::path::{self, Access};
use super::remove_dead_variables::remove_variables;
use crate::{Action, Param, ParamKind, Pass};
use nir_ir::{
    Body, Builder, Channel, ComponentMask, DefId, Element, GlslType, IndexKey, InstrId, InstrKind,
    Shader, Shape, VarId, VarMode, Variables,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_shrink_vec_array_vars",
    summary: "Drops the components and trailing elements of temporary arrays that are not both written and read.",
    params: &[Param {
        name: "modes",
        summary: "The modes of the variables to shrink.",
        kind: ParamKind::Set(&["function_temp", "shader_temp"]),
        default: "function_temp+shader_temp",
    }],
    action: Action::WholeShader(|shader, context| {
        Ok(shrink_vec_array_vars(shader, &modes(context)))
    }),
};

type Extents = FxHashMap<VarId, Extent>;

fn shrink_vec_array_vars(shader: &mut Shader, modes: &[VarMode]) -> bool {
    let extents = shrinkable(shader, modes);
    if extents.is_empty() {
        return false;
    }
    for (&var, extent) in &extents {
        if let Some(ty) = shrunk_type(&shader.variables[var].ty, extent) {
            shader.variables[var].ty = ty;
        }
    }
    shader.transform_with_variables(|body, variables| {
        body.rewrite_instrs(|body, instr| {
            retype_deref(body, variables, &extents, instr)
                .or_else(|| shrink_access(body, &extents, instr))
                .is_some()
        })
    });
    let unused = extents.iter().filter(|(_, extent)| extent.components.is_empty());
    remove_variables(shader, &unused.map(|(&var, _)| var).collect());
    true
}

/// A matrix stays one as long as it has two rows and two columns.
fn shrunk_type(old: &GlslType, extent: &Extent) -> Option<GlslType> {
    let Element::Numeric { ty, columns: old_columns, .. } = old.element else { return None };
    let rows = Some(extent.components.count()).filter(|&rows| rows > 0)?;
    let (mut new, mut dims) = (GlslType::vector(ty, rows), extent.lengths.as_slice());
    if let ([outer @ .., columns @ (2..)], 2.., 2..) = (dims, rows, old_columns) {
        let stem =
            if *columns == u32::from(rows) { "mat".into() } else { format!("mat{columns}x") };
        (new, dims) = (GlslType::from_name(&new.to_string().replace("vec", &stem)), outer);
    }
    new.dims = dims.into();
    Some(new)
}

fn retype_deref(
    body: &mut Body,
    variables: &Variables,
    extents: &Extents,
    deref: InstrId,
) -> Option<()> {
    let var = body.deref_var(deref).filter(|var| extents.contains_key(var))?;
    let ty = match body.deref_parent(deref) {
        Some(parent) => path::deref_type(body, parent)?.indexed()?.0,
        None => variables[var].ty.clone(),
    };
    let InstrKind::Deref(step) = &mut body[deref].kind else { return None };
    step.ty = ty;
    Some(())
}

fn shrink_access(body: &mut Body, extents: &Extents, instr: InstrId) -> Option<()> {
    let access = Access::of(body, instr)?;
    let kept_of = |deref| {
        let kept = extents.get(&body.deref_var(deref)?)?.components;
        Some(if path::is_out_of_bounds(body, deref) { ComponentMask(0) } else { kept })
    };
    let kept = access.derefs().filter_map(kept_of).reduce(|to, from| to & from)?;
    match access {
        Access::Load { from } => spread_load(body, instr, from, kept),
        Access::Store { value, .. } => pack_store(body, instr, value, kept),
        Access::Copy { .. } if kept.is_empty() => path::remove_access(body, instr),
        Access::Copy { .. } => {}
    }
    Some(())
}

fn spread_load(body: &mut Body, load: InstrId, from: DefId, kept: ComponentMask) {
    let (shape, kind) = (body.shape(load), body[load].kind.clone());
    if kept.count() == shape.num_components {
        return;
    }
    let b = &mut Builder::before(body, load);
    let value = if kept.is_empty() {
        b.undef(shape)
    } else {
        let packed = b.instr(kind, [from.into()], Some(Shape::new(kept.count(), shape.bit_size)));
        let undef = b.undef(Shape::scalar(shape.bit_size));
        b.vec((0..shape.num_components).map(|old| match kept.iter().position(|own| own == old) {
            Some(new) => Channel { def: packed, component: new as u8 },
            None => undef.into(),
        }))
    };
    path::replace_load(body, load, value);
}

fn pack_store(body: &mut Body, store: InstrId, value: DefId, kept: ComponentMask) {
    let old_mask = body[store].as_intrinsic().and_then(|store| store.write_mask()).unwrap_or(kept);
    let mask: ComponentMask = (0..)
        .zip(kept.iter())
        .filter(|&(_, old)| old_mask.contains(old))
        .map(|(new, _)| new)
        .collect();
    if mask.is_empty() {
        return path::remove_access(body, store);
    }
    let packed = Builder::before(body, store).swizzle(value, kept.iter());
    body.set_src(store, 1, packed);
    if let Some(store) = body[store].as_intrinsic_mut() {
        store.indices.set(IndexKey::WriteMask, mask);
    }
}
