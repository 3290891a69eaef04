//! Float arithmetic, comparisons and conversions, one component at a time.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

use half::f16;

use super::Rule::{self, Float, FloatTest};
use super::integer::{clamp_signed, ones};
use crate::Scalar;

pub(super) fn rule(name: &str) -> Option<Rule> {
    arithmetic(name).or_else(|| comparison(name)).or_else(|| conversion(name))
}

fn arithmetic(name: &str) -> Option<Rule> {
    Some(match name {
        "fneg" => Rule::Scalar(|[a, ..], size| Scalar::from_uint(a.as_uint() ^ sign_bit(a), size)),
        "fabs" => Rule::Scalar(|[a, ..], size| Scalar::from_uint(a.as_uint() & !sign_bit(a), size)),
        "fcopysign_pco" => Float(|[a, b, ..], _| a.copysign(b)),
        "fsign" => Float(|[a, ..], _| match a {
            0.0 => a,
            _ if a.is_nan() => 0.0,
            _ => a.signum(),
        }),
        "fsat" => Float(|[a, ..], _| min(max(a, 0.0), 1.0)),
        "fsat_signed" | "fsat_signed_mali" => Float(|[a, ..], _| min(max(a, -1.0), 1.0)),
        "fclamp_pos" | "fclamp_pos_mali" => Float(|[a, ..], _| max(a, 0.0)),
        "frcp" => Float(|[a, ..], _| a.recip()),
        "frsq" => Float(|[a, ..], p| p.round(a.sqrt()).recip()),
        "fsqrt" => Float(|[a, ..], _| a.sqrt()),
        "fexp2" => Float(|[a, ..], _| a.exp2()),
        "flog2" => Float(|[a, ..], _| a.log2()),
        "fpow" => Float(|[a, b, ..], _| a.powf(b)),
        "ftrunc" => Float(|[a, ..], _| a.trunc()),
        "fceil" => Float(|[a, ..], _| a.ceil()),
        "ffloor" => Float(|[a, ..], _| a.floor()),
        "ffract" => Float(|[a, ..], _| a - a.floor()),
        "fround_even" => Float(|[a, ..], _| a.round_ties_even()),
        "fsin" => Float(|[a, ..], _| a.sin()),
        "fcos" => Float(|[a, ..], _| a.cos()),
        "fsin_amd" | "fsin_normalized_2_pi" | "fsin_r600" => {
            Float(|[a, ..], p| p.round(a * TAU).sin())
        }
        "fcos_amd" | "fcos_normalized_2_pi" | "fcos_r600" => {
            Float(|[a, ..], p| p.round(a * TAU).cos())
        }
        "fsin_mdg" => Float(|[a, ..], p| p.round(a * PI).sin()),
        "fcos_mdg" => Float(|[a, ..], p| p.round(a * PI).cos()),
        "fsin_agx" => Float(|[a, ..], p| p.round(a * FRAC_PI_2).sin()),
        "ftanh" => Float(|[a, ..], _| a.tanh()),
        "fadd" | "fadd_rtne" => Float(|[a, b, ..], _| a + b),
        "fsub" => Float(|[a, b, ..], _| a - b),
        "fmul" => Float(|[a, b, ..], _| a * b),
        "fmulz" => Float(|[a, b, ..], _| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }),
        "fdiv" => Float(|[a, b, ..], _| a / b),
        "fmod" => Float(|[a, b, ..], p| a - p.round(b * p.round(a / b).floor())),
        "frem" => Float(|[a, b, ..], p| a - p.round(b * p.round(a / b).trunc())),
        "fmul_rtz" => {
            Rule::Scalar(|[a, b, ..], size| toward_zero(a.as_float() * b.as_float(), size))
        }
        "fmad" => Float(|[a, b, c, _], p| p.round(a * b) + c),
        "fmadz" => {
            Float(|[a, b, c, _], p| c + if a == 0.0 || b == 0.0 { 0.0 } else { p.round(a * b) })
        }
        "ffma" | "ffma_weak" => Float(|[a, b, c, _], p| fused(a, b, c, p.0)),
        "ffmaz" => Float(|[a, b, c, _], p| match a == 0.0 || b == 0.0 {
            true => 0.0 + c,
            false => fused(a, b, c, p.0),
        }),
        "flrp" => Float(|[a, b, t, _], p| p.round(a * p.round(1.0 - t)) + p.round(b * t)),
        "fmin" => Float(|[a, b, ..], _| min(a, b)),
        "fmax" => Float(|[a, b, ..], _| max(a, b)),
        "fmin_agx" => Float(|[a, b, ..], _| if a < b || b.is_nan() { a } else { b }),
        "fmax_agx" => Float(|[a, b, ..], _| if a > b || b.is_nan() { a } else { b }),
        "fmin3" => Float(|[a, b, c, _], _| min(a, min(b, c))),
        "fmax3" => Float(|[a, b, c, _], _| max(a, max(b, c))),
        "fmed3" => Float(|[a, b, c, _], _| max(min(max(a, b), c), min(a, b))),
        "frexp_sig" => Float(|[a, ..], _| scale(a, -exponent(a))),
        "frexp_exp" => Rule::Scalar(|[a, ..], size| Scalar::from_int(exponent(a.as_float()), size)),
        "ldexp" => Rule::Scalar(|[a, b, ..], size| {
            let scaled = scale(a.as_float(), b.as_int());
            // A half float is computed in single precision, so it overflows only afterwards.
            if is_normal(Scalar::from_float(scaled, size.max(32))) {
                Scalar::from_float(scaled, size)
            } else {
                Scalar::from_uint(a.as_uint() & sign_bit(a), size)
            }
        }),
        _ => return None,
    })
}

fn comparison(name: &str) -> Option<Rule> {
    Some(match name {
        "flt" => FloatTest(|[a, b, ..]| a < b),
        "fge" => FloatTest(|[a, b, ..]| a >= b),
        "feq" => FloatTest(|[a, b, ..]| a == b),
        "fneu" | "fne" => FloatTest(|[a, b, ..]| a != b),
        "fltu" => FloatTest(|[a, b, ..]| unordered(a, b) || a < b),
        "fgeu" => FloatTest(|[a, b, ..]| unordered(a, b) || a >= b),
        "fequ" => FloatTest(|[a, b, ..]| unordered(a, b) || a == b),
        "fneo" => FloatTest(|[a, b, ..]| !unordered(a, b) && a != b),
        "funord" => FloatTest(|[a, b, ..]| unordered(a, b)),
        "ford" => FloatTest(|[a, b, ..]| !unordered(a, b)),
        "fisfinite" => FloatTest(|[a, ..]| a.is_finite()),
        "fisnormal" => Rule::Scalar(|[a, ..], size| Scalar::from_bool(is_normal(a), size)),
        "slt" => Float(|[a, b, ..], _| (a < b).into()),
        "sge" => Float(|[a, b, ..], _| (a >= b).into()),
        "seq" => Float(|[a, b, ..], _| (a == b).into()),
        "sne" => Float(|[a, b, ..], _| (a != b).into()),
        "fnot" => Float(|[a, ..], _| (a == 0.0).into()),
        "fand" => Float(|[a, b, ..], _| (a != 0.0 && b != 0.0).into()),
        "for" => Float(|[a, b, ..], _| (a != 0.0 || b != 0.0).into()),
        "fxor" => Float(|[a, b, ..], _| ((a != 0.0) != (b != 0.0)).into()),
        "fcsel" => Rule::Scalar(|[a, b, c, _], _| if a.as_float() != 0.0 { b } else { c }),
        "fcsel_gt" => Rule::Scalar(|[a, b, c, _], _| if a.as_float() > 0.0 { b } else { c }),
        "fcsel_ge" => Rule::Scalar(|[a, b, c, _], _| if a.as_float() >= 0.0 { b } else { c }),
        _ => return None,
    })
}

fn conversion(name: &str) -> Option<Rule> {
    Some(match name {
        "f2f" | "f2fmp" | "f2f16_rtne" | "fcanonicalize" => Float(|[a, ..], _| a),
        "f2f16_rtz" => Rule::Scalar(|[a, ..], size| toward_zero(a.as_float(), size)),
        "f2f16_ru" => Rule::Scalar(|[a, ..], size| directed(a.as_float(), size, Ordering::Greater)),
        "f2f16_rd" => Rule::Scalar(|[a, ..], size| directed(a.as_float(), size, Ordering::Less)),
        "f2i32_rtne" | "f2u32_rtne" => Rule::Scalar(|[a, ..], size| {
            Scalar::from_int(a.as_float().round_ties_even() as i64, size)
        }),
        "f2i8_sat" | "f2i16_sat" | "f2i32_sat" => Rule::Scalar(|[a, ..], size| {
            Scalar::from_int(clamp_signed(a.as_float() as i128, size.into()) as i64, size)
        }),
        "f2u8_sat" | "f2u16_sat" | "f2u32_sat" => Rule::Scalar(|[a, ..], size| {
            Scalar::from_uint((a.as_float() as u64).min(ones(size.into()) as u64), size)
        }),
        "fquantize2f16" => Float(|[a, ..], _| match a.abs() < f16::MIN_POSITIVE.to_f64() {
            true => 0f64.copysign(a),
            false => f16::from_f64(a).to_f64(),
        }),
        "f2b" => FloatTest(|[a, ..]| a != 0.0),
        "f2u" | "f2ump" => {
            Rule::Scalar(|[a, ..], size| Scalar::from_uint(a.as_float() as i128 as u64, size))
        }
        "f2i" | "f2imp" => Rule::Scalar(|[a, ..], size| {
            // Out of range, x86 gives the least integer, and so does Mesa's folding there.
            let (value, limit) = (a.as_float().trunc(), scale(1.0, i64::from(size.max(32)) - 1));
            let value = if (-limit..limit).contains(&value) { value } else { -limit };
            Scalar::from_int(value as i64, size)
        }),
        "i2f" | "i2fmp" => Rule::Scalar(|[a, ..], size| from_integer(a.as_int().into(), size)),
        "u2f" | "u2fmp" => Rule::Scalar(|[a, ..], size| from_integer(a.as_uint().into(), size)),
        "b2f" => Rule::Scalar(|[a, ..], size| Scalar::from_float(a.as_bool().into(), size)),
        _ => return None,
    })
}

fn sign_bit(value: Scalar) -> u64 {
    1 << (value.bit_size() - 1)
}

fn unordered(a: f64, b: f64) -> bool {
    a.is_nan() || b.is_nan()
}

/// Ignores a NaN, and puts -0 below +0.
fn min(a: f64, b: f64) -> f64 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b).is_le()) { a } else { b }
}

fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

fn fused(a: f64, b: f64, c: f64, bit_size: u8) -> f64 {
    if bit_size == 32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) }
}

/// Rounds once: a 64-bit integer on its way through `f64` to `f32` would round twice.
fn from_integer(value: i128, bit_size: u8) -> Scalar {
    Scalar::from_float(if bit_size == 64 { value as f64 } else { (value as f32).into() }, bit_size)
}

fn is_normal(value: Scalar) -> bool {
    match value.bit_size() {
        64 => value.as_float().is_normal(),
        _ => (value.as_float() as f32).is_normal(),
    }
}

/// `value` times two to the `power`, in steps that each have a finite factor.
fn scale(value: f64, power: i64) -> f64 {
    let power = power.clamp(-3000, 3000) as i32;
    value * 2f64.powi(power / 3) * 2f64.powi(power / 3) * 2f64.powi(power - power / 3 * 2)
}

/// The power of two that leaves a significand in `[0.5, 1)`.
fn exponent(value: f64) -> i64 {
    match value {
        _ if value.is_subnormal() => exponent(scale(value, 64)) - 64,
        _ if value.is_normal() => (value.to_bits() >> 52 & 0x7ff) as i64 - 1022,
        _ => 0,
    }
}

pub(super) fn toward_zero(value: f64, bit_size: u8) -> Scalar {
    directed(value, bit_size, if value < 0.0 { Ordering::Greater } else { Ordering::Less })
}

/// Rounds to the nearest float that is equal to `value` or on the given side of it.
fn directed(value: f64, bit_size: u8, side: Ordering) -> Scalar {
    let nearest = Scalar::from_float(value, bit_size);
    if nearest.as_float().partial_cmp(&value) != Some(side.reverse()) {
        return nearest;
    }
    let outward = if nearest.as_float().abs() < value.abs() { 1 } else { -1 };
    Scalar::from_uint(nearest.as_uint().wrapping_add_signed(outward), bit_size)
}
