//! Opcodes that treat one value as several narrow fields.

use super::Rule::{self, Int, Vector};
use super::float::{clamp, max, resized, wide};
use super::integer::{clamp_signed, ones};
use super::value::Rounding::{NearestEven, TowardZero};
use super::value::{Integer, Value};

pub(super) fn rule<V: Value>(name: &str) -> Option<Rule<V>> {
    packing(name).or_else(|| unpacking(name)).or_else(|| v3d(name)).or_else(|| fieldwise(name))
}

fn packing<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "pack_32_2x16"
        | "pack_32_4x8"
        | "pack_64_2x32"
        | "pack_64_4x16"
        | "pack_uvec2_to_uint"
        | "pack_double_2x32_dxil"
        | "pack_2x32_to_2x16_v3d" => Vector(|srcs, _, size| pack(srcs, size, |a, _| a.unsigned())),
        "pack_uvec4_to_uint" => Vector(|srcs, _, size| {
            let [x, y, z, w] = [0, 1, 2, 3].map(|index| srcs[0][index].unsigned());
            V::wrap(x | y << 8 | z << 16 | w << 24, size)
        }),
        "pack_uint_2x16" => {
            Vector(|srcs, _, size| pack(srcs, size, |a, n| a.unsigned().at_most(ones(n))))
        }
        "pack_sint_2x16" => {
            Vector(|srcs, _, size| pack(srcs, size, |a, n| clamp_signed(a.signed(), n)))
        }
        "pack_unorm_2x16" | "pack_unorm_4x8" => Vector(|srcs, _, size| pack(srcs, size, unorm)),
        "pack_snorm_2x16" | "pack_snorm_4x8" => Vector(|srcs, _, size| pack(srcs, size, snorm)),
        "pack_half_2x16" | "pack_half_2x16_split" => {
            Vector(|srcs, _, size| pack(srcs, size, |a, _| resized(a, 16).unsigned()))
        }
        "pack_half_2x16_rtz_split" => {
            Vector(|srcs, _, size| pack(srcs, size, |a, _| a.f2f(16, TowardZero).unsigned()))
        }
        "pack_64_2x32_split" | "pack_32_2x16_split" => Int(|[a, b, ..], n| join([a, b], n)),
        "pack_32_4x8_split" => Int(|bytes, _| join(bytes, 8)),
        _ => return None,
    })
}

fn unpacking<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "unpack_32_2x16"
        | "unpack_32_4x8"
        | "unpack_64_2x32"
        | "unpack_64_4x16"
        | "unpack_double_2x32_dxil" => Vector(|srcs, at, size| part(srcs[0][0], at, size)),
        "unpack_32_2x16_split_x" | "unpack_64_2x32_split_x" => {
            Rule::Scalar(|[a, ..], size| part(a, 0, size))
        }
        "unpack_32_2x16_split_y" | "unpack_64_2x32_split_y" => {
            Rule::Scalar(|[a, ..], size| part(a, 1, size))
        }
        "unpack_unorm_2x16" => Vector(|srcs, at, _| from_unorm(part(srcs[0][0], at, 16))),
        "unpack_unorm_4x8" => Vector(|srcs, at, _| from_unorm(part(srcs[0][0], at, 8))),
        "unpack_snorm_2x16" => Vector(|srcs, at, _| from_snorm(part(srcs[0][0], at, 16))),
        "unpack_snorm_4x8" => Vector(|srcs, at, _| from_snorm(part(srcs[0][0], at, 8))),
        "unpack_half_2x16" => Vector(|srcs, at, _| wide(part(srcs[0][0], at, 16))),
        "unpack_half_2x16_flush_to_zero" => {
            Vector(|srcs, at, _| wide(flushed(part(srcs[0][0], at, 16))))
        }
        "unpack_half_2x16_split_x" | "unpack_half_x_dxil" => {
            Rule::Scalar(|[a, ..], _| wide(part(a, 0, 16)))
        }
        "unpack_half_2x16_split_y" => Rule::Scalar(|[a, ..], _| wide(part(a, 1, 16))),
        "unpack_half_2x16_split_x_flush_to_zero" => {
            Rule::Scalar(|[a, ..], _| wide(flushed(part(a, 0, 16))))
        }
        "unpack_half_2x16_split_y_flush_to_zero" => {
            Rule::Scalar(|[a, ..], _| wide(flushed(part(a, 1, 16))))
        }
        _ => return None,
    })
}

fn v3d<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "f2unorm_16_v3d" => Int(|[a, ..], _| unorm(V::wrap(a, 32), 16)),
        "f2snorm_16_v3d" => Int(|[a, ..], _| snorm(V::wrap(a, 32), 16)),
        "unorm2f_16_v3d" => Rule::Scalar(|[a, ..], _| fraction(a.unsigned(), 16)),
        "snorm2f_16_v3d" => Rule::Scalar(|[a, ..], _| from_snorm(part(a, 0, 16))),
        "pack_2x16_to_unorm_2x8_v3d" => Int(|[a, ..], _| unorm_halves::<V>(a, 8, 8)),
        "pack_2x16_to_unorm_2x10_v3d" => Int(|[a, ..], _| unorm_halves::<V>(a, 10, 10)),
        "pack_2x16_to_unorm_10_2_v3d" => Int(|[a, ..], _| unorm_halves::<V>(a, 10, 2)),
        "pack_2x16_to_snorm_2x8_v3d" => {
            Int(|[a, ..], _| join([a, a >> 16].map(|bits| snorm(V::wrap(bits, 16), 8)), 16))
        }
        "pack_4x16_to_4x8_v3d" => Int(|[a, b, ..], _| join([a, a >> 16, b, b >> 16], 8)),
        "pack_uint_32_to_r10g10b10a2_v3d" => {
            Int(|[a, b, ..], _| join([a, a >> 16, b, b >> 16], 10))
        }
        "pack_32_to_r11g11b10_v3d" => Int(|[a, b, ..], _| {
            let channels = [(a, 11), (a >> 16, 11), (b, 10)];
            join(channels.map(|(bits, width)| unsigned_float(V::wrap(bits, 16), width)), 11)
        }),
        _ => return None,
    })
}

fn fieldwise<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name.trim_end_matches("_vc4") {
        "usadd_4x8" => Int(|[a, b, ..], _| bytewise(a, b, |a, b| (a + b).at_most(255))),
        "ussub_4x8" => Int(|[a, b, ..], _| bytewise(a, b, |a, b| (a - b).at_least(0))),
        "umin_4x8" => Int(|[a, b, ..], _| bytewise(a, b, |a, b| a.at_most(b))),
        "umax_4x8" => Int(|[a, b, ..], _| bytewise(a, b, |a, b| a.at_least(b))),
        "umul_unorm_4x8" => Int(|[a, b, ..], _| bytewise(a, b, |a, b| a.times(b).quotient(255))),
        "sad_u8x4" => Int(|[a, b, sum, _], _| {
            fields(a, 8).zip(fields(b, 8)).fold(sum, |sum, (a, b)| sum + (a - b).magnitude())
        }),
        "msad_4x8" => Int(|[a, b, sum, _], _| add_masked_distance(sum, a, b)),
        "mqsad_4x8" => Vector(|srcs, at, size| {
            let window = join(srcs[1].iter().map(|word| word.unsigned()), 32) >> (8 * at as i128);
            V::wrap(
                add_masked_distance(srcs[2][at].unsigned(), srcs[0][0].unsigned(), window),
                size,
            )
        }),
        "prmt_nv" => Int(|[selectors, a, b, _], _| {
            let byte = |selector: V::Int| {
                let picked = (b << 32 | a) >> ((selector & 7) << 3);
                Integer::choose(selector.is_lt(8), picked, picked.signed_low(8) >> 7)
            };
            join(fields(selectors, 4).take(4).map(byte), 8)
        }),
        "byte_perm_amd" => Int(|[high, low, selectors, _], _| {
            let both = high << 32 | low;
            let byte = |selector: V::Int| {
                let sign = (both >> ((selector & 3) << 4)).signed_low(16) >> 15;
                let filled =
                    V::Int::choose(selector.is_lt(12), sign, -V::Int::of(selector.is_gt(12)));
                Integer::choose(selector.is_lt(8), both >> ((selector & 7) << 3), filled)
            };
            join(fields(selectors, 8).map(byte), 8)
        }),
        "udot_4x8_uadd" => Int(|[a, b, c, _], _| c + dot(fields(a, 8), fields(b, 8))),
        "udot_2x16_uadd" => Int(|[a, b, c, _], _| c + dot(fields(a, 16), fields(b, 16))),
        "sdot_4x8_iadd" => Int(|[a, b, c, _], _| c + dot(signs(a, 8), signs(b, 8))),
        "sdot_2x16_iadd" => Int(|[a, b, c, _], _| c + dot(signs(a, 16), signs(b, 16))),
        "sudot_4x8_iadd" => Int(|[a, b, c, _], _| c + dot(signs(a, 8), fields(b, 8))),
        "udot_4x8_uadd_sat" => {
            Int(|[a, b, c, _], _| (c.low(32) + dot(fields(a, 8), fields(b, 8))).at_most(ones(32)))
        }
        "udot_2x16_uadd_sat" => {
            Int(|[a, b, c, _], _| (c.low(32) + dot(fields(a, 16), fields(b, 16))).at_most(ones(32)))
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
fn join<I: Integer>(fields: impl IntoIterator<Item = I>, width: u32) -> I {
    let placed =
        fields.into_iter().zip(0u32..).map(|(it, at)| it.low(width) << i128::from(at * width));
    placed.fold(I::from(0), |all, field| all | field)
}

/// Shares the result's bits evenly among all components of all sources.
fn pack<V: Value>(srcs: &[&[V]], bit_size: u8, encode: fn(V, u32) -> V::Int) -> V {
    let components = srcs.iter().copied().flatten();
    let width = (u32::from(bit_size) / components.clone().count() as u32).clamp(1, 32);
    V::wrap(join(components.map(|&a| encode(a, width)), width), bit_size)
}

fn part<V: Value>(word: V, index: usize, bit_size: u8) -> V {
    V::wrap(word.unsigned() >> (index as i128 * i128::from(bit_size)).min(64), bit_size)
}

pub(super) fn fields<I: Integer>(word: I, width: u32) -> impl Iterator<Item = I> {
    (0..32 / width).map(move |index| (word >> i128::from(index * width)).low(width))
}

fn signs<I: Integer>(word: I, width: u32) -> impl Iterator<Item = I> {
    fields(word, width).map(move |field| field.signed_low(width))
}

pub(super) fn dot<I: Integer>(a: impl Iterator<Item = I>, b: impl Iterator<Item = I>) -> I {
    a.zip(b).fold(I::from(0), |sum, (a, b)| sum + a.times(b))
}

fn bytewise<I: Integer>(a: I, b: I, combine: fn(I, I) -> I) -> I {
    join(fields(a, 8).zip(fields(b, 8)).map(|(a, b)| combine(a, b)), 8)
}

fn add_masked_distance<I: Integer>(sum: I, reference: I, other: I) -> I {
    let bytes = fields(reference, 8).zip(fields(other, 8));
    bytes.fold(sum, |sum, (a, b)| sum + (a - b).magnitude().only_if(!a.is_eq(0)))
}

fn unorm<V: Value>(value: V, width: u32) -> V::Int {
    steps(clamp(wide(value), 0.0, 1.0), width)
}

fn snorm<V: Value>(value: V, width: u32) -> V::Int {
    steps(clamp(wide(value), -1.0, 1.0), width - 1).only_if(!value.is_nan())
}

/// The nearest multiple of the step that `width` bits have between 0 and 1.
fn steps<V: Value>(value: V, width: u32) -> V::Int {
    value.fmul(value.like(ones(width) as f64)).fround(NearestEven).f2i()
}

/// The inverse of [`steps`].
fn fraction<V: Value>(steps: V::Int, width: u32) -> V {
    let steps = V::i2f(steps, 32);
    steps.fdiv(steps.like(ones(width) as f64))
}

fn unorm_halves<V: Value>(word: V::Int, low_width: u32, high_width: u32) -> V::Int {
    join([unorm(V::wrap(word, 16), low_width), unorm(V::wrap(word >> 16, 16), high_width)], 16)
}

fn from_unorm<V: Value>(field: V) -> V {
    fraction(field.unsigned(), field.size().into())
}

fn from_snorm<V: Value>(field: V) -> V {
    let value: V = fraction(field.signed(), u32::from(field.size()) - 1);
    max(value, value.like(-1.0))
}

fn flushed<V: Value>(half: V) -> V {
    let bits = half.unsigned();
    V::select((bits & 0x7c00).is_eq(0), V::wrap(bits & 0x8000, 16), half)
}

/// A half float without its sign and with a shorter mantissa.
fn unsigned_float<V: Value>(half: V, width: i128) -> V::Int {
    let (bits, dropped) = (half.unsigned(), 15 - width);
    let infinity: i128 = 0x7c00 >> dropped;
    let below_half: i128 = (1 << (dropped - 1)) - 1;
    let nearest = (bits + below_half + (bits >> dropped & 1)) >> dropped;
    let limit = V::Int::from(infinity - 1) + V::Int::of(half.is_infinite());
    let number = nearest.at_most(limit).only_if(!half.has_sign());
    Integer::choose(half.is_nan(), (infinity | 1).into(), number)
}
