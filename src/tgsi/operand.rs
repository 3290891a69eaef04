//! Operands: registers, their indices, swizzles and write masks.

use super::{File, WriteMask};

/// For each channel of an operand, the register's channel that supplies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(pub [u8; 4]);

impl Swizzle {
    pub(crate) const IDENTITY: Self = Self([0, 1, 2, 3]);

    /// One channel in all four places.
    pub(crate) fn splat(channel: u8) -> Self {
        Self([channel; 4])
    }

    /// The register's channel that supplies `channel` of the operand.
    pub fn get(self, channel: u8) -> u8 {
        self.0[usize::from(channel)]
    }

    /// This swizzle, with `outer` applied to its result.
    pub fn then(self, outer: Self) -> Self {
        Self(outer.0.map(|channel| self.get(channel)))
    }

    /// The register's channels behind the operand's channels `used`.
    pub fn sources_of(self, used: WriteMask) -> WriteMask {
        used.channels().map(|channel| self.get(channel)).collect()
    }
}

/// The register channel that is added to an index: `ADDR[0].x` in `TEMP[ADDR[0].x+4](2)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Indirect {
    pub file: File,
    /// As narrow as in Mesa's tokens, since every operand has room for two of these.
    pub index: i16,
    pub channel: u8,
    /// The `ARRAY` that the access stays within, or 0.
    pub array_id: u32,
}

/// What stands in one pair of brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Index {
    pub offset: i32,
    pub indirect: Option<Indirect>,
}

impl From<i32> for Index {
    fn from(offset: i32) -> Self {
        Self { offset, indirect: None }
    }
}

/// `FILE[index]` or `FILE[dimension][index]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub file: File,
    /// The constant buffer or the vertex.
    pub dimension: Option<Index>,
    pub index: Index,
}

impl Register {
    /// `FILE[index]`.
    pub fn new(file: File, index: i32) -> Self {
        Self { file, dimension: None, index: index.into() }
    }

    /// The address registers that its brackets read.
    pub(crate) fn indirects(&self) -> impl Iterator<Item = Indirect> + use<> {
        let outer = self.dimension.and_then(|dimension| dimension.indirect);
        outer.into_iter().chain(self.index.indirect)
    }

    /// Whether the text alone says which register this is.
    pub fn is_direct(&self) -> bool {
        self.indirects().next().is_none()
    }
}

/// A source operand. The absolute value is taken before the negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Src {
    pub register: Register,
    pub swizzle: Swizzle,
    pub negate: bool,
    pub absolute: bool,
}

impl Src {
    /// This operand, swizzled once more.
    pub fn swizzled(self, outer: Swizzle) -> Self {
        Self { swizzle: self.swizzle.then(outer), ..self }
    }

    /// `-operand`.
    pub(crate) fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    /// `|operand|`.
    pub fn abs(self) -> Self {
        Self { negate: false, absolute: true, ..self }
    }

    pub(crate) fn has_modifiers(&self) -> bool {
        self.negate || self.absolute
    }
}

impl From<Register> for Src {
    fn from(register: Register) -> Self {
        Self { register, swizzle: Swizzle::IDENTITY, negate: false, absolute: false }
    }
}

/// A destination operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dst {
    pub register: Register,
    pub mask: WriteMask,
}

impl Dst {
    /// This operand, with only those of its channels that are in `mask`.
    pub fn masked(self, mask: WriteMask) -> Self {
        Self { mask: self.mask & mask, ..self }
    }
}

impl From<Register> for Dst {
    fn from(register: Register) -> Self {
        Self { register, mask: WriteMask::XYZW }
    }
}
