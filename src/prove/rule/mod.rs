//! Algebraic rules, as `nir_algebraic.py` reads them, and whether they are right.
//!
//! [`python`] finds the rules of a file. `typing` gives a rule each choice of bit sizes that it can
//! match, `meaning` says for any kind of value where the two sides then differ, and [`Prover`] asks
//! that first of samples and then of a solver.

mod conditions;
mod meaning;
mod promise;
mod prover;
pub mod python;
pub(crate) mod samples;
#[cfg(test)]
mod tests;
mod typing;
mod verdict;

use nir_ir::{AluOp, BaseType, FloatControls, Scalar};
pub use prover::Prover;
pub use verdict::{Assignment, Counterexample, Difference, Number, Proof, Verdict};

/// A pattern and what replaces it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub search: Expr,
    pub replace: Expr,
    /// The C expression that enables it, such as `!options->lower_bitops`.
    pub condition: Option<String>,
    /// A Boolean of the pattern's variables that holds wherever it applies. Mesa's rules have none.
    pub guard: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub kind: Kind,
    /// The one after `@`.
    pub bit_size: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Op(Operation),
    Variable(Variable),
    /// Its low bits.
    Int(i64),
    /// The bits of an `f64`.
    Float(u64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub opcode: Opcode,
    pub srcs: Vec<Expr>,
    /// An instruction with one of these controls is not matched: `~`, `contract`, `nsz`, `nnan`, `ninf`.
    pub excluded: FloatControls,
    /// A replacement gets these: `!`, `preserve_sz`, `preserve_nan_inf`.
    pub imposed: FloatControls,
    /// Functions of `nir_search_helpers.h`.
    pub conditions: Vec<String>,
    /// The one component that is taken of its result.
    pub component: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Fixed(AluOp),
    /// A name such as `i2f`, which the result's size completes.
    Conversion(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: String,
    pub is_constant: bool,
    /// Functions of `nir_search_helpers.h`.
    pub conditions: Vec<String>,
    /// Empty for each component in its place.
    pub swizzle: Vec<u8>,
}

impl Rule {
    /// The pattern and the replacement for each choice of sizes, with a size and an opcode for all.
    pub fn at_each_size(&self) -> Result<Vec<[Expr; 2]>, String> {
        let sides =
            |it: &typing::Instance| [&it.search, &it.replace].map(|side| side.sized(&it.inputs));
        Ok(typing::instances(self)?.iter().map(sides).collect())
    }
}

/// Whether a constant source of type `base` meets a function of `nir_search_helpers.h`, if that is known.
pub fn constant_meets(condition: &str, components: &[Scalar], base: BaseType) -> Option<bool> {
    conditions::of_source(condition, components, base)
}

impl Expr {
    pub fn operation(&self) -> Option<&Operation> {
        if let Kind::Op(operation) = &self.kind { Some(operation) } else { None }
    }

    /// Itself and all that it holds, each before its sources.
    pub fn nodes(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operation().into_iter().flat_map(|it| it.srcs.iter().rev()));
            Some(next)
        })
    }
}

impl Opcode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed(op) => op.name(),
            Self::Conversion(stem) => stem,
        }
    }

    /// The opcode for a result of this size.
    pub fn at(self, bit_size: u8) -> Option<AluOp> {
        match self {
            Self::Fixed(op) => Some(op),
            Self::Conversion(stem) => AluOp::from_name(&format!("{stem}{bit_size}")),
        }
    }
}
