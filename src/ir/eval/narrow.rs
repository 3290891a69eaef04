//! Opcodes on bfloat16 and 8-bit floats, which NIR carries as integers. They have a value only for
//! actual bits.

use half::bf16;

use super::Rule::{self, Vector};
use crate::Scalar;

pub(super) fn rule(name: &str) -> Option<Rule<Scalar>> {
    Some(match name {
        "bf2f" => Rule::Scalar(|[a, ..], size| wide(brain(a), size)),
        "f2bf" => Rule::Scalar(|[a, ..], _| to_brain(single(a))),
        "bfmul" => Rule::Scalar(|[a, b, ..], _| to_brain(brain(a) * brain(b))),
        "bfmul_mixed_intel" => Rule::Scalar(|[a, b, ..], _| to_brain(brain(a) * single(b))),
        "bffma" => Rule::Scalar(|[a, b, c, _], _| to_brain(brain(a).mul_add(brain(b), brain(c)))),
        "bffma_mixed_intel" => {
            Rule::Scalar(|[a, b, c, _], _| to_brain(single(a).mul_add(brain(b), brain(c))))
        }
        // Mesa 26.2 folds this one to zero, by converting its partial sums twice.
        "bfdot" => Vector(|srcs, _, _| to_brain(dot(srcs, brain, -0.0))),
        "bfdot2_bfadd" => Vector(|srcs, _, _| to_brain(dot(srcs, brain, brain(srcs[2][0])))),
        "bfdot2_fadd" => Vector(|srcs, _, size| wide(dot(srcs, brain, single(srcs[2][0])), size)),
        "f16dot2_fadd" => Vector(|srcs, _, size| wide(dot(srcs, single, single(srcs[2][0])), size)),
        "e4m3fn2f" => Rule::Scalar(|[a, ..], size| wide(E4M3.decode(a.as_uint() as u8), size)),
        "e5m22f" => Rule::Scalar(|[a, ..], size| wide(E5M2.decode(a.as_uint() as u8), size)),
        "f2e4m3fn" => Rule::Scalar(|[a, ..], _| E4M3.encode(single(a), false)),
        "f2e4m3fn_sat" => Rule::Scalar(|[a, ..], _| E4M3.encode(single(a), true)),
        "f2e4m3fn_satfn" => Rule::Scalar(|[a, ..], _| match single(a).is_infinite() {
            true => Scalar::from_uint(E4M3.overflow.into(), 8),
            false => E4M3.encode(single(a), true),
        }),
        "f2e5m2" => Rule::Scalar(|[a, ..], _| E5M2.encode(single(a), false)),
        "f2e5m2_sat" => Rule::Scalar(|[a, ..], _| E5M2.encode(single(a), true)),
        "e4m3fn_dot4_fadd" => Vector(|srcs, _, size| wide(packed_dot(srcs, [E4M3, E4M3]), size)),
        "e5m2_dot4_fadd" => Vector(|srcs, _, size| wide(packed_dot(srcs, [E5M2, E5M2]), size)),
        "e4m3fn_e5m2_dot4_fadd" => {
            Vector(|srcs, _, size| wide(packed_dot(srcs, [E4M3, E5M2]), size))
        }
        _ => return None,
    })
}

fn single(value: Scalar) -> f32 {
    value.as_float() as f32
}

fn wide(value: f32, bit_size: u8) -> Scalar {
    Scalar::from_float(value.into(), bit_size)
}

fn brain(bits: Scalar) -> f32 {
    bf16::from_bits(bits.as_uint() as u16).to_f32()
}

fn to_brain(value: f32) -> Scalar {
    Scalar::from_uint(bf16::from_f32(value).to_bits().into(), 16)
}

fn dot(srcs: &[&[Scalar]], decode: fn(Scalar) -> f32, start: f32) -> f32 {
    srcs[0].iter().zip(srcs[1]).fold(start, |sum, (&a, &b)| decode(a).mul_add(decode(b), sum))
}

/// The first two sources each hold four values in a word, and the third is added.
fn packed_dot(srcs: &[&[Scalar]], formats: [Float8; 2]) -> f32 {
    let factor =
        |src: usize, byte: u32| formats[src].decode((srcs[src][0].as_uint() >> (8 * byte)) as u8);
    (0..4).fold(single(srcs[2][0]), |sum, byte| factor(0, byte).mul_add(factor(1, byte), sum))
}

/// An 8-bit format. A code is the seven bits below the sign.
#[derive(Clone, Copy)]
struct Float8 {
    fraction_bits: i32,
    /// The code after the largest finite one.
    overflow: u8,
    /// The one that Mesa folds to.
    nan: u8,
}

/// It has no infinity, so it overflows to NaN.
const E4M3: Float8 = Float8 { fraction_bits: 3, overflow: 0x7f, nan: 0xff };
const E5M2: Float8 = Float8 { fraction_bits: 2, overflow: 0x7c, nan: 0xfe };

impl Float8 {
    /// The value of a code, as if all were finite.
    fn magnitude(self, code: u8) -> f32 {
        let (one, bias) = (1 << self.fraction_bits, (1 << (6 - self.fraction_bits)) - 1);
        let (exponent, fraction) = (i32::from(code / one), code % one);
        let significand = if exponent == 0 { fraction } else { one + fraction };
        f32::from(significand) * 2f32.powi(exponent.max(1) - bias - self.fraction_bits)
    }

    fn decode(self, bits: u8) -> f32 {
        let magnitude = match bits & 0x7f {
            code if code < self.overflow => self.magnitude(code),
            code if code == self.overflow && code | 0x80 != self.nan => f32::INFINITY,
            _ => f32::NAN,
        };
        if bits & 0x80 == 0 { magnitude } else { -magnitude }
    }

    /// Rounds to nearest even.
    fn encode(self, value: f32, saturates: bool) -> Scalar {
        let last = self.overflow - u8::from(saturates);
        let is_nearest = |&code: &u8| {
            let middle = self.magnitude(code).midpoint(self.magnitude(code + 1));
            value.abs() < middle || value.abs() == middle && code % 2 == 0
        };
        let code = (0..last).find(is_nearest).unwrap_or(last);
        let bits = code | if value.is_sign_negative() { 0x80 } else { 0 };
        Scalar::from_uint(
            if self.decode(bits).is_nan() || value.is_nan() { self.nan } else { bits }.into(),
            8,
        )
    }
}
