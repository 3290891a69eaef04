//! The arithmetic of ALU opcodes, shared by constant folding, the interpreter and the prover.
//!
//! Each opcode is written once, in the operations of [`Value`]: on a [`Scalar`] they compute, and on a
//! solver's terms they build a formula.
//!
//! [`evaluate`] rounds floats to nearest even and keeps denormals. Where an API leaves a result open,
//! such as for a division by zero, it is the one that Mesa 25.0 folds to. [`Arithmetic`] adds what a
//! shader's release and float modes change.

mod arithmetic;
mod concrete;
mod elementary;
mod float;
mod integer;
mod narrow;
mod packing;
mod undefined;
mod value;
mod vector;

use std::sync::LazyLock;

use smallvec::SmallVec;

pub use arithmetic::{Arithmetic, folded_as};
pub use undefined::is_undefined;
pub use value::{Integer, Operators, Rounding, Truth, TruthOf, Value};

use super::{AluOp, BaseType, Constant, Scalar, Shape};

/// Why an ALU instruction has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    #[error("`{0}` reads neighbouring invocations")]
    Derivative(AluOp),
    #[error("the result of `{0}` is up to the hardware")]
    Unspecified(AluOp),
    #[error("the sources or the size of `{0}` do not fit its signature")]
    Signature(AluOp),
    #[error("the result of `{0}` in the shader's float mode is not known")]
    Mode(AluOp),
}

/// How an opcode computes. All but `Vector` give one component from one of each source.
#[derive(Clone, Copy)]
enum Rule<V: Value, I: Integer = <V as Value>::Int> {
    /// Gets sources extended as the signature says, and the first one's bit size. The result wraps.
    Int(fn([I; 4], u32) -> I),
    IntTest(fn([I; 4], u32) -> I::Truth),
    /// The result is rounded to the instruction's size.
    Float(fn([V; 4]) -> V),
    FloatTest(fn([V; 4]) -> TruthOf<V>),
    /// Gets the result's bit size.
    Scalar(fn([V; 4], u8) -> V),
    /// Gets whole sources, and the number and bit size of the component that it is to give.
    Vector(fn(&[&[V]], usize, u8) -> V),
}

static RULES: LazyLock<Vec<Option<Rule<Scalar>>>> = LazyLock::new(|| {
    let find = |name: &str| {
        Rule::named(name).or_else(|| elementary::rule(name)).or_else(|| narrow::rule(name))
    };
    AluOp::ALL.iter().map(|&op| by_name_or_stem(op, find)).collect()
});

/// Opcodes that differ only in a final size or in the size of their booleans, such as `vec4` or `flt_pan`,
/// share the rule of their stem.
fn by_name_or_stem<T>(op: AluOp, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    let stem = op.name().trim_end_matches("_pan").trim_end_matches(|c: char| c.is_ascii_digit());
    find(op.name()).or_else(|| find(stem))
}

/// One component of `op` for any kind of value. `None` if it has a value only for actual bits, as
/// `fsin` does, or none at all.
pub fn formula<V: Value>(op: AluOp, srcs: &[&[V]], channel: usize, bit_size: u8) -> Option<V> {
    Some(by_name_or_stem(op, Rule::named)?.apply(op, srcs, channel, bit_size))
}

/// The result of `op` in the given shape. Sources are already swizzled.
pub fn evaluate(op: AluOp, shape: Shape, srcs: &[&[Scalar]]) -> Result<Constant, EvalError> {
    let info = op.info();
    let rule = RULES[op as usize].ok_or(match info.derivative {
        true => EvalError::Derivative(op),
        false => EvalError::Unspecified(op),
    })?;
    let width = |fixed: Option<u8>| usize::from(fixed.unwrap_or(shape.num_components));
    let fits = shape.is_known()
        && width(info.result.num_components) == usize::from(shape.num_components)
        && srcs.len() == info.srcs.len()
        && srcs.iter().zip(&info.srcs).all(|(src, own)| src.len() >= width(own.num_components));
    if !fits {
        return Err(EvalError::Signature(op));
    }
    let srcs: SmallVec<[&[Scalar]; 4]> =
        srcs.iter().zip(&info.srcs).map(|(src, own)| &src[..width(own.num_components)]).collect();
    let channels = 0..usize::from(shape.num_components);
    Ok(channels.map(|channel| rule.apply(op, &srcs, channel, shape.bit_size)).collect())
}

/// One component of `op`, from one component of each source.
pub fn evaluate_scalar(op: AluOp, bit_size: u8, srcs: &[Scalar]) -> Result<Scalar, EvalError> {
    let srcs: SmallVec<[&[Scalar]; 4]> = srcs.iter().map(std::slice::from_ref).collect();
    Ok(evaluate(op, Shape::scalar(bit_size), &srcs)?[0])
}

impl<V: Value> Rule<V> {
    fn named(name: &str) -> Option<Self> {
        let families = [float::rule, integer::rule, packing::rule, vector::rule];
        families.iter().find_map(|family| family(name))
    }

    fn apply(self, op: AluOp, srcs: &[&[V]], channel: usize, bit_size: u8) -> V {
        // Opcodes with fewer than four sources see the last one again.
        let src = |index: usize| index.min(srcs.len() - 1);
        let scalars = || std::array::from_fn(|index| srcs[src(index)][channel]);
        let ints = || {
            let operands = &op.info().srcs;
            std::array::from_fn(|index| match operands[src(index)].ty.base {
                BaseType::Int => srcs[src(index)][channel].signed(),
                _ => srcs[src(index)][channel].unsigned(),
            })
        };
        let src_size = srcs[0][0].size().into();
        match self {
            Self::Int(f) => V::wrap(f(ints(), src_size), bit_size),
            Self::IntTest(f) => V::boolean(f(ints(), src_size), bit_size),
            Self::Float(f) => float::resized(f(scalars()), bit_size),
            Self::FloatTest(f) => V::boolean(f(scalars()), bit_size),
            Self::Scalar(f) => f(scalars(), bit_size),
            Self::Vector(f) => f(srcs, channel, bit_size),
        }
    }
}

#[cfg(test)]
mod tests;
