//! The arithmetic of ALU opcodes, shared by constant folding and the interpreter.
//!
//! [`evaluate`] rounds floats to nearest even and keeps denormals. Where an API leaves a result open,
//! such as for a division by zero, it is the one that Mesa 25.0 folds to. [`Arithmetic`] adds what a
//! shader's release and float modes change.

mod arithmetic;
mod float;
mod integer;
mod narrow;
mod packing;
mod vector;

use std::sync::LazyLock;

use smallvec::SmallVec;

pub use arithmetic::Arithmetic;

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
enum Rule {
    /// Gets sources extended as the signature says, and the first one's bit size. The result wraps.
    Int(fn([i128; 4], u32) -> i128),
    IntTest(fn([i128; 4], u32) -> bool),
    Float(fn([f64; 4], Precision) -> f64),
    FloatTest(fn([f64; 4]) -> bool),
    /// Gets the result's bit size.
    Scalar(fn([Scalar; 4], u8) -> Scalar),
    /// Gets whole sources, and the number and bit size of the component that it is to give.
    Vector(fn(&[&[Scalar]], usize, u8) -> Scalar),
}

/// The width of a formula's intermediate results. Half floats are computed in single precision.
#[derive(Clone, Copy)]
struct Precision(u8);

impl Precision {
    fn round(self, value: f64) -> f64 {
        if self.0 == 64 { value } else { f64::from(value as f32) }
    }
}

/// Opcodes that differ only in a final size or in the size of their booleans, such as `vec4` or `flt_pan`,
/// share the rule of their stem.
static RULES: LazyLock<Vec<Option<Rule>>> = LazyLock::new(|| {
    let families = [float::rule, integer::rule, narrow::rule, packing::rule, vector::rule];
    let find = |name: &str| families.iter().find_map(|family| family(name));
    let stem = |name: &'static str| name.trim_end_matches(|c: char| c.is_ascii_digit());
    let rule = |name| find(name).or_else(|| find(stem(name.trim_end_matches("_pan"))));
    AluOp::ALL.iter().map(|op| rule(op.name())).collect()
});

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
    Ok(channels.map(|channel| apply(op, rule, &srcs, channel, shape.bit_size)).collect())
}

/// One component of `op`, from one component of each source.
pub fn evaluate_scalar(op: AluOp, bit_size: u8, srcs: &[Scalar]) -> Result<Scalar, EvalError> {
    let srcs: SmallVec<[&[Scalar]; 4]> = srcs.iter().map(std::slice::from_ref).collect();
    Ok(evaluate(op, Shape::scalar(bit_size), &srcs)?[0])
}

fn apply(op: AluOp, rule: Rule, srcs: &[&[Scalar]], channel: usize, bit_size: u8) -> Scalar {
    // Opcodes with fewer than four sources see the last one again.
    let src = |index: usize| index.min(srcs.len() - 1);
    let scalars = || std::array::from_fn(|index| srcs[src(index)][channel]);
    let floats = || scalars().map(Scalar::as_float);
    let ints = || {
        let operands = &op.info().srcs;
        std::array::from_fn(|index| match operands[src(index)].ty.base {
            BaseType::Int => srcs[src(index)][channel].as_int().into(),
            _ => srcs[src(index)][channel].as_uint().into(),
        })
    };
    let src_size = srcs[0][0].bit_size();
    match rule {
        Rule::Int(f) => Scalar::from_uint(f(ints(), src_size.into()) as u64, bit_size),
        Rule::IntTest(f) => Scalar::from_bool(f(ints(), src_size.into()), bit_size),
        Rule::Float(f) => Scalar::from_float(f(floats(), Precision(src_size)), bit_size),
        Rule::FloatTest(f) => Scalar::from_bool(f(floats()), bit_size),
        Rule::Scalar(f) => f(scalars(), bit_size),
        Rule::Vector(f) => f(srcs, channel, bit_size),
    }
}

#[cfg(test)]
mod tests;
