//! The values of constants. Mesa prints several readings, of which the first is exact.

use nir_ir::{Constant, Scalar};

/// One number: hex for its bits, else a float, an integer or a boolean.
pub(in crate::read) fn scalar(text: &str, bit_size: u8) -> Option<Scalar> {
    if let Some(hex) = text.strip_prefix("0x") {
        // Before 21.3, 64-bit values are padded with spaces.
        return u64::from_str_radix(hex.trim_start(), 16)
            .ok()
            .map(|bits| Scalar::from_uint(bits, bit_size));
    }
    let boolean = || text.parse().ok().map(|value| Scalar::from_bool(value, bit_size));
    let integer =
        || text.parse::<i128>().ok().map(|value| Scalar::from_uint(value as u64, bit_size));
    let digits = text.strip_suffix('f').filter(|_| text.contains('.')).unwrap_or(text);
    let float = || digits.parse().ok().map(|value| Scalar::from_float(value, bit_size));
    boolean().or_else(integer).or_else(float)
}

/// The components of a group such as `(0x40200000 /* 2.500000 */, 0x0)` or `(0x1c = 28)`.
pub(in crate::read) fn group(text: &str, bit_size: u8) -> Option<Constant> {
    let components = text.trim_start_matches('(').split(')').next()?.split(',');
    components.map(|readings| scalar(readings.split(['=', '/']).next()?.trim(), bit_size)).collect()
}

/// The bit size of a constant whose size is not written.
pub(in crate::read) fn likely_bit_size(text: &str) -> u8 {
    if text.contains("true") || text.contains("false") { 1 } else { 32 }
}
