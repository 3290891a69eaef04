//! Constant folding.
//!
//! In program order, an ALU instruction whose sources are all constants becomes a constant, by the
//! interpreter's arithmetic. So does the derivative of a constant. A discard on a constant goes or
//! becomes unconditional, and a texture bias of zero goes.

use super::conditional_discard::unconditional_form;
use super::effects::is_derivative;
use crate::{Action, Pass};
use nir_ir::eval::evaluate_instr;
use nir_ir::{
    Body, Channel, Constant, InstrId, InstrKind, Intrinsic, Scalar, Shader, TexOp, TexSrcKind,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_constant_folding",
    summary: "Computes instructions whose sources are all constants.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(constant_folding(shader))),
};

pub fn constant_folding(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        body.rewrite_instrs(|body, instr| match body[instr].kind {
            InstrKind::Alu(_) => fold_alu(body, instr),
            InstrKind::Intrinsic(_) => fold_discard(body, instr) || fold_derivative(body, instr),
            InstrKind::Tex(_) => fold_bias(body, instr),
            _ => false,
        })
    })
}

/// Turns an ALU instruction on constants into a constant, in place.
fn fold_alu(body: &mut Body, instr: InstrId) -> bool {
    if !body[instr].srcs().iter().all(|src| body[src.def].as_const().is_some()) {
        return false;
    }
    let value = evaluate_instr(&body[instr], |def, component| {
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

fn fold_bias(body: &mut Body, instr: InstrId) -> bool {
    let bias = body[instr].tex_src(TexSrcKind::Bias).and_then(|bias| body.const_scalar(bias));
    let is_zero = bias.is_some_and(|bias| bias.as_float() == 0.0);
    let Some(tex) = body[instr].as_tex_mut().filter(|tex| is_zero && tex.op == TexOp::Txb) else {
        return false;
    };
    tex.op = TexOp::Tex;
    body.take_tex_src(instr, TexSrcKind::Bias).is_some()
}
