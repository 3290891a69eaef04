//! Both sides of every rule are computed on edge and random inputs, at every bit size.

use smallvec::smallvec;

use super::replacement::{Replacement, Scope, Value, Values, holds};
use super::rule::{Expr, ExprKind, Rule};
use crate::alu::{algebraic, frexp, int64};
use nir_ir::{AluOp, BaseType, Body, Builder, Cursor, Origin, Scalar, Shape};

const TRIALS: usize = 120;

/// Each variable's type and bit size.
type Types = Vec<Option<(BaseType, u8)>>;

/// Gives the pattern's variables types, with `free` for each size that is open. `None` if no valid
/// instruction has those sizes.
fn assign(expr: &Expr, base: BaseType, size: u8, free: u8, types: &mut Types) -> Option<()> {
    if expr.bit_size.is_some_and(|own| own != size) || base == BaseType::Float && size < 16 {
        return None;
    }
    match &expr.kind {
        ExprKind::Literal(_) => Some(()),
        ExprKind::Variable { number, .. } => {
            (types[*number].get_or_insert((base, size)).1 == size).then_some(())
        }
        ExprKind::Op { op, srcs, .. } => {
            let result = op.info().result.ty;
            if result.bit_size.is_some_and(|own| own != size) || size == 1 && !takes_bools(*op) {
                return None;
            }
            srcs.iter().zip(&op.info().srcs).try_for_each(|(src, operand)| {
                let open = match (operand.ty.base, result.bit_size) {
                    (BaseType::Bool, _) => own_size(src).unwrap_or(1),
                    (_, None) => size,
                    _ => own_size(src).filter(|_| srcs.len() == 1).unwrap_or(free),
                };
                let is_arm = *op == AluOp::Bcsel && operand.ty.bit_size.is_none();
                let base = if is_arm { base } else { operand.ty.base };
                let size = operand.ty.bit_size.unwrap_or(open);
                let is_equality = matches!(op, AluOp::Ieq | AluOp::Ine);
                if size == 1
                    && base != BaseType::Bool
                    && !is_equality
                    && result.base == BaseType::Bool
                {
                    return None;
                }
                assign(src, base, size, free, types)
            })
        }
    }
}

fn own_size(expr: &Expr) -> Option<u8> {
    match expr.kind {
        ExprKind::Op { op, .. } => op.info().result.ty.bit_size,
        _ => expr.bit_size,
    }
}

fn takes_bools(op: AluOp) -> bool {
    use AluOp::*;
    op.info().result.ty.base == BaseType::Bool || matches!(op, Iand | Ior | Ixor | Inot | Bcsel)
}

/// Tame values stay clear of overflow, zero, NaN and denormals.
fn sample(rng: &mut fastrand::Rng, (base, size): (BaseType, u8), tame: bool) -> Scalar {
    const FLOATS: [f64; 9] = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, f64::INFINITY, -1e30, f64::NAN];
    let bit = 1u64 << rng.u8(..size);
    match (base, tame, rng.u8(..4)) {
        (BaseType::Float, false, 0 | 1) => Scalar::from_float(FLOATS[rng.usize(..9)], size),
        (BaseType::Float, ..) => {
            let magnitude = (f64::from(rng.u8(1..24)) + 0.25) / 8.0;
            Scalar::from_float(if rng.bool() { magnitude } else { -magnitude }, size)
        }
        (_, true, _) => Scalar::from_int(rng.i64(1..7), size),
        (_, _, 0) => Scalar::from_int(rng.i64(-2..34), size),
        (_, _, 1) => Scalar::from_uint(bit, size),
        (_, _, 2) => Scalar::from_uint([bit - 1, bit.wrapping_neg()][rng.usize(..2)], size),
        _ => Scalar::from_uint(rng.u64(..), size),
    }
}

fn agree(expected: Scalar, actual: Scalar, is_float: bool, tame: bool) -> bool {
    let (a, b) = (expected.as_float(), actual.as_float());
    let tolerance = if expected.bit_size() == 16 { 0.05 } else { 0.002 };
    let is_close = !a.is_finite() || (a - b).abs() <= tolerance * a.abs().max(1.0);
    expected == actual
        || is_float
            && expected.bit_size() == actual.bit_size()
            && (a.is_nan() && b.is_nan() || tame && is_close)
}

/// Tells how many inputs met the rule's condition.
fn check(rule: &Rule, size: u8, free: u8, rng: &mut fastrand::Rng) -> Result<usize, String> {
    let info = rule.opcode().info();
    let mut types = vec![None; rule.variables.len()];
    let has_free_size = info.result.ty.bit_size.is_some() || free == size.max(32);
    if !has_free_size
        || assign(&rule.pattern, info.result.ty.base, size, free, &mut types).is_none()
    {
        return Ok(0);
    }
    let reads_floats = types.iter().flatten().any(|&(base, _)| base == BaseType::Float);
    let is_float = info.result.ty.base == BaseType::Float
        || reads_floats && rule.opcode() == AluOp::Bcsel && size > 1;
    // An option may ask for a float operation that only approximates.
    let tame = rule.inexact || (reads_floats || is_float) && (rule.needs != 0 || is_frexp(rule));
    let shape = Shape::new(info.result.num_components.unwrap_or(1), size);
    let mut tried = 0;
    for _ in 0..TRIALS {
        let mut vector = |ty| Value::Const((0..4).map(|_| sample(rng, ty, tame)).collect());
        let mut values: Values = smallvec![];
        values.extend(types.iter().map(|ty| ty.map(&mut vector)));
        let mut body = Body::new();
        if !rule.condition.as_ref().is_none_or(|condition| holds(&body, &values, condition, 1)) {
            continue;
        }
        tried += 1;
        let expected = Scope { body: &body, values: &values }.fold(&rule.pattern, shape).unwrap();
        let start = Cursor::BlockStart(body.start_block());
        let builder = Builder::new(&mut body, start, Origin::NONE);
        let result = Replacement::new(builder, values.clone()).build(rule, shape);
        let actual = body[result].as_const().unwrap();
        if !expected.iter().zip(actual).all(|(&a, &b)| agree(a, b, is_float, tame)) {
            let (pattern, values) = (show(rule, &rule.pattern), firsts(&values));
            return Err(format!("{pattern} on {values:x?}: {expected:x?}, not {actual:x?}"));
        }
    }
    Ok(tried)
}

fn is_frexp(rule: &Rule) -> bool {
    matches!(rule.opcode(), AluOp::FrexpExp | AluOp::FrexpSig)
}

fn firsts(values: &Values) -> Vec<u64> {
    let first = |value: &Value| if let Value::Const(own) = value { own[0].as_uint() } else { 0 };
    values.iter().flatten().map(first).collect()
}

fn show(rule: &Rule, expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Op { op, srcs, .. } => {
            format!(
                "{op}({})",
                srcs.iter().map(|src| show(rule, src)).collect::<Vec<_>>().join(", ")
            )
        }
        ExprKind::Variable { number, .. } => rule.variables[*number].clone(),
        ExprKind::Literal(literal) => format!("{literal:?}"),
    }
}

#[test]
fn every_rule_holds() {
    const SIZES: [u8; 5] = [1, 8, 16, 32, 64];
    let mut rng = fastrand::Rng::with_seed(1);
    let tables = [&algebraic::EARLY, &algebraic::LATE, &frexp::RULES, &int64::RULES];
    let mut failures = Vec::new();
    for rule in tables.iter().flat_map(|table| table.by_opcode.iter().flatten()) {
        let sizes = itertools::iproduct!(SIZES, SIZES);
        match sizes.map(|(size, free)| check(rule, size, free, &mut rng)).sum() {
            Ok(0usize) => failures.push(format!("{} was never tried", show(rule, &rule.pattern))),
            Ok(_) => {}
            Err(failure) => failures.push(failure),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
