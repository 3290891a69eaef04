//! ALU opcodes on [`Value`]s: the result, and how much of it a compiler must keep.
//!
//! A compiler may round a float otherwise, lose the sign of a zero, and assume that no float is
//! infinite, NaN or denormal. Float controls take these freedoms away one by one, but only from
//! opcodes that IEEE 754 defines: the rest have several right expansions.

use nir_ir::{Alu, AluOp, BaseType, FloatControls, FloatModes, Scalar, Shader, Shape, eval};
use smallvec::SmallVec;

use crate::value::{Type, Vector};
use crate::{Quality, Reason, Value, mix};

/// From this [`jitter`](crate::Options::jitter) on, round floats move too.
pub(crate) const ROUGH_JITTER: u64 = 16;

/// What a shader's release and header mean for all its floats.
#[derive(Clone, Debug, Default)]
pub(crate) struct FloatRules {
    evaluation: eval::Arithmetic,
    /// For 16, 32 and 64 bits, what every reading of the header preserves.
    preserved: [FloatControls; 3],
    /// `ffma` rounds once. Before `fmad` came, it could also round the product.
    pub fuses_ffma: bool,
}

impl FloatRules {
    pub(crate) fn of(shader: &Shader) -> Self {
        let modes = FloatModes::possible(shader);
        let preserved =
            |size| modes.iter().fold(FloatControls::all(), |all, own| all & own.at(size).preserved);
        Self {
            evaluation: eval::Arithmetic::of(shader),
            preserved: [16, 32, 64].map(preserved),
            fuses_ffma: shader.provenance.possible().start() >= AluOp::Fmad.info().releases.start(),
        }
    }

    /// What any reading of the header preserves in floats of this size.
    pub(crate) fn may_preserve(&self, bit_size: u8) -> FloatControls {
        self.evaluation.preserved(bit_size)
    }
}

/// What a run's arithmetic depends on, besides its sources.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arithmetic<'a> {
    pub rules: &'a FloatRules,
    pub jitter: u64,
    /// Inputs may be so large or small that regrouping a product overflows.
    pub has_extremes: bool,
}

/// One instruction with all the controls that bind it.
#[derive(Clone, Copy)]
struct Operation<'a> {
    op: AluOp,
    controls: FloatControls,
    arithmetic: Arithmetic<'a>,
}

/// `op` on sources of one shape.
pub(crate) fn componentwise(op: AluOp, srcs: &[Vector]) -> Result<Vector, Reason> {
    let bit_size = op.info().result.ty.bit_size;
    let bit_size = bit_size.or(srcs[0].first().map(|own| own.scalar.bit_size()));
    let shape = Shape::new(srcs[0].len() as u8, bit_size.unwrap_or(0));
    let rules = &FloatRules::default();
    Arithmetic { rules, jitter: 0, has_extremes: false }.evaluate(op.into(), shape, srcs)
}

impl Arithmetic<'_> {
    /// Evaluates an instruction on swizzled sources.
    pub(crate) fn evaluate(
        self,
        alu: Alu,
        shape: Shape,
        srcs: &[Vector],
    ) -> Result<Vector, Reason> {
        let (op, operands) = (alu.op, &alu.op.info().srcs);
        let mut operation = Operation { op, controls: self.controls(alu, srcs), arithmetic: self };
        let mut scalars = SmallVec::<[Scalar; 16]>::new();
        for (index, src) in srcs.iter().enumerate() {
            let moves = self.jitter != 0
                && operands.get(index).is_some_and(|own| own.ty.base == BaseType::Float);
            scalars.extend(src.iter().map(|own| match moves {
                true => operation.jittered_source(own.scalar, index),
                false => own.scalar,
            }));
        }
        let mut rest = &scalars[..];
        let slices: SmallVec<[&[Scalar]; 4]> =
            srcs.iter().filter_map(|src| rest.split_off(..src.len())).collect();
        let result = match self.rules.evaluation.evaluate(op, shape, &slices) {
            // A rounding mode that is not known leaves the result rounded either way.
            Err(eval::EvalError::Mode(_)) => {
                operation.controls -= FloatControls::EXACT;
                eval::evaluate(op, shape, &slices)
            }
            result => result,
        };
        let result = result.map_err(|error| match error {
            eval::EvalError::Signature(_) => Reason::Invalid(format!("`{op}` with these sources")),
            _ => Reason::NotModelled(format!("`{op}`")),
        })?;
        let component = |(channel, &scalar)| match operation.copied(srcs, channel) {
            Some(value) => Value { scalar, ..value },
            None => operation.computed(srcs, channel, scalar),
        };
        Ok(result.iter().enumerate().map(component).collect())
    }

    fn controls(self, alu: Alu, srcs: &[Vector]) -> FloatControls {
        let size = srcs.first().and_then(|src| src.first()).map_or(0, |own| own.scalar.bit_size());
        let header =
            [16, 32, 64].iter().position(|&own| own == size).map(|at| self.rules.preserved[at]);
        let controls = alu.float_controls | header.unwrap_or_default();
        let binds = || is_ieee(alu.op) || (alu.op == AluOp::Ffma && self.rules.fuses_ffma);
        if controls.is_empty() || binds() { controls } else { FloatControls::empty() }
    }
}

impl Operation<'_> {
    /// A result that is one of the sources, which leaves the others out of account.
    fn copied(self, srcs: &[Vector], channel: usize) -> Option<Value> {
        use AluOp::*;
        let float = || srcs[0][channel].scalar.as_float();
        let (taken, test) = match self.op {
            Mov | Imov | Fmov => return Some(srcs[0][channel]),
            Bcsel | B8csel | B16csel | B32csel => (srcs[0][channel].scalar.as_bool(), false),
            Fcsel => (float() != 0.0, true),
            FcselGt => (float() > 0.0, true),
            FcselGe => (float() >= 0.0, true),
            op if op.is_vec() => return Some(srcs[channel][0]),
            _ => return None,
        };
        let (condition, value) = (srcs[0][channel], srcs[if taken { 1 } else { 2 }][channel]);
        let is_open = test && !self.is_ordinary(condition.scalar);
        Some(value.depending_on(condition.at_best(open_if(is_open))))
    }

    fn computed(self, srcs: &[Vector], channel: usize, scalar: Scalar) -> Value {
        let info = self.op.info();
        let mut value = Value::exact(scalar);
        let (mut floats_are_exact, mut floats_are_finite) = (true, true);
        for (src, operand) in srcs.iter().zip(&info.srcs) {
            let is_whole = operand.num_components.is_some();
            for &src in if is_whole { &src[..] } else { &src[channel..=channel] } {
                value = match operand.ty.base {
                    BaseType::Float => {
                        floats_are_exact &= src.quality == Quality::Exact;
                        floats_are_finite &= src.scalar.as_float().is_finite();
                        value.depending_on(src.at_best(open_if(!self.is_ordinary(src.scalar))))
                    }
                    // Passes assume that true is all ones.
                    BaseType::Bool if !matches!(src.scalar.as_int(), 0 | -1) => {
                        value.at_best(src.quality.max(Quality::Open))
                    }
                    // Integer opcodes also take floats apart and put them together.
                    _ => value.at_best(src.quality.max(open_if(is_any_nan(src)))),
                };
            }
        }
        let src = |index: usize| srcs[index][channel.min(srcs[index].len() - 1)].scalar;
        value = value.at_best(open_if(is_left_open(self.op, src, scalar)));
        if info.result.ty.base != BaseType::Float {
            return integer_result(self.op, srcs, value);
        }
        let (float, is_exact) = (scalar.as_float(), self.controls.contains(FloatControls::EXACT));
        let overflows = float.is_infinite() && floats_are_finite && !is_exact;
        let quality = match float {
            _ if overflows || !self.is_ordinary(scalar) => Quality::Open,
            _ if float.is_nan() || !floats_are_exact => Quality::Rounded,
            0.0 if self.controls.contains(FloatControls::PRESERVE_SIGNED_ZERO) => Quality::Exact,
            _ if is_exact && float != 0.0 => Quality::Exact,
            _ => Quality::Rounded,
        };
        let scalar = self.jittered_result(scalar, src);
        Value { scalar, quality: value.quality.max(quality), ty: Type::Float }
    }

    /// Whether a compiler must treat this float as IEEE 754 does.
    fn is_ordinary(self, scalar: Scalar) -> bool {
        let size = scalar.as_float().abs();
        let least = match scalar.bit_size() {
            16 => 2f64.powi(-14),
            32 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        };
        let may_overflow = || {
            self.arithmetic.has_extremes
                && !(1e-15..1e15).contains(&size)
                && !self.controls.contains(FloatControls::EXACT)
                && rounds(self.op)
        };
        match size {
            0.0 => true,
            _ if size.is_nan() => self.controls.contains(FloatControls::PRESERVE_NAN),
            f64::INFINITY => self.controls.contains(FloatControls::PRESERVE_INF),
            _ if size < least => false,
            _ => !may_overflow(),
        }
    }

    /// Equal floats move alike. Round ones mostly stay, as counters and indices are computed exactly.
    fn jittered_source(self, scalar: Scalar, index: usize) -> Scalar {
        let Arithmetic { jitter, has_extremes, .. } = self.arithmetic;
        match self.op {
            _ if self.controls.contains(FloatControls::EXACT) || is_selection(self.op) => scalar,
            op if has_extremes && jitter >= ROUGH_JITTER && rounds(op) => {
                nudged(scalar, mix(jitter, index as u64))
            }
            _ if is_round(scalar) => scalar,
            _ => nudged(scalar, jitter),
        }
    }

    fn jittered_result(self, scalar: Scalar, src: impl Fn(usize) -> Scalar) -> Scalar {
        use AluOp::*;
        let (jitter, float) = (self.arithmetic.jitter, scalar.as_float());
        if jitter == 0 {
            return scalar;
        }
        if float == 0.0 {
            let is_free = !self.controls.contains(FloatControls::PRESERVE_SIGNED_ZERO)
                && self.op.info().srcs[0].ty.base == BaseType::Float
                && self.op != Fabs
                && !matches!(self.op, Slt | Sge | Seq | Sne);
            let flips = is_free && mix(jitter, self.op as u64) & 1 == 1;
            return if flips { Scalar::from_float(-float, scalar.bit_size()) } else { scalar };
        }
        // A sum can be round because it has lost its smaller term.
        let has_lost_bits = match self.op {
            Fadd => src(0).as_float() + src(1).as_float() != float,
            Fsub => src(0).as_float() - src(1).as_float() != float,
            op => is_approximate(op),
        };
        let stays = self.controls.contains(FloatControls::EXACT)
            || is_selection(self.op)
            || (is_round(scalar) && !has_lost_bits);
        if stays { scalar } else { nudged(scalar, !jitter) }
    }
}

fn open_if(is_open: bool) -> Quality {
    if is_open { Quality::Open } else { Quality::Exact }
}

/// A NaN that was computed has no certain sign or payload.
fn is_any_nan(value: Value) -> bool {
    value.quality == Quality::Rounded && value.ty == Type::Float && value.scalar.as_float().is_nan()
}

fn integer_result(op: AluOp, srcs: &[Vector], value: Value) -> Value {
    use AluOp::*;
    match op {
        PackHalf2x16 | PackHalf2x16Split | PackHalf2x16RtzSplit => {
            let is_ordinary = |half: Value| {
                let size = half.scalar.as_float().abs();
                size == 0.0 || (2f64.powi(-14)..65504.0).contains(&size)
            };
            let is_open = !value.halves().into_iter().all(is_ordinary);
            value.typed(Type::Halves).at_best(Quality::Rounded.max(open_if(is_open)))
        }
        Pack322x16 | Pack322x16Split if srcs[0][0].ty == Type::Float => value.typed(Type::Halves),
        Iand | Ior | Ixor | Inot if srcs.iter().all(|src| src[0].ty != Type::Int) => value,
        Iand | Ior | Ixor | Inot if srcs.iter().any(|src| src[0].ty == Type::Float) => value,
        Pack642x32 | Pack642x32Split | Unpack642x32 | Unpack642x32SplitX | Unpack642x32SplitY => {
            value
        }
        _ => value.typed(Type::Int),
    }
}

/// Whether the shading languages leave this result to the implementation.
fn is_left_open(op: AluOp, src: impl Fn(usize) -> Scalar, result: Scalar) -> bool {
    use AluOp::*;
    let size = u64::from(result.bit_size());
    let ends_past = |offset, width| src(offset).as_uint() + src(width).as_uint() > size;
    let is_wide = |index| src(index).as_uint() >> 23 != 0;
    match op {
        Udiv | Umod => !src(1).as_bool(),
        Idiv | Imod | Irem => {
            !src(1).as_bool() || (src(1).as_int() == -1 && src(0).as_uint() == 1 << (size - 1))
        }
        F2i8 | F2i16 | F2i32 | F2i64 => result.as_int() as f64 != src(0).as_float().trunc(),
        F2u8 | F2u16 | F2u32 | F2u64 => result.as_uint() as f64 != src(0).as_float().trunc(),
        Fpow => src(0).as_float() < 0.0 || (src(0).as_float() == 0.0 && src(1).as_float() <= 0.0),
        Ldexp => src(1).as_int().unsigned_abs() > 126,
        UbitfieldExtract | IbitfieldExtract => ends_past(1, 2),
        BitfieldInsert => ends_past(2, 3),
        ExtractU8 | ExtractI8 | InsertU8 => src(1).as_uint() >= size / 8,
        ExtractU16 | ExtractI16 | InsertU16 => src(1).as_uint() >= size / 16,
        Amul | Imul24Relaxed | Umul24Relaxed => is_wide(0) || is_wide(1),
        _ => false,
    }
}

/// Whether an integer result breaks the instruction's promise not to wrap.
pub(crate) fn wraps(alu: Alu, srcs: &[Vector]) -> bool {
    let overflows = |(a, b): (&Value, &Value)| {
        let size = a.scalar.bit_size();
        let exact = |a: i128, b: i128| match alu.op {
            AluOp::Iadd => a + b,
            AluOp::Isub => a - b,
            AluOp::Imul => a.saturating_mul(b),
            AluOp::Ishl => a << (b & i128::from(size - 1)),
            _ => 0,
        };
        let unsigned = exact(a.bits().into(), b.bits().into());
        let signed = exact(a.scalar.as_int().into(), b.scalar.as_int().into());
        (alu.no_unsigned_wrap && unsigned >> size != 0)
            || (alu.no_signed_wrap && !matches!(signed >> (size - 1), 0 | -1))
    };
    (alu.no_unsigned_wrap || alu.no_signed_wrap)
        && matches!(srcs, [a, b] if a.iter().zip(b).any(overflows))
}

/// Whether its result is one of its sources, but for the sign and the ends of a range.
fn is_selection(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, Fneg | Fabs | Fmin | Fmax | Fsat)
}

fn is_comparison(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, Slt | Sge | Seq | Sne | Fcsel | FcselGt | FcselGe)
        || op.info().result.ty.base == BaseType::Bool
}

/// Whether its result may have to be rounded.
fn rounds(op: AluOp) -> bool {
    op.info().result.ty.base == BaseType::Float && !is_selection(op) && !is_comparison(op)
}

/// Whether it has one right result for all sources.
fn is_ieee(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, Fadd | Fsub | Fmul | Fmad | Ffloor | Fceil | Ftrunc | FroundEven)
        || matches!(op, B2f16 | B2f32 | B2f64 | F2f16Rtz | F2f16Rtne | F2f64)
        || is_selection(op)
        || is_comparison(op)
}

/// Whether drivers approximate or expand it, so that even a round result may be off.
fn is_approximate(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, Fdiv | Frcp | Frsq | Fsqrt | Fpow | Fexp2 | Flog2 | Fsin | Fcos | Fmod | Frem)
}

fn is_round(scalar: Scalar) -> bool {
    scalar.as_uint().trailing_zeros() >= u32::from(scalar.bit_size() / 4)
}

/// Moves a float by one or two units in the last place.
fn nudged(scalar: Scalar, dice: u64) -> Scalar {
    let value = scalar.as_float();
    if !value.is_normal() {
        return scalar;
    }
    let units = [-2, -1, 1, 2][(mix(dice, value.abs().to_bits()) % 4) as usize];
    Scalar::from_uint(scalar.as_uint().wrapping_add_signed(units), scalar.bit_size())
}
