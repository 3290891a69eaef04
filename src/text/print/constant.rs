//! The readings that Mesa shows for a constant.

use itertools::Itertools;

use crate::dialect::Dialect;
use nir_ir::{BaseType, Constant, Scalar};

/// As C's `%f`, or its `%e` for a large number.
fn float(value: Scalar, dialect: Dialect) -> String {
    match value.as_float() {
        nan if nan.is_nan() => if value.as_int() < 0 { "-nan" } else { "nan" }.to_owned(),
        large if dialect.has_exponents() && large.is_finite() && large.abs() >= 1e6 => {
            let text = format!("{large:.6e}");
            let (mantissa, exponent) = text.split_once('e').expect("it has an exponent");
            format!("{mantissa}e+{exponent:0>2}")
        }
        number => format!("{number:.6}"),
    }
}

fn list(constant: &Constant, reading: impl Fn(Scalar) -> String) -> String {
    constant.iter().map(|&value| reading(value)).join(", ")
}

fn bit_size(constant: &Constant) -> u8 {
    constant.first().map_or(32, |value| value.bit_size())
}

/// The one reading that a use shows.
pub(super) fn reading(constant: &Constant, ty: BaseType, dialect: Dialect) -> String {
    list(constant, |value| match ty {
        _ if value.bit_size() == 1 => value.as_bool().to_string(),
        BaseType::Bool => value.as_bool().to_string(),
        BaseType::Float => float(value, dialect),
        BaseType::Int | BaseType::Uint => format!("{:#x}", value.as_uint()),
    })
}

/// Like [`reading`], but it loses no bit: for a constant that no line defines.
pub(super) fn exact_reading(constant: &Constant, ty: BaseType, dialect: Dialect) -> String {
    let survives = |&value: &Scalar| {
        let read = float(value, dialect).parse().ok().filter(|number: &f64| number.abs() < 1e6);
        read.is_some_and(|number| Scalar::from_float(number, value.bit_size()) == value)
    };
    let is_exact = ty == BaseType::Float && constant.iter().all(survives);
    reading(constant, if is_exact { ty } else { BaseType::Uint }, dialect)
}

/// The hexadecimal reading, then each other that its uses allow and that says something more.
pub(super) fn at_def(
    constant: &Constant,
    only_float: bool,
    only_int: bool,
    dialect: Dialect,
) -> String {
    let bit_size = bit_size(constant);
    if bit_size == 1 {
        return format!("({})", reading(constant, BaseType::Bool, dialect));
    }
    let width = usize::from(bit_size / 4);
    let mut readings = vec![list(constant, |value| format!("0x{:0width$x}", value.as_uint()))];
    if bit_size > 8 && !only_int {
        readings.push(list(constant, |value| float(value, dialect)));
    }
    if !only_float && constant.iter().any(|value| value.as_int() < 0) {
        readings.push(list(constant, |value| format!("{:+}", value.as_int())));
    }
    if !only_float && constant.iter().any(|value| value.as_uint() >= 10) {
        readings.push(list(constant, |value| value.as_uint().to_string()));
    }
    format!("({})", readings.join(if constant.len() > 1 { ") = (" } else { " = " }))
}
