//! Folding constant offsets into the `base` of `load_ubo_vec4`.
//!
//! A constant offset moves to the base, and so does a constant that is added to the offset.

use crate::{Action, Param, ParamKind, Pass};
use nir_ir::{AluOp, Body, Builder, Channel, IndexKey, InstrId, IntrinsicOp, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_offsets",
    summary: "Moves the constant part of a load_ubo_vec4's offset into its base.",
    params: &[Param {
        name: "ubo_vec4_max",
        summary: "The highest base.",
        kind: ParamKind::Number(u32::MAX as u64),
        default: "0xffffffff",
    }],
    action: Action::Shader(|shader, context| {
        Ok(offsets(shader, context.number("ubo_vec4_max") as u32))
    }),
};

pub fn offsets(shader: &mut Shader, ubo_vec4_max: u32) -> bool {
    shader.transform(|body| {
        body.rewrite_instrs(|body, instr| fold(body, instr, ubo_vec4_max).is_some())
    })
}

fn fold(body: &mut Body, instr: InstrId, max_base: u32) -> Option<()> {
    let load = body[instr].as_intrinsic().filter(|load| load.op == IntrinsicOp::LoadUboVec4)?;
    let (rest, constant) = split(body, body.chase_movs(body[instr].src(1).into()))?;
    let base = load.base() + constant;
    if constant < 0 || base > max_base.into() {
        return None;
    }
    let mut builder = Builder::before(body, instr);
    let offset = match rest {
        Some(rest) => builder.vec([rest]),
        None => builder.int(0, 32),
    };
    body.set_src(instr, 1, offset);
    body[instr].as_intrinsic_mut()?.indices.set(IndexKey::Base, base);
    Some(())
}

/// A simpler offset, if any is left, and the constant to add to it.
fn split(body: &Body, offset: Channel) -> Option<(Option<Channel>, i64)> {
    if let Some(constant) = body.const_scalar(offset) {
        return constant.as_bool().then_some((None, constant.as_int()));
    }
    let instr = &body[offset.def];
    instr.alu_op().filter(|&op| op == AluOp::Iadd)?;
    let operand = |index: usize| instr.srcs()[index].channel(offset.component);
    (0..2).find_map(|i| Some((Some(operand(1 - i)), body.const_scalar(operand(i))?.as_int())))
}
