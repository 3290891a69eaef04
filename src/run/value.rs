//! Values, and how far each can be relied on.

use std::fmt;

use smallvec::SmallVec;

use super::{Reason, mix};
use nir_ir::{AluOp, BaseType, Scalar, Shape, eval};

/// How much freedom a compiler has with a value, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    Exact,
    /// A float that may be rounded differently.
    Rounded,
    /// It rests on an infinity, a NaN, a denormal, a division by zero or a data race.
    Open,
    /// It rests on an undef, or on memory that was never written.
    Undefined,
}

/// One component in one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub scalar: Scalar,
    pub quality: Quality,
}

pub(super) type Vector = SmallVec<[Value; 4]>;

impl Value {
    pub(super) fn exact(scalar: Scalar) -> Self {
        Self { scalar, quality: Quality::Exact }
    }

    pub(super) fn uint(value: u64, bit_size: u8) -> Self {
        Self::exact(Scalar::from_uint(value, bit_size))
    }

    pub(super) fn bool(value: bool, bit_size: u8) -> Self {
        Self::exact(Scalar::from_bool(value, bit_size))
    }

    pub(super) fn float(value: f64, bit_size: u8) -> Self {
        let scalar = Scalar::from_float(value, bit_size);
        Self { scalar, quality: if value.is_finite() { Quality::Rounded } else { Quality::Open } }
    }

    /// Its bits are finite as a float and unlikely as a result, so that a use of them shows.
    pub(super) fn undefined(bit_size: u8) -> Self {
        Self {
            scalar: Scalar::from_uint(0x40c8_1cd6_4640_66b7, bit_size),
            quality: Quality::Undefined,
        }
    }

    /// Whether every correct compiler gives this value, up to rounding.
    pub fn is_defined(self) -> bool {
        self.quality < Quality::Open
    }

    /// The value, made no better defined than one that selected or addressed it.
    pub(super) fn depending_on(self, other: Self) -> Self {
        if other.is_defined() { self } else { self.at_best(other.quality) }
    }

    pub(super) fn at_best(self, quality: Quality) -> Self {
        Self { quality: self.quality.max(quality), ..self }
    }

    pub(super) fn bits(self) -> u64 {
        self.scalar.as_uint()
    }

    /// Values have no type, so this goes by the bits: a number of ordinary size is a float.
    fn looks_like_float(self) -> bool {
        let size = self.scalar.as_float().abs();
        match self.quality {
            Quality::Exact => self.scalar.bit_size() > 16 && (1e-9..1e9).contains(&size),
            Quality::Open => size >= 1e-30 || (size.is_nan() && self.scalar.as_int() >> 20 != -1),
            _ => size == 0.0 || size >= 1e-30,
        }
    }
}

/// A float always has a point or an exponent, so the text reads back as the same bits.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = self.scalar;
        match scalar.bit_size() {
            _ if self.quality == Quality::Undefined => f.write_str("undef"),
            1 => write!(f, "{}", scalar.as_bool()),
            64 if self.looks_like_float() => write!(f, "{:?}", scalar.as_float()),
            16 | 32 if self.looks_like_float() => write!(f, "{:?}", scalar.as_float() as f32),
            _ if scalar.as_int().unsigned_abs() < 1 << 20 => write!(f, "{}", scalar.as_int()),
            _ => write!(f, "{:#x}", scalar.as_uint()),
        }
    }
}

/// Evaluates an ALU opcode on swizzled sources, and works out the quality of each component.
pub(super) fn alu(op: AluOp, shape: Shape, srcs: &[Vector], jitter: u64) -> Result<Vector, Reason> {
    let scalar = |value: &Value, index: usize| {
        let is_float =
            || op.info().srcs.get(index).is_some_and(|src| src.ty.base == BaseType::Float);
        if jitter != 0 && is_float() {
            jittered(op, value.scalar, jitter, false)
        } else {
            value.scalar
        }
    };
    let scalars: SmallVec<[SmallVec<[Scalar; 4]>; 4]> = srcs
        .iter()
        .enumerate()
        .map(|(index, src)| src.iter().map(|value| scalar(value, index)).collect())
        .collect();
    let slices: SmallVec<[&[Scalar]; 4]> = scalars.iter().map(|src| &src[..]).collect();
    let result = eval::evaluate(op, shape, &slices).map_err(|error| match error {
        eval::EvalError::Signature(_) => Reason::Invalid(format!("`{op}` with these sources")),
        _ => Reason::NotModelled(format!("`{op}`")),
    })?;
    let component = |(channel, &scalar)| match copied(op, srcs, channel) {
        Some(quality) => Value { scalar, quality },
        None => computed(op, srcs, channel, scalar, jitter),
    };
    Ok(result.iter().enumerate().map(component).collect())
}

/// The quality of a result that is one of the sources, which leaves the others out of account.
fn copied(op: AluOp, srcs: &[Vector], channel: usize) -> Option<Quality> {
    use AluOp::*;
    let taken = match op {
        Mov | Imov | Fmov => return Some(srcs[0][channel].quality),
        _ if op.is_vec() => return Some(srcs[channel][0].quality),
        Bcsel | B8csel | B16csel | B32csel => srcs[0][channel].scalar.as_bool(),
        Fcsel => srcs[0][channel].scalar.as_float() != 0.0,
        FcselGt => srcs[0][channel].scalar.as_float() > 0.0,
        FcselGe => srcs[0][channel].scalar.as_float() >= 0.0,
        _ => return None,
    };
    Some(srcs[if taken { 1 } else { 2 }][channel].depending_on(srcs[0][channel]).quality)
}

fn computed(op: AluOp, srcs: &[Vector], channel: usize, scalar: Scalar, jitter: u64) -> Value {
    let info = op.info();
    let mut value = Value::exact(scalar);
    for (src, operand) in srcs.iter().zip(&info.srcs) {
        let read =
            if operand.num_components.is_some() { &src[..] } else { &src[channel..=channel] };
        for &src in read {
            value = match operand.ty.base {
                base if !is_ordinary(src.scalar, base) => {
                    value.at_best(src.quality.max(Quality::Open))
                }
                BaseType::Float => value.depending_on(src),
                // Integer opcodes also take floats apart and put them together.
                _ => value.at_best(src.quality),
            };
        }
    }
    if is_left_open(op, |index| srcs[index][channel].scalar, scalar) {
        value = value.at_best(Quality::Open);
    }
    if info.result.ty.base != BaseType::Float {
        return value;
    }
    let scalar =
        if jitter == 0 { scalar } else { jittered(op, scalar, !jitter, is_approximate(op)) };
    Value { scalar, quality: value.quality.max(Value::float(scalar.as_float(), 64).quality) }
}

/// Whether the shading languages leave this result to the implementation.
fn is_left_open(op: AluOp, src: impl Fn(usize) -> Scalar, result: Scalar) -> bool {
    use AluOp::*;
    let past_32_bits = |offset, width| src(offset).as_uint() + src(width).as_uint() > 32;
    match op {
        Idiv | Udiv | Imod | Umod | Irem => !src(1).as_bool(),
        F2i8 | F2i16 | F2i32 | F2i64 => result.as_int() as f64 != src(0).as_float().trunc(),
        F2u8 | F2u16 | F2u32 | F2u64 => result.as_uint() as f64 != src(0).as_float().trunc(),
        Fpow => src(0).as_float() < 0.0 || (src(0).as_float() == 0.0 && src(1).as_float() <= 0.0),
        UbitfieldExtract | IbitfieldExtract => src(1).bit_size() == 32 && past_32_bits(1, 2),
        BitfieldInsert => src(2).bit_size() == 32 && past_32_bits(2, 3),
        _ => false,
    }
}

/// Passes may assume that no float is infinite, NaN or denormal, and that true is all ones.
fn is_ordinary(scalar: Scalar, ty: BaseType) -> bool {
    match (ty, scalar.bit_size()) {
        (BaseType::Bool, _) => matches!(scalar.as_int(), 0 | -1),
        (BaseType::Float, _) if scalar.as_float() == 0.0 => true,
        (BaseType::Float, 64) => scalar.as_float().is_normal(),
        (BaseType::Float, _) => (scalar.as_float() as f32).is_normal(),
        _ => true,
    }
}

/// Whether drivers approximate or expand it, so that even a round result may be off.
fn is_approximate(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, Fdiv | Frcp | Frsq | Fsqrt | Fpow | Fexp2 | Flog2 | Fsin | Fcos | Fmod | Frem)
}

/// Equal floats move alike. Round ones mostly stay, since counters and indices are computed exactly.
fn jittered(op: AluOp, scalar: Scalar, jitter: u64, moves_if_round: bool) -> Scalar {
    use AluOp::*;
    let is_exact = matches!(op, Fneg | Fabs | Fmin | Fmax | Fsat);
    let is_round = scalar.as_uint().trailing_zeros() >= u32::from(scalar.bit_size() / 4);
    let value = scalar.as_float();
    if is_exact || (is_round && !moves_if_round) || !value.is_normal() {
        return scalar;
    }
    let units = [-2, -1, 1, 2][(mix(jitter, value.abs().to_bits()) % 4) as usize];
    Scalar::from_uint(scalar.as_uint().wrapping_add_signed(units), scalar.bit_size())
}
