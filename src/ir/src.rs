//! Sources, swizzles and component masks.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::DefId;

/// The widest vector.
pub const MAX_COMPONENTS: usize = 16;

/// The letters that name the components of a vector of this width.
fn letters(width: u8) -> &'static [u8] {
    if width > 4 { b"abcdefghijklmnop" } else { b"xyzw" }
}

fn letter(component: u8, width: u8) -> char {
    letters(width.max(component + 1))[usize::from(component)].into()
}

fn component_of(letter: char) -> Option<u8> {
    "xyzw".find(letter).or_else(|| "abcdefghijklmnop".find(letter)).map(|index| index as u8)
}

/// A set of components: a write mask, or the components that are read.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ComponentMask(pub u16);

impl ComponentMask {
    /// Components `0..count`.
    pub fn first(count: u8) -> Self {
        Self(((1u32 << count.min(16)) - 1) as u16)
    }

    pub fn single(component: u8) -> Self {
        Self(1 << component)
    }

    /// Reads `xzw` or `abe`.
    pub fn from_letters(letters: &str) -> Option<Self> {
        letters.chars().map(component_of).collect()
    }

    pub fn contains(self, component: u8) -> bool {
        component < 16 && self.0 >> component & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn count(self) -> u8 {
        self.0.count_ones() as u8
    }

    /// One past the highest component.
    pub fn end(self) -> u8 {
        16 - self.0.leading_zeros() as u8
    }

    pub fn iter(self) -> impl Iterator<Item = u8> + Clone {
        (0..self.end()).filter(move |&component| self.contains(component))
    }

    /// The mask as printed for a vector of `width` components.
    pub fn letters(self, width: u8) -> String {
        self.iter().map(|component| letter(component, width.max(self.end()))).collect()
    }
}

impl FromIterator<u8> for ComponentMask {
    fn from_iter<I: IntoIterator<Item = u8>>(components: I) -> Self {
        Self(components.into_iter().fold(0, |mask, component| mask | 1 << component))
    }
}

impl std::ops::BitOr for ComponentMask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for ComponentMask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Debug for ComponentMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.letters(0))
    }
}

/// For each of 16 channels, the source component that it reads. The instruction decides how many
/// channels matter, so compare swizzles through `take`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Swizzle(u64);

impl Swizzle {
    pub const IDENTITY: Self = Self(0xfedc_ba98_7654_3210);

    /// Every channel reads `component`.
    pub fn splat(component: u8) -> Self {
        Self(u64::from(component & 15) * 0x1111_1111_1111_1111)
    }

    /// Reads a value of `width` components in order, and then repeats its last.
    pub fn padded(width: u8) -> Self {
        (0..16).map(|channel| channel.min(width.saturating_sub(1))).collect()
    }

    /// Reads `zyx` or `aip`.
    pub fn from_letters(letters: &str) -> Option<Self> {
        let swizzle: Self = letters.chars().map(component_of).collect::<Option<_>>()?;
        (letters.len() <= MAX_COMPONENTS).then_some(swizzle)
    }

    /// The component that `channel` reads.
    pub fn get(self, channel: u8) -> u8 {
        (self.0 >> (4 * (channel & 15)) & 15) as u8
    }

    /// Makes `channel` read `component`.
    pub fn set(&mut self, channel: u8, component: u8) {
        let shift = 4 * (channel & 15);
        self.0 = self.0 & !(15 << shift) | u64::from(component & 15) << shift;
    }

    /// The components that the first `count` channels read.
    pub fn take(self, count: u8) -> impl Iterator<Item = u8> + Clone {
        (0..count).map(move |channel| self.get(channel))
    }

    pub fn is_identity(self, count: u8) -> bool {
        self.take(count).eq(0..count)
    }

    /// The swizzle that reads through `self` what a move with swizzle `inner` would have produced.
    pub fn through(self, inner: Self) -> Self {
        self.take(16).map(|component| inner.get(component)).collect()
    }

    /// The first `count` channels as printed for a source of `width` components.
    pub fn letters(self, count: u8, width: u8) -> String {
        let width = self.take(count).fold(width, |width, component| width.max(component + 1));
        self.take(count).map(|component| letter(component, width)).collect()
    }
}

/// Channels past the given ones read their own component.
impl FromIterator<u8> for Swizzle {
    fn from_iter<I: IntoIterator<Item = u8>>(components: I) -> Self {
        let mut swizzle = Self::IDENTITY;
        for (channel, component) in (0..16).zip(components) {
            swizzle.set(channel, component);
        }
        swizzle
    }
}

impl fmt::Debug for Swizzle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".{}", self.letters(4, 0))
    }
}

/// An operand. Only ALU instructions look at the swizzle.
#[derive(Clone, Copy, Debug)]
pub struct Src {
    pub def: DefId,
    pub swizzle: Swizzle,
    /// Where this use stands in the def's use list, so that dropping it takes constant time.
    pub(super) use_slot: u32,
}

impl Src {
    /// A source for an ALU instruction.
    pub fn swizzled(def: DefId, swizzle: Swizzle) -> Self {
        Self { def, swizzle, use_slot: 0 }
    }
}

impl From<DefId> for Src {
    fn from(def: DefId) -> Self {
        Self::swizzled(def, Swizzle::IDENTITY)
    }
}

impl PartialEq for Src {
    fn eq(&self, other: &Self) -> bool {
        (self.def, self.swizzle) == (other.def, other.swizzle)
    }
}

impl Eq for Src {}

impl Hash for Src {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.def, self.swizzle).hash(state);
    }
}
