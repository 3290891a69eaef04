//! The operations that opcodes are written in. [`Scalar`] computes them, and a prover records them.

use std::ops::{Add, BitAnd, BitOr, BitXor, Neg, Not, Shl, Shr, Sub};

use crate::{AluOp, Scalar};

/// A condition. It cannot be branched on, since it may be a term.
pub trait Truth:
    Copy + From<bool> + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self>
{
}

/// The operators of an [`Integer`], with `Right` on their right.
pub trait Operators<Right>:
    Sized
    + Add<Right, Output = Self>
    + Sub<Right, Output = Self>
    + BitAnd<Right, Output = Self>
    + BitOr<Right, Output = Self>
    + BitXor<Right, Output = Self>
    + Shl<Right, Output = Self>
    + Shr<Right, Output = Self>
{
}

/// A signed number of 128 bits, which is room for any result before it wraps to its size.
/// A shift's count must be in `0..128`, also in the arm that a [`Self::choose`] drops.
pub trait Integer:
    Copy + From<i128> + Operators<Self> + Operators<i128> + Neg<Output = Self> + Not<Output = Self>
{
    type Truth: Truth;

    fn choose(condition: Self::Truth, then: Self, otherwise: Self) -> Self;
    fn is_lt(self, other: impl Into<Self>) -> Self::Truth;
    fn is_eq(self, other: impl Into<Self>) -> Self::Truth;
    /// Wraps.
    fn times(self, other: impl Into<Self>) -> Self;
    /// Rounds toward zero, and is 0 for a divisor of 0.
    fn quotient(self, divisor: impl Into<Self>) -> Self;
    /// What [`Self::quotient`] leaves, and 0 for a divisor of 0.
    fn remainder(self, divisor: Self) -> Self;
    /// The low `width` bits, from 1 to 64, as an unsigned number.
    fn low(self, width: u32) -> Self;
    /// The same bits as a signed number.
    fn signed_low(self, width: u32) -> Self;
    /// The ones among the low `width` bits.
    fn ones_in(self, width: u32) -> Self;
    /// The highest one among the low `width` bits, or -1.
    fn highest_in(self, width: u32) -> Self;
    /// The low `width` bits in the opposite order.
    fn reversed_in(self, width: u32) -> Self;

    fn is_gt(self, other: impl Into<Self>) -> Self::Truth {
        other.into().is_lt(self)
    }

    fn at_most(self, limit: impl Into<Self>) -> Self {
        let limit = limit.into();
        Self::choose(self.is_lt(limit), self, limit)
    }

    fn at_least(self, limit: impl Into<Self>) -> Self {
        let limit = limit.into();
        Self::choose(self.is_lt(limit), limit, self)
    }

    fn magnitude(self) -> Self {
        Self::choose(self.is_lt(0), -self, self)
    }

    /// Itself, or else 0.
    fn only_if(self, condition: Self::Truth) -> Self {
        Self::choose(condition, self, Self::from(0))
    }

    /// 1 or 0.
    fn of(condition: Self::Truth) -> Self {
        Self::from(1).only_if(condition)
    }
}

/// The conditions of a kind of value.
pub type TruthOf<V> = <<V as Value>::Int as Integer>::Truth;

/// Which neighbour a result takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    Up,
    Down,
}

/// One component. Float operations are IEEE 754's at the value's own size, and give any NaN.
pub trait Value: Copy + From<Scalar> {
    type Int: Integer;

    /// One component of `op` as Mesa 25.0 folds it, from sources that fit its signature.
    fn compute(op: AluOp, srcs: &[&[Self]], channel: usize, bit_size: u8) -> Option<Self>;

    fn size(self) -> u8;
    /// Keeps the low bits.
    fn wrap(value: Self::Int, bit_size: u8) -> Self;
    fn unsigned(self) -> Self::Int;
    fn select(condition: TruthOf<Self>, then: Self, otherwise: Self) -> Self;

    fn is_nan(self) -> TruthOf<Self>;
    fn is_infinite(self) -> TruthOf<Self>;
    fn has_sign(self) -> TruthOf<Self>;
    fn flt(self, other: Self) -> TruthOf<Self>;
    fn feq(self, other: Self) -> TruthOf<Self>;
    /// Changes only the sign bit, as does [`Self::fabs`].
    fn fneg(self) -> Self;
    fn fabs(self) -> Self;
    fn fadd(self, other: Self) -> Self;
    fn fmul(self, other: Self) -> Self;
    fn fdiv(self, other: Self) -> Self;
    fn ffma(self, factor: Self, addend: Self) -> Self;
    fn fsqrt(self) -> Self;
    /// To a whole number.
    fn fround(self, rounding: Rounding) -> Self;
    fn f2f(self, bit_size: u8, rounding: Rounding) -> Self;
    /// Toward zero, and no further from it than 2^64. A NaN gives 0.
    fn f2i(self) -> Self::Int;
    fn i2f(value: Self::Int, bit_size: u8) -> Self;

    fn signed(self) -> Self::Int {
        self.unsigned().signed_low(self.size().into())
    }

    /// True is all ones at every size.
    fn boolean(condition: TruthOf<Self>, bit_size: u8) -> Self {
        Self::wrap(Self::Int::from(-1).only_if(condition), bit_size)
    }

    /// A float constant of the same size.
    fn like(self, value: f64) -> Self {
        Scalar::from_float(value, self.size()).into()
    }

    fn fle(self, other: Self) -> TruthOf<Self> {
        self.flt(other) | self.feq(other)
    }

    fn is_zero(self) -> TruthOf<Self> {
        self.feq(self.like(0.0))
    }

    fn is_finite(self) -> TruthOf<Self> {
        !(self.is_nan() | self.is_infinite())
    }
}
