//! `nir_lower_samplers`: names textures and samplers by index, not by deref.
//!
//! The index is the variable's binding plus the constant part of the element's position in its
//! flattened array. The dynamic part becomes an offset source, kept within the array. A sampler in
//! a struct keeps its deref, since a dump does not give a struct's layout. All stay while
//! bindings collide, which `nir_assign_var_locations` mends.

use super::unit::Unit;
use crate::io::Kind;
use crate::vars::path;
use crate::{Action, Pass};
use nir_ir::{Body, InstrId, Shader, TexSrcKind, Variables};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_samplers",
    summary: "Turns the texture and sampler derefs of lookups into indices and offsets.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(lower_samplers(shader))),
};

pub fn lower_samplers(shader: &mut Shader) -> bool {
    use TexSrcKind::*;
    if Kind::Sampler.collides(shader) {
        return false;
    }
    shader.transform_with_variables(|body, variables| {
        body.rewrite_instrs(|body, instr| {
            let texture = lower_src(body, variables, instr, TextureDeref, TextureOffset);
            let sampler = lower_src(body, variables, instr, SamplerDeref, SamplerOffset);
            let Some(tex) = body[instr].as_tex_mut() else { return false };
            tex.texture_index = texture.or(tex.texture_index);
            tex.sampler_index = sampler.filter(|_| tex.op.needs_sampler()).or(tex.sampler_index);
            texture.or(sampler).is_some()
        })
    })
}

/// Replaces the deref in role `from`, and returns its index.
fn lower_src(
    body: &mut Body,
    variables: &Variables,
    instr: InstrId,
    from: TexSrcKind,
    to: TexSrcKind,
) -> Option<u32> {
    let deref = body[instr].tex_src(from.clone())?;
    let Unit { index, offset } = Unit::of(body, variables, instr, deref)?;
    if let Some(offset) = offset {
        body.add_tex_src(instr, to, offset);
    }
    body.take_tex_src(instr, from);
    path::remove_if_unused(body, deref);
    Some(index)
}
