//! `nir_lower_bool_to_float`: makes booleans the floats 0.0 and 1.0.
//!
//! Comparisons become their `s` forms, and conversions of booleans moves. `and` is a product, `or`
//! a maximum, `xor` an inequality, `not` a comparison with zero, and a select is a float select or,
//! where there is none, an interpolation. Integers must be floats already.

use super::booleans::{Form, widen};
use super::set_op;
use crate::{Action, Outcome, Param, Pass};
use nir_ir::{AluOp, Body, Builder, InstrId, Scalar, Shader, Src, Swizzle};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_bool_to_float",
    summary: "Turns 1-bit booleans into the floats 0.0 and 1.0.",
    params: &[
        Param::on("has_fcsel_ne", "Select with fcsel, not flrp."),
        Param::off("has_fcsel_gt", "Select with fcsel_gt, as with has_fused_comp_and_csel."),
    ],
    action: Action::Shader(|shader, context| {
        lower_bool_to_float(shader, context.flag("has_fcsel_ne"), context.flag("has_fcsel_gt"))
    }),
};

enum Rewrite {
    Opcode(AluOp),
    /// The opcode, with zero as a further source.
    AgainstZero(AluOp),
    Interpolate,
}

pub fn lower_bool_to_float(shader: &mut Shader, has_fcsel_ne: bool, has_fcsel_gt: bool) -> Outcome {
    // Later releases have no comparison of whole vectors that gives a float.
    let splits =
        shader.provenance.since(26, 1) && crate::alu::lower_alu_to_scalar(shader, compares_vectors);
    let plan = |body: &Body, instr, op| match op {
        AluOp::Bcsel if !matches!(body.bit_size(instr), 1 | 32) => None,
        AluOp::Bcsel if has_fcsel_gt => Some(Rewrite::Opcode(AluOp::FcselGt)),
        AluOp::Bcsel if has_fcsel_ne => Some(Rewrite::Opcode(AluOp::Fcsel)),
        AluOp::Bcsel => Some(Rewrite::Interpolate),
        _ if !matches!(body.bit_size(body[instr].src(0)), 1 | 32) => None,
        AluOp::Inot => Some(Rewrite::AgainstZero(AluOp::Seq)),
        AluOp::F2b1 | AluOp::I2b1 => Some(Rewrite::AgainstZero(AluOp::Sne)),
        _ => float_op(op).map(Rewrite::Opcode),
    };
    let form = Form { truth: Scalar::from_float(1.0, 32), conversion: AluOp::B2f32 };
    Ok(widen(shader, form, plan, apply)? | splits)
}

fn compares_vectors(body: &Body, instr: InstrId) -> bool {
    body.bit_size(instr) == 1
        && body[instr].alu_op().is_some_and(|op| op.info().srcs[0].num_components > Some(1))
}

fn float_op(op: AluOp) -> Option<AluOp> {
    use AluOp::*;
    Some(match op {
        B2f32 | B2i32 | B2b1 | B2b32 | Mov => Mov,
        Flt | Ilt | Ult => Slt,
        Fge | Ige | Uge => Sge,
        Feq | Ieq => Seq,
        Fneu | Fne | Ine | Ixor => Sne,
        Iand => Fmul,
        Ior => Fmax,
        BallFequal2 | BallIequal2 => FallEqual2,
        BallFequal3 | BallIequal3 => FallEqual3,
        BallFequal4 | BallIequal4 => FallEqual4,
        BanyFnequal2 | BanyInequal2 => FanyNequal2,
        BanyFnequal3 | BanyInequal3 => FanyNequal3,
        BanyFnequal4 | BanyInequal4 => FanyNequal4,
        _ => return op.is_vec().then_some(op),
    })
}

fn apply(body: &mut Body, instr: InstrId, rewrite: Rewrite) {
    let mut srcs = body[instr].srcs().to_vec();
    let op = match rewrite {
        Rewrite::Opcode(op) => op,
        Rewrite::AgainstZero(op) => {
            let zero = Builder::before(body, instr).float(0.0, 32);
            srcs.push(Src::swizzled(zero, Swizzle::splat(0)));
            op
        }
        Rewrite::Interpolate => {
            srcs.reverse();
            AluOp::Flrp
        }
    };
    body.set_srcs(instr, srcs);
    set_op(body, instr, op);
}
