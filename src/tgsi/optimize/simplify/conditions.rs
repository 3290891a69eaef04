//! Rules that merge a comparison into the op that reads it. All of them hold for NaN too.

use super::Context;
use crate::Opcode::{self, *};
use crate::optimize::body::{Op, Operand};

const ONE: u32 = 1f32.to_bits();

pub(super) fn rewrite(context: &Context, op: &Op) -> Option<Op> {
    let mut op =
        matches!(op.opcode, UIF | UCMP | IF | CMP | KILL_IF | AND | NOT).then(|| op.clone())?;
    match op.opcode {
        UIF | UCMP => integer_test(context, &mut op),
        IF | CMP | KILL_IF => float_test(context, &mut op),
        AND => mask_of_one(context, &mut op),
        _ => complement(context, &mut op),
    }?;
    Some(op)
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
pub(super) fn opposite(opcode: Opcode) -> Option<Opcode> {
    let pairs = [(FSEQ, FSNE), (USEQ, USNE), (ISLT, ISGE), (USLT, USGE), (SEQ, SNE)];
    pairs
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .find(|pair| pair.0 == opcode)
        .map(|pair| pair.1)
}

/// The comparison that gives 1.0 where this one gives all ones.
fn as_float(opcode: Opcode) -> Option<Opcode> {
    let pairs = [(FSLT, SLT), (FSGE, SGE), (FSEQ, SEQ), (FSNE, SNE)];
    pairs.into_iter().find(|pair| pair.0 == opcode).map(|pair| pair.1)
}

/// The operand that a symmetric comparison compares with 0.
fn compared_with_zero(test: &Op) -> Option<Operand> {
    (0..2).find(|&n| test.srcs[1 - n].is(0)).map(|n| test.srcs[n])
}

/// The operand that is negative exactly where `a < b`, if one of the two is 0.
fn negative_where_less(test: &Op) -> Option<Operand> {
    compared_with_zero(test).map(|x| x.negated_if(!test.srcs[1].is(0)))
}

/// Makes a branch or a select do the opposite.
fn invert(op: &mut Op) {
    match op.opcode {
        IF | UIF => op.inverted ^= true,
        _ => op.srcs.swap(1, 2),
    }
}

/// `UIF` and `UCMP` test against 0 by themselves.
fn integer_test(context: &Context, op: &mut Op) -> Option<()> {
    let test =
        context.producer(&op.srcs[0]).filter(|test| op.srcs[0].is_plain() && !test.saturate)?;
    match (op.opcode, test.opcode) {
        (_, NOT) => op.srcs[0] = Some(test.srcs[0]).filter(|src| context.is_boolean(src))?,
        (_, USEQ | USNE) => op.srcs[0] = compared_with_zero(&test).filter(Operand::is_plain)?,
        (UIF, FSEQ | FSNE) => op.become_op(IF, &[compared_with_zero(&test)?]),
        (UCMP, FSLT | FSGE | FSEQ | FSNE) if op.srcs[1].is(ONE) && op.srcs[2].is(0) => {
            op.become_op(as_float(test.opcode)?, &test.srcs);
        }
        (UCMP, FSLT) if !context.target.lower_cmp => {
            op.become_op(CMP, &[negative_where_less(&test)?, op.srcs[1], op.srcs[2]]);
        }
        _ => return None,
    }
    if matches!((op.opcode, test.opcode), (_, NOT | USEQ) | (IF, FSEQ)) {
        invert(op);
    }
    Some(())
}

/// `IF`, `CMP` and `KILL_IF` do the same for comparisons that give 1.0 or 0.0.
fn float_test(context: &Context, op: &mut Op) -> Option<()> {
    let test = context.producer(&op.srcs[0])?;
    op.srcs[0] = match (op.opcode, test.opcode) {
        (IF, SEQ | SNE) => compared_with_zero(&test)?,
        (CMP | KILL_IF, SLT) if op.srcs[0].negate => negative_where_less(&test)?,
        _ => return None,
    };
    if test.opcode == SEQ {
        invert(op);
    }
    Some(())
}

/// A float comparison and the bits of 1.0.
fn mask_of_one(context: &Context, op: &mut Op) -> Option<()> {
    let mask =
        (0..2).find(|&n| op.srcs[1 - n].is(ONE)).map(|n| op.srcs[n]).filter(Operand::is_plain)?;
    let test = context.producer(&mask).filter(|test| !test.saturate)?;
    op.become_op(as_float(test.opcode)?, &test.srcs);
    op.inherit(&test);
    Some(())
}

/// `NOT` of a comparison that has an opposite.
fn complement(context: &Context, op: &mut Op) -> Option<()> {
    let test = context.producer(&op.srcs[0]).filter(|_| context.is_boolean(&op.srcs[0]))?;
    op.become_op(opposite(test.opcode)?, &test.srcs);
    op.inherit(&test);
    Some(())
}
