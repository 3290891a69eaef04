//! The readings that Mesa shows for a constant.

use itertools::Itertools;

use nir_ir::{BaseType, Constant, Scalar};

/// As C's `%f`.
pub(crate) fn float(value: Scalar) -> String {
    match value.as_float() {
        nan if nan.is_nan() => if value.as_int() < 0 { "-nan" } else { "nan" }.to_owned(),
        number => format!("{number:.6}"),
    }
}

fn list(constant: &Constant, reading: impl Fn(Scalar) -> String) -> String {
    constant.iter().map(|&value| reading(value)).join(", ")
}

fn bit_size(constant: &Constant) -> u8 {
    constant.first().map_or(32, |value| value.bit_size())
}

/// The one reading that follows a use.
pub(super) fn at_use(constant: &Constant, ty: BaseType) -> String {
    let reading: fn(Scalar) -> String = match ty {
        _ if bit_size(constant) == 1 => |value| value.as_bool().to_string(),
        BaseType::Bool => |value| value.as_bool().to_string(),
        BaseType::Float => float,
        BaseType::Int | BaseType::Uint => |value| format!("{:#x}", value.as_uint()),
    };
    format!("({})", list(constant, reading))
}

/// The hexadecimal reading, then each other that its uses allow and that says something more.
pub(super) fn at_def(constant: &Constant, only_float: bool, only_int: bool) -> String {
    let bit_size = bit_size(constant);
    if bit_size == 1 {
        return at_use(constant, BaseType::Bool);
    }
    let width = usize::from(bit_size / 4);
    let mut readings = vec![list(constant, |value| format!("0x{:0width$x}", value.as_uint()))];
    if bit_size > 8 && !only_int {
        readings.push(list(constant, float));
    }
    if !only_float && constant.iter().any(|value| value.as_int() < 0) {
        readings.push(list(constant, |value| format!("{:+}", value.as_int())));
    }
    if !only_float && constant.iter().any(|value| value.as_uint() >= 10) {
        readings.push(list(constant, |value| value.as_uint().to_string()));
    }
    format!("({})", readings.join(if constant.len() > 1 { ") = (" } else { " = " }))
}
