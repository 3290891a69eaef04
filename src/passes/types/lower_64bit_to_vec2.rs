//! `nir_to_tgsi_lower_64bit_to_vec2`: a TGSI register holds two 64-bit components, so constants,
//! loads and stores with three or four are split in two. The second half lies one slot, or 16
//! bytes, further on.

use crate::io::{address, io_mode, slots};
use crate::vars::vector;
use crate::{Action, Pass, edit};
use nir_ir::{
    Body, Builder, ComponentMask, DefId, IndexKey, InstrId, Intrinsic, IntrinsicOp, Shader, Shape,
    Stage, VarMode,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_to_tgsi_lower_64bit_to_vec2",
    summary: "Splits 64-bit constants, loads and stores of three or four components in two.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(lower_64bit_to_vec2(shader))),
};

pub fn lower_64bit_to_vec2(shader: &mut Shader) -> bool {
    let stage = shader.stage;
    edit::rewrite_instrs(shader, |body, instr| split(body, stage, instr).is_some())
}

/// Whether a value needs two registers.
pub(super) fn is_wide(shape: Shape) -> bool {
    shape.bit_size == 64 && matches!(shape.num_components, 3 | 4)
}

/// How the second half is addressed.
enum Distance {
    /// By adding to the source at this index.
    Offset(usize, i64),
    NextSlot(VarMode),
}

fn distance(op: IntrinsicOp) -> Option<Distance> {
    use IntrinsicOp::*;
    Some(match op {
        LoadUbo | LoadSsbo => Distance::Offset(1, 16),
        LoadUboVec4 => Distance::Offset(1, 1),
        StoreSsbo => Distance::Offset(2, 16),
        LoadShared => Distance::Offset(0, 16),
        StoreShared => Distance::Offset(1, 16),
        _ => Distance::NextSlot(io_mode(op)?),
    })
}

fn split(body: &mut Body, stage: Option<Stage>, instr: InstrId) -> Option<()> {
    if let Some(values) = body[instr].as_const().filter(|_| is_wide(body.shape(instr))).cloned() {
        let b = &mut Builder::before(body, instr);
        let halves: Vec<DefId> =
            values.chunks(2).map(|half| b.constant(half.iter().copied())).collect();
        let whole = vector::concatenate(b, &halves);
        body.replace(instr, whole);
        return Some(());
    }
    let distance = distance(body[instr].intrinsic_op()?)?;
    let is_load = body[instr].def.is_some();
    let shape = Some(body.shape(if is_load { instr } else { body[instr].src(0) }))
        .filter(|&shape| is_wide(shape))?;
    let low = body[instr].as_intrinsic()?.clone();
    let low_srcs: Vec<DefId> = body[instr].srcs().iter().map(|src| src.def).collect();
    let (b, mut high_srcs) = (&mut Builder::before(body, instr), low_srcs.clone());
    let high = match distance {
        Distance::Offset(index, amount) => {
            high_srcs[index] = address::add(b, low_srcs[index], amount);
            further_bytes(low.clone(), amount)
        }
        Distance::NextSlot(mode) => next_slot(low.clone(), stage, &mode),
    };
    let halves = [(low, low_srcs, 0..2), (high, high_srcs, 2..shape.num_components)];
    if is_load {
        let halves = halves.map(|(load, srcs, components)| {
            b.load(load, srcs, Shape::new(components.len() as u8, 64))
        });
        let whole = vector::concatenate(b, &halves);
        body.replace_uses(instr, whole);
    } else {
        for (store, mut srcs, components) in halves {
            let mask =
                ComponentMask(store.write_mask().unwrap_or_default().0 >> components.start & 3);
            if !mask.is_empty() {
                srcs[0] = b.swizzle(srcs[0], components);
                b.effect(store.with(IndexKey::WriteMask, mask), srcs);
            }
        }
    }
    body.remove(instr);
    Some(())
}

fn further_bytes(access: Intrinsic, bytes: i64) -> Intrinsic {
    match access.int(IndexKey::AlignMul).zip(access.int(IndexKey::AlignOffset)) {
        Some((align_mul @ 1.., offset)) => {
            access.with(IndexKey::AlignOffset, offset.wrapping_add(bytes) % align_mul)
        }
        _ => access,
    }
}

fn next_slot(mut access: Intrinsic, stage: Option<Stage>, mode: &VarMode) -> Intrinsic {
    if let Some(mut io) = access.io_semantics().cloned() {
        io.location = slots::advance(&io.location, stage, mode, 1);
        io.num_slots = io.num_slots.saturating_sub(1);
        access.indices.set(IndexKey::IoSemantics, io);
    }
    let base = access.base().saturating_add(1);
    access.with(IndexKey::Base, base)
}
