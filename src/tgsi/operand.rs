//! Operands: registers, their indices, swizzles and write masks.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

use super::File;

/// The letters of the four channels.
pub const CHANNEL_NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

/// A set of channels. Bit 0 is `x`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WriteMask(pub u8);

impl WriteMask {
    pub const NONE: Self = Self(0);
    pub(crate) const X: Self = Self(1);
    pub(crate) const Y: Self = Self(2);
    pub(crate) const Z: Self = Self(4);
    pub(crate) const W: Self = Self(8);
    pub const XY: Self = Self(3);
    pub const ZW: Self = Self(12);
    pub(crate) const XYZ: Self = Self(7);
    pub const XYZW: Self = Self(15);

    /// The first `count` channels, four at most.
    pub fn first(count: usize) -> Self {
        Self((1 << count.min(4)) - 1)
    }

    /// One channel.
    pub fn of(channel: u8) -> Self {
        Self(1 << channel)
    }

    pub fn contains(self, channel: u8) -> bool {
        self.0 >> channel & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The channels, from `x` to `w`.
    pub fn channels(self) -> impl Iterator<Item = u8> + Clone {
        (0..4).filter(move |&channel| self.contains(channel))
    }
}

impl FromIterator<u8> for WriteMask {
    fn from_iter<I: IntoIterator<Item = u8>>(channels: I) -> Self {
        Self(channels.into_iter().fold(0, |bits, c| bits | 1 << c))
    }
}

impl BitOr for WriteMask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for WriteMask {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for WriteMask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for WriteMask {
    type Output = Self;
    fn not(self) -> Self {
        Self(!self.0 & 15)
    }
}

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
    pub index: i32,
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
