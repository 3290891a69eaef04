//! Rules that merge a comparison into the op that reads it. All of them hold for NaN too.

use super::Context;
use crate::Opcode::{self, *};
use crate::optimize::body::{Op, Operand};

const ONE: u32 = 1f32.to_bits();

pub(super) fn rewrite(context: &Context, op: &Op) -> Option<Op> {
    match op.opcode {
        UIF | UCMP => integer_test(context, op),
        IF | CMP | KILL_IF => float_test(context, op),
        AND => mask_of_one(context, op),
        NOT => complement(context, op),
        _ => None,
    }
}

/// Whether each lane of the result is 0 or all ones.
pub(super) fn gives_boolean(context: &Context, op: &Op) -> bool {
    let are_boolean = |srcs: &[Operand]| srcs.iter().all(|src| context.is_boolean(src));
    !op.saturate
        && match op.opcode {
            FSLT | FSGE | FSEQ | FSNE | ISLT | ISGE | USLT | USGE | USEQ | USNE => true,
            DSLT | DSGE | DSEQ | DSNE | U64SEQ | U64SNE => true,
            MOV | NOT | AND | OR | XOR => are_boolean(&op.srcs),
            UCMP => are_boolean(&op.srcs[1..]),
            _ => false,
        }
}

/// The comparison that is true exactly where this one is false.
fn opposite(opcode: Opcode) -> Option<Opcode> {
    let pairs = [(FSEQ, FSNE), (USEQ, USNE), (ISLT, ISGE), (USLT, USGE), (SEQ, SNE)];
    let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    both_ways.find(|pair| pair.0 == opcode).map(|pair| pair.1)
}

/// The comparison that gives 1.0 where this one gives all ones.
fn as_float(opcode: Opcode) -> Option<Opcode> {
    let pairs = [(FSLT, SLT), (FSGE, SGE), (FSEQ, SEQ), (FSNE, SNE)];
    pairs.into_iter().find(|pair| pair.0 == opcode).map(|pair| pair.1)
}

/// The source of a symmetric op whose other source is the constant `bits`.
fn paired_with(op: &Op, bits: u32) -> Option<Operand> {
    (0..2).find(|&n| op.srcs[1 - n].is(bits)).map(|n| op.srcs[n])
}

/// The operand that is negative exactly where `a < b`, if one of the two is 0.
fn negative_where_less(test: &Op) -> Option<Operand> {
    paired_with(test, 0).map(|x| x.negated_if(!test.srcs[1].is(0)))
}

/// A branch or a select on another condition. If that is `inverted`, its arms change places.
fn with_condition(op: &Op, opcode: Opcode, condition: Operand, inverted: bool) -> Op {
    let mut op = Op { opcode, ..op.clone() };
    op.srcs[0] = condition;
    match opcode {
        IF | UIF => op.inverted ^= inverted,
        _ if inverted => op.srcs.swap(1, 2),
        _ => {}
    }
    op
}

/// The op that is `test` under another opcode, and writes the destination of `op`.
fn as_comparison(op: &Op, opcode: Opcode, test: &Op) -> Op {
    let mut op = op.rewritten(opcode, &test.srcs);
    op.inherit(test);
    op
}

/// `UIF` and `UCMP` test against 0 by themselves.
fn integer_test(context: &Context, op: &Op) -> Option<Op> {
    let test =
        context.producer(&op.srcs[0]).filter(|test| op.srcs[0].is_plain() && !test.saturate)?;
    let (opcode, condition) = match (op.opcode, test.opcode) {
        (own, NOT) if context.is_boolean(&test.srcs[0]) => (own, test.srcs[0]),
        (own, USEQ | USNE) => (own, paired_with(&test, 0).filter(Operand::is_plain)?),
        (UIF, FSEQ | FSNE) => (IF, paired_with(&test, 0)?),
        (UCMP, FSLT | FSGE | FSEQ | FSNE) if op.srcs[1].is(ONE) && op.srcs[2].is(0) => {
            return Some(op.rewritten(as_float(test.opcode)?, &test.srcs));
        }
        (UCMP, FSLT) if !context.target.lower_cmp => (CMP, negative_where_less(&test)?),
        _ => return None,
    };
    Some(with_condition(op, opcode, condition, matches!(test.opcode, NOT | USEQ | FSEQ)))
}

/// `IF`, `CMP` and `KILL_IF` do the same for comparisons that give 1.0 or 0.0.
fn float_test(context: &Context, op: &Op) -> Option<Op> {
    let test = context.producer(&op.srcs[0])?;
    let condition = match (op.opcode, test.opcode) {
        (IF, SEQ | SNE) => paired_with(&test, 0)?,
        (CMP | KILL_IF, SLT) if op.srcs[0].negate => negative_where_less(&test)?,
        _ => return None,
    };
    Some(with_condition(op, op.opcode, condition, test.opcode == SEQ))
}

/// A float comparison and the bits of 1.0.
fn mask_of_one(context: &Context, op: &Op) -> Option<Op> {
    let mask = paired_with(op, ONE).filter(Operand::is_plain)?;
    let test = context.producer(&mask).filter(|test| !test.saturate)?;
    Some(as_comparison(op, as_float(test.opcode)?, &test))
}

/// `NOT` of a comparison that has an opposite.
fn complement(context: &Context, op: &Op) -> Option<Op> {
    let test = context.producer(&op.srcs[0]).filter(|_| context.is_boolean(&op.srcs[0]))?;
    Some(as_comparison(op, opposite(test.opcode)?, &test))
}
