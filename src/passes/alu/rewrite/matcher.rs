//! Matching a pattern against an instruction, with backtracking over commutative sources. The depth
//! of the search is bounded by the size of the pattern.

use smallvec::{SmallVec, smallvec};

use super::replacement::{Scope, Value, Values};
use super::rule::{Expr, ExprKind, Rule};
use nir_ir::eval::Arithmetic;
use nir_ir::{AluOp, BaseType, Body, FloatControls, InstrId, Release, Src, Swizzle};

/// Before it, an instruction is exact or not, and has no single controls.
const SINGLE_CONTROLS: Release = Release(26, 1);

pub(super) struct Match {
    pub values: Values,
    /// Those of all the matched instructions.
    pub controls: FloatControls,
}

/// A part of the pattern that must match the first `width` channels of `src`, and the goals after it.
struct Goal<'a> {
    expr: &'a Expr,
    src: Src,
    width: u8,
    next: Option<&'a Goal<'a>>,
}

struct Search<'a> {
    body: &'a Body,
    arithmetic: &'a Arithmetic,
    rule: &'a Rule,
    width: u8,
    bound: SmallVec<[Option<Src>; 8]>,
}

pub(super) fn find(
    body: &Body,
    instr: InstrId,
    rule: &Rule,
    arithmetic: &Arithmetic,
) -> Option<Match> {
    if arithmetic.may_flush_denorms(body.bit_size(instr)) && rule.changes_flush() {
        return None;
    }
    let (width, bound) = (body.num_components(instr), smallvec![None; rule.variables.len()]);
    let root = Goal { expr: &rule.pattern, src: instr.into(), width, next: None };
    Search { body, arithmetic, rule, width, bound }.solve(Some(&root), FloatControls::empty())
}

impl Search<'_> {
    fn solve(&mut self, goal: Option<&Goal>, controls: FloatControls) -> Option<Match> {
        let Some(goal) = goal else { return self.finish(controls) };
        let (body, &Goal { expr, src, width, next }) = (self.body, goal);
        if expr.bit_size.is_some_and(|size| size != body.bit_size(src.def))
            || !expr.demands.iter().all(|demand| demand.is_met(body, src, width))
        {
            return None;
        }
        let fits = match expr.kind {
            ExprKind::Op { op, ref srcs } => {
                let alu = body[src.def].as_alu().filter(|alu| alu.op == op)?;
                let own = match self.arithmetic.release() < SINGLE_CONTROLS {
                    true if !alu.float_controls.is_empty() => FloatControls::BANG,
                    _ => alu.float_controls,
                };
                let excluded = self.rule.unless | expr.controls;
                let allowed = !excluded.intersects(own | self.preserved(src.def, op));
                return allowed.then(|| self.solve_op(goal, op, srcs, controls | own))?;
            }
            ExprKind::Literal(literal) => {
                let values = body[src.def].as_const()?;
                let wanted = literal.at(body.bit_size(src.def));
                src.swizzle.take(width).all(|i| values.get(usize::from(i)) == Some(&wanted))
            }
            ExprKind::Variable { number, constant, .. } => match self.bound[number] {
                Some(own) => reads_the_same(body, own, src, width),
                // The replacement's literals take their size from the variables.
                None if body.bit_size(src.def) == 0 => false,
                None if constant == Some(body[src.def].as_const().is_none()) => false,
                None => {
                    self.bound[number] = Some(src);
                    let found = self.solve(next, controls);
                    self.bound[number] = None;
                    return found;
                }
            },
        };
        fits.then(|| self.solve(next, controls))?
    }

    /// What the header demands of the floats that an instruction reads or gives.
    fn preserved(&self, instr: InstrId, op: AluOp) -> FloatControls {
        let srcs = self.body[instr].srcs().iter().map(|src| src.def).zip(&op.info().srcs);
        let operands = srcs.chain([(instr, &op.info().result)]);
        let floats = operands.filter(|(_, operand)| operand.ty.base == BaseType::Float);
        floats.map(|(value, _)| self.arithmetic.preserved(self.body.bit_size(value))).collect()
    }

    fn solve_op(
        &mut self,
        goal: &Goal,
        op: AluOp,
        exprs: &[Expr],
        controls: FloatControls,
    ) -> Option<Match> {
        let info = op.info();
        if info.result.num_components.is_some() && !goal.src.swizzle.is_identity(goal.width) {
            return None;
        }
        let srcs = self.body[goal.src.def].srcs().iter().zip(&info.srcs);
        let mut operands: SmallVec<[(Src, u8); 4]> = srcs
            .map(|(&src, operand)| match operand.num_components {
                Some(width) => (src, width),
                None => {
                    let read = goal.src.swizzle.take(goal.width).map(|i| src.swizzle.get(i));
                    (Src::swizzled(src.def, read.collect::<Swizzle>()), goal.width)
                }
            })
            .collect();
        let found = self.solve_all(exprs, &operands, goal.next, controls);
        if found.is_some() || !info.commutative {
            return found;
        }
        operands.swap(0, 1);
        self.solve_all(exprs, &operands, goal.next, controls)
    }

    fn solve_all(
        &mut self,
        exprs: &[Expr],
        operands: &[(Src, u8)],
        next: Option<&Goal>,
        controls: FloatControls,
    ) -> Option<Match> {
        let ([exprs @ .., expr], &[ref operands @ .., (src, width)]) = (exprs, operands) else {
            return self.solve(next, controls);
        };
        if let ExprKind::Op { op, .. } = expr.kind
            && self.body[src.def].alu_op() != Some(op)
        {
            return None;
        }
        self.solve_all(exprs, operands, Some(&Goal { expr, src, width, next }), controls)
    }

    fn finish(&self, controls: FloatControls) -> Option<Match> {
        let values: Values = self.bound.iter().map(|src| src.map(Value::Src)).collect();
        let scope = Scope { body: self.body, arithmetic: self.arithmetic, values: &values };
        let holds = self.rule.condition.as_ref().is_none_or(|own| scope.holds(own, self.width));
        holds.then_some(Match { values, controls })
    }
}

fn reads_the_same(body: &Body, a: Src, b: Src, width: u8) -> bool {
    (0..width).map(|i| (a.channel(i), b.channel(i))).all(|(a, b)| {
        a == b || body.const_scalar(a).is_some_and(|value| Some(value) == body.const_scalar(b))
    })
}
