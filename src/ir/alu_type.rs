//! The types that opcodes give to untyped SSA values: `nir_alu_type`.

use std::fmt;

/// How the bits of a value are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum BaseType {
    Int,
    Uint,
    Bool,
    Float,
}

/// A base type with a bit size, such as `float32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AluType {
    pub base: BaseType,
    /// `None` takes the instruction's bit size.
    pub bit_size: Option<u8>,
}

impl AluType {
    pub const FLOAT32: Self = Self::sized(BaseType::Float, 32);
    pub const INT32: Self = Self::sized(BaseType::Int, 32);
    pub const UINT32: Self = Self::sized(BaseType::Uint, 32);

    pub const fn sized(base: BaseType, bit_size: u8) -> Self {
        Self { base, bit_size: Some(bit_size) }
    }

    /// Reads `float32` or `uint`.
    pub fn from_name(name: &str) -> Option<Self> {
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let bit_size = match &name[base.len()..] {
            "" => None,
            digits => Some(digits.parse().ok()?),
        };
        Some(Self { base: base.parse().ok()?, bit_size })
    }
}

impl fmt::Display for AluType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.base)?;
        self.bit_size.map_or(Ok(()), |bits| write!(f, "{bits}"))
    }
}
