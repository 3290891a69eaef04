//! What the functions of `nir_search_helpers.h` say of values.

use nir_ir::eval::{Integer, Rounding, TruthOf, Value};
use nir_ir::{AluOp, BaseType};

/// They ask where a value comes from, which any value can satisfy.
const OF_ORIGIN: [&str; 8] = [
    "is_not_const",
    "is_not_const_and_not_fsign",
    "is_fmul",
    "is_not_fmul",
    "is_created_as_float",
    "has_multiple_uses",
    "can_add_output_modifier",
    "cannot_add_output_modifier",
];

/// What a condition on an instruction means for its result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Any,
    /// Only this many low bits are read.
    LowBits(u32),
    /// Nothing reads a NaN's payload.
    Float,
    /// Nor a zero's sign.
    FloatWithoutSignedZero,
    /// It is undefined if it wraps as a signed number, or as an unsigned one.
    NoWrap {
        is_signed: bool,
    },
}

pub(super) fn of_instruction(name: &str) -> Option<Use> {
    Some(match name {
        "only_lower_8_bits_used" => Use::LowBits(8),
        "only_lower_16_bits_used" => Use::LowBits(16),
        "is_only_used_as_float" | "is_only_used_by_fadd" => Use::Float,
        "is_only_used_as_float_nsz" => Use::FloatWithoutSignedZero,
        "no_signed_wrap" => Use::NoWrap { is_signed: true },
        "no_unsigned_wrap" => Use::NoWrap { is_signed: false },
        "is_used_once"
        | "is_used_by_if"
        | "is_not_used_by_if"
        | "is_only_used_by_if"
        | "is_used_by_non_fsat"
        | "is_used_by_non_ldc_nv"
        | "is_not_only_used_by_fadd"
        | "is_only_used_by_iadd"
        | "is_only_used_by_iand"
        | "is_only_used_by_ior"
        | "xz_components_unused" => Use::Any,
        _ => return None,
    })
}

/// Whether the true result of `op` differs from `result`. `None` for an opcode that cannot say so.
pub(super) fn wraps<V: Value>(
    op: AluOp,
    srcs: [V; 2],
    result: V,
    is_signed: bool,
) -> Option<TruthOf<V>> {
    let read = |value: V| if is_signed { value.signed() } else { value.unsigned() };
    let [a, b] = srcs.map(read);
    let whole = match op {
        AluOp::Iadd => a + b,
        AluOp::Isub => a - b,
        AluOp::Ineg => -a,
        AluOp::Imul => a.times(b),
        AluOp::Ishl => a << (b & i128::from(result.size() - 1)),
        _ => return None,
    };
    Some(!whole.is_eq(read(result)))
}

/// Whether a source of type `base` with these components can meet a condition. `None` if the
/// condition is not known.
pub(super) fn of_source<V: Value>(
    name: &str,
    components: &[V],
    base: BaseType,
) -> Option<TruthOf<V>> {
    let (yes, no) = (TruthOf::<V>::from(true), TruthOf::<V>::from(false));
    let is_float = components[0].size() >= 16;
    if let Some(letter) =
        name.strip_suffix("_is_zero").filter(|letter| letter.len() == 1 && is_float)
    {
        return Some(components.get("xyzw".find(letter)?)?.is_zero());
    }
    match name {
        _ if OF_ORIGIN.contains(&name) => Some(yes),
        "is_any_comp_nan" if is_float => {
            Some(components.iter().fold(no, |any, it| any | it.is_nan()))
        }
        _ => components.iter().try_fold(yes, |all, &value| {
            let name = name.strip_prefix("is_")?;
            let as_float = || if is_float { of_float(name, value) } else { None };
            Some(all & of_integer(name, value, base).or_else(as_float)?)
        }),
    }
}

fn of_integer<V: Value>(name: &str, value: V, base: BaseType) -> Option<TruthOf<V>> {
    let (bits, size) = (value.unsigned(), u32::from(value.size()));
    let number = if base == BaseType::Int { value.signed() } else { bits };
    let is_integer = TruthOf::<V>::from(matches!(base, BaseType::Int | BaseType::Uint));
    let without_lowest = |it: V::Int| it & (it - 1);
    let is_power_of_two = |it: V::Int| it.is_gt(0) & without_lowest(it).is_eq(0);
    let (half, is_full) = ((size / 2).max(1), value.signed().is_eq(-1));
    let fits_16_bits = |scale: i128| {
        let scaled = bits.times(scale).signed_low(64);
        !(scaled.is_gt(0xffff) | scaled.is_lt(-0x8000))
    };
    if let Some(factor) = name.strip_prefix("unsigned_multiple_of_") {
        let factor = factor.parse().ok().filter(|it: &u32| it.is_power_of_two())?;
        return Some((bits & i128::from(factor - 1)).is_eq(0));
    }
    Some(match name {
        "pos_power_of_two" => is_integer & is_power_of_two(number),
        "neg_power_of_two" => is_power_of_two(-number) & !bits.is_eq(1i128 << (size - 1)),
        "bitcount2" => is_power_of_two(without_lowest(bits)),
        "odd" => is_integer & bits.low(1).is_eq(1),
        "not_const_zero" if base == BaseType::Float => !value.is_zero(),
        "not_const_zero" | "not_uint_zero" => !bits.is_eq(0),
        "not_uint_max" => !is_full,
        "ult_32" => bits.is_lt(32),
        "ult_0xfffc07fc" => bits.is_lt(0xfffc_07fc_i128),
        "first_5_bits_uge_2" => bits.low(5).is_gt(1),
        "5lsb_not_zero" => bits.low(5).is_gt(0),
        "16_bits" => fits_16_bits(1),
        "2x_16_bits" => fits_16_bits(2),
        "neg2x_16_bits" => fits_16_bits(-2),
        "upper_half_zero" => (bits >> i128::from(half)).is_eq(0),
        "lower_half_zero" => bits.low(half).is_eq(0),
        "upper_half_negative_one" => (value.signed() >> i128::from(half)).is_eq(-1),
        "lower_half_negative_one" => bits.signed_low(half).is_eq(-1),
        "const_bitmask" => is_power_of_two(bits + 1) & !is_full,
        "const_bfm" => is_power_of_two(bits + (bits & -bits)) & !is_full,
        _ => return None,
    })
}

/// A range admits a NaN, unless its name starts with `a_number`.
fn of_float<V: Value>(name: &str, value: V) -> Option<TruthOf<V>> {
    if let Some(range) = name.strip_prefix("a_number_") {
        return Some(of_float(range, value)? & !value.is_nan());
    }
    let (zero, one) = (value.like(0.0), value.like(1.0));
    let is_integral = || value.is_nan() | value.fround(Rounding::TowardZero).feq(value);
    Some(match name {
        "nan" => value.is_nan(),
        "a_number" => !value.is_nan(),
        "finite" => value.is_finite(),
        "finite_not_zero" => value.is_finite() & !value.is_zero(),
        "lt_zero" => !zero.fle(value),
        "gt_zero" => !value.fle(zero),
        "not_positive" => !zero.flt(value),
        "not_negative" => !value.flt(zero),
        "not_negative_or_negative_zero" => value.is_nan() | !value.has_sign(),
        "not_zero" => !value.is_zero(),
        "zero_to_one" => !(value.flt(zero) | one.flt(value)),
        "le_pos_one" => !one.flt(value),
        "ge_pos_one" => !value.flt(one),
        "gt_0_and_lt_1" => !(value.fle(zero) | one.fle(value)),
        "integral" => is_integral(),
        "integral_not_negative" => is_integral() & !value.flt(zero),
        "representable_as_f16" => {
            let half = value.f2f(16, Rounding::NearestEven);
            let is_denorm = half.fabs().flt(half.like(0.5f64.powi(14))) & !half.is_zero();
            half.f2f(value.size(), Rounding::NearestEven).feq(value) & !is_denorm
        }
        _ => return None,
    })
}
