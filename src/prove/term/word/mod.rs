//! Components as terms. Comparisons and signs of floats work on the bits, which every solver does
//! quickly; only what rounds needs a theory of floats.

mod abstraction;

use nir_ir::eval::{self, Integer, Rounding, Value};
use nir_ir::{AluOp, BaseType, Scalar};
use smallvec::SmallVec;

use super::{Condition, FloatOp, Floats, Function, Graph, Node, Operand, Term};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Word<'g> {
    /// Not negative, and below two to the `size`.
    pub(super) bits: Term<'g>,
    pub(super) size: u8,
}

impl From<Scalar> for Word<'_> {
    fn from(value: Scalar) -> Self {
        Self { bits: value.unsigned().into(), size: value.bit_size() }
    }
}

impl<'g> Word<'g> {
    pub(crate) fn constant(self) -> Option<Scalar> {
        Some(Scalar::wrap(self.bits.constant()?, self.size))
    }

    pub(super) fn with_bits(self, bits: Term<'g>) -> Self {
        Self { bits, ..self }
    }

    /// The bits below the sign. Floats of one sign are ordered as these are.
    pub(super) fn magnitude(self) -> Term<'g> {
        self.bits.low(u32::from(self.size).max(2) - 1)
    }

    pub(super) fn infinity(self) -> i128 {
        Scalar::from_float(f64::INFINITY, self.size).unsigned()
    }

    pub(super) fn sign_bit(self) -> i128 {
        1 << (self.size - 1)
    }

    pub(super) fn call(graph: &'g Graph, function: Function, srcs: &[Self], size: u8) -> Self {
        Self { bits: graph.add(Node::Call(function, operands(graph, srcs), size)), size }
    }

    pub(super) fn nan(graph: &'g Graph, size: u8) -> Self {
        Self { bits: graph.add(Node::Nan(size)), size }
    }

    fn float(graph: &'g Graph, op: FloatOp, srcs: &[Self], size: u8) -> Self {
        Self { bits: graph.add(Node::Float(op, operands(graph, srcs), size)), size }
    }

    /// The graph of these words, if it is one of real numbers.
    fn real_graph(srcs: &[Self]) -> Option<&'g Graph> {
        graph_of(srcs).filter(|graph| graph.floats == Floats::Real)
    }

    /// `concrete` is the same operation on constants.
    fn operation<const N: usize>(
        op: FloatOp,
        srcs: [Self; N],
        size: u8,
        concrete: impl Fn([Scalar; N]) -> Scalar + Copy,
    ) -> Self {
        let Some(graph) = graph_of(&srcs) else {
            return concrete(srcs.map(|src| src.constant().expect("it has no graph"))).into();
        };
        let choices = srcs.map(|src| src.bits.as_choice_of_constants());
        let has_few_values =
            (0..N).all(|at| choices[at].is_some() || srcs[at].constant().is_some());
        let first = choices.iter().enumerate().find_map(|(at, choice)| Some((at, (*choice)?)));
        if let Some((at, (test, a, b))) = first.filter(|_| has_few_values) {
            let [a, b] = [a, b].map(|bits| {
                let mut srcs = srcs;
                srcs[at].bits = bits;
                Self::operation(op, srcs, size, concrete)
            });
            return Self::select(test, a, b);
        }
        match graph.floats {
            Floats::Exact => Self::float(graph, op, &srcs, size),
            Floats::Abstract => abstraction::of(graph, op, &srcs)
                .unwrap_or_else(|| Self::float(graph, op, &srcs, size)),
            Floats::Real => {
                let has_no_value = match op {
                    FloatOp::Div => srcs[N - 1].is_zero(),
                    FloatOp::Sqrt => srcs[0].has_sign(),
                    _ => false.into(),
                };
                let has_no_value = srcs.iter().fold(has_no_value, |any, src| any | src.is_nan());
                let nan = Self::nan(graph, size);
                Self::select(has_no_value, nan, Self::float(graph, op, &srcs, size))
            }
        }
    }

    fn real_comparison(op: FloatOp, srcs: [Self; 2]) -> Option<Condition<'g>> {
        let holds = Condition(Self::float(Self::real_graph(&srcs)?, op, &srcs, 1).bits);
        Some(holds & !(srcs[0].is_nan() | srcs[1].is_nan()))
    }

    /// Among real numbers, only a constant or an operation outside its domain is no number.
    fn is_real_special(self, test: fn(Scalar) -> bool) -> Condition<'g> {
        if let Some((condition, a, b)) = self.bits.as_choice() {
            let [a, b] = [a, b].map(|bits| self.with_bits(bits).is_real_special(test));
            return Condition(Term::choose(condition, a.0, b.0));
        }
        let nan =
            matches!(self.bits.node(), Node::Nan(_)).then(|| Scalar::from_float(f64::NAN, 32));
        self.constant().or(nan).is_some_and(test).into()
    }
}

fn graph_of<'g>(srcs: &[Word<'g>]) -> Option<&'g Graph> {
    srcs.iter().find_map(|src| src.bits.graph())
}

fn operands(graph: &Graph, srcs: &[Word]) -> SmallVec<[Operand; 3]> {
    srcs.iter().map(|src| (graph.id(src.bits), src.size)).collect()
}

/// The bits of a float's fraction.
pub(crate) fn fraction_bits(size: u8) -> u32 {
    match size {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

impl<'g> Value for Word<'g> {
    type Int = Term<'g>;

    fn compute(op: AluOp, srcs: &[&[Self]], channel: usize, size: u8) -> Option<Self> {
        if let Some(result) = eval::formula(op, srcs, channel, size) {
            return Some(result);
        }
        let constant = |src: &Self| src.constant().unwrap_or(Scalar::from_uint(0, src.size));
        let constants: Vec<Vec<_>> =
            srcs.iter().map(|it| it.iter().map(constant).collect()).collect();
        let constants: Vec<_> = constants.iter().map(Vec::as_slice).collect();
        let folded = Scalar::compute(op, &constants, channel, size)?;
        let Some(graph) = graph_of(&srcs.concat()) else { return Some(folded.into()) };

        // Nothing reads a NaN's payload.
        let read = srcs.iter().zip(&op.info().srcs).flat_map(|(src, operand)| {
            let src = if operand.num_components.is_some() { src } else { &src[channel..=channel] };
            src.iter().map(|&it| match operand.ty.base {
                BaseType::Float => Self::select(it.is_nan(), Self::nan(graph, it.size), it),
                _ => it,
            })
        });
        let function = Function::Opcode(op, op.info().result.num_components.map_or(0, |_| channel));
        Some(Self::call(graph, function, &read.collect::<Vec<_>>(), size))
    }

    fn size(self) -> u8 {
        self.size
    }

    fn wrap(value: Term<'g>, size: u8) -> Self {
        Self { bits: value.low(size.into()), size }
    }

    fn unsigned(self) -> Term<'g> {
        self.bits
    }

    fn select(condition: Condition<'g>, then: Self, otherwise: Self) -> Self {
        then.with_bits(Term::choose(condition, then.bits, otherwise.bits))
    }

    fn is_nan(self) -> Condition<'g> {
        match Self::real_graph(&[self]) {
            Some(_) => self.is_real_special(Scalar::is_nan),
            None => self.magnitude().is_gt(self.infinity()),
        }
    }

    fn is_infinite(self) -> Condition<'g> {
        match Self::real_graph(&[self]) {
            Some(_) => self.is_real_special(Scalar::is_infinite),
            None => self.magnitude().is_eq(self.infinity()),
        }
    }

    fn has_sign(self) -> Condition<'g> {
        Self::real_comparison(FloatOp::Less, [self, self.like(0.0)])
            .unwrap_or_else(|| Condition(self.bits >> i128::from(self.size - 1)))
    }

    fn flt(self, other: Self) -> Condition<'g> {
        Self::real_comparison(FloatOp::Less, [self, other]).unwrap_or_else(|| {
            let (a, b) = (self.magnitude(), other.magnitude());
            let (is_negative, other_is_negative) = (self.has_sign(), other.has_sign());
            let is_less = is_negative & other_is_negative & b.is_lt(a)
                | !is_negative & !other_is_negative & a.is_lt(b)
                | is_negative & !other_is_negative & !(a.is_eq(0) & b.is_eq(0));
            is_less & !(self.is_nan() | other.is_nan())
        })
    }

    fn feq(self, other: Self) -> Condition<'g> {
        Self::real_comparison(FloatOp::Equal, [self, other]).unwrap_or_else(|| {
            let are_zeros = self.magnitude().is_eq(0) & other.magnitude().is_eq(0);
            self.bits.is_eq(other.bits) & !(self.is_nan() | other.is_nan()) | are_zeros
        })
    }

    fn fneg(self) -> Self {
        match Self::real_graph(&[self]) {
            Some(_) => Self::operation(FloatOp::Neg, [self], self.size, |[a]| a.fneg()),
            None => self.with_bits(self.bits ^ self.sign_bit()),
        }
    }

    fn fabs(self) -> Self {
        match Self::real_graph(&[self]) {
            Some(_) => Self::operation(FloatOp::Abs, [self], self.size, |[a]| a.fabs()),
            None => self.with_bits(self.magnitude()),
        }
    }

    fn fadd(self, other: Self) -> Self {
        Self::operation(FloatOp::Add, in_order(self, other), self.size, |[a, b]| a.fadd(b))
    }

    fn fmul(self, other: Self) -> Self {
        Self::operation(FloatOp::Mul, in_order(self, other), self.size, |[a, b]| a.fmul(b))
    }

    fn fdiv(self, other: Self) -> Self {
        Self::operation(FloatOp::Div, [self, other], self.size, |[a, b]| a.fdiv(b))
    }

    fn ffma(self, factor: Self, addend: Self) -> Self {
        let [a, b] = in_order(self, factor);
        Self::operation(FloatOp::Fma, [a, b, addend], self.size, |[a, b, c]| a.ffma(b, c))
    }

    fn fsqrt(self) -> Self {
        Self::operation(FloatOp::Sqrt, [self], self.size, |[a]| a.fsqrt())
    }

    fn fround(self, rounding: Rounding) -> Self {
        Self::operation(FloatOp::Round(rounding), [self], self.size, |[a]| a.fround(rounding))
    }

    fn f2f(self, size: u8, rounding: Rounding) -> Self {
        if size == self.size {
            return self;
        }
        Self::operation(FloatOp::Convert(rounding), [self], size, |[a]| a.f2f(size, rounding))
    }

    fn f2i(self) -> Term<'g> {
        let fraction = fraction_bits(self.size);
        let bias = self.infinity() >> (fraction + 1);
        let exponent = (self.magnitude() >> i128::from(fraction)) - bias;
        let significand = self.bits.low(fraction) | 1i128 << fraction;
        let whole = significand << exponent.at_least(0).at_most(63) >> i128::from(fraction);
        let is_huge = exponent.is_gt(63) | self.is_infinite();
        let magnitude =
            Term::choose(is_huge, (1i128 << 64).into(), whole.only_if(!exponent.is_lt(0)));
        Term::choose(self.has_sign(), -magnitude, magnitude).only_if(!self.is_nan())
    }

    fn i2f(value: Term<'g>, size: u8) -> Self {
        if let Some((test, a, b)) = value.as_choice_of_constants() {
            return Self::select(test, Self::i2f(a, size), Self::i2f(b, size));
        }
        match value {
            Term::Constant(value) => Scalar::i2f(value, size).into(),
            // The solver's script takes this source at the width of its range.
            Term::Node(graph, _) => {
                Self::float(graph, FloatOp::FromInteger, &[Self { bits: value, size: 0 }], size)
            }
        }
    }
}

/// One order for the sources of a commutative operation.
fn in_order<'g>(a: Word<'g>, b: Word<'g>) -> [Word<'g>; 2] {
    match (a.bits, b.bits) {
        (Term::Node(_, first), Term::Node(_, second)) if second < first => [b, a],
        (Term::Constant(_), Term::Node(..)) => [b, a],
        _ => [a, b],
    }
}
