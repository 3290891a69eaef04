//! Guesses what a loaded word holds from how it is used, since loads have no type.

use super::Frame;
use crate::inputs::Content;
use nir_ir::{AluOp, BaseType, Body, Channel, IntrinsicOp, Use, ValueTypes};

/// How many uses are looked at before the types of whole values decide.
const MAX_USES: usize = 32;

/// Follows the channel through moves to the first use that tells.
pub(super) fn by_use(frame: &Frame, channel: Channel) -> Option<Content> {
    let body = frame.body;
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
        .or(types.is_int(channel.def).then_some(Content::Int))
        .or(is_descriptor.then_some(Content::Bits))
}

fn told_by(body: &Body, at: Use, component: u8) -> Option<Content> {
    let Some(user) = at.instr() else { return Some(Content::Bool) };
    // The high word of an ordinary double looks like an ordinary float.
    let half = |is_high| Some(if is_high { Content::Float } else { Content::Bits });
    match body[user].alu_op() {
        Some(AluOp::Pack642x32Split) => half(at.src_index() == 1),
        Some(AluOp::Pack642x32) => half(body.used_src(at).swizzle.get(1) == component),
        // Moves, selections and masks say `uint` of anything.
        _ => body
            .src_type(user, at.src_index())
            .filter(|&ty| ty != BaseType::Uint)
            .map(Content::from),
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
