//! `nir_lower_uniforms_to_ubo`: reads the default uniform block as UBO 0.
//!
//! Each `load_uniform` becomes a UBO load, and the other UBOs move up by one unless the header says
//! that the first is the default block already.

use super::address::{add, scale};
use crate::{Action, Param, Pass, edit};
use nir_ir::{
    AluType, Body, Builder, GlslType, HeaderKey, IndexKey, InstrId, Intrinsic, IntrinsicOp,
    Location, Placement, Shader, VarMode, Variable,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_uniforms_to_ubo",
    summary: "Turns load_uniform into loads from UBO 0, and moves the other UBOs up.",
    params: &[
        Param::off("dword_packed", "Uniform offsets count 4 bytes, not 16."),
        Param::off("load_vec4", "Use load_ubo_vec4, unless uniforms are dword-packed."),
    ],
    action: Action::WholeShader(|shader, context| {
        Ok(lower_uniforms_to_ubo(shader, context.flag("dword_packed"), context.flag("load_vec4")))
    }),
};

/// The `align_mul` of an offset that is known in full.
const MAX_ALIGN: i64 = 1 << 30;

pub fn lower_uniforms_to_ubo(shader: &mut Shader, dword_packed: bool, load_vec4: bool) -> bool {
    // Mesa leaves a `load_ubo_vec4` alone, so here it only moves along with other loads.
    let starts_move = |op| matches!(op, Some(IntrinsicOp::LoadUniform | IntrinsicOp::LoadUbo));
    let renumber = !shader.header.flag(HeaderKey::FirstUboIsDefaultUbo)
        && shader.instrs().any(|instr| starts_move(instr.intrinsic_op()));
    let progress = edit::rewrite_instrs(shader, |body, instr| {
        match body[instr].intrinsic_op() {
            Some(IntrinsicOp::LoadUniform) => lower_load(body, instr, dword_packed, load_vec4),
            // A vector there is a descriptor, not an index.
            Some(IntrinsicOp::LoadUbo | IntrinsicOp::LoadUboVec4)
                if renumber && body.num_components(body[instr].src(0)) == 1 =>
            {
                let block = body[instr].src(0);
                let block = add(&mut Builder::before(body, instr), block, 1);
                body.set_src(instr, 0, block);
            }
            _ => return false,
        }
        true
    });
    if progress && renumber {
        declare_default_block(shader);
    }
    progress
}

fn lower_load(body: &mut Body, instr: InstrId, dword_packed: bool, load_vec4: bool) {
    let Some(uniform) = body[instr].as_intrinsic().cloned() else { return };
    let (offset, shape) = (body[instr].src(0), body.shape(instr));
    let b = &mut Builder::before(body, instr);
    let block = b.int(0, 32);
    let (load, offset) = if load_vec4 && !dword_packed {
        (uniform.converted_to(IntrinsicOp::LoadUboVec4), offset)
    } else {
        let unit = if dword_packed { 4 } else { 16 };
        let in_bytes =
            |key| uniform.int(key).unwrap_or(0).saturating_mul(unit).min(u32::MAX.into());
        let scaled = scale(b, offset, unit as u32);
        let bytes = add(b, scaled, in_bytes(IndexKey::Base));
        let (align_mul, align_offset) = match b.body.const_scalar(bytes) {
            Some(known) => (MAX_ALIGN, known.as_int().rem_euclid(MAX_ALIGN)),
            None => (unit.max((shape.bit_size / 8).into()), 0),
        };
        // A `load_ubo` has no empty range; all ones mean that it is unknown.
        let range =
            Some(in_bytes(IndexKey::Range)).filter(|&range| range != 0).unwrap_or(u32::MAX.into());
        let load = Intrinsic::new(IntrinsicOp::LoadUbo)
            .with(IndexKey::AlignMul, align_mul)
            .with(IndexKey::AlignOffset, align_offset)
            .with(IndexKey::RangeBase, in_bytes(IndexKey::Base))
            .with(IndexKey::Range, range);
        (load, bytes)
    };
    let loaded = b.load(load, [block, offset], shape);
    body.replace(instr, loaded);
}

fn declare_default_block(shader: &mut Shader) {
    let ubos = shader.variables.values_mut().filter(|variable| variable.mode == VarMode::Ubo);
    for placement in ubos.filter_map(|ubo| ubo.placement.as_mut()) {
        placement.binding = placement.binding.saturating_add(1);
        placement.driver_location = placement.driver_location.saturating_add(1);
    }
    let header = &mut shader.header;
    header
        .set(HeaderKey::NumUbos, header.number(HeaderKey::NumUbos).unwrap_or(0).saturating_add(1));
    header.set(HeaderKey::FirstUboIsDefaultUbo, true);
    if let Some(Ok(slots @ 1..)) = header.number(HeaderKey::Uniforms).map(u32::try_from) {
        let ty = GlslType::vector(AluType::FLOAT32, 4).array_of(slots);
        let placement = Placement {
            location: Location::Number(0),
            component: 0,
            driver_location: 0,
            binding: 0,
        };
        shader.add_global(Variable {
            placement: Some(placement),
            ..Variable::new("uniform_0", VarMode::Ubo, ty)
        });
    }
}
