//! How many trips a terminator lets pass.
//!
//! The first trips are simulated with the opcodes' own arithmetic, which covers rounding, wrapping and
//! any kind of step. Beyond them, a variable that gains a whole number on each trip is solved for, as
//! long as it stays in the range where its sums are exact.

use std::iter::successors;
use std::ops::RangeInclusive;

use super::Terminator;
use super::induction::{InductionVariable, binary_operation, merged_operation};
use nir_ir::eval::evaluate_scalar;
use nir_ir::{AluOp, BaseType, Body, Channel, LoopId, Scalar};

const SIMULATED_TRIPS: usize = 256;

/// A terminator's condition: a comparison of a variable with a constant.
struct Test {
    op: AluOp,
    result_size: u8,
    limit: Scalar,
    limit_is_left: bool,
    breaks_when: bool,
}

/// The count, and whether it is only a bound.
pub(super) fn of(body: &Body, id: LoopId, terminator: &Terminator) -> Option<(u64, bool)> {
    let mut condition = body.chase_movs(body[terminator.id].condition().into());
    let mut breaks_when = terminator.breaks_in_then;
    if let (Some(AluOp::Inot), [src]) = (body[condition.def].alu_op(), body[condition.def].srcs()) {
        (condition, breaks_when) =
            (body.chase_movs(src.channel(condition.component)), !breaks_when);
    }
    let (op, [left, right]) = binary_operation(body, condition)?;
    let ceiling = ceiling(body, op, right, breaks_when);
    let limit_is_left = body.const_scalar(left).is_some();
    let (limit, tested) = if limit_is_left { (left, right) } else { (right, left) };
    let (limit, result_size) =
        (body.const_scalar(limit).or(ceiling)?, body.bit_size(condition.def));
    let (variable, first) = first_tested_value(body, id, tested)?;
    if op.info().result.ty.base != BaseType::Bool || first.bit_size() != limit.bit_size() {
        return None;
    }
    let test = Test { op, result_size, limit, limit_is_left, breaks_when };
    let values = successors(Some(first), |&value| variable.after(value));
    let simulated = values.take(SIMULATED_TRIPS).position(|value| test.breaks(value));
    let trips = simulated.map(|trips| trips as u64).or_else(|| solve(&test, &variable, first))?;
    Some((trips, ceiling.is_some()))
}

/// The constant of `min(x, constant)`, if the loop ends on reaching that limit.
fn ceiling(body: &Body, comparison: AluOp, limit: Channel, breaks_when: bool) -> Option<Scalar> {
    use AluOp::*;
    let (op, srcs) = binary_operation(body, limit)?;
    let ends_there = matches!(
        (op, comparison, breaks_when),
        (Umin, Uge, true) | (Umin, Ult, false) | (Imin, Ige, true) | (Imin, Ilt, false)
    );
    srcs.into_iter().find_map(|src| body.const_scalar(src)).filter(|_| ends_there)
}

/// The variable that `tested` is, before or after its update, and its value in the first trip.
fn first_tested_value(
    body: &Body,
    id: LoopId,
    tested: Channel,
) -> Option<(InductionVariable, Scalar)> {
    if let Some(variable) = InductionVariable::of(body, id, tested) {
        return Some((variable, body.const_scalar(variable.init)?));
    }
    let operands = merged_operation(body, tested)?.1.into_iter();
    let mut variables = operands.filter_map(|phi| InductionVariable::of(body, id, phi));
    let variable = variables.find(|variable| variable.update == tested)?;
    Some((variable, variable.after(body.const_scalar(variable.init)?)?))
}

impl Test {
    fn breaks(&self, value: Scalar) -> bool {
        let srcs = if self.limit_is_left { [self.limit, value] } else { [value, self.limit] };
        evaluate_scalar(self.op, self.result_size, &srcs)
            .is_ok_and(|result| result.as_bool() == self.breaks_when)
    }
}

fn solve(test: &Test, variable: &InductionVariable, first: Scalar) -> Option<u64> {
    let (base, bits) = (test.op.info().srcs.first()?.ty.base, first.bit_size());
    let whole = |value: f64| (value.fract() == 0.0).then_some(value as i64);
    let (start, step, limit): (i128, i64, i128) = match (base, variable.op) {
        (BaseType::Float, AluOp::Fadd | AluOp::Fsub) => {
            let limit = test.limit.as_float() as i64;
            (whole(first.as_float())?.into(), whole(variable.step.as_float())?, limit.into())
        }
        (BaseType::Int, AluOp::Iadd | AluOp::Isub) => {
            (first.as_int().into(), variable.step.as_int(), test.limit.as_int().into())
        }
        (BaseType::Uint, AluOp::Iadd | AluOp::Isub) => {
            (first.as_uint().into(), variable.step.as_int(), test.limit.as_uint().into())
        }
        _ => return None,
    };
    let subtracts = matches!(variable.op, AluOp::Isub | AluOp::Fsub);
    let step = i128::from(step) * if subtracts { -1 } else { 1 };
    let exact = exact_range(base, bits);
    let breaks_at = |trip: i128| {
        let value = start + trip * step;
        let scalar = match base {
            BaseType::Float => Scalar::from_float(value as f64, bits),
            _ => Scalar::from_uint(value as u64, bits),
        };
        (exact.contains(&start) && exact.contains(&value)).then(|| test.breaks(scalar))
    };
    let estimate = (limit - start).checked_div(step)?;
    let is_first =
        |&trip: &i128| breaks_at(trip) == Some(true) && breaks_at(trip - 1) == Some(false);
    (estimate..=estimate + 1).find(is_first)?.try_into().ok().filter(|&trips| trips > 0)
}

/// The whole numbers that the type holds with no gaps.
fn exact_range(base: BaseType, bits: u8) -> RangeInclusive<i128> {
    match (base, bits) {
        (BaseType::Float, 16) => -(1 << 11)..=1 << 11,
        (BaseType::Float, 32) => -(1 << 24)..=1 << 24,
        (BaseType::Float, _) => -(1 << 53)..=1 << 53,
        (BaseType::Uint, _) => 0..=(1 << bits) - 1,
        _ => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
    }
}
