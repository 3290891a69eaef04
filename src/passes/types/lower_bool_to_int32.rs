//! `nir_lower_bool_to_int32`: makes booleans 32-bit integers, with all ones for true.
//!
//! Moves and logic work on those as they are. Comparisons and selects get the opcode of the same
//! name for 32-bit booleans, and conversions between the two sizes become moves.

use super::booleans::{Form, widen};
use super::set_op;
use crate::{Action, Outcome, Pass};
use nir_ir::{AluOp, BaseType, Body, InstrId, Scalar, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_bool_to_int32",
    summary: "Turns 1-bit booleans into 32-bit ones, where true is ~0.",
    params: &[],
    action: Action::Shader(|shader, _| lower_bool_to_int32(shader)),
};

pub fn lower_bool_to_int32(shader: &mut Shader) -> Outcome {
    let form = Form { truth: Scalar::from_bool(true, 32), conversion: AluOp::B2b32 };
    widen(shader, form, wide_op, set_op)
}

fn wide_op(body: &Body, instr: InstrId, op: AluOp) -> Option<AluOp> {
    use AluOp::*;
    let info = op.info();
    match op {
        B2b1 | B2b32 if matches!(body.bit_size(body[instr].src(0)), 1 | 32) => Some(Mov),
        Bcsel => Some(B32csel),
        Mov | Inot | Iand | Ior | Ixor | B32csel => Some(op),
        _ if info.result.ty.base == BaseType::Bool && info.result.ty.bit_size == Some(1) => {
            AluOp::from_name(&wide_name(op.name()))
        }
        _ => {
            (op.is_vec() || info.srcs.iter().all(|src| src.ty.base == BaseType::Bool)).then_some(op)
        }
    }
}

fn wide_name(name: &str) -> String {
    match (name.split_at_checked(5), name.strip_suffix("2b1")) {
        (Some(("ball_" | "bany_", _)), _) => format!("b32{}", &name[1..]),
        (_, Some(from)) => format!("{from}2b32"),
        _ => format!("{name}32"),
    }
}
