//! Dividing by a constant with a multiply and shifts.
//!
//! The quotient of an N-bit n by d is the high half of n · m, shifted right by s, where m is
//! 2^(N+s) / d rounded up and s is the least shift at which that rounding changes no result. For
//! unsigned values there may be no such m of N bits. Then an even d is halved first, with n; for an odd
//! one m is rounded down and n raised by one, with saturation. For signed values n is added back if m
//! reads with the wrong sign, and a negative quotient is raised by one. Powers of two need only shifts.
//! A remainder is n − q · d. Each component is done on its own.

use crate::{Action, Param, ParamKind, Pass, edit};
use nir_ir::AluOp::*;
use nir_ir::{AluOp, Body, Builder, DefId, InstrId, Scalar};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_idiv_const",
    summary: "Replaces integer division and remainder by a constant with multiplies and shifts.",
    params: &[Param {
        name: "min_bit_size",
        summary: "Narrower divisions are left alone.",
        kind: ParamKind::Number(64),
        default: "8",
    }],
    action: Action::Shader(|shader, context| {
        let min_bit_size = context.number("min_bit_size") as u8;
        Ok(edit::lower_instrs(shader, |body, instr| lower(body, instr, min_bit_size)))
    }),
};

/// The opcode and each channel's divisor, if `instr` divides by a constant.
pub(super) fn as_division(body: &Body, instr: InstrId) -> Option<(AluOp, Vec<Scalar>)> {
    let op = body[instr].alu_op().filter(|op| matches!(op, Udiv | Idiv | Umod | Imod | Irem))?;
    let divisor = body[instr].srcs().get(1).filter(|_| body.bit_size(instr) >= 8)?;
    let divisors = (0..body.num_components(instr)).map(|i| body.const_scalar(divisor.channel(i)));
    Some((op, divisors.collect::<Option<_>>()?))
}

fn lower(body: &mut Body, instr: InstrId, min_bit_size: u8) -> Option<DefId> {
    let (op, divisors) =
        as_division(body, instr).filter(|_| body.bit_size(instr) >= min_bit_size)?;
    let dividend = body[instr].srcs()[0];
    let mut builder = Builder::before(body, instr);
    let result = |(index, divisor)| {
        let n = builder.vec([dividend.channel(index)]);
        divide(&mut builder, op, n, divisor)
    };
    let results: Vec<DefId> = (0..).zip(divisors).map(result).collect();
    Some(builder.vec(results))
}

fn divide(b: &mut Builder, op: AluOp, n: DefId, d: Scalar) -> DefId {
    let is_power_of_two = d.as_uint().is_power_of_two() && (op == Umod || d.as_int() > 0);
    let quotient = match op {
        _ if !d.as_bool() => return b.int(0, d.bit_size()),
        Umod | Imod if is_power_of_two => return b.alu_imm(Iand, n, d.as_int().wrapping_sub(1)),
        Udiv | Umod => unsigned_quotient(b, n, d),
        _ => signed_quotient(b, n, d),
    };
    if matches!(op, Udiv | Idiv) {
        return quotient;
    }
    let product = b.alu_imm(Imul, quotient, d.as_int());
    let remainder = b.alu(Isub, [n, product]);
    if op != Imod {
        return remainder;
    }
    // `imod` takes the divisor's sign.
    let zero = b.int(0, d.bit_size());
    let has_other_sign =
        b.alu(Ilt, if d.as_int() > 0 { [remainder, zero] } else { [zero, remainder] });
    let wrapped = b.alu_imm(Iadd, remainder, d.as_int());
    b.alu(Bcsel, [has_other_sign, wrapped, remainder])
}

fn shift(b: &mut Builder, op: AluOp, value: DefId, by: u32) -> DefId {
    if by == 0 { value } else { b.alu_imm(op, value, by.into()) }
}

fn unsigned_quotient(b: &mut Builder, n: DefId, d: Scalar) -> DefId {
    let (bits, d) = (u32::from(d.bit_size()), u128::from(d.as_uint()));
    if d.is_power_of_two() {
        return shift(b, Ushr, n, d.ilog2());
    }
    let scale = |s: u32| 1u128 << (bits + s);
    // Each bit that is shifted out of n first doubles the error that m may have.
    let rounded_up = |dropped: u32| {
        let d = d >> dropped;
        let s = (0..=d.ilog2()).find(|&s| d - scale(s) % d <= 1 << (s + dropped))?;
        Some((dropped, scale(s) / d + 1, s))
    };
    let (n, m, s) = match rounded_up(0).or_else(|| rounded_up(d.trailing_zeros())) {
        Some((dropped, m, s)) => (shift(b, Ushr, n, dropped), m, s),
        None => {
            let s = (0..d.ilog2()).find(|&s| scale(s) % d <= 1 << s).unwrap_or(d.ilog2());
            (b.alu_imm(UaddSat, n, 1), scale(s) / d, s)
        }
    };
    let high = b.alu_imm(UmulHigh, n, m as i64);
    shift(b, Ushr, high, s)
}

fn signed_quotient(b: &mut Builder, n: DefId, d: Scalar) -> DefId {
    let (bits, magnitude) = (u32::from(d.bit_size()), u128::from(d.as_int().unsigned_abs()));
    let (most_shift, is_negative) = (magnitude.ilog2(), d.as_int() < 0);
    if magnitude.is_power_of_two() {
        // A shift rounds down, so a negative dividend first gains d - 1.
        let quotient = if magnitude == 1 {
            n
        } else {
            let sign = shift(b, Ishr, n, bits - 1);
            let bias = shift(b, Ushr, sign, bits - most_shift);
            let biased = b.alu(Iadd, [n, bias]);
            shift(b, Ishr, biased, most_shift)
        };
        return if is_negative { b.alu(Ineg, [quotient]) } else { quotient };
    }
    // The largest dividend with the largest remainder is the first to go wrong.
    let end = (1u128 << (bits - 1)) + u128::from(is_negative);
    let (worst, scale) = (end - 1 - end % magnitude, |s: u32| 1u128 << (bits + s));
    let is_enough = |&s: &u32| worst * (magnitude - scale(s) % magnitude) < scale(s);
    let s = (0..most_shift).find(is_enough).unwrap_or(most_shift);
    let m = (scale(s) / magnitude + 1) as i64;
    let m = Scalar::from_int(if is_negative { m.wrapping_neg() } else { m }, d.bit_size()).as_int();
    let mut high = b.alu_imm(ImulHigh, n, m);
    if (m < 0) != is_negative {
        high = b.alu(if is_negative { Isub } else { Iadd }, [high, n]);
    }
    let floor = shift(b, Ishr, high, s);
    let sign = shift(b, Ushr, floor, bits - 1);
    b.alu(Iadd, [floor, sign])
}

#[cfg(test)]
mod tests {
    use cranelift_entity::SecondaryMap;

    use super::*;
    use nir_ir::eval::{Arithmetic, evaluate};
    use nir_ir::{Constant, Cursor, Origin, Shape};

    /// Compares the lowered code with the opcode's own arithmetic on every pair of `values`, 16
    /// dividends at a time.
    fn check(values: &[Scalar]) {
        for (op, &d) in itertools::iproduct!([Udiv, Idiv, Umod, Imod, Irem], values) {
            let (mut body, shape) = (Body::new(), Shape::new(16, d.bit_size()));
            let start = Cursor::BlockStart(body.start_block());
            let mut builder = Builder::new(&mut body, start, Origin::NONE);
            let input = builder.undef(shape);
            let result = divide(&mut builder, op, input, d);
            let mut known = SecondaryMap::<DefId, Constant>::new();
            for dividends in values.chunks(16) {
                known[input] = dividends.into();
                for instr in body.instrs().skip(1) {
                    let read = |def: DefId, index| Some(known[def][usize::from(index)]);
                    let constant = body[instr].as_const().cloned();
                    known[instr] = constant
                        .or_else(|| Arithmetic::default().evaluate_instr(&body[instr], read))
                        .unwrap();
                }
                let expected = evaluate(op, shape, &[dividends, &[d; 16]]).unwrap();
                let actual = known[result].iter().cycle().take(16);
                assert!(actual.eq(&expected), "{op} of {dividends:?} by {d:?}");
            }
        }
    }

    #[test]
    fn every_8_bit_pair() {
        check(&(0..256).map(|value| Scalar::from_uint(value, 8)).collect::<Vec<_>>());
    }

    #[test]
    fn edges_of_wider_sizes() {
        for bits in [16, 32, 64] {
            let ones = u64::MAX >> (64 - bits);
            let centres = [1, 6, 641, 1 << (bits / 2), ones / 7, ones / 3, ones / 4, ones / 2];
            let near = centres.into_iter().flat_map(|centre| [centre - 1, centre, centre + 1]);
            let signed = near.flat_map(|value| [value, value.wrapping_neg()]);
            check(&signed.map(|value| Scalar::from_uint(value, bits)).collect::<Vec<_>>());
        }
    }
}
