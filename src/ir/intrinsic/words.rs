//! The values of indices that Mesa prints as words.

use std::fmt;

use itertools::Itertools;
use strum::{Display, EnumString, IntoStaticStr};

macro_rules! access_flags {
    ($($flag:ident $bit:literal $word:literal)*) => {
        bitflags::bitflags! {
            /// The qualifiers of a memory access. The first nine have the bits that old dumps print.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Access: u32 { $(const $flag = 1 << $bit;)* }
        }

        /// In printed order.
        const ACCESS_WORDS: &[(Access, &str)] = &[$((Access::$flag, $word)),*];
    };
}

access_flags! {
    COHERENT 0 "coherent"
    RESTRICT 1 "restrict"
    VOLATILE 2 "volatile"
    READONLY 4 "readonly"
    WRITEONLY 3 "writeonly"
    NON_UNIFORM 5 "non-uniform"
    REORDERABLE 6 "reorderable"
    NON_TEMPORAL 7 "non-temporal"
    INCLUDE_HELPERS 8 "include-helpers"
    IS_SWIZZLED_AMD 9 "is-swizzled-amd"
    USES_FORMAT_AMD 10 "uses-format-amd"
    FMASK_LOWERED_AMD 11 "fmask-lowered-amd"
    SPECULATABLE 12 "speculatable"
    CP_GE_COHERENT_AMD 13 "cp-ge-coherent-amd"
    IN_BOUNDS_AGX 14 "in-bounds-agx"
    IN_BOUNDS 15 "in-bounds"
    KEEP_SCALAR 16 "keep-scalar"
    SMEM_AMD 17 "smem-amd"
    SKIP_HELPERS 18 "skip-helpers"
    ATOMIC 19 "atomic"
    FUSED_EU_DISABLE_INTEL 20 "fused-eu-disable-intel"
    SPARSE 21 "sparse"
    ISTREAM_PAN 22 "istream-pan"
    ESTREAM_PAN 23 "estream-pan"
}

impl Access {
    /// The flags of those words that are known.
    pub fn from_words<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let flag = |word| ACCESS_WORDS.iter().find(|own| own.1 == word).map(|own| own.0);
        words.into_iter().filter_map(flag).collect()
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = ACCESS_WORDS.iter().filter(|own| self.contains(own.0)).map(|own| own.1);
        if self.is_empty() { f.write_str("none") } else { words.format("|").fmt(f) }
    }
}

/// The invocations that a barrier concerns, from the fewest to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Scope {
    None,
    Invocation,
    Subgroup,
    ShaderCall,
    Workgroup,
    QueueFamily,
    Device,
}

/// What an atomic does to the value in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum AtomicOp {
    Iadd,
    Isub,
    Imin,
    Umin,
    Imax,
    Umax,
    Iand,
    Ior,
    Ixor,
    Xchg,
    Fadd,
    Fmin,
    Fmax,
    Cmpxchg,
    Fcmpxchg,
    IncWrap,
    DecWrap,
    OrderedAdd,
}

impl AtomicOp {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Fadd | Self::Fmin | Self::Fmax | Self::Fcmpxchg)
    }
}
