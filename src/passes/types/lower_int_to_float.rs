//! `nir_lower_int_to_float`: holds integers in floats, for hardware that has nothing else.
//!
//! Integer opcodes become their float counterparts. Division, and shifts and masks by constants,
//! round a quotient. Constants are converted where they are used as integers; one that is also used
//! as a float is split in two. Logic on 1-bit values is left to `nir_lower_bool_to_float`.

use super::{plan_all, set_op};
use crate::{Action, Outcome, Param, Pass};
use nir_ir::{
    AluOp, ArrayIndex, BaseType, Body, Builder, Constant, DefId, DerefKind, InstrId, InstrKind,
    IntrinsicOp, Scalar, Shader, Use, ValueTypes,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_int_to_float",
    summary: "Turns integer arithmetic and constants into floats.",
    params: &[Param::off("lower_fdiv", "Divide by multiplying with a reciprocal.")],
    action: Action::WholeShader(|shader, context| {
        lower_int_to_float(shader, context.flag("lower_fdiv"))
    }),
};

enum Rewrite {
    Opcode(AluOp),
    /// Rounds the quotient with this opcode.
    Quotient(AluOp),
    Remainder(AluOp),
    Scale(f64),
    ScaleDown(f64),
    LowBits(f64),
}

pub fn lower_int_to_float(shader: &mut Shader, lower_fdiv: bool) -> Outcome {
    let refusal = |op| format!("{op} has no form without integers");
    let mut plans = plan_all(shader, |body, instr, op| {
        computes_integers(body, instr, op).then(|| plan(body, instr, op).ok_or_else(|| refusal(op)))
    })?
    .into_iter();
    Ok(shader.transform(|body| {
        let plans = plans.next().unwrap_or_default();
        let progress = convert_constants(body) || !plans.is_empty();
        plans.into_iter().for_each(|(instr, rewrite)| apply(body, instr, rewrite, lower_fdiv));
        progress
    }))
}

fn computes_integers(body: &Body, instr: InstrId, op: AluOp) -> bool {
    let mut operands = op.info().srcs.iter().chain([&op.info().result]);
    let mut values = body[instr].srcs().iter().map(|src| src.def).chain([instr]);
    !(op.is_vec() || matches!(op, AluOp::Mov | AluOp::Bcsel | AluOp::B32csel))
        && operands.any(|operand| matches!(operand.ty.base, BaseType::Int | BaseType::Uint))
        && values.any(|value| body.bit_size(value) != 1)
}

fn plan(body: &Body, instr: InstrId, op: AluOp) -> Option<Rewrite> {
    use AluOp::*;
    let power = || Some(f64::from(uniform_constant(body, instr, 1)? & 31).exp2());
    Some(match op {
        _ if !matches!(body.bit_size(body[instr].src(0)), 1 | 32) => return None,
        F2i32 if is_rounded(body, body[instr].src(0)) => Rewrite::Opcode(Mov),
        Idiv | Udiv => Rewrite::Quotient(Ftrunc),
        Irem => Rewrite::Remainder(Ftrunc),
        Imod | Umod => Rewrite::Remainder(Ffloor),
        Ishl => Rewrite::Scale(power()?),
        Ishr | Ushr => Rewrite::ScaleDown(power()?),
        Iand => {
            let modulus = uniform_constant(body, instr, 1)?.checked_add(1)?;
            modulus.is_power_of_two().then_some(Rewrite::LowBits(modulus.into()))?
        }
        _ => Rewrite::Opcode(float_op(op)?),
    })
}

fn float_op(op: AluOp) -> Option<AluOp> {
    use AluOp::*;
    Some(match op {
        I2f32 | U2f32 => Mov,
        B2i32 => B2f32,
        I2b1 => F2b1,
        F2i32 => Ftrunc,
        F2u32 => Ffloor,
        Ilt | Ult => Flt,
        Ige | Uge => Fge,
        Ieq => Feq,
        Ine => Fneu,
        Iadd => Fadd,
        Isub => Fsub,
        Imul | Amul => Fmul,
        Iabs => Fabs,
        Ineg => Fneg,
        Isign => Fsign,
        Imax | Umax => Fmax,
        Imin | Umin => Fmin,
        BallIequal2 => BallFequal2,
        BallIequal3 => BallFequal3,
        BallIequal4 => BallFequal4,
        BanyInequal2 => BanyFnequal2,
        BanyInequal3 => BanyFnequal3,
        BanyInequal4 => BanyFnequal4,
        I32cselGt => FcselGt,
        I32cselGe => FcselGe,
        _ => return None,
    })
}

/// The constant that a source gives to all channels.
fn uniform_constant(body: &Body, instr: InstrId, index: usize) -> Option<u32> {
    let value = |channel| body.const_scalar(body[instr].srcs()[index].channel(channel));
    let first = value(0)?;
    (1..body.num_components(instr))
        .all(|channel| value(channel) == Some(first))
        .then_some(first.as_uint() as u32)
}

/// Whether a float is whole: the result of rounding, or `x - ffract(x)`.
fn is_rounded(body: &Body, def: DefId) -> bool {
    use AluOp::*;
    let width = body.num_components(def);
    let src_of = |op, def: DefId| (body[def].alu_op() == Some(op)).then(|| body[def].srcs()[0]);
    let is_floor = |whole: usize| {
        let (x, negated) = (body[def].srcs()[whole], body[def].srcs()[1 - whole]);
        let fraction = src_of(Fneg, negated.def)?;
        let inner = src_of(Ffract, fraction.def)?;
        let swizzle = negated.swizzle.through(fraction.swizzle).through(inner.swizzle);
        Some(inner.def == x.def && swizzle.take(width).eq(x.swizzle.take(width)))
    };
    match body[def].alu_op() {
        Some(FroundEven | Fceil | Ftrunc | Ffloor) => true,
        Some(Fadd) => is_floor(0) == Some(true) || is_floor(1) == Some(true),
        _ => false,
    }
}

fn apply(body: &mut Body, instr: InstrId, rewrite: Rewrite, lower_fdiv: bool) {
    use AluOp::*;
    if let Rewrite::Opcode(op) = rewrite {
        return set_op(body, instr, op);
    }
    let b = &mut Builder::before(body, instr);
    let x = b.alu_src(instr, 0);
    let times = |b: &mut Builder, value, factor| {
        let factor = b.float(factor, 32);
        b.alu(Fmul, [value, factor])
    };
    let scaled_down = |b: &mut Builder, divisor: f64| {
        let quotient = times(b, x, divisor.recip());
        b.alu(Ffloor, [quotient])
    };
    let quotient = |b: &mut Builder, rounding| {
        let y = b.alu_src(instr, 1);
        let (op, operand) = if lower_fdiv { (Fmul, b.alu(Frcp, [y])) } else { (Fdiv, y) };
        let exact = b.alu(op, [x, operand]);
        (b.alu(rounding, [exact]), y)
    };
    let less = |b: &mut Builder, multiple| {
        let negated = b.alu(Fneg, [multiple]);
        b.alu(Fadd, [x, negated])
    };
    let value = match rewrite {
        Rewrite::Opcode(_) => return,
        Rewrite::Quotient(rounding) => quotient(b, rounding).0,
        Rewrite::Remainder(rounding) => {
            let (quotient, y) = quotient(b, rounding);
            let multiple = b.alu(Fmul, [quotient, y]);
            less(b, multiple)
        }
        Rewrite::Scale(factor) => times(b, x, factor),
        Rewrite::ScaleDown(divisor) => scaled_down(b, divisor),
        Rewrite::LowBits(modulus) => {
            let quotient = scaled_down(b, modulus);
            let multiple = times(b, quotient, modulus);
            less(b, multiple)
        }
    };
    body.replace(instr, value);
}

fn convert_constants(body: &mut Body) -> bool {
    let types = types_with_indices(body);
    body.rewrite_instrs(|body, def| {
        let is_integer = |values: &&Constant| {
            body.bit_size(def) == 32
                && types.is_int(def)
                && values.iter().any(|value| value.as_bool())
        };
        let Some(values) = body[def].as_const().filter(is_integer) else { return false };
        let floats =
            values.iter().map(|value| Scalar::from_float(value.as_int() as f64, 32)).collect();
        if !types.is_float(def) {
            body[def].kind = InstrKind::Const(floats);
            return true;
        }
        let uses: Vec<Use> =
            body.uses(def).iter().copied().filter(|&at| !reads_float(body, &types, at)).collect();
        let converted = Builder::before(body, def).constant(floats);
        uses.into_iter().for_each(|at| body.rewrite_use(at, converted));
        true
    })
}

/// [`ValueTypes`], where array indices and UBO slots count as integers too. A constant array index
/// moves into its deref, where it stays an integer.
fn types_with_indices(body: &mut Body) -> ValueTypes {
    let mut probes = Vec::new();
    body.rewrite_instrs(|body, instr| {
        let is_slot_load = body[instr].intrinsic_op() == Some(IntrinsicOp::LoadUboVec4);
        let index = match body.deref_index(instr) {
            Some(ArrayIndex::Const(index)) => return fix_index(body, instr, index),
            Some(ArrayIndex::Dynamic(index)) => Some(index),
            None => is_slot_load
                .then(|| body[instr].src(1))
                .filter(|&slot| body[slot].as_const().is_none()),
        };
        probes.extend(index.map(|index| Builder::before(body, instr).alu(AluOp::Ineg, [index])));
        false
    });
    let types = ValueTypes::new(body);
    probes.into_iter().for_each(|probe| body.remove(probe));
    types
}

fn fix_index(body: &mut Body, deref: InstrId, index: i64) -> bool {
    let parent = body[deref].srcs()[0];
    let InstrKind::Deref(step) = &mut body[deref].kind else { return false };
    let DerefKind::Array(written @ None) = &mut step.kind else { return false };
    *written = Some(index);
    body.set_srcs(deref, [parent]);
    true
}

fn reads_float(body: &Body, types: &ValueTypes, at: Use) -> bool {
    at.instr().is_some_and(|user| match body[user].alu_op() {
        Some(op) if op.is_vec() || matches!(op, AluOp::Mov | AluOp::Bcsel) => types.is_float(user),
        _ if body[user].is_phi() => types.is_float(user),
        _ => body.src_type(user, at.src_index()) == Some(BaseType::Float),
    })
}
