//! Float opcodes that come from the C library. They have a value only for actual bits.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::Rule::{self, Float};
use super::float::{is_normal, wide};
use super::value::Value;
use crate::Scalar;

pub(super) fn rule(name: &str) -> Option<Rule<Scalar>> {
    Some(match name {
        "fexp2" => Float(|[a, ..]| a.like(a.as_float().exp2())),
        "flog2" => Float(|[a, ..]| a.like(a.as_float().log2())),
        "fpow" => Float(|[a, b, ..]| a.like(a.as_float().powf(b.as_float()))),
        "fsin" => Float(|[a, ..]| a.like(a.as_float().sin())),
        "fcos" => Float(|[a, ..]| a.like(a.as_float().cos())),
        "fsin_amd" | "fsin_normalized_2_pi" | "fsin_r600" => {
            Float(|[a, ..]| a.like(radians(a, TAU).sin()))
        }
        "fcos_amd" | "fcos_normalized_2_pi" | "fcos_r600" => {
            Float(|[a, ..]| a.like(radians(a, TAU).cos()))
        }
        "fsin_mdg" => Float(|[a, ..]| a.like(radians(a, PI).sin())),
        "fcos_mdg" => Float(|[a, ..]| a.like(radians(a, PI).cos())),
        "fsin_agx" => Float(|[a, ..]| a.like(radians(a, FRAC_PI_2).sin())),
        "ftanh" => Float(|[a, ..]| a.like(a.as_float().tanh())),
        "frexp_sig" => Float(|[a, ..]| a.like(scale(a.as_float(), -exponent(a.as_float())))),
        "frexp_exp" => Rule::Scalar(|[a, ..], size| Scalar::from_int(exponent(a.as_float()), size)),
        "ldexp" => Float(|[a, b, ..]| {
            // A half float is computed in single precision, so it overflows only afterwards.
            let scaled = wide(a).like(scale(a.as_float(), b.as_int()));
            if is_normal(scaled) { scaled } else { a.like(0f64.copysign(a.as_float())) }
        }),
        _ => return None,
    })
}

fn radians(angle: Scalar, unit: f64) -> f64 {
    wide(angle).like(angle.as_float() * unit).as_float()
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
