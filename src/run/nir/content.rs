//! Guesses what a loaded word holds from how it is used, since loads have no type.

use super::{Frame, storage};
use crate::seeds::Content;
use nir_ir::{
    AluOp, BaseType, Body, Channel, IndexKey, InstrKind, IntrinsicOp, TexSrcKind, Use, ValueTypes,
};

/// How many uses are looked at before the types of whole values decide.
const MAX_USES: usize = 32;

/// Follows the channel through moves to the first use that tells.
pub(super) fn by_use(frame: &Frame, channel: Channel) -> Option<Content> {
    let body = frame.body;
    // Lowered inputs of any type may say `float32`, so only an integer type tells.
    let declared = body[channel.def].as_intrinsic().and_then(|load| load.ty(IndexKey::DestType));
    if declared.is_some_and(|ty| ty.base == BaseType::Int) {
        return Some(Content::Int);
    }
    let counts_lanes = |at: &Use| {
        at.instr().and_then(|user| body[user].intrinsic_op())
            == Some(IntrinsicOp::IsSubgroupInvocationLtAmd)
    };
    if body.uses(channel.def).iter().any(counts_lanes) {
        return Some(Content::WaveInfo);
    }
    let (mut work, mut budget) = (vec![channel], MAX_USES);
    while let Some(Channel { def, component }) = work.pop() {
        for &at in body.uses(def).iter().take(budget) {
            budget -= 1;
            if !body.components_read_by(at).contains(component) {
                continue;
            }
            if let Some(content) = told_by(body, at, component) {
                return Some(content);
            }
            work.extend(copy_of(body, at, component));
        }
    }
    let types = frame.code.types.get_or_init(|| ValueTypes::new(body));
    let is_descriptor = body[channel.def].intrinsic_op() == Some(IntrinsicOp::LoadSmemAmd);
    (types.is_float(channel.def).then_some(Content::Float))
        .or(is_descriptor.then_some(Content::Bits))
        .or(types.is_int(channel.def).then_some(Content::Int))
}

fn told_by(body: &Body, at: Use, component: u8) -> Option<Content> {
    let Some(user) = at.instr() else { return Some(Content::Bool) };
    // The high word of an ordinary double looks like an ordinary float.
    let half = |is_high| Some(if is_high { Content::Float } else { Content::Bits });
    let (index, is_wide) = (at.src_index(), body.num_components(body.used_src(at).def) > 1);
    let resource = Some(if is_wide { Content::Bits } else { Content::Int });
    match &body[user].kind {
        InstrKind::Deref(_) if index == 1 => return Some(Content::Int),
        InstrKind::Tex(tex) => {
            let kind = tex.src_kinds.get(index);
            if matches!(kind, Some(TexSrcKind::TextureHandle | TexSrcKind::SamplerHandle)) {
                return Some(Content::Bits);
            }
        }
        InstrKind::Intrinsic(own) if storage::buffer_src(own.op) == Some(index) => return resource,
        InstrKind::Intrinsic(own) if own.op.name().starts_with("bindless_image") && index == 0 => {
            return Some(Content::Bits);
        }
        InstrKind::Intrinsic(own) => {
            if let Some(op) = own.get::<AluOp>(IndexKey::ReductionOp) {
                return Some(op.info().result.ty.base.into());
            }
        }
        _ => {}
    }
    match body[user].alu_op() {
        Some(AluOp::F2u8 | AluOp::F2u16 | AluOp::F2u32 | AluOp::F2u64) => Some(Content::Magnitude),
        Some(AluOp::Pack642x32Split) => half(index == 1),
        Some(AluOp::Pack642x32) => half(body.used_src(at).swizzle.get(1) == component),
        Some(AluOp::Ult | AluOp::Uge | AluOp::Udiv | AluOp::Umod | AluOp::Umin | AluOp::U2f32) => {
            Some(Content::Int)
        }
        // Moves, selections and masks say `uint` of anything.
        _ => body.src_type(user, index).filter(|&ty| ty != BaseType::Uint).map(Content::from),
    }
}

/// Where a move or a `vecN` puts the component.
fn copy_of(body: &Body, at: Use, component: u8) -> Option<Channel> {
    let def = at.instr()?;
    let component = match body[def].alu_op()? {
        AluOp::Mov => body
            .used_src(at)
            .swizzle
            .take(body.num_components(def))
            .position(|own| own == component)?,
        op if op.is_vec() => at.src_index(),
        _ => return None,
    };
    Some(Channel { def, component: component as u8 })
}
