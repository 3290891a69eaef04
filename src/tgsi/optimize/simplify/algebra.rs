//! Rules that make one float op out of several. They change rounding, the sign of a zero and what
//! becomes of infinities, so an op with a float control is left alone. Only fusing asks less.

use nir_ir::FloatControls;
use smallvec::{SmallVec, smallvec};

use super::Context;
use crate::Opcode::{self, ADD, DIV, DP2, DP3, DP4, LRP, MAD, MOV, MUL};
use crate::optimize::body::{Op, Operand, Value};
use nir_settings::tgsi::CompilerOption;

/// How large a bias may grow when a scale is multiplied into it. A larger one could cancel
/// against the scaled value and lose the digits that the original kept.
const MAX_SCALED_BIAS: f32 = 4.0;

pub(super) fn rewrite(context: &Context, op: &Op) -> Option<Op> {
    if !matches!(op.opcode, ADD | MUL | MAD | LRP | DIV) {
        return None;
    }
    if !op.controls.is_empty() {
        return fuse(context, op);
    }
    compose_affine(context, op)
        .or_else(|| dot_product(context, op))
        .or_else(|| fuse(context, op))
        .or_else(|| distribute(context, op))
        .or_else(|| blend(context, op))
        .or_else(|| divide_by_root(context, op))
}

/// The op that gives the negative of this one's result, exactly.
pub(super) fn negated(mut op: Op) -> Option<Op> {
    let flipped: &[usize] = match op.opcode {
        _ if op.saturate => return None,
        MOV | MUL | DIV => &[0],
        // A sum that cancels is +0 either way.
        _ if op.controls.contains(FloatControls::PRESERVE_SIGNED_ZERO) => return None,
        DP2 | DP3 | DP4 => &[0],
        ADD => &[0, 1],
        MAD => &[0, 2],
        LRP => &[1, 2],
        _ => return None,
    };
    flipped.iter().for_each(|&n| op.srcs[n] = op.srcs[n].negated_if(true));
    Some(op)
}

/// The op that computes an operand with its sign.
fn signed_producer(context: &Context, operand: &Operand) -> Option<Op> {
    let op = context.producer(operand).filter(|op| !op.saturate && !operand.absolute)?;
    if operand.negate { negated(op) } else { Some(op) }
}

/// The same, if it may be rewritten freely.
fn term(context: &Context, operand: &Operand) -> Option<Op> {
    signed_producer(context, operand).filter(|op| op.controls.is_empty())
}

/// `a * b + c` becomes a `MAD`.
fn fuse(context: &Context, op: &Op) -> Option<Op> {
    [(0, 1), (1, 0)].into_iter().filter(|_| op.opcode == ADD).find_map(|(product, addend)| {
        let product =
            signed_producer(context, &op.srcs[product]).filter(|product| product.opcode == MUL)?;
        let mut fused = op.rewritten(MAD, &[product.srcs[0], product.srcs[1], op.srcs[addend]]);
        fused.inherit(&product);
        let may_contract = !fused.controls.contains(FloatControls::NO_CONTRACT);
        (may_contract || context.target.mad_is_unfused).then_some(fused)
    })
}

/// `(t + 1) * x` becomes `t * x + x`.
fn distribute(context: &Context, op: &Op) -> Option<Op> {
    let orders = itertools::iproduct!(0..2, 0..2, [1.0f32, -1.0]);
    let is_candidate = |n: usize| op.opcode == MUL && context.is_sole_reader(&op.srcs[n]);
    orders.filter(|&(n, ..)| is_candidate(n)).find_map(|(n, one, sign)| {
        let sum = term(context, &op.srcs[n])
            .filter(|sum| sum.opcode == ADD && sum.srcs[one].is(sign.to_bits()))?;
        let x = op.srcs[1 - n];
        Some(op.rewritten(MAD, &[sum.srcs[1 - one], x, x.negated_if(sign < 0.0)]))
    })
}

/// `t * (a - b) + b` becomes an `LRP`.
fn blend(context: &Context, op: &Op) -> Option<Op> {
    let has_lrp = !context.target.has(CompilerOption::LowerFlrp32);
    itertools::iproduct!(0..2, 0..2).filter(|_| op.opcode == MAD && has_lrp).find_map(|(n, b)| {
        let difference = term(context, &op.srcs[n])
            .filter(|sum| sum.opcode == ADD && sum.srcs[b] == op.srcs[2].negated_if(true))?;
        Some(op.rewritten(LRP, &[op.srcs[1 - n], difference.srcs[1 - b], op.srcs[2]]))
    })
}

/// `v * RSQ(x)` becomes `v / SQRT(x)`, where that root is computed anyway.
fn divide_by_root(context: &Context, op: &Op) -> Option<Op> {
    if op.opcode != MUL || context.target.has(CompilerOption::LowerFdiv) {
        return None;
    }
    (0..2).filter(|&n| context.is_sole_reader(&op.srcs[n])).find_map(|n| {
        let inverse = term(context, &op.srcs[n]).filter(|inverse| inverse.opcode == Opcode::RSQ)?;
        let root = context.computed(&inverse.rewritten(Opcode::SQRT, &inverse.srcs))?;
        Some(op.rewritten(DIV, &[op.srcs[1 - n], root]))
    })
}

/// `x * scale + bias`, with constants for each lane.
struct Affine {
    x: Operand,
    scale: [f32; 4],
    bias: [f32; 4],
}

impl Affine {
    fn of(context: &Context, op: &Op) -> Option<Self> {
        let floats = |n: usize| {
            let float =
                |lane: Option<Value>| lane.and_then(Value::bits).map_or(0.0, f32::from_bits);
            op.srcs[n].is_const().then(|| op.srcs[n].lanes.map(float))
        };
        let variable = op.srcs.iter().position(|src| !src.is_const())?;
        let (scale, bias) = match (op.opcode, variable) {
            (MUL, n) => (floats(1 - n)?, [0.0; 4]),
            // Where floats stand in for integers, a quotient must stay exact.
            (DIV, 0) if context.target.native_integers || op.saturate => {
                (floats(1)?.map(f32::recip), [0.0; 4])
            }
            (ADD, n) => ([1.0; 4], floats(1 - n)?),
            (MAD, n @ (0 | 1)) => (floats(1 - n)?, floats(2)?),
            (LRP, 0) => {
                let (to, from) = (floats(1)?, floats(2)?);
                (std::array::from_fn(|lane| to[lane] - from[lane]), from)
            }
            _ => return None,
        };
        Some(Self { x: op.srcs[variable], scale, bias })
    }
}

/// Two steps of scaling and shifting by constants become one.
fn compose_affine(context: &Context, op: &Op) -> Option<Op> {
    let outer = Affine::of(context, op)?;
    let inner = Affine::of(context, &term(context, &outer.x)?)?;
    let scale = |lane: usize| inner.scale[lane] * outer.scale[lane];
    let scaled_bias = |lane: usize| inner.bias[lane] * outer.scale[lane];
    let bias = |lane: usize| scaled_bias(lane) + outer.bias[lane];
    let is_safe = |(lane, _)| {
        scale(lane).is_normal()
            && bias(lane).is_finite()
            && scaled_bias(lane).abs() <= MAX_SCALED_BIAS
    };
    let (x, scale, bias) = (inner.x, inner.x.filled(scale), inner.x.filled(bias));
    x.used().all(is_safe).then(|| match bias.is(0) {
        true => op.rewritten(MUL, &[x, scale]),
        false => op.rewritten(MAD, &[x, scale, bias]),
    })
}

/// Factors, each an operand of one lane.
type Products = SmallVec<[[Operand; 2]; 4]>;

/// A scalar sum of up to four products becomes a dot product, if two operands can hold them.
fn dot_product(context: &Context, op: &Op) -> Option<Op> {
    let (lane, _) = op.dst.used().next().filter(|_| op.dst.width() == 1)?;
    let (mut products, addends): (Products, _) = match op.opcode {
        ADD => (smallvec![], &op.srcs[..]),
        MAD => (smallvec![[0, 1].map(|n| op.srcs[n].lane_as(lane, 0))], &op.srcs[2..]),
        _ => return None,
    };
    let mut saves = false;
    for addend in addends.iter().map(|addend| addend.lane_as(lane, 0)) {
        let times_one = |x: Operand| [x, x.filled(|_| 1.0)];
        let inner =
            term(context, &addend).filter(|inner| matches!(inner.opcode, MUL | DP2 | DP3 | ADD));
        let inner = inner.filter(|_| context.is_sole_reader(&addend));
        saves |= inner.is_some();
        match inner {
            Some(Op { opcode: ADD, srcs, .. }) => products.extend(srcs.into_iter().map(times_one)),
            Some(Op { srcs, .. }) => {
                let factors = |(n, _)| [srcs[0].lane_as(n, 0), srcs[1].lane_as(n, 0)];
                products.extend(srcs[0].used().map(factors));
            }
            None => products.push(times_one(addend)),
        }
    }
    let opcode = *[DP2, DP3, DP4].get(products.len() - 2).filter(|_| saves)?;
    Some(op.rewritten(opcode, &gather_factors(context, &products)?))
}

/// The two operands whose lanes are the factors. A product may swap its factors or their signs.
fn gather_factors(context: &Context, products: &Products) -> Option<[Operand; 2]> {
    let mut gathered = products[0];
    for (lane, &[a, b]) in products.iter().enumerate().skip(1) {
        let fits =
            |form: &[Operand; 2]| (0..2).all(|n| context.body.can_merge(&form[n], &gathered[n]));
        let flip = |pair: [Operand; 2]| pair.map(|factor| factor.negated_if(true));
        let form = [[a, b], [b, a], flip([a, b]), flip([b, a])].into_iter().find(fits)?;
        gathered[0].lanes[lane] = form[0].first();
        gathered[1].lanes[lane] = form[1].first();
    }
    Some(gathered)
}
