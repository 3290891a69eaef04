//! What a compiler may not do to floating-point arithmetic.

use std::fmt;

use itertools::Itertools;

use crate::{AluOp, BaseType};

bitflags::bitflags! {
    /// An instruction's `fp_math_ctrl`. With no flag, the compiler has every freedom.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FloatControls: u8 {
        const PRESERVE_SIGNED_ZERO = 1 << 0;
        const PRESERVE_INF = 1 << 1;
        const PRESERVE_NAN = 1 << 2;
        const NO_CONTRACT = 1 << 3;
        const NO_REASSOC = 1 << 4;
        const NO_TRANSFORM = 1 << 5;

        const PRESERVE_ALL = 0b000_111;
        const EXACT = 0b111_000;
    }
}

const EXACTNESS: [(&str, FloatControls); 4] = [
    ("exact", FloatControls::EXACT),
    ("no-contract", FloatControls::NO_CONTRACT.union(FloatControls::NO_TRANSFORM)),
    ("no-reassoc", FloatControls::NO_REASSOC.union(FloatControls::NO_TRANSFORM)),
    ("no-transform", FloatControls::NO_TRANSFORM),
];

const PRESERVED: [(&str, FloatControls); 3] = [
    ("sz", FloatControls::PRESERVE_SIGNED_ZERO),
    ("inf", FloatControls::PRESERVE_INF),
    ("nan", FloatControls::PRESERVE_NAN),
];

/// How an intrinsic prints an empty set.
const NONE: &str = "fp-fast-math";

impl FloatControls {
    /// The `!` of releases before 26.1, which forbids every rewrite that changes a result.
    pub const BANG: Self = Self::all();

    /// Those that mean something on `op`. From 26.1 on, Mesa's validator refuses the others.
    pub fn valid_for(op: AluOp) -> Self {
        use AluOp::*;
        let info = op.info();
        let reads_floats = info.srcs.iter().any(|src| src.ty.base == BaseType::Float);
        let (sz, inf) = (Self::PRESERVE_SIGNED_ZERO, Self::PRESERVE_INF);
        match (op, info.result.ty.base) {
            (Fmin | Fmax | Slt | Sge | Seq | Sne | Fcsel | FcselGt | FcselGe, _) => {
                Self::PRESERVE_ALL
            }
            (B2f16 | B2f32 | B2f64, _) => sz,
            (I2f16 | I2f32 | I2f64 | I2fmp | U2f16 | U2f32 | U2f64 | U2fmp, _) => {
                sz | inf | Self::EXACT
            }
            (UnpackSnorm2x16 | UnpackSnorm4x8 | UnpackUnorm2x16 | UnpackUnorm4x8, _) => {
                sz | Self::EXACT
            }
            (
                Fisfinite | Fisnormal | PackHalf2x16 | PackHalf2x16Split | PackHalf2x16RtzSplit,
                _,
            )
            | (_, BaseType::Float) => Self::all(),
            _ if !reads_floats => Self::empty(),
            (_, BaseType::Bool) => inf | Self::PRESERVE_NAN,
            _ if op.name().starts_with("f2") && !op.name().ends_with("_sat") => Self::EXACT,
            _ => Self::all() - sz,
        }
    }

    /// Reads `exact, preserve:sz,inf`. Text after the controls is passed over.
    pub fn parse(text: &str) -> Option<Self> {
        let words = text.split([',', ':', ' ', '/']).filter(|word| !word.is_empty());
        let flags = |word| match word {
            NONE | "preserve" => Some(Self::empty()),
            _ => EXACTNESS.iter().chain(&PRESERVED).find(|own| own.0 == word).map(|own| own.1),
        };
        let mut words = words.peekable();
        let starts_list = PRESERVED.iter().any(|own| Some(&own.0) == words.peek());
        words.map_while(flags).reduce(Self::union).filter(|_| !starts_list)
    }
}

impl fmt::Display for FloatControls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exactness = EXACTNESS.iter().find(|own| self.contains(own.1)).map(|own| own.0);
        let mut preserved = PRESERVED.iter().filter(|own| self.contains(own.1)).map(|own| own.0);
        match (exactness, preserved.join(",").as_str()) {
            (exactness, "") => f.write_str(exactness.unwrap_or(NONE)),
            (None, preserved) => write!(f, "preserve:{preserved}"),
            (Some(exactness), preserved) => write!(f, "{exactness}, preserve:{preserved}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_printed_form_reads_back() {
        for text in ["exact", "no-reassoc, preserve:sz", "preserve:inf,nan", "fp-fast-math"] {
            assert_eq!(FloatControls::parse(text).unwrap().to_string(), text);
        }
        assert_eq!(
            FloatControls::parse("// exact, preserve:sz,inf,nan"),
            Some(FloatControls::all())
        );
    }

    #[test]
    fn other_comments_are_no_controls() {
        for text in ["// why exact", "// nan here", "//"] {
            assert_eq!(FloatControls::parse(text), None, "{text}");
        }
    }
}
