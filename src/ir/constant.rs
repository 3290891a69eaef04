//! Constant values: bit patterns that can be read as any type of their size.

use half::f16;
use smallvec::SmallVec;

/// One component of a constant. Bits above its size are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    bits: u64,
    bit_size: u8,
}

impl Scalar {
    /// Keeps the low `bit_size` bits.
    pub fn from_uint(value: u64, bit_size: u8) -> Self {
        let bit_size = bit_size.clamp(1, 64);
        Self { bits: value & (u64::MAX >> (64 - bit_size)), bit_size }
    }

    /// Drops the bits that do not fit.
    pub fn from_int(value: i64, bit_size: u8) -> Self {
        Self::from_uint(value as u64, bit_size)
    }

    /// True is all ones at every size.
    pub fn from_bool(value: bool, bit_size: u8) -> Self {
        Self::from_int(-i64::from(value), bit_size)
    }

    /// Rounds to nearest even.
    pub fn from_float(value: f64, bit_size: u8) -> Self {
        let bits = match bit_size {
            16 => f16::from_f32(rounded_to_odd(value)).to_bits().into(),
            64 => value.to_bits(),
            _ => (value as f32).to_bits().into(),
        };
        Self::from_uint(bits, bit_size)
    }

    /// 1, 8, 16, 32 or 64.
    pub fn bit_size(self) -> u8 {
        self.bit_size
    }

    /// The bits, extended with zeros.
    pub fn as_uint(self) -> u64 {
        self.bits
    }

    /// Sign-extends, so a 1-bit true is -1.
    pub fn as_int(self) -> i64 {
        let unused = 64 - self.bit_size;
        (self.bits << unused) as i64 >> unused
    }

    pub fn as_bool(self) -> bool {
        self.bits != 0
    }

    /// NaN at a size that has no float type.
    pub fn as_float(self) -> f64 {
        match self.bit_size {
            16 => f16::from_bits(self.bits as u16).to_f64(),
            32 => f32::from_bits(self.bits as u32).into(),
            64 => f64::from_bits(self.bits),
            _ => f64::NAN,
        }
    }
}

/// A single that rounds to the same half float as `value`. `f16::from_f64` would round twice.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let is_too_far = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(is_too_far)) | 1)
}

/// The components of a constant vector, all of one bit size.
pub type Constant = SmallVec<[Scalar; 1]>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readings_follow_the_bit_size() {
        assert_eq!(Scalar::from_int(-2, 8).as_uint(), 0xfe);
        assert_eq!(Scalar::from_uint(0x1fe, 8).as_int(), -2);
        assert_eq!(Scalar::from_bool(true, 1).as_int(), -1);
        assert_eq!(Scalar::from_bool(true, 32).as_uint(), 0xffff_ffff);
        assert_eq!(Scalar::from_float(1.5, 16).as_uint(), 0x3e00);
        assert_eq!(Scalar::from_float(1.0 + 0.5f64.powi(11) + 1e-15, 16).as_uint(), 0x3c01);
        assert_eq!(Scalar::from_uint(0x4020_0000, 32).as_float(), 2.5);
    }
}
