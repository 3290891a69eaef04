//! What is found of a rule, and how that reads.

use std::fmt;

use itertools::Itertools;
use nir_ir::Scalar;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Proved(Proof),
    Wrong(Counterexample),
    /// With inputs on which the sides differ, if that is no proof of a fault.
    Unknown {
        reason: String,
        example: Option<Counterexample>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    /// Those that the rule leaves open. It is empty if the rule fixes them all.
    pub bit_sizes: Vec<u8>,
    /// It holds for real numbers, which is all that an inexact rule promises.
    pub is_over_reals: bool,
}

/// Inputs on which the two sides were run, and differed.
#[derive(Clone, Debug, PartialEq)]
pub struct Counterexample {
    pub inputs: Vec<Assignment>,
    pub expected: Number,
    /// `None` if the replacement is undefined.
    pub found: Option<Number>,
    pub difference: Difference,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// Such as `a`, or `a.y` in a vector.
    pub name: String,
    pub value: Number,
}

/// A value, with the way to show it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub bits: Scalar,
    pub is_float: bool,
}

/// What it takes to see a difference. The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Difference {
    Ordinary,
    /// The rule is right where all its open sizes are 32 bits.
    BitSize,
    Undefined,
    Infinity,
    Nan,
    ZeroSign,
    Rounding,
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Proved(_) => "proved",
            Self::Wrong(_) => "wrong",
            Self::Unknown { .. } => "unknown",
        }
    }

    pub fn unknown(reason: impl ToString) -> Self {
        Self::Unknown { reason: reason.to_string(), example: None }
    }

    pub fn counterexample(&self) -> Option<&Counterexample> {
        match self {
            Self::Proved(_) => None,
            Self::Wrong(example) => Some(example),
            Self::Unknown { example, .. } => example.as_ref(),
        }
    }
}

/// What follows the verdict's name.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proved(Proof { bit_sizes, is_over_reals }) => {
                let domain = if *is_over_reals { "real numbers" } else { "all inputs" };
                write!(f, "holds for {domain}")?;
                match &bit_sizes[..] {
                    [] => Ok(()),
                    [only] => write!(f, " at {only} bits"),
                    [first @ .., last] => {
                        write!(f, " at {} and {last} bits", first.iter().join(", "))
                    }
                }
            }
            Self::Wrong(example) => write!(f, "{example}"),
            Self::Unknown { reason, example: None } => f.write_str(reason),
            Self::Unknown { reason, example: Some(example) } => write!(f, "{reason}; {example}"),
        }
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.difference {
            Difference::Ordinary => "differs for ordinary values",
            Difference::BitSize => "right at 32 bits, but not at every size",
            Difference::Undefined => "makes a defined result undefined",
            Difference::Infinity => "differs where there is an infinity",
            Difference::Nan => "differs where there is a NaN",
            Difference::ZeroSign => "differs in a zero's sign",
            Difference::Rounding => "differs in rounding",
        })?;
        let assignment =
            |it: &Assignment| format!("{}@{} = {}", it.name, it.value.bits.bit_size(), it.value);
        let inputs = self.inputs.iter().map(assignment).join(", ");
        let with = if inputs.is_empty() { String::new() } else { format!("with {inputs}, ") };
        write!(f, ": {with}the pattern gives {}", self.expected)?;
        self.found.map_or(Ok(()), |found| write!(f, " and the replacement {found}"))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bits, is_float } = *self;
        match bits.bit_size() {
            1 => write!(f, "{}", bits.as_bool()),
            64 if is_float => write!(f, "{:?}", bits.as_float()),
            _ if is_float => write!(f, "{:?}", bits.as_float() as f32),
            _ if (-255..=255).contains(&bits.as_int()) => write!(f, "{}", bits.as_int()),
            _ => write!(f, "{:#x}", bits.as_uint()),
        }
    }
}
