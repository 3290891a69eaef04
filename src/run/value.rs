//! Values, and how far each can be relied on.

use std::fmt;

use nir_ir::{BaseType, Scalar};
use smallvec::SmallVec;

/// How much freedom a compiler has with a value, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    Exact,
    /// A float that may be rounded differently, a zero of either sign, or any NaN.
    Rounded,
    /// It rests on a division by zero, a data race, or a special float that nothing preserves.
    Open,
    /// It rests on an undef, or on memory that was never written.
    Undefined,
}

/// What a value was declared or computed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Unknown,
    Int,
    Float,
    /// A word that holds two 16-bit floats.
    Halves,
}

impl From<BaseType> for Type {
    fn from(ty: BaseType) -> Self {
        if ty == BaseType::Float { Self::Float } else { Self::Int }
    }
}

/// One component in one lane.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Value {
    pub scalar: Scalar,
    pub quality: Quality,
    pub(crate) ty: Type,
}

/// The type only says how to show the bits.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        (self.scalar, self.quality) == (other.scalar, other.quality)
    }
}

pub(crate) type Vector = SmallVec<[Value; 4]>;

impl Value {
    pub(crate) fn exact(scalar: Scalar) -> Self {
        Self { scalar, quality: Quality::Exact, ty: Type::Unknown }
    }

    pub(crate) fn uint(value: u64, bit_size: u8) -> Self {
        Self::exact(Scalar::from_uint(value, bit_size)).typed(Type::Int)
    }

    pub(crate) fn bool(value: bool, bit_size: u8) -> Self {
        Self::exact(Scalar::from_bool(value, bit_size)).typed(Type::Int)
    }

    pub(crate) fn float(value: f64, bit_size: u8) -> Self {
        let quality = if value.is_finite() { Quality::Rounded } else { Quality::Open };
        Self { scalar: Scalar::from_float(value, bit_size), quality, ty: Type::Float }
    }

    /// Its bits are finite as a float and unlikely as a result, so that a use of them shows.
    pub(crate) fn undefined(bit_size: u8) -> Self {
        Self::exact(Scalar::from_uint(0x40c8_1cd6_4640_66b7, bit_size)).at_best(Quality::Undefined)
    }

    /// Whether every correct compiler gives this value, up to rounding.
    pub fn is_defined(self) -> bool {
        self.quality < Quality::Open
    }

    /// The value, made no better defined than one that selected or addressed it.
    pub(crate) fn depending_on(self, other: Self) -> Self {
        if other.is_defined() { self } else { self.at_best(other.quality) }
    }

    pub(crate) fn at_best(self, quality: Quality) -> Self {
        Self { quality: self.quality.max(quality), ..self }
    }

    pub(crate) fn typed(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// The value with this type, unless it has one.
    pub(crate) fn or_typed(self, ty: Type) -> Self {
        if self.ty == Type::Unknown { self.typed(ty) } else { self }
    }

    pub(crate) fn bits(self) -> u64 {
        self.scalar.as_uint()
    }

    /// The two 16-bit floats of a word.
    pub(crate) fn halves(self) -> [Self; 2] {
        let half = |shift: u8| Scalar::from_uint(self.bits() >> shift, 16);
        [0, 16].map(|shift| Self { scalar: half(shift), ty: Type::Float, ..self })
    }

    /// With no type, this goes by the bits: a number of ordinary size is a float.
    pub(crate) fn is_float(self) -> bool {
        match self.ty {
            Type::Unknown => {
                self.scalar.bit_size() > 16 && (1e-9..1e9).contains(&self.scalar.as_float().abs())
            }
            ty => ty == Type::Float,
        }
    }
}

/// A float always has a point or an exponent, so the text reads back as the same bits.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = self.scalar;
        match scalar.bit_size() {
            _ if self.quality == Quality::Undefined => f.write_str("undef"),
            1 => write!(f, "{}", scalar.as_bool()),
            32 if self.is_float() && self.quality == Quality::Exact && has_payload(scalar) => {
                write!(f, "{:#x}", scalar.as_uint())
            }
            64 if self.is_float() => write!(f, "{:?}", scalar.as_float()),
            16 | 32 if self.is_float() => write!(f, "{:?}", scalar.as_float() as f32),
            _ if scalar.as_int().unsigned_abs() < 1 << 20 && self.ty != Type::Halves => {
                write!(f, "{}", scalar.as_int())
            }
            _ => write!(f, "{:#x}", scalar.as_uint()),
        }
    }
}

/// Whether it is a NaN other than the one that `NaN` reads as.
fn has_payload(scalar: Scalar) -> bool {
    scalar.as_float().is_nan() && scalar.as_uint() != u64::from(f32::NAN.to_bits())
}
