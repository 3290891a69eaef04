//! Opcodes that treat one value as several narrow fields.

use half::f16;

use super::Rule::{self, Int, Vector};
use super::float::toward_zero;
use super::integer::{clamp_signed, ones, signed};
use crate::Scalar;

pub(super) fn rule(name: &str) -> Option<Rule> {
    packing(name).or_else(|| unpacking(name)).or_else(|| v3d(name)).or_else(|| fieldwise(name))
}

fn packing(name: &str) -> Option<Rule> {
    Some(match name {
        "pack_32_2x16"
        | "pack_32_4x8"
        | "pack_64_2x32"
        | "pack_64_4x16"
        | "pack_uvec2_to_uint"
        | "pack_double_2x32_dxil"
        | "pack_2x32_to_2x16_v3d" => {
            Vector(|srcs, _, size| pack(srcs, size, |a, _| a.as_uint().into()))
        }
        "pack_uvec4_to_uint" => Vector(|srcs, _, size| {
            let shifted = srcs[0].iter().zip([0, 8, 16, 24]).map(|(a, by)| a.as_uint() << by);
            Scalar::from_uint(shifted.fold(0, |all, one| all | one), size)
        }),
        "pack_uint_2x16" => {
            Vector(|srcs, _, size| pack(srcs, size, |a, n| ones(n).min(a.as_uint().into())))
        }
        "pack_sint_2x16" => {
            Vector(|srcs, _, size| pack(srcs, size, |a, n| clamp_signed(a.as_int().into(), n)))
        }
        "pack_unorm_2x16" | "pack_unorm_4x8" => {
            Vector(|srcs, _, size| pack(srcs, size, |a, n| unorm(a.as_float(), n)))
        }
        "pack_snorm_2x16" | "pack_snorm_4x8" => {
            Vector(|srcs, _, size| pack(srcs, size, |a, n| snorm(a.as_float(), n)))
        }
        "pack_half_2x16" | "pack_half_2x16_split" => Vector(|srcs, _, size| {
            pack(srcs, size, |a, _| f16::from_f64(a.as_float()).to_bits().into())
        }),
        "pack_half_2x16_rtz_split" => Vector(|srcs, _, size| {
            pack(srcs, size, |a, _| toward_zero(a.as_float(), 16).as_uint().into())
        }),
        "pack_64_2x32_split" | "pack_32_2x16_split" => Int(|[a, b, ..], n| a | b << n),
        "pack_32_4x8_split" => Int(|bytes, _| join(bytes, 8)),
        _ => return None,
    })
}

fn unpacking(name: &str) -> Option<Rule> {
    Some(match name {
        "unpack_32_2x16"
        | "unpack_32_4x8"
        | "unpack_64_2x32"
        | "unpack_64_4x16"
        | "unpack_double_2x32_dxil" => {
            Vector(|srcs, at, size| Scalar::from_uint(part(srcs, at, size.into()) as u64, size))
        }
        "unpack_32_2x16_split_x" | "unpack_64_2x32_split_x" => Int(|[a, ..], _| a),
        "unpack_32_2x16_split_y" | "unpack_64_2x32_split_y" => Int(|[a, ..], n| a >> (n / 2)),
        "unpack_unorm_2x16" => Vector(|srcs, at, _| from_unorm(part(srcs, at, 16), 16)),
        "unpack_unorm_4x8" => Vector(|srcs, at, _| from_unorm(part(srcs, at, 8), 8)),
        "unpack_snorm_2x16" => Vector(|srcs, at, _| from_snorm(part(srcs, at, 16), 16)),
        "unpack_snorm_4x8" => Vector(|srcs, at, _| from_snorm(part(srcs, at, 8), 8)),
        "unpack_half_2x16" => {
            Vector(|srcs, at, _| Scalar::from_float(half(part(srcs, at, 16)), 32))
        }
        "unpack_half_2x16_flush_to_zero" => {
            Vector(|srcs, at, _| Scalar::from_float(half(flushed(part(srcs, at, 16))), 32))
        }
        "unpack_half_2x16_split_x" | "unpack_half_x_dxil" => Int(|[a, ..], _| widened(a)),
        "unpack_half_2x16_split_y" => Int(|[a, ..], _| widened(a >> 16)),
        "unpack_half_2x16_split_x_flush_to_zero" => Int(|[a, ..], _| widened(flushed(a))),
        "unpack_half_2x16_split_y_flush_to_zero" => Int(|[a, ..], _| widened(flushed(a >> 16))),
        _ => return None,
    })
}

fn v3d(name: &str) -> Option<Rule> {
    Some(match name {
        "f2unorm_16_v3d" => Int(|[a, ..], _| unorm(f32::from_bits(a as u32).into(), 16)),
        "f2snorm_16_v3d" => Int(|[a, ..], _| snorm(f32::from_bits(a as u32).into(), 16)),
        "unorm2f_16_v3d" => Rule::Scalar(|[a, ..], _| from_unorm(a.as_uint().into(), 16)),
        "snorm2f_16_v3d" => Rule::Scalar(|[a, ..], _| from_snorm(a.as_uint().into(), 16)),
        "pack_2x16_to_unorm_2x8_v3d" => Int(|[a, ..], _| unorm_halves(a, 8, 8)),
        "pack_2x16_to_unorm_2x10_v3d" => Int(|[a, ..], _| unorm_halves(a, 10, 10)),
        "pack_2x16_to_unorm_10_2_v3d" => Int(|[a, ..], _| unorm_halves(a, 10, 2)),
        "pack_2x16_to_snorm_2x8_v3d" => {
            Int(|[a, ..], _| join([a, a >> 16].map(|bits| snorm(half(bits), 8)), 16))
        }
        "pack_4x16_to_4x8_v3d" => Int(|[a, b, ..], _| join([a, a >> 16, b, b >> 16], 8)),
        "pack_uint_32_to_r10g10b10a2_v3d" => {
            Int(|[a, b, ..], _| join([a, a >> 16, b, b >> 16], 10))
        }
        "pack_32_to_r11g11b10_v3d" => Int(|[a, b, ..], _| {
            join([unsigned_float(a, 11), unsigned_float(a >> 16, 11), unsigned_float(b, 10)], 11)
        }),
        _ => return None,
    })
}

fn fieldwise(name: &str) -> Option<Rule> {
    Some(match name.trim_end_matches("_vc4") {
        "usadd_4x8" => Int(|[a, b, ..], _| bytewise(a, b, |a, b| (a + b).min(255))),
        "ussub_4x8" => Int(|[a, b, ..], _| bytewise(a, b, |a, b| (a - b).max(0))),
        "umin_4x8" => Int(|[a, b, ..], _| bytewise(a, b, i128::min)),
        "umax_4x8" => Int(|[a, b, ..], _| bytewise(a, b, i128::max)),
        "umul_unorm_4x8" => Int(|[a, b, ..], _| bytewise(a, b, |a, b| a * b / 255)),
        "sad_u8x4" => Int(|[a, b, sum, _], _| {
            sum + fields(a, 8).zip(fields(b, 8)).map(|(a, b)| (a - b).abs()).sum::<i128>()
        }),
        "msad_4x8" => Int(|[a, b, sum, _], _| sum + masked_distance(a, b)),
        "mqsad_4x8" => Vector(|srcs, at, size| {
            let window = join(srcs[1].iter().map(|word| word.as_uint().into()), 32) >> (8 * at);
            let distance = masked_distance(srcs[0][0].as_uint().into(), window);
            Scalar::from_uint(srcs[2][at].as_uint().wrapping_add(distance as u64), size)
        }),
        "prmt_nv" => Int(|[selectors, a, b, _], _| {
            let pick = |selector: i128| (b << 32 | a) >> ((selector & 7) * 8);
            let byte = |selector| {
                if selector < 8 { pick(selector) } else { signed(pick(selector), 8) >> 7 }
            };
            join(fields(selectors, 4).take(4).map(byte), 8)
        }),
        "byte_perm_amd" => Int(|[high, low, selectors, _], _| {
            let byte = |selector: i128| match selector {
                ..8 => (high << 32 | low) >> (selector * 8),
                8..12 => signed((high << 32 | low) >> ((selector - 8) * 16), 16) >> 15,
                12 => 0,
                _ => -1,
            };
            join(fields(selectors, 8).map(byte), 8)
        }),
        "udot_4x8_uadd" => Int(|[a, b, c, _], _| c + dot(fields(a, 8), fields(b, 8))),
        "udot_2x16_uadd" => Int(|[a, b, c, _], _| c + dot(fields(a, 16), fields(b, 16))),
        "sdot_4x8_iadd" => Int(|[a, b, c, _], _| c + dot(signs(a, 8), signs(b, 8))),
        "sdot_2x16_iadd" => Int(|[a, b, c, _], _| c + dot(signs(a, 16), signs(b, 16))),
        "sudot_4x8_iadd" => Int(|[a, b, c, _], _| c + dot(signs(a, 8), fields(b, 8))),
        "udot_4x8_uadd_sat" => {
            Int(|[a, b, c, _], _| ones(32).min((c & ones(32)) + dot(fields(a, 8), fields(b, 8))))
        }
        "udot_2x16_uadd_sat" => {
            Int(|[a, b, c, _], _| ones(32).min((c & ones(32)) + dot(fields(a, 16), fields(b, 16))))
        }
        "sdot_4x8_iadd_sat" => {
            Int(|[a, b, c, _], _| clamp_signed(c + dot(signs(a, 8), signs(b, 8)), 32))
        }
        "sdot_2x16_iadd_sat" => {
            Int(|[a, b, c, _], _| clamp_signed(c + dot(signs(a, 16), signs(b, 16)), 32))
        }
        "sudot_4x8_iadd_sat" => {
            Int(|[a, b, c, _], _| clamp_signed(c + dot(signs(a, 8), fields(b, 8)), 32))
        }
        _ => return None,
    })
}

/// Puts fields side by side, the first one lowest.
fn join(fields: impl IntoIterator<Item = i128>, width: u32) -> i128 {
    fields.into_iter().zip(0..).map(|(field, at)| (field & ones(width)) << (at * width)).sum()
}

/// Shares the result's bits evenly among all components of all sources.
fn pack(srcs: &[&[Scalar]], bit_size: u8, encode: fn(Scalar, u32) -> i128) -> Scalar {
    let components = srcs.iter().copied().flatten();
    let width = (u32::from(bit_size) / components.clone().count() as u32).clamp(1, 32);
    Scalar::from_uint(join(components.map(|&a| encode(a, width)), width) as u64, bit_size)
}

fn part(srcs: &[&[Scalar]], index: usize, width: u32) -> i128 {
    i128::from(srcs[0][0].as_uint()) >> (index as u32 * width).min(64) & ones(width)
}

fn fields(word: i128, width: u32) -> impl Iterator<Item = i128> {
    (0..32 / width).map(move |index| word >> (index * width) & ones(width))
}

fn signs(word: i128, width: u32) -> impl Iterator<Item = i128> {
    fields(word, width).map(move |field| signed(field, width))
}

fn dot(a: impl Iterator<Item = i128>, b: impl Iterator<Item = i128>) -> i128 {
    a.zip(b).map(|(a, b)| a * b).sum()
}

fn bytewise(a: i128, b: i128, combine: fn(i128, i128) -> i128) -> i128 {
    join(fields(a, 8).zip(fields(b, 8)).map(|(a, b)| combine(a, b)), 8)
}

fn masked_distance(reference: i128, other: i128) -> i128 {
    let bytes = fields(reference, 8).zip(fields(other, 8));
    bytes.filter(|&(a, _)| a != 0).map(|(a, b)| (a - b).abs()).sum()
}

fn unorm(value: f64, width: u32) -> i128 {
    (value.clamp(0.0, 1.0) as f32 * ones(width) as f32).round_ties_even() as i128
}

fn snorm(value: f64, width: u32) -> i128 {
    (value.clamp(-1.0, 1.0) as f32 * ones(width - 1) as f32).round_ties_even() as i128
}

fn unorm_halves(word: i128, low_width: u32, high_width: u32) -> i128 {
    join([unorm(half(word), low_width), unorm(half(word >> 16), high_width)], 16)
}

fn from_unorm(field: i128, width: u32) -> Scalar {
    Scalar::from_float(field as f64 / ones(width) as f64, 32)
}

fn from_snorm(field: i128, width: u32) -> Scalar {
    Scalar::from_float((signed(field, width) as f64 / ones(width - 1) as f64).max(-1.0), 32)
}

fn half(bits: i128) -> f64 {
    f16::from_bits(bits as u16).to_f64()
}

fn widened(half_bits: i128) -> i128 {
    (half(half_bits) as f32).to_bits().into()
}

fn flushed(half_bits: i128) -> i128 {
    if half_bits & 0x7c00 == 0 { half_bits & 0x8000 } else { half_bits }
}

/// A half float without its sign and with a shorter mantissa.
fn unsigned_float(half_bits: i128, width: u32) -> i128 {
    let (value, dropped) = (half(half_bits), 15 - width);
    let (magnitude, infinity) = (half_bits & 0x7fff, 0x7c00 >> dropped);
    match value {
        _ if value.is_nan() => infinity | 1,
        f64::INFINITY => infinity,
        ..=0.0 => 0,
        _ => ((magnitude as f64 / f64::from(1 << dropped)).round_ties_even() as i128)
            .min(infinity - 1),
    }
}
