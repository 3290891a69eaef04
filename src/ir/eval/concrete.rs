//! The operations of [`Value`] on actual bits.

use super::value::{Integer, Operators, Rounding, Truth, Value};
use crate::{AluOp, Scalar};

impl Truth for bool {}
impl Operators<i128> for i128 {}

impl Integer for i128 {
    type Truth = bool;

    fn choose(condition: bool, then: Self, otherwise: Self) -> Self {
        if condition { then } else { otherwise }
    }

    fn is_lt(self, other: impl Into<Self>) -> bool {
        self < other.into()
    }

    fn is_eq(self, other: impl Into<Self>) -> bool {
        self == other.into()
    }

    fn times(self, other: impl Into<Self>) -> Self {
        self.wrapping_mul(other.into())
    }

    fn quotient(self, divisor: impl Into<Self>) -> Self {
        self.checked_div(divisor.into()).unwrap_or(0)
    }

    fn remainder(self, divisor: Self) -> Self {
        self.checked_rem(divisor).unwrap_or(0)
    }

    fn low(self, width: u32) -> Self {
        self & ((1 << width) - 1)
    }

    fn signed_low(self, width: u32) -> Self {
        self << (128 - width) >> (128 - width)
    }

    fn ones_in(self, width: u32) -> Self {
        self.low(width).count_ones().into()
    }

    fn highest_in(self, width: u32) -> Self {
        self.low(width).checked_ilog2().map_or(-1, Self::from)
    }

    fn reversed_in(self, width: u32) -> Self {
        ((self as u64).reverse_bits() >> (64 - width)).into()
    }
}

/// A double has more than twice the digits of a single, so rounding by way of it changes nothing.
impl Value for Scalar {
    type Int = i128;

    fn compute(op: AluOp, srcs: &[&[Self]], channel: usize, bit_size: u8) -> Option<Self> {
        Some(super::RULES[op as usize]?.apply(op, srcs, channel, bit_size))
    }

    fn size(self) -> u8 {
        self.bit_size()
    }

    fn wrap(value: i128, bit_size: u8) -> Self {
        Self::from_uint(value as u64, bit_size)
    }

    fn unsigned(self) -> i128 {
        self.as_uint().into()
    }

    fn signed(self) -> i128 {
        self.as_int().into()
    }

    fn select(condition: bool, then: Self, otherwise: Self) -> Self {
        if condition { then } else { otherwise }
    }

    fn is_nan(self) -> bool {
        self.as_float().is_nan()
    }

    fn is_infinite(self) -> bool {
        self.as_float().is_infinite()
    }

    fn has_sign(self) -> bool {
        self.as_int() < 0
    }

    fn flt(self, other: Self) -> bool {
        self.as_float() < other.as_float()
    }

    fn feq(self, other: Self) -> bool {
        self.as_float() == other.as_float()
    }

    fn fneg(self) -> Self {
        Self::from_uint(self.as_uint() ^ (1 << (self.size() - 1)), self.size())
    }

    fn fabs(self) -> Self {
        Self::from_uint(self.as_uint() & !(1 << (self.size() - 1)), self.size())
    }

    fn fadd(self, other: Self) -> Self {
        self.like(self.as_float() + other.as_float())
    }

    fn fmul(self, other: Self) -> Self {
        self.like(self.as_float() * other.as_float())
    }

    fn fdiv(self, other: Self) -> Self {
        self.like(self.as_float() / other.as_float())
    }

    fn ffma(self, factor: Self, addend: Self) -> Self {
        let [a, b, c] = [self, factor, addend].map(Self::as_float);
        self.like(match self.size() {
            32 => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => a.mul_add(b, c),
        })
    }

    fn fsqrt(self) -> Self {
        self.like(self.as_float().sqrt())
    }

    fn fround(self, rounding: Rounding) -> Self {
        let value = self.as_float();
        self.like(match rounding {
            Rounding::NearestEven => value.round_ties_even(),
            Rounding::TowardZero => value.trunc(),
            Rounding::Up => value.ceil(),
            Rounding::Down => value.floor(),
        })
    }

    fn f2f(self, bit_size: u8, rounding: Rounding) -> Self {
        rounded(self.as_float(), bit_size, rounding)
    }

    fn f2i(self) -> i128 {
        const LIMIT: f64 = (1u128 << 64) as f64;
        self.as_float().clamp(-LIMIT, LIMIT) as i128
    }

    /// Rounds once: a 64-bit integer on its way through `f64` to `f32` would round twice.
    fn i2f(value: i128, bit_size: u8) -> Self {
        Self::from_float(
            if bit_size == 64 { value as f64 } else { (value as f32).into() },
            bit_size,
        )
    }
}

pub(super) fn rounded(value: f64, bit_size: u8, rounding: Rounding) -> Scalar {
    let nearest = Scalar::from_float(value, bit_size);
    let is_on_the_wrong_side = match rounding {
        Rounding::NearestEven => return nearest,
        Rounding::TowardZero => nearest.as_float().abs() > value.abs(),
        Rounding::Up => nearest.as_float() < value,
        Rounding::Down => nearest.as_float() > value,
    };
    let outward = if nearest.as_float().abs() < value.abs() { 1 } else { -1 };
    let step = if is_on_the_wrong_side { outward } else { 0 };
    Scalar::from_uint(nearest.as_uint().wrapping_add_signed(step), bit_size)
}
