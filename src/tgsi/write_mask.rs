//! Sets of channels.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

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
