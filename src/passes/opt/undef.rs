//! Making use of undefined values.
//!
//! A select with an undefined arm is its other arm, a move or vector of undefs is an undef, and a
//! store need not write undefined components. An undef that only arithmetic reads then becomes a
//! constant that other passes can fold: a NaN if it is read as a float, and zero otherwise.

use crate::io::io_mode;
use crate::{Action, Pass, edit};
use nir_ir::{
    Alu, AluOp, BaseType, Body, Channel, ComponentMask, IndexKey, InstrId, InstrKind, IntrinsicOp,
    Scalar, Shader, Use,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_undef",
    summary: "Simplifies selects, vectors and stores of undefined values, and makes constants of those in arithmetic.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(undef(shader) | choose_constants(shader))),
};

/// The part that invents no value.
pub fn undef(shader: &mut Shader) -> bool {
    edit::rewrite_instrs(shader, |body, instr| match body[instr].as_alu() {
        Some(alu) => drop_undefined_arm(body, instr, alu) | forward_undef(body, instr),
        None => trim_write_mask(body, instr).is_some(),
    })
}

fn choose_constants(shader: &mut Shader) -> bool {
    edit::rewrite_instrs(shader, |body, instr| {
        let op = |at: &Use| body[at.instr()?].alu_op().filter(|&op| !only_moves_bits(op));
        let uses = body.uses(instr);
        if !body[instr].is_undef() || uses.is_empty() || !uses.iter().all(|at| op(at).is_some()) {
            return false;
        }
        // A zero is what makes these products fold.
        let spreads_nan = |at: &Use| match (op(at), at.src_index()) {
            (Some(AluOp::Fmulz), _) | (Some(AluOp::Ffmaz), 0 | 1) | (None, _) => false,
            (Some(op), index) => op.info().srcs[index].ty.base == BaseType::Float,
        };
        let shape = body.shape(instr);
        let value = match uses.iter().any(spreads_nan) {
            true => Scalar::from_float(f64::NAN, shape.bit_size),
            false => Scalar::from_uint(0, shape.bit_size),
        };
        body[instr].kind = InstrKind::Const((0..shape.num_components).map(|_| value).collect());
        true
    })
}

fn only_moves_bits(op: AluOp) -> bool {
    let name = op.name().trim_start_matches("un");
    op == AluOp::Mov || op.is_vec() || name.starts_with("pack_32_") || name.starts_with("pack_64_")
}

fn drop_undefined_arm(body: &mut Body, instr: InstrId, alu: Alu) -> bool {
    use AluOp::*;
    if !matches!(alu.op, Bcsel | B32csel | Fcsel | FcselGe | FcselGt) {
        return false;
    }
    let Some(arm) = (1..=2).find(|&arm| body[body[instr].src(arm)].is_undef()) else {
        return false;
    };
    body.set_srcs(instr, [body[instr].srcs()[3 - arm]]);
    body[instr].kind = InstrKind::Alu(Mov.into());
    true
}

fn forward_undef(body: &mut Body, instr: InstrId) -> bool {
    let copies_undefs = body[instr].alu_op().is_some_and(only_moves_bits)
        && body[instr].srcs().iter().all(|src| body[src.def].is_undef());
    if copies_undefs {
        body.set_srcs(instr, []);
        body[instr].kind = InstrKind::Undef;
    }
    copies_undefs
}

fn trim_write_mask(body: &mut Body, instr: InstrId) -> Option<()> {
    use IntrinsicOp::*;
    let store = body[instr].as_intrinsic().filter(|store| {
        matches!(store.op, StoreDeref | StoreSsbo | StoreShared | StoreGlobal | StoreScratch)
            || io_mode(store.op).is_some()
    })?;
    let written = store.write_mask()?;
    let def = body[instr].srcs().get(usize::from(store.op == StoreDeref))?.def;
    let is_undefined = |Channel { def, component }| match body[def].alu_op() {
        Some(op) if op.is_vec() => body[body[def].src(component.into())].is_undef(),
        _ => body[def].is_undef(),
    };
    let components = (written & ComponentMask::first(body.num_components(def))).iter();
    let defined: ComponentMask =
        components.filter(|&component| !is_undefined(Channel { def, component })).collect();
    if defined == written {
        return None;
    }
    if defined.is_empty() {
        body.remove(instr);
    } else {
        body[instr].as_intrinsic_mut()?.indices.set(IndexKey::WriteMask, defined);
    }
    Some(())
}
