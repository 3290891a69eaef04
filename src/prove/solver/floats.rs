//! Float operations in a script: in SMT-LIB's theory of floats, or on real numbers.

use easy_smt::SExpr;
use nir_ir::Scalar;
use nir_ir::eval::{Rounding, Value};

use super::script::{Form, Script};
use crate::term::{FloatOp, Node, Operand, fraction_bits};

impl Script<'_> {
    pub(super) fn nan(&mut self, size: u8) -> SExpr {
        if let Some(&nan) = self.nans.get(&size) {
            return nan;
        }
        let (nan, width) = (self.declare(Form::Bits(size.into())), u32::from(size) - 1);
        let infinity = self.literal(Scalar::from_float(f64::INFINITY, size).unsigned(), width);
        let magnitude = self.indexed("extract", &[width - 1, 0], &[nan]);
        self.assert(self.apply("bvult", [infinity, magnitude]));
        self.nans.insert(size, nan);
        nan
    }

    /// The bits of a result. SMT-LIB has no function from floats to bits, so they are a new value
    /// that reads as the result.
    pub(super) fn float(&mut self, op: FloatOp, srcs: &[Operand], size: u8) -> SExpr {
        self.logic = "QF_BVFP";
        let mut arguments = vec![self.atom(match op {
            FloatOp::Round(Rounding::TowardZero) | FloatOp::Convert(Rounding::TowardZero) => "RTZ",
            FloatOp::Round(Rounding::Up) | FloatOp::Convert(Rounding::Up) => "RTP",
            FloatOp::Round(Rounding::Down) | FloatOp::Convert(Rounding::Down) => "RTN",
            _ => "RNE",
        })];
        for &(src, size) in srcs {
            arguments.push(if op == FloatOp::FromInteger {
                // With a sign in any case, and not so short that z3 rounds it badly.
                self.bits(src, self.range(src).width().max(16) + 1)
            } else {
                let bits = self.bits(src, size.into());
                self.to_float(&[bits], size)
            });
        }
        let result = match op {
            FloatOp::Add => self.apply("fp.add", arguments),
            FloatOp::Mul => self.apply("fp.mul", arguments),
            FloatOp::Div => self.apply("fp.div", arguments),
            FloatOp::Fma => self.apply("fp.fma", arguments),
            FloatOp::Sqrt => self.apply("fp.sqrt", arguments),
            FloatOp::Round(_) => self.apply("fp.roundToIntegral", arguments),
            _ => self.to_float(&arguments, size),
        };
        let bits = self.declare(Form::Bits(size.into()));
        let read = self.to_float(&[bits], size);
        self.assert(self.apply("=", [read, result]));
        let nan = self.nan(size);
        self.apply("ite", [self.apply("fp.isNaN", [read]), nan, bits])
    }

    fn to_float(&self, srcs: &[SExpr], size: u8) -> SExpr {
        let digits = fraction_bits(size) + 1;
        self.indexed("to_fp", &[u32::from(size) - digits, digits], srcs)
    }

    /// A node as a real number. One that arithmetic did not make may be any.
    pub(super) fn real(&mut self, (id, size): Operand) -> SExpr {
        self.logic = "ALL";
        let form = Form::Real(size);
        self.named(id, form, |script| match *script.node(id) {
            Node::Constant(bits) if Scalar::wrap(bits, size).is_finite() => {
                script.decimal(Scalar::wrap(bits, size).as_float())
            }
            Node::Choose(test, a, b) => {
                let srcs = [script.truth(test), script.real((a, size)), script.real((b, size))];
                script.apply("ite", srcs)
            }
            Node::Float(op, ref srcs, own) if own == size => {
                let srcs: Vec<_> = srcs.iter().map(|&src| script.real(src)).collect();
                script.real_operation(op, &srcs).unwrap_or_else(|| script.declare(form))
            }
            _ => script.declare(form),
        })
    }

    fn real_operation(&mut self, op: FloatOp, srcs: &[SExpr]) -> Option<SExpr> {
        let (a, zero) = (srcs[0], self.decimal(0.0));
        let negated = |value| self.apply("-", [value]);
        let floor = |value| self.apply("to_real", [self.apply("to_int", [value])]);
        let is_negative = self.apply("<", [a, zero]);
        Some(match op {
            FloatOp::Add => self.apply("+", [a, srcs[1]]),
            FloatOp::Mul => self.apply("*", [a, srcs[1]]),
            FloatOp::Div => self.apply("/", [a, srcs[1]]),
            FloatOp::Fma => self.apply("+", [self.apply("*", [a, srcs[1]]), srcs[2]]),
            FloatOp::Neg => negated(a),
            FloatOp::Abs => self.apply("ite", [is_negative, negated(a), a]),
            FloatOp::Convert(_) | FloatOp::FromInteger => a,
            FloatOp::Round(Rounding::Down) => floor(a),
            FloatOp::Round(Rounding::Up) => negated(floor(negated(a))),
            FloatOp::Round(Rounding::TowardZero) => {
                self.apply("ite", [is_negative, negated(floor(negated(a))), floor(a)])
            }
            FloatOp::Sqrt => {
                let root = self.declare(Form::Real(0));
                let squares = self.apply("=", [self.apply("*", [root, root]), a]);
                self.assert(self.apply("or", [is_negative, squares]));
                self.assert(self.apply("<=", [zero, root]));
                root
            }
            FloatOp::Round(Rounding::NearestEven) | FloatOp::Less | FloatOp::Equal => return None,
        })
    }

    /// Every digit of a finite float.
    fn decimal(&self, value: f64) -> SExpr {
        let digits = format!("{:.1074}", value.abs());
        let magnitude = self.atom(&format!("{}0", digits.trim_end_matches('0')));
        if value < 0.0 { self.apply("-", [magnitude]) } else { magnitude }
    }
}
