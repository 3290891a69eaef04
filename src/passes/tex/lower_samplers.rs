//! `nir_lower_samplers`: names textures and samplers by index, not by deref.
//!
//! The index is the variable's binding plus the constant part of the element's position in its
//! flattened array. The dynamic part becomes an offset source, kept within the array. A sampler in
//! a struct keeps its deref, since a dump does not give a struct's layout. All stay while
//! bindings collide, which `nir_assign_var_locations` mends.

use crate::ir::{AluOp, ArrayIndex, Body, Builder, DefId, InstrId, Shader, TexSrcKind, Variables};
use crate::passes::io::Kind;
use crate::passes::io::address::{build_index, scale};
use crate::passes::vars::path::{self, Step};
use crate::passes::{Action, Pass};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_samplers",
    summary: "Turns the texture and sampler derefs of lookups into indices and offsets.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(lower_samplers(shader))),
};

pub(crate) fn lower_samplers(shader: &mut Shader) -> bool {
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
    let variable =
        Some(&variables[body.deref_var(deref)?]).filter(|variable| !variable.is("bindless"))?;
    let binding = variable.placement.as_ref()?.binding;
    let last = u32::try_from(variable.ty.flat_length()).ok()?.checked_sub(1)?;
    let (constant, dynamic) = position(body, deref)?;
    let constant = constant.min(last);

    let b = &mut Builder::before(body, instr);
    let terms: Vec<DefId> = dynamic
        .into_iter()
        .map(|(index, stride)| {
            let index = build_index(b, index);
            scale(b, index, stride)
        })
        .collect();
    if let Some(sum) = terms.into_iter().reduce(|sum, term| b.alu(AluOp::Iadd, [sum, term])) {
        let offset = b.alu_imm(AluOp::Umin, sum, (last - constant).into());
        body.add_tex_src(instr, to, offset);
    }
    body.take_tex_src(instr, from);
    path::remove_if_unused(body, deref);
    Some(binding.saturating_add(constant))
}

/// The constant part of an element's position, and each dynamic index with its stride.
fn position(body: &Body, deref: DefId) -> Option<(u32, Vec<(ArrayIndex, u32)>)> {
    let (mut constant, mut dynamic) = (0u32, Vec::new());
    for &step in &body.deref_path(deref)[1..] {
        let stride = u32::try_from(path::deref_type(body, step)?.flat_length()).ok()?;
        match Step::of(body, step)? {
            Step::Index(ArrayIndex::Const(index)) => {
                constant = constant.saturating_add(stride.saturating_mul(index as u32))
            }
            Step::Index(index) => dynamic.push((index, stride)),
            _ => return None,
        }
    }
    Some((constant, dynamic))
}
