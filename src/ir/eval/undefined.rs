//! The sources for which Mesa leaves an opcode's result undefined.

use super::integer::{is_field, ones};
use super::packing::{dot, fields};
use super::value::{Integer, Rounding, TruthOf, Value};
use crate::{AluOp, Scalar};

/// Whether one component of a result of `bit_size` is undefined, given that component of each source.
pub fn is_undefined<V: Value>(op: AluOp, src: impl Fn(usize) -> V, bit_size: u8) -> TruthOf<V> {
    use AluOp::*;
    let is_bad_field = |at: usize| {
        let (at, width) = (src(at).signed(), src(at + 1).signed());
        !(width.is_eq(0) | is_field(at, width, bit_size.into()))
    };
    match op {
        UbitfieldExtract | IbitfieldExtract => is_bad_field(1),
        BitfieldInsert => is_bad_field(2),
        UdivAligned4 => !src(0).unsigned().low(2).is_eq(0),
        Imul24Relaxed => {
            let fits = |index| src(index).signed().is_eq(src(index).signed().signed_low(24));
            !(fits(0) & fits(1))
        }
        Umul24Relaxed | Umad24Relaxed => (src(0).unsigned() | src(1).unsigned()).is_gt(ones(24)),
        Udot2x16UaddSat => {
            dot(fields(src(0).unsigned(), 16), fields(src(1).unsigned(), 16)).is_gt(ones(32))
        }
        _ => is_out_of_range(op, src, bit_size),
    }
}

/// The undefined results that newer releases fold to zero.
pub(super) fn is_out_of_range<V: Value>(
    op: AluOp,
    src: impl Fn(usize) -> V,
    bit_size: u8,
) -> TruthOf<V> {
    use AluOp::*;
    let is_outside = |least: f64, end: f64| {
        // A half float cannot hold the limits.
        let value = src(0).f2f(src(0).size().max(32), Rounding::NearestEven);
        let limit = |limit| V::from(Scalar::from_float(limit, value.size()));
        !(limit(least).fle(value) & value.flt(limit(end)))
    };
    let top = || 2f64.powi(bit_size.into());
    let is_past_the_end = |width| !src(1).unsigned().is_lt(i128::from(bit_size / width));
    match op {
        Idiv => src(0).unsigned().is_eq(1i128 << (bit_size - 1)) & src(1).signed().is_eq(-1),
        F2i8 | F2i16 | F2i32 | F2i64 | F2imp => is_outside(-top() / 2.0, top() / 2.0),
        F2u8 | F2u16 | F2u32 | F2u64 | F2ump => is_outside(0.0, top()),
        ExtractU8 | ExtractI8 | InsertU8 => is_past_the_end(8),
        ExtractU16 | ExtractI16 | InsertU16 => is_past_the_end(16),
        _ => false.into(),
    }
}
