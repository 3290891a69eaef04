//! How many components a value has, and how wide they are.

use std::fmt;

/// The size of a value. Zero means that the text does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub num_components: u8,
    pub bit_size: u8,
}

impl Shape {
    pub const UNKNOWN: Self = Self::new(0, 0);

    pub const fn new(num_components: u8, bit_size: u8) -> Self {
        Self { num_components, bit_size }
    }

    pub const fn scalar(bit_size: u8) -> Self {
        Self::new(1, bit_size)
    }

    pub fn is_known(self) -> bool {
        self.num_components != 0 && self.bit_size != 0
    }
}

/// As Mesa prints it: `32` or `32x4`.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.num_components {
            1 => write!(f, "{}", self.bit_size),
            count => write!(f, "{}x{count}", self.bit_size),
        }
    }
}
