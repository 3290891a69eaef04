//! Float arithmetic, comparisons and conversions, one component at a time.

use half::f16;

use super::Rule::{self, Float, FloatTest};
use super::integer::{clamp_signed, ones};
use super::value::Rounding::{Down, NearestEven, TowardZero, Up};
use super::value::{Integer, TruthOf, Value};
use crate::Scalar;

pub(super) fn rule<V: Value>(name: &str) -> Option<Rule<V>> {
    arithmetic(name).or_else(|| comparison(name)).or_else(|| conversion(name))
}

fn arithmetic<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "fneg" => Float(|[a, ..]| a.fneg()),
        "fabs" => Float(|[a, ..]| a.fabs()),
        "fcopysign_pco" => Float(|[a, b, ..]| with_sign_of(a, b)),
        "fsign" => Float(|[a, ..]| {
            let unit = V::select(a.is_nan(), a.like(0.0), with_sign_of(a.like(1.0), a));
            V::select(a.is_zero(), a, unit)
        }),
        "fsat" => Float(|[a, ..]| clamp(a, 0.0, 1.0)),
        "fsat_signed" | "fsat_signed_mali" => Float(|[a, ..]| clamp(a, -1.0, 1.0)),
        "fclamp_pos" | "fclamp_pos_mali" => Float(|[a, ..]| max(a, a.like(0.0))),
        "frcp" => Float(|[a, ..]| a.like(1.0).fdiv(a)),
        "frsq" => Float(|[a, ..]| wide(a).like(1.0).fdiv(wide(a).fsqrt())),
        "fsqrt" => Float(|[a, ..]| a.fsqrt()),
        "ftrunc" => Float(|[a, ..]| a.fround(TowardZero)),
        "fceil" => Float(|[a, ..]| a.fround(Up)),
        "ffloor" => Float(|[a, ..]| a.fround(Down)),
        "ffract" => Float(|[a, ..]| sub(a, a.fround(Down))),
        "fround_even" => Float(|[a, ..]| a.fround(NearestEven)),
        "fadd" | "fadd_rtne" => Float(|[a, b, ..]| a.fadd(b)),
        "fsub" => Float(|[a, b, ..]| sub(a, b)),
        "fmul" => Float(|[a, b, ..]| a.fmul(b)),
        "fmulz" => Float(|[a, b, ..]| mulz(a, b)),
        "fdiv" => Float(|[a, b, ..]| a.fdiv(b)),
        "fmod" => Float(|srcs| {
            let [a, b, ..] = srcs.map(wide);
            sub(a, b.fmul(a.fdiv(b).fround(Down)))
        }),
        "frem" => Float(|srcs| {
            let [a, b, ..] = srcs.map(wide);
            sub(a, b.fmul(a.fdiv(b).fround(TowardZero)))
        }),
        "fmul_rtz" => Rule::Scalar(|[a, b, ..], size| {
            a.f2f(64, NearestEven).fmul(b.f2f(64, NearestEven)).f2f(size, TowardZero)
        }),
        "fmad" => Float(|[a, b, c, _]| a.fmul(b).fadd(c)),
        "fmadz" => Float(|[a, b, c, _]| mulz(a, b).fadd(c)),
        "ffma" | "ffma_weak" => Float(|[a, b, c, _]| a.ffma(b, c)),
        "ffmaz" => Float(|[a, b, c, _]| {
            V::select(a.is_zero() | b.is_zero(), c.like(0.0).fadd(c), a.ffma(b, c))
        }),
        "flrp" => Float(|srcs| {
            let [a, b, t, _] = srcs.map(wide);
            a.fmul(sub(t.like(1.0), t)).fadd(b.fmul(t))
        }),
        "fmin" => Float(|[a, b, ..]| min(a, b)),
        "fmax" => Float(|[a, b, ..]| max(a, b)),
        "fmin_agx" => Float(|[a, b, ..]| V::select(a.flt(b) | b.is_nan(), a, b)),
        "fmax_agx" => Float(|[a, b, ..]| V::select(b.flt(a) | b.is_nan(), a, b)),
        "fmin3" => Float(|[a, b, c, _]| min(a, min(b, c))),
        "fmax3" => Float(|[a, b, c, _]| max(a, max(b, c))),
        "fmed3" => Float(|[a, b, c, _]| max(min(max(a, b), c), min(a, b))),
        _ => return None,
    })
}

fn comparison<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "flt" => FloatTest(|[a, b, ..]| a.flt(b)),
        "fge" => FloatTest(|[a, b, ..]| b.fle(a)),
        "feq" => FloatTest(|[a, b, ..]| a.feq(b)),
        "fneu" | "fne" => FloatTest(|[a, b, ..]| !a.feq(b)),
        "fltu" => FloatTest(|[a, b, ..]| !b.fle(a)),
        "fgeu" => FloatTest(|[a, b, ..]| !a.flt(b)),
        "fequ" => FloatTest(|[a, b, ..]| !(a.flt(b) | b.flt(a))),
        "fneo" => FloatTest(|[a, b, ..]| a.flt(b) | b.flt(a)),
        "funord" => FloatTest(|[a, b, ..]| a.is_nan() | b.is_nan()),
        "ford" => FloatTest(|[a, b, ..]| !(a.is_nan() | b.is_nan())),
        "fisfinite" => FloatTest(|[a, ..]| a.is_finite()),
        "fisnormal" => FloatTest(|[a, ..]| is_normal(wide(a))),
        "slt" => Rule::Scalar(|[a, b, ..], size| unit(a.flt(b), size)),
        "sge" => Rule::Scalar(|[a, b, ..], size| unit(b.fle(a), size)),
        "seq" => Rule::Scalar(|[a, b, ..], size| unit(a.feq(b), size)),
        "sne" => Rule::Scalar(|[a, b, ..], size| unit(!a.feq(b), size)),
        "fnot" => Rule::Scalar(|[a, ..], size| unit(a.is_zero(), size)),
        "fand" => Rule::Scalar(|[a, b, ..], size| unit(!(a.is_zero() | b.is_zero()), size)),
        "for" => Rule::Scalar(|[a, b, ..], size| unit(!(a.is_zero() & b.is_zero()), size)),
        "fxor" => Rule::Scalar(|[a, b, ..], size| {
            unit(a.is_zero() & !b.is_zero() | !a.is_zero() & b.is_zero(), size)
        }),
        "fcsel" => Float(|[a, b, c, _]| V::select(a.is_zero(), c, b)),
        "fcsel_gt" => Float(|[a, b, c, _]| V::select(a.like(0.0).flt(a), b, c)),
        "fcsel_ge" => Float(|[a, b, c, _]| V::select(a.like(0.0).fle(a), b, c)),
        _ => return None,
    })
}

fn conversion<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "f2f" | "f2fmp" | "f2f16_rtne" | "fcanonicalize" => Float(|[a, ..]| a),
        "f2f16_rtz" => Rule::Scalar(|[a, ..], size| a.f2f(size, TowardZero)),
        "f2f16_ru" => Rule::Scalar(|[a, ..], size| a.f2f(size, Up)),
        "f2f16_rd" => Rule::Scalar(|[a, ..], size| a.f2f(size, Down)),
        "f2i32_rtne" | "f2u32_rtne" => Rule::Scalar(|[a, ..], size| {
            V::wrap(clamp_signed(a.fround(NearestEven).f2i(), 64), size)
        }),
        "f2i8_sat" | "f2i16_sat" | "f2i32_sat" => {
            Rule::Scalar(|[a, ..], size| V::wrap(clamp_signed(a.f2i(), size.into()), size))
        }
        "f2u8_sat" | "f2u16_sat" | "f2u32_sat" => Rule::Scalar(|[a, ..], size| {
            V::wrap(a.f2i().at_least(0).at_most(ones(size.into())), size)
        }),
        "fquantize2f16" => Float(|[a, ..]| {
            let is_tiny = a.fabs().flt(a.like(f16::MIN_POSITIVE.into()));
            let half = a.f2f(16, NearestEven).f2f(a.size(), NearestEven);
            V::select(is_tiny, with_sign_of(a.like(0.0), a), half)
        }),
        "f2b" => FloatTest(|[a, ..]| !a.is_zero()),
        "f2u" | "f2ump" => Rule::Scalar(|[a, ..], size| V::wrap(a.f2i(), size)),
        "f2i" | "f2imp" => Rule::Scalar(|[a, ..], size| {
            // Out of range, x86 gives the least integer, and so does Mesa's folding there.
            let (value, least) = (a.f2i(), !ones(u32::from(size.max(32)) - 1));
            let is_outside = a.is_nan() | value.is_lt(least) | value.is_gt(!least);
            V::wrap(Integer::choose(is_outside, least.into(), value), size)
        }),
        "i2f" | "i2fmp" => Rule::Scalar(|[a, ..], size| V::i2f(a.signed(), size)),
        "u2f" | "u2fmp" => Rule::Scalar(|[a, ..], size| V::i2f(a.unsigned(), size)),
        "b2f" => Rule::Scalar(|[a, ..], size| unit(!a.unsigned().is_eq(0), size)),
        _ => return None,
    })
}

/// The same value at another size, or as it is.
pub(super) fn resized<V: Value>(value: V, bit_size: u8) -> V {
    if value.size() == bit_size { value } else { value.f2f(bit_size, NearestEven) }
}

/// A formula of several steps computes half floats in single precision.
pub(super) fn wide<V: Value>(value: V) -> V {
    resized(value, value.size().max(32))
}

/// 1.0 or 0.0.
pub(super) fn unit<V: Value>(condition: TruthOf<V>, bit_size: u8) -> V {
    let [one, zero] = [1.0, 0.0].map(|value| Scalar::from_float(value, bit_size).into());
    V::select(condition, one, zero)
}

fn sub<V: Value>(a: V, b: V) -> V {
    a.fadd(b.fneg())
}

fn mulz<V: Value>(a: V, b: V) -> V {
    V::select(a.is_zero() | b.is_zero(), a.like(0.0), a.fmul(b))
}

fn with_sign_of<V: Value>(value: V, other: V) -> V {
    V::select(other.has_sign(), value.fabs().fneg(), value.fabs())
}

/// Ignores a NaN, and puts -0 below +0.
fn min<V: Value>(a: V, b: V) -> V {
    V::select(b.is_nan() | a.flt(b) | a.feq(b) & a.has_sign(), a, b)
}

pub(super) fn max<V: Value>(a: V, b: V) -> V {
    V::select(b.is_nan() | b.flt(a) | a.feq(b) & b.has_sign(), a, b)
}

pub(super) fn clamp<V: Value>(value: V, low: f64, high: f64) -> V {
    min(max(value, value.like(low)), value.like(high))
}

pub(super) fn is_normal<V: Value>(value: V) -> TruthOf<V> {
    value.is_finite() & value.like(least_normal(value.size())).fle(value.fabs())
}

pub(super) fn least_normal(bit_size: u8) -> f64 {
    match bit_size {
        16 => f16::MIN_POSITIVE.into(),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}
