//! Integer arithmetic, comparisons and bit operations, one component at a time.
//!
//! Sources arrive sign- or zero-extended to 128 bits as the opcode's signature says, so a signed
//! opcode and its unsigned twin share a rule.

use super::Rule::{self, Int, IntTest};
use crate::Scalar;

pub(super) fn rule(name: &str) -> Option<Rule> {
    arithmetic(name)
        .or_else(|| multiplication(name))
        .or_else(|| logic(name))
        .or_else(|| bits(name))
        .or_else(|| shifted_logic(name))
}

fn arithmetic(name: &str) -> Option<Rule> {
    Some(match name {
        "mov" | "imov" | "fmov" | "i2i" | "u2u" | "i2imp" => Int(|[a, ..], _| a),
        "ineg" => Int(|[a, ..], _| -a),
        "iabs" => Int(|[a, ..], _| a.abs()),
        "isign" => Int(|[a, ..], _| a.signum()),
        "iadd" => Int(|[a, b, ..], _| a + b),
        "iadd3" => Int(|[a, b, c, _], _| a + b + c),
        "isub" => Int(|[a, b, ..], _| a - b),
        "iadd_sat" => Int(|[a, b, ..], n| clamp_signed(a + b, n)),
        "isub_sat" => Int(|[a, b, ..], n| clamp_signed(a - b, n)),
        "uadd_sat" => Int(|[a, b, ..], n| (a + b).min(ones(n))),
        "usub_sat" => Int(|[a, b, ..], _| (a - b).max(0)),
        "uabs_isub" | "uabs_usub" => Int(|[a, b, ..], _| (a - b).abs()),
        "uadd_carry" => Int(|[a, b, ..], n| (a + b) >> n),
        "usub_borrow" => Int(|[a, b, ..], _| (a < b).into()),
        "ihadd" | "uhadd" => Int(|[a, b, ..], _| (a + b) >> 1),
        "irhadd" | "urhadd" => Int(|[a, b, ..], _| (a + b + 1) >> 1),
        "idiv" | "udiv" => Int(|[a, b, ..], _| a.checked_div(b).unwrap_or(0)),
        "udiv_aligned_4" => Int(|[a, ..], _| a / 4),
        "irem" | "umod" => Int(|[a, b, ..], _| a.checked_rem(b).unwrap_or(0)),
        "imod" => Int(|[a, b, ..], _| a.checked_rem(b).map_or(0, |rest| (rest + b) % b)),
        "imin" | "umin" => Int(|[a, b, ..], _| a.min(b)),
        "imax" | "umax" => Int(|[a, b, ..], _| a.max(b)),
        "imin3" | "umin3" => Int(|[a, b, c, _], _| a.min(b).min(c)),
        "imax3" | "umax3" => Int(|[a, b, c, _], _| a.max(b).max(c)),
        "imed3" | "umed3" => Int(|[a, b, c, _], _| c.clamp(a.min(b), a.max(b))),
        "lea_nv" => Int(|[a, b, c, _], n| a.wrapping_add(b << count(c, n))),
        "ilea_agx" | "ulea_agx" => Int(|[a, b, c, _], _| a.wrapping_add(b << (c & 63))),
        _ => return None,
    })
}

fn multiplication(name: &str) -> Option<Rule> {
    Some(match name {
        "imul" | "amul" | "imul_2x32_64" | "umul_2x32_64" | "imul24_relaxed" | "umul24_relaxed" => {
            Int(|[a, b, ..], _| a.wrapping_mul(b))
        }
        "imul_high" | "umul_high" => Int(|[a, b, ..], n| a.wrapping_mul(b) >> n),
        "imad" | "umad_2x32_64" | "umad24_relaxed" => {
            Int(|[a, b, c, _], _| a.wrapping_mul(b).wrapping_add(c))
        }
        "umul_low" | "umul_16x16" => Int(|[a, b, ..], _| (a & ones(16)) * (b & ones(16))),
        "imul_32x16" => Int(|[a, b, ..], _| a * signed(b, 16)),
        "umul_32x16" => Int(|[a, b, ..], _| a * (b & ones(16))),
        "imul24" => Int(|[a, b, ..], _| signed(a, 24) * signed(b, 24)),
        "umul24" => Int(|[a, b, ..], _| (a & ones(24)) * (b & ones(24))),
        "imad24_ir3" => Int(|[a, b, c, _], _| signed(a, 24) * signed(b, 24) + c),
        "umad24" => Int(|[a, b, c, _], _| (a & ones(24)) * (b & ones(24)) + c),
        "imadsh_mix16" => Int(|[a, b, c, _], _| (((a & ones(16)) * (b >> 16)) << 16) + c),
        "imadshl_agx" => Int(|[a, b, c, d], _| a.wrapping_mul(b).wrapping_add(c << (d & 63))),
        "imsubshl_agx" => Int(|[a, b, c, d], _| a.wrapping_mul(b).wrapping_sub(c << (d & 63))),
        _ => return None,
    })
}

fn logic(name: &str) -> Option<Rule> {
    Some(match name {
        "ilt" | "ult" => IntTest(|[a, b, ..], _| a < b),
        "ige" | "uge" => IntTest(|[a, b, ..], _| a >= b),
        "ieq" => IntTest(|[a, b, ..], _| a == b),
        "ine" => IntTest(|[a, b, ..], _| a != b),
        "b2b" | "i2b" => IntTest(|[a, ..], _| a != 0),
        "bitz" => IntTest(|[a, b, ..], n| a >> count(b, n) & 1 == 0),
        "bitnz" => IntTest(|[a, b, ..], n| a >> count(b, n) & 1 == 1),
        "b2i" => Int(|[a, ..], _| (a != 0).into()),
        "bcsel" | "b8csel" | "b16csel" | "b32csel" | "b32fcsel_mdg" => {
            Int(|[a, b, c, _], _| if a != 0 { b } else { c })
        }
        "icsel_eqz" => Int(|[a, b, c, _], _| if a == 0 { b } else { c }),
        "i32csel_gt" => Int(|[a, b, c, _], _| if a > 0 { b } else { c }),
        "i32csel_ge" => Int(|[a, b, c, _], _| if a >= 0 { b } else { c }),
        "bounds_agx" => Int(|[a, b, c, _], _| if b <= c { a } else { 0 }),
        "inot" => Int(|[a, ..], _| !a),
        "iand" => Int(|[a, b, ..], _| a & b),
        "ior" => Int(|[a, b, ..], _| a | b),
        "ixor" => Int(|[a, b, ..], _| a ^ b),
        "andg_ir3" => Int(|[a, b, c, _], _| a & b | c),
        "bitfield_select" => Int(|[mask, a, b, _], _| merge(mask, a, b)),
        _ => return None,
    })
}

fn shifted_logic(name: &str) -> Option<Rule> {
    Some(match name {
        "shrm_ir3" | "rshift_and_pan" | "arshift_and_pan" => {
            Int(|[a, b, c, _], n| a >> count(b, n) & c)
        }
        "shrg_ir3" | "rshift_or_pan" | "arshift_or_pan" => {
            Int(|[a, b, c, _], n| a >> count(b, n) | c)
        }
        "rshift_xor_pan" | "arshift_xor_pan" => Int(|[a, b, c, _], n| a >> count(b, n) ^ c),
        "shlm_ir3" | "lshift_and_pan" => Int(|[a, b, c, _], n| a << count(b, n) & c),
        "shlg_ir3" | "lshift_or_pan" => Int(|[a, b, c, _], n| a << count(b, n) | c),
        "lshift_xor_pan" => Int(|[a, b, c, _], n| a << count(b, n) ^ c),
        "rrot_and_pan" => Int(|[a, b, c, _], n| rotate(a, b, n) & c),
        "rrot_or_pan" => Int(|[a, b, c, _], n| rotate(a, b, n) | c),
        "rrot_xor_pan" => Int(|[a, b, c, _], n| rotate(a, b, n) ^ c),
        "lrot_and_pan" => Int(|[a, b, c, _], n| rotate(a, -b, n) & c),
        "lrot_or_pan" => Int(|[a, b, c, _], n| rotate(a, -b, n) | c),
        "lrot_xor_pan" => Int(|[a, b, c, _], n| rotate(a, -b, n) ^ c),
        _ => return None,
    })
}

/// To the right, within `width` bits.
fn rotate(value: i128, by: i128, width: u32) -> i128 {
    (value << width | value) >> count(by, width)
}

fn bits(name: &str) -> Option<Rule> {
    Some(match name {
        "ishl" => Int(|[a, b, ..], n| a << count(b, n)),
        "ishr" | "ushr" => Int(|[a, b, ..], n| a >> count(b, n)),
        "urol" => Int(|[a, b, ..], n| rotate(a, -b, n)),
        "uror" => Int(|[a, b, ..], n| rotate(a, b, n)),
        "shfr" => Int(|[high, low, by, _], _| (high << 32 | low) >> (by & 31)),
        "alignbyte_amd" => Int(|[high, low, by, _], _| (high << 32 | low) >> ((by & 3) * 8)),
        "extr_agx" => Int(|[low, high, by, width], _| {
            (high << 32 | low) >> (by & 127) & ones(if width == 0 { 32 } else { width as u32 })
        }),
        "bit_count" => Int(|[a, ..], _| a.count_ones().into()),
        "bitfield_reverse" => Int(|[a, ..], n| ((a as u64).reverse_bits() >> (64 - n)).into()),
        "find_lsb" => Int(|[a, ..], _| highest_bit(a & -a)),
        "ufind_msb" | "ifind_msb" => Int(|[a, ..], _| highest_bit(a)),
        "ufind_msb_rev" | "ifind_msb_rev" => Int(|[a, ..], _| match highest_bit(a) {
            -1 => -1,
            bit => 31 - bit,
        }),
        "uclz" => Int(|[a, ..], _| 31 - highest_bit(a)),
        "extract_u8" => Int(|[a, b, ..], _| a >> ((b & 7) * 8) & ones(8)),
        "extract_i8" => Int(|[a, b, ..], _| signed(a >> ((b & 7) * 8), 8)),
        "extract_u16" => Int(|[a, b, ..], _| a >> ((b & 3) * 16) & ones(16)),
        "extract_i16" => Int(|[a, b, ..], _| signed(a >> ((b & 3) * 16), 16)),
        "insert_u8" => Int(|[a, b, ..], _| (a & ones(8)) << ((b & 7) * 8)),
        "insert_u16" => Int(|[a, b, ..], _| (a & ones(16)) << ((b & 3) * 16)),
        "bfm" => Int(|[width, at, ..], _| ones(count(width, 32)) << (at & 31)),
        "bfi" => {
            Int(|[mask, new, old, _], _| merge(mask, new << (mask.trailing_zeros() & 31), old))
        }
        "ubfe" => Int(|[a, at, width, _], _| a >> (at & 31) & ones(count(width, 32))),
        "ibfe" => Int(|[a, at, width, _], _| signed(a >> (at & 31), count(width, 32))),
        "ubitfield_extract" => {
            Int(|[a, at, width, _], n| field(at, width, n).map_or(0, |width| a >> at & ones(width)))
        }
        "ibitfield_extract" => Int(|[a, at, width, _], n| {
            field(at, width, n).map_or(0, |width| signed(a >> at, width))
        }),
        "bitfield_insert" => Int(|[old, new, at, width], n| insert(old, new, at, width, n)),
        "bitfield_insert_etna" => Rule::Vector(|srcs, channel, size| {
            let [old, new] = [0, 1].map(|src| srcs[src][channel].as_uint().into());
            let [at, width] = [0, 1].map(|part| srcs[2][part].as_int().into());
            Scalar::from_uint(insert(old, new, at, width, size.into()) as u64, size)
        }),
        "interleave" | "interleave_agx" => Int(|[a, b, ..], _| {
            (0..16).map(|bit| (a >> bit & 1 | (b >> bit & 1) << 1) << (2 * bit)).sum()
        }),
        _ => return None,
    })
}

pub(super) fn ones(width: u32) -> i128 {
    (1 << width.min(64)) - 1
}

/// The low `width` bits as a signed number.
pub(super) fn signed(value: i128, width: u32) -> i128 {
    if width == 0 { 0 } else { value << (128 - width) >> (128 - width) }
}

pub(super) fn clamp_signed(value: i128, width: u32) -> i128 {
    value.clamp(!ones(width - 1), ones(width - 1))
}

/// A shift uses only the low bits of its count.
fn count(value: i128, bit_size: u32) -> u32 {
    value as u32 & (bit_size - 1)
}

fn merge(mask: i128, inside: i128, outside: i128) -> i128 {
    mask & inside | !mask & outside
}

fn insert(old: i128, new: i128, at: i128, width: i128, bit_size: u32) -> i128 {
    match field(at, width, bit_size) {
        Some(width) => merge(ones(width) << at, new << at, old),
        None if width == 0 => old,
        None => 0,
    }
}

/// The highest bit that differs from the sign, or -1.
fn highest_bit(value: i128) -> i128 {
    value.max(!value).checked_ilog2().map_or(-1, i128::from)
}

/// The width of a bit field that lies inside the value.
fn field(offset: i128, width: i128, bit_size: u32) -> Option<u32> {
    (offset >= 0 && width >= 0 && offset + width <= bit_size.into()).then_some(width as u32)
}
