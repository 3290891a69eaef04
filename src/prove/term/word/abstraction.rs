//! Float arithmetic without its rounding.
//!
//! Most rules move signs, swap sources or drop a neutral one, and do not care how a product is
//! rounded. So each operation is spelled out for zeros, ones, infinities and NaNs, and is otherwise
//! an unknown function of its sources' magnitudes. IEEE 754 is one choice of those functions.

use nir_ir::eval::{Integer, Value};

use crate::term::{Condition, FloatOp, Function, Graph, Term, Word};

/// `None` for an operation that is cheap enough as it is.
pub(super) fn of<'g>(graph: &'g Graph, op: FloatOp, srcs: &[Word<'g>]) -> Option<Word<'g>> {
    let abstraction = Abstraction { graph, sample: srcs[0] };
    Some(match (op, srcs) {
        (FloatOp::Add, &[a, b]) => abstraction.add(a, b),
        (FloatOp::Mul, &[a, b]) => abstraction.mul(a, b),
        (FloatOp::Div, &[a, b]) => abstraction.div(a, b),
        (FloatOp::Fma, &[a, b, c]) => abstraction.fma(a, b, c),
        (FloatOp::Sqrt, &[a]) => abstraction.sqrt(a),
        _ => return None,
    })
}

struct Abstraction<'g> {
    graph: &'g Graph,
    /// A float of the size in question.
    sample: Word<'g>,
}

impl<'g> Abstraction<'g> {
    fn add(&self, a: Word<'g>, b: Word<'g>) -> Word<'g> {
        let opposed = signs_differ(a, b);
        let (small, large) = magnitudes(a, b);
        let is_negative = Word::select(a.magnitude().is_lt(b.magnitude()), b, a).has_sign();
        let cancels = opposed & small.is_eq(large);
        // Denorms see to it that only equal magnitudes cancel.
        let rounded = self.unknown(FloatOp::Add, &[small, large, Term::of(opposed)]).at_least(1);
        let doubled = self.mul(a, a.like(2.0)).magnitude();
        let magnitude = first_of(
            [(small.is_eq(0) | large.is_eq(a.infinity()), large), (small.is_eq(large), doubled)],
            rounded,
        );
        let is_nan = a.is_nan() | b.is_nan() | cancels & a.is_infinite();
        self.result(is_nan, is_negative & !cancels, magnitude.only_if(!cancels))
    }

    fn mul(&self, a: Word<'g>, b: Word<'g>) -> Word<'g> {
        let (small, large) = magnitudes(a, b);
        let (is_zero, is_infinite) = (small.is_eq(0), large.is_eq(a.infinity()));
        let magnitude = first_of(
            [(is_zero | self.is_one(large), small), (is_infinite | self.is_one(small), large)],
            self.unknown(FloatOp::Mul, &[small, large]),
        );
        self.result(a.is_nan() | b.is_nan() | is_zero & is_infinite, signs_differ(a, b), magnitude)
    }

    fn div(&self, a: Word<'g>, b: Word<'g>) -> Word<'g> {
        let magnitude = first_of(
            [
                (a.is_zero() | a.is_infinite() | self.is_one(b.magnitude()), a.magnitude()),
                (b.is_zero(), a.infinity().into()),
                (b.is_infinite(), 0.into()),
            ],
            self.unknown(FloatOp::Div, &[a.magnitude(), b.magnitude()]),
        );
        let has_no_limit = a.is_zero() & b.is_zero() | a.is_infinite() & b.is_infinite();
        self.result(a.is_nan() | b.is_nan() | has_no_limit, signs_differ(a, b), magnitude)
    }

    fn fma(&self, a: Word<'g>, b: Word<'g>, c: Word<'g>) -> Word<'g> {
        let (small, large) = magnitudes(a, b);
        let product = self.mul(a, b);
        let is_exact =
            small.is_eq(0) | !large.is_lt(a.infinity()) | self.is_one(small) | self.is_one(large);

        // The result for a positive product, where a NaN stands for terms that cancel to +0.
        let opposed = Term::of(signs_differ(product, c));
        let srcs = [small, large, c.magnitude(), opposed].map(|bits| a.with_bits(bits));
        let sum = Word::call(self.graph, Function::Rounded(FloatOp::Fma), &srcs, a.size);
        let signed = Word::select(product.has_sign(), sum.fneg(), sum);
        let rounded = Word::select(sum.is_nan(), a.like(0.0), signed);

        let special = Word::select(c.is_zero(), product, c);
        let result = Word::select(c.is_finite() & !c.is_zero(), rounded, special);
        let result = Word::select(c.is_nan(), Word::nan(self.graph, a.size), result);
        Word::select(is_exact, self.add(product, c), result)
    }

    fn sqrt(&self, a: Word<'g>) -> Word<'g> {
        let root = self.unknown(FloatOp::Sqrt, &[a.magnitude()]).at_least(1);
        let stays = a.is_zero() | a.is_infinite() | self.is_one(a.magnitude());
        let is_nan = a.is_nan() | a.has_sign() & !a.is_zero();
        self.result(is_nan, a.has_sign(), Term::choose(stays, a.magnitude(), root))
    }

    fn is_one(&self, magnitude: Term<'g>) -> Condition<'g> {
        magnitude.is_eq(self.sample.like(1.0).bits)
    }

    /// The magnitude of some number or of infinity.
    fn unknown(&self, op: FloatOp, srcs: &[Term<'g>]) -> Term<'g> {
        let srcs: Vec<_> = srcs.iter().map(|&bits| self.sample.with_bits(bits)).collect();
        let result = Word::call(self.graph, Function::Rounded(op), &srcs, self.sample.size);
        result.magnitude().at_most(self.sample.infinity())
    }

    fn result(
        &self,
        is_nan: Condition<'g>,
        is_negative: Condition<'g>,
        magnitude: Term<'g>,
    ) -> Word<'g> {
        let sign = Term::from(self.sample.sign_bit()).only_if(is_negative);
        let number = self.sample.with_bits(sign | magnitude);
        Word::select(is_nan, Word::nan(self.graph, self.sample.size), number)
    }
}

fn signs_differ<'g>(a: Word<'g>, b: Word<'g>) -> Condition<'g> {
    Condition(a.has_sign().0 ^ b.has_sign().0)
}

/// The smaller one first.
fn magnitudes<'g>(a: Word<'g>, b: Word<'g>) -> (Term<'g>, Term<'g>) {
    (a.magnitude().at_most(b.magnitude()), a.magnitude().at_least(b.magnitude()))
}

fn first_of<'g, const N: usize>(
    cases: [(Condition<'g>, Term<'g>); N],
    otherwise: Term<'g>,
) -> Term<'g> {
    cases
        .into_iter()
        .rfold(otherwise, |later, (applies, value)| Term::choose(applies, value, later))
}
