//! Arithmetic as one shader has it: by its release, and in its denorm and rounding modes.

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::concrete::rounded;
use super::float::least_normal;
use super::undefined::is_out_of_range;
use super::{EvalError, Rounding, evaluate};
use crate::{
    AluOp, BaseType, Constant, DefId, FloatControls, FloatModes, Instr, Release, Scalar, Shader,
    Shape,
};

/// All that an opcode's result depends on, apart from its sources.
#[derive(Clone, Debug)]
pub struct Arithmetic {
    release: Release,
    /// Each that the header may mean.
    modes: SmallVec<[FloatModes; 1]>,
}

impl Default for Arithmetic {
    fn default() -> Self {
        Self::new(Release::REFERENCE, FloatModes::default())
    }
}

impl Arithmetic {
    pub fn new(release: Release, modes: FloatModes) -> Self {
        Self { release, modes: smallvec![modes] }
    }

    pub fn of(shader: &Shader) -> Self {
        Self { release: shader.provenance.release, modes: FloatModes::possible(shader) }
    }

    pub fn release(&self) -> Release {
        self.release
    }

    /// What the header may preserve in every float of this size.
    pub fn preserved(&self, bit_size: u8) -> FloatControls {
        self.modes.iter().map(|modes| modes.at(bit_size).preserved).collect()
    }

    pub fn may_flush_denorms(&self, bit_size: u8) -> bool {
        self.modes.iter().any(|modes| modes.at(bit_size).flushes_denorms)
    }

    /// Like [`evaluate`]. It refuses a result on which the possible modes disagree.
    pub fn evaluate(
        &self,
        op: AluOp,
        shape: Shape,
        srcs: &[&[Scalar]],
    ) -> Result<Constant, EvalError> {
        let mut results = self.modes.iter().map(|&modes| self.evaluate_in(modes, op, shape, srcs));
        results.all_equal_value().unwrap_or(Err(EvalError::Mode(op)))
    }

    /// The result of an ALU instruction, given each component of the defs that it reads. `None` if
    /// it is no ALU instruction, a component is not known, or [`Self::evaluate`] refuses.
    pub fn evaluate_instr(
        &self,
        instr: &Instr,
        mut component: impl FnMut(DefId, u8) -> Option<Scalar>,
    ) -> Option<Constant> {
        let (op, shape) = (instr.alu_op()?, instr.shape());
        let srcs = instr.srcs().iter().zip(&op.info().srcs).map(|(src, operand)| {
            let count = operand.num_components.unwrap_or(shape.num_components);
            src.swizzle.take(count).map(|index| component(src.def, index)).collect()
        });
        self.evaluate(op, shape, &slices(&srcs.collect::<Option<Srcs>>()?)).ok()
    }

    fn evaluate_in(
        &self,
        modes: FloatModes,
        op: AluOp,
        shape: Shape,
        srcs: &[&[Scalar]],
    ) -> Result<Constant, EvalError> {
        if let (Some(multiply), &[a, b, c]) = (unfused_product(op), srcs) {
            let product = self.evaluate_in(modes, multiply, shape, &[a, b])?;
            return self.evaluate_in(modes, AluOp::Fadd, shape, &[&product, c]);
        }
        let op = folded_as(op, self.release);
        let is_default = modes == FloatModes::default();
        let flushed = (!is_default).then(|| self.flushed_srcs(modes, op, srcs));
        let flushed = flushed.as_ref().map(slices);
        let srcs = flushed.as_deref().unwrap_or(srcs);
        let mut result = evaluate(op, shape, srcs)?;
        let mode = modes.at(shape.bit_size);
        let gives_floats = op.info().result.ty.base == BaseType::Float;
        for (channel, value) in result.iter_mut().enumerate() {
            let src = |index: usize| srcs[index][channel];
            *value = self.changed_result(op, src, shape.bit_size).unwrap_or(*value);
            if gives_floats && mode.rounds_toward_zero {
                *value = truncated(op, src, *value).ok_or(EvalError::Mode(op))?;
            }
            if gives_floats && mode.flushes_denorms {
                *value = flush(*value, shape.bit_size);
            }
            if op.name().starts_with("unpack_half") && modes.at(16).flushes_denorms {
                *value = flush(*value, 16);
            }
        }
        Ok(result)
    }

    /// Before 26.0, only results are flushed.
    fn flushed_srcs(&self, modes: FloatModes, op: AluOp, srcs: &[&[Scalar]]) -> Srcs {
        let srcs = srcs.iter().zip(&op.info().srcs).map(|(src, operand)| {
            let may_flush = self.release >= Release(26, 0) && operand.ty.base == BaseType::Float;
            let flushes = |value: Scalar| may_flush && modes.at(value.bit_size()).flushes_denorms;
            src.iter().map(|&it| if flushes(it) { flush(it, it.bit_size()) } else { it }).collect()
        });
        srcs.collect()
    }

    /// Where the release folds to something else than 25.0 does.
    fn changed_result(
        &self,
        op: AluOp,
        src: impl Fn(usize) -> Scalar,
        bit_size: u8,
    ) -> Option<Scalar> {
        let first = if op == AluOp::Idiv { Release(26, 0) } else { Release(26, 2) };
        let is_zero = self.release >= first && is_out_of_range(op, src, bit_size);
        is_zero.then(|| Scalar::from_uint(0, bit_size))
    }
}

/// The opcode whose rule `op` follows in `release`.
pub fn folded_as(op: AluOp, release: Release) -> AluOp {
    match op {
        AluOp::PackUvec4ToUint if release >= Release(26, 2) => AluOp::Pack324x8,
        _ => op,
    }
}

type Srcs = SmallVec<[Constant; 4]>;

fn slices(srcs: &Srcs) -> SmallVec<[&[Scalar]; 4]> {
    srcs.iter().map(Constant::as_slice).collect()
}

fn unfused_product(op: AluOp) -> Option<AluOp> {
    match op {
        AluOp::Fmad => Some(AluOp::Fmul),
        AluOp::Fmadz => Some(AluOp::Fmulz),
        _ => None,
    }
}

/// Zero with the value's sign, if it would be a denorm at `bit_size`.
fn flush(value: Scalar, bit_size: u8) -> Scalar {
    match value.as_float() {
        tiny if tiny.abs() < least_normal(bit_size) => {
            Scalar::from_float(0f64.copysign(tiny), value.bit_size())
        }
        _ => value,
    }
}

/// The result of a float opcode when rounding toward zero, where `nearest` is the usual one. `None`
/// for one that rounds in several steps, or whose error cannot be had exactly.
fn truncated(op: AluOp, src: impl Fn(usize) -> Scalar, nearest: Scalar) -> Option<Scalar> {
    use AluOp::*;
    let (size, float) = (nearest.bit_size(), |index| src(index).as_float());
    let from_integer = |value: i128| (value as f64, (value - value as f64 as i128) as f64);
    // The true result is the sum of the two.
    let (high, low) = match op {
        Fmulz | Ffmaz if float(0) == 0.0 || float(1) == 0.0 => return Some(nearest),
        Fadd => exact_sum(float(0), float(1)),
        Fsub => exact_sum(float(0), -float(1)),
        Fmul | Fmulz => (float(0) * float(1), float(0).mul_add(float(1), -float(0) * float(1))),
        Ffma | FfmaWeak | Ffmaz if size < 64 => exact_sum(float(0) * float(1), float(2)),
        F2f16 | F2f32 | F2fmp => (float(0), 0.0),
        I2f16 | I2f32 | I2f64 => from_integer(src(0).as_int().into()),
        U2f16 | U2f32 | U2f64 => from_integer(src(0).as_uint().into()),
        Ffma | FfmaWeak | Flrp | Fmod | Frem | Ffract | Ldexp => return None,
        _ if ["fdot", "fdph", "fsum"].iter().any(|stem| op.name().starts_with(stem)) => {
            return None;
        }
        _ => return Some(nearest),
    };
    if size == 64 && high != 0.0 && !(1e-280..1e280).contains(&high.abs()) {
        return None;
    }
    let rounded = rounded(high, size, Rounding::TowardZero);
    let is_too_far = rounded.as_float() == high && low * high.signum() < 0.0;
    Some(Scalar::from_uint(rounded.as_uint() - u64::from(is_too_far), size))
}

/// The rounded sum, and what rounding lost.
fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let (large, small) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
    (a + b, small - (a + b - large))
}
