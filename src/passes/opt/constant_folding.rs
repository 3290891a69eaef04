//! Constant folding.
//!
//! In program order, an ALU instruction whose sources are all constants becomes a constant, by the
//! interpreter's arithmetic and in the shader's float modes. It stays if its result in those is not
//! known. A derivative of a constant, and a constant that lanes vote on or hand each other, fold too.
//! A discard on a constant goes or becomes unconditional, and a texture's bias or offset of zero goes.

use super::conditional_discard::unconditional_form;
use super::effects::is_derivative;
use crate::{Action, Pass, edit};
use nir_ir::eval::Arithmetic;
use nir_ir::{
    Body, Channel, Constant, InstrId, InstrKind, Intrinsic, IntrinsicOp, Scalar, Shader, TexOp,
    TexSrcKind,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_constant_folding",
    summary: "Computes instructions whose sources are all constants.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(constant_folding(shader))),
};

pub fn constant_folding(shader: &mut Shader) -> bool {
    let arithmetic = Arithmetic::of(shader);
    edit::rewrite_instrs(shader, |body, instr| match body[instr].kind {
        InstrKind::Alu(_) => fold_alu(body, instr, &arithmetic),
        InstrKind::Intrinsic(_) => {
            fold_discard(body, instr) || fold_derivative(body, instr) || fold_exchange(body, instr)
        }
        InstrKind::Tex(_) => fold_bias(body, instr) | fold_offset(body, instr),
        _ => false,
    })
}

/// Turns an ALU instruction on constants into a constant, in place.
fn fold_alu(body: &mut Body, instr: InstrId, arithmetic: &Arithmetic) -> bool {
    if !body[instr].srcs().iter().all(|src| body[src.def].as_const().is_some()) {
        return false;
    }
    let value = arithmetic.evaluate_instr(&body[instr], |def, component| {
        body.const_scalar(Channel { def, component })
    });
    value.map(|value| make_constant(body, instr, value)).is_some()
}

fn make_constant(body: &mut Body, instr: InstrId, value: Constant) {
    body.set_srcs(instr, []);
    body[instr].kind = InstrKind::Const(value);
}

fn fold_discard(body: &mut Body, instr: InstrId) -> bool {
    let Some(op) = body[instr].intrinsic_op().and_then(unconditional_form) else { return false };
    let Some(condition) = body.const_scalar(body[instr].src(0)) else { return false };
    if condition.as_bool() {
        body.set_srcs(instr, []);
        body[instr].kind = InstrKind::Intrinsic(Intrinsic::new(op));
    } else {
        body.remove(instr);
    }
    true
}

fn fold_derivative(body: &mut Body, instr: InstrId) -> bool {
    if !is_derivative(body, instr) {
        return false;
    }
    let Some(values) = body[body[instr].src(0)].as_const() else { return false };
    let difference =
        |value: &Scalar| Scalar::from_float((value.as_float() * 0.0).abs(), value.bit_size());
    make_constant(body, instr, values.iter().map(difference).collect());
    true
}

/// Every lane has the same constant, so it does not matter whose is read.
fn fold_exchange(body: &mut Body, instr: InstrId) -> bool {
    use IntrinsicOp::*;
    let src = body[instr].srcs().first().map(|src| src.def);
    let Some(value) = src.filter(|&src| body[src].as_const().is_some()) else { return false };
    match body[instr].intrinsic_op() {
        Some(
            VoteAny | VoteAll | ReadInvocation | ReadFirstInvocation | AsUniform | Shuffle
            | ShuffleXor | ShuffleUp | ShuffleDown | QuadBroadcast | QuadSwapHorizontal
            | QuadSwapVertical | QuadSwapDiagonal,
        ) if body.shape(value) == body.shape(instr) => body.replace(instr, value),
        Some(VoteIeq) => {
            make_constant(body, instr, [Scalar::from_bool(true, body.bit_size(instr))].into());
        }
        _ => return false,
    }
    true
}

fn fold_offset(body: &mut Body, instr: InstrId) -> bool {
    let is_zero = body[instr].tex_src(TexSrcKind::Offset).is_some_and(|def| {
        let channels = (0..body.num_components(def)).map(|component| Channel { def, component });
        let mut values = channels.map(|channel| body.const_scalar(body.chase_movs(channel)));
        body.shape(def).is_known() && values.all(|value| value.is_some_and(|own| !own.as_bool()))
    });
    is_zero && body.take_tex_src(instr, TexSrcKind::Offset).is_some()
}

fn fold_bias(body: &mut Body, instr: InstrId) -> bool {
    let bias = body[instr].tex_src(TexSrcKind::Bias).and_then(|bias| body.const_scalar(bias));
    let is_zero = bias.is_some_and(|bias| bias.as_float() == 0.0);
    let Some(tex) = body[instr].as_tex_mut().filter(|tex| is_zero && tex.op == TexOp::Txb) else {
        return false;
    };
    tex.op = TexOp::Tex;
    body.take_tex_src(instr, TexSrcKind::Bias).is_some()
}
