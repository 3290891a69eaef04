//! Integer arithmetic, comparisons and bit operations, one component at a time.
//!
//! Sources arrive sign- or zero-extended to 128 bits as the opcode's signature says, so a signed
//! opcode and its unsigned twin share a rule.

use super::Rule::{self, Int, IntTest};
use super::value::{Integer, Value};

pub(super) fn rule<V: Value>(name: &str) -> Option<Rule<V>> {
    arithmetic(name)
        .or_else(|| multiplication(name))
        .or_else(|| logic(name))
        .or_else(|| bits(name))
        .or_else(|| shifted_logic(name))
}

fn arithmetic<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "mov" | "imov" | "fmov" => Rule::Scalar(|[a, ..], _| a),
        "i2i" | "u2u" | "i2imp" => Int(|[a, ..], _| a),
        "ineg" => Int(|[a, ..], _| -a),
        "iabs" => Int(|[a, ..], _| a.magnitude()),
        "isign" => Int(|[a, ..], _| a.at_least(-1).at_most(1)),
        "iadd" => Int(|[a, b, ..], _| a + b),
        "iadd3" => Int(|[a, b, c, _], _| a + b + c),
        "isub" => Int(|[a, b, ..], _| a - b),
        "iadd_sat" => Int(|[a, b, ..], n| clamp_signed(a + b, n)),
        "isub_sat" => Int(|[a, b, ..], n| clamp_signed(a - b, n)),
        "uadd_sat" => Int(|[a, b, ..], n| (a + b).at_most(ones(n))),
        "usub_sat" => Int(|[a, b, ..], _| (a - b).at_least(0)),
        "uabs_isub" | "uabs_usub" => Int(|[a, b, ..], _| (a - b).magnitude()),
        "uadd_carry" => Int(|[a, b, ..], n| (a + b) >> i128::from(n)),
        "usub_borrow" => Int(|[a, b, ..], _| Integer::of(a.is_lt(b))),
        "ihadd" | "uhadd" => Int(|[a, b, ..], _| (a + b) >> 1),
        "irhadd" | "urhadd" => Int(|[a, b, ..], _| (a + b + 1) >> 1),
        "idiv" | "udiv" => Int(|[a, b, ..], _| a.quotient(b)),
        "udiv_aligned_4" => Int(|[a, ..], _| a >> 2),
        "irem" | "umod" => Int(|[a, b, ..], _| a.remainder(b)),
        "imod" => Int(|[a, b, ..], _| {
            let rest = a.remainder(b);
            rest + b.only_if(!rest.is_eq(0) & (rest ^ b).is_lt(0))
        }),
        "imin" | "umin" => Int(|[a, b, ..], _| a.at_most(b)),
        "imax" | "umax" => Int(|[a, b, ..], _| a.at_least(b)),
        "imin3" | "umin3" => Int(|[a, b, c, _], _| a.at_most(b).at_most(c)),
        "imax3" | "umax3" => Int(|[a, b, c, _], _| a.at_least(b).at_least(c)),
        "imed3" | "umed3" => Int(|[a, b, c, _], _| c.at_least(a.at_most(b)).at_most(a.at_least(b))),
        "lea_nv" => Int(|[a, b, c, _], n| a + (b << count(c, n)).low(64)),
        "ilea_agx" | "ulea_agx" => Int(|[a, b, c, _], _| a + (b << (c & 63)).low(64)),
        _ => return None,
    })
}

fn multiplication<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "imul" | "amul" | "imul_2x32_64" | "umul_2x32_64" | "imul24_relaxed" | "umul24_relaxed" => {
            Int(|[a, b, ..], _| a.times(b))
        }
        "imul_high" | "umul_high" => Int(|[a, b, ..], n| a.times(b) >> i128::from(n)),
        "imad" | "umad_2x32_64" | "umad24_relaxed" => Int(|[a, b, c, _], _| a.times(b).low(64) + c),
        "umul_low" | "umul_16x16" => Int(|[a, b, ..], _| a.low(16).times(b.low(16))),
        "imul_32x16" => Int(|[a, b, ..], _| a.times(b.signed_low(16))),
        "umul_32x16" => Int(|[a, b, ..], _| a.times(b.low(16))),
        "imul24" => Int(|[a, b, ..], _| a.signed_low(24).times(b.signed_low(24))),
        "umul24" => Int(|[a, b, ..], _| a.low(24).times(b.low(24))),
        "imad24_ir3" => Int(|[a, b, c, _], _| a.signed_low(24).times(b.signed_low(24)) + c),
        "umad24" => Int(|[a, b, c, _], _| a.low(24).times(b.low(24)) + c),
        "imadsh_mix16" => Int(|[a, b, c, _], _| (a.low(16).times(b >> 16) << 16) + c),
        "imadshl_agx" => Int(|[a, b, c, d], _| a.times(b).low(64) + (c << (d & 63)).low(64)),
        "imsubshl_agx" => Int(|[a, b, c, d], _| a.times(b).low(64) - (c << (d & 63)).low(64)),
        _ => return None,
    })
}

fn logic<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "ilt" | "ult" => IntTest(|[a, b, ..], _| a.is_lt(b)),
        "ige" | "uge" => IntTest(|[a, b, ..], _| !a.is_lt(b)),
        "ieq" => IntTest(|[a, b, ..], _| a.is_eq(b)),
        "ine" => IntTest(|[a, b, ..], _| !a.is_eq(b)),
        "b2b" | "i2b" => IntTest(|[a, ..], _| !a.is_eq(0)),
        "bitz" => IntTest(|[a, b, ..], n| (a >> count(b, n) & 1).is_eq(0)),
        "bitnz" => IntTest(|[a, b, ..], n| !(a >> count(b, n) & 1).is_eq(0)),
        "b2i" => Int(|[a, ..], _| Integer::of(!a.is_eq(0))),
        "bcsel" | "b8csel" | "b16csel" | "b32csel" | "b32fcsel_mdg" => {
            Rule::Scalar(|[a, b, c, _], _| V::select(!a.unsigned().is_eq(0), b, c))
        }
        "icsel_eqz" => Int(|[a, b, c, _], _| Integer::choose(a.is_eq(0), b, c)),
        "i32csel_gt" => Int(|[a, b, c, _], _| Integer::choose(a.is_gt(0), b, c)),
        "i32csel_ge" => Int(|[a, b, c, _], _| Integer::choose(a.is_lt(0), c, b)),
        "bounds_agx" => Int(|[a, b, c, _], _| a.only_if(!b.is_gt(c))),
        "inot" => Int(|[a, ..], _| !a),
        "iand" => Int(|[a, b, ..], _| a & b),
        "ior" => Int(|[a, b, ..], _| a | b),
        "ixor" => Int(|[a, b, ..], _| a ^ b),
        "andg_ir3" => Int(|[a, b, c, _], _| a & b | c),
        "bitfield_select" => Int(|[mask, a, b, _], _| merge(mask, a, b)),
        _ => return None,
    })
}

fn shifted_logic<V: Value>(name: &str) -> Option<Rule<V>> {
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
fn rotate<I: Integer>(value: I, by: I, width: u32) -> I {
    value >> count(by, width) | value << count(-by, width)
}

fn bits<V: Value>(name: &str) -> Option<Rule<V>> {
    Some(match name {
        "ishl" => Int(|[a, b, ..], n| a << count(b, n)),
        "ishr" | "ushr" => Int(|[a, b, ..], n| a >> count(b, n)),
        "urol" => Int(|[a, b, ..], n| rotate(a, -b, n)),
        "uror" => Int(|[a, b, ..], n| rotate(a, b, n)),
        "shfr" => Int(|[high, low, by, _], _| (high << 32 | low) >> (by & 31)),
        "alignbyte_amd" => Int(|[high, low, by, _], _| (high << 32 | low) >> ((by & 3) << 3)),
        "extr_agx" => Int(|[low, high, by, width], _| {
            let width = width.at_most(64) + V::Int::from(32).only_if(width.is_eq(0));
            (high << 32 | low) >> (by & 127) & mask(width)
        }),
        "bit_count" => Int(|[a, ..], n| a.ones_in(n)),
        "bitfield_reverse" => Int(|[a, ..], n| a.reversed_in(n)),
        "find_lsb" => Int(|[a, ..], n| (a & -a).highest_in(n)),
        "ufind_msb" | "ifind_msb" => Int(|[a, ..], n| highest_bit(a, n)),
        // Mesa looks for bit 31 at any size, which no narrower value reaches.
        "ufind_msb_rev" | "ifind_msb_rev" => Int(|[a, ..], n| {
            let bit = if n < 32 { V::Int::from(-1) } else { highest_bit(a, 32) };
            Integer::choose(bit.is_lt(0), bit, -bit + 31)
        }),
        "uclz" => Int(|[a, ..], n| -a.highest_in(n) + 31),
        "extract_u8" => Int(|[a, b, ..], _| (a >> ((b & 7) << 3)).low(8)),
        "extract_i8" => Int(|[a, b, ..], _| (a >> ((b & 7) << 3)).signed_low(8)),
        "extract_u16" => Int(|[a, b, ..], _| (a >> ((b & 3) << 4)).low(16)),
        "extract_i16" => Int(|[a, b, ..], _| (a >> ((b & 3) << 4)).signed_low(16)),
        "insert_u8" => Int(|[a, b, ..], _| a.low(8) << ((b & 7) << 3)),
        "insert_u16" => Int(|[a, b, ..], _| a.low(16) << ((b & 3) << 4)),
        "bfm" => Int(|[width, at, ..], _| mask(width & 31) << (at & 31)),
        "bfi" => Int(|[mask, new, old, _], n| {
            merge(mask, new << ((mask & -mask).highest_in(n) & 31), old)
        }),
        "ubfe" => Int(|[a, at, width, _], _| a >> (at & 31) & mask(width & 31)),
        "ibfe" => Int(|[a, at, width, _], _| signed_field(a >> (at & 31), width & 31)),
        "ubitfield_extract" => Int(|[a, at, width, _], n| {
            (a >> (at & 63) & mask(within(width, n))).only_if(is_field(at, width, n))
        }),
        "ibitfield_extract" => Int(|[a, at, width, _], n| {
            signed_field(a >> (at & 63), within(width, n)).only_if(is_field(at, width, n))
        }),
        "bitfield_insert" => Int(|[old, new, at, width], n| insert(old, new, at, width, n)),
        "bitfield_insert_etna" => Rule::Vector(|srcs, channel, size| {
            let [old, new] = [0, 1].map(|src| srcs[src][channel].unsigned());
            let [at, width] = [0, 1].map(|part| srcs[2][part].signed());
            V::wrap(insert(old, new, at, width, size.into()), size)
        }),
        "interleave" | "interleave_agx" => Int(|[a, b, ..], _| {
            let pair = |bit: i128| (a >> bit & 1 | (b >> bit & 1) << 1) << (2 * bit);
            (1..16).fold(pair(0), |all, bit| all | pair(bit))
        }),
        _ => return None,
    })
}

pub(super) fn ones(width: u32) -> i128 {
    (1 << width.min(64)) - 1
}

/// [`ones`], for a computed width of up to 64.
fn mask<I: Integer>(width: I) -> I {
    (I::from(1) << width) - 1
}

/// The low `width` bits as a signed number.
fn signed_field<I: Integer>(value: I, width: I) -> I {
    let sign = I::from(1) << width >> 1;
    ((value & mask(width)) ^ sign) - sign
}

pub(super) fn clamp_signed<I: Integer>(value: I, width: u32) -> I {
    value.at_least(!ones(width - 1)).at_most(ones(width - 1))
}

/// A shift uses only the low bits of its count.
fn count<I: Integer>(value: I, bit_size: u32) -> I {
    value & i128::from(bit_size - 1)
}

/// A field's width, kept in the range that it has when the field is valid.
fn within<I: Integer>(width: I, bit_size: u32) -> I {
    (width & 127).at_most(i128::from(bit_size))
}

fn merge<I: Integer>(mask: I, inside: I, outside: I) -> I {
    mask & inside | !mask & outside
}

fn insert<I: Integer>(old: I, new: I, at: I, width: I, bit_size: u32) -> I {
    let merged = merge(mask(within(width, bit_size)) << (at & 63), new << (at & 63), old);
    I::choose(is_field(at, width, bit_size), merged, old.only_if(width.is_eq(0)))
}

/// The highest bit that differs from the sign, or -1.
fn highest_bit<I: Integer>(value: I, bit_size: u32) -> I {
    I::choose(value.is_lt(0), !value, value).highest_in(bit_size)
}

/// Whether a bit field lies inside the value.
pub(super) fn is_field<I: Integer>(offset: I, width: I, bit_size: u32) -> I::Truth {
    !(offset.is_lt(0) | width.is_lt(0) | (offset + width).is_gt(i128::from(bit_size)))
}
