//! Gives a solver each pair of nodes that samples found equal, as an algebraic rule.
//!
//! The rule is first as small as it can be: what both nodes read is a variable. If that fails, it
//! goes back to the values that are no arithmetic, so that a counterexample is one for the loads.

use std::time::{Duration, Instant};

use itertools::Itertools;
use nir_ir::{AluOp, BaseType, FloatControls, FloatModes, Scalar};
use nir_prove::Solver;
use nir_prove::rule::{Expr, Kind, Opcode, Operation, Prover, Rule, Variable, Verdict};

use super::cone::{Cone, Counterexample, Rarity};
use super::graph::{Graph, Node, NodeId};
use crate::Value;
use crate::compare::Pair;

const TIME_FOR_A_RULE: Duration = Duration::from_secs(1);
const TIME_FOR_A_STEP: Duration = Duration::from_secs(3);

/// A rule is a tree, so what the graph shares is written out.
const MOST_NODES: usize = 300;

pub(super) struct Proofs<'a> {
    solver: &'a Solver,
    deadline: Instant,
    /// Every pair so far was proved equal, or refuted.
    pub are_complete: bool,
}

impl<'a> Proofs<'a> {
    /// `None` with no solver, or in a float mode that rules do not model.
    pub(super) fn new(pair: &Pair, solver: Option<&'a Solver>) -> Option<Self> {
        let modes = pair.shaders().into_iter().flat_map(FloatModes::possible).flat_map(|own| own.0);
        let is_usual = modes.into_iter().all(|own| !own.flushes_denorms && !own.rounds_toward_zero);
        let solver = solver.filter(|_| is_usual)?;
        let deadline = Instant::now() + TIME_FOR_A_STEP;
        Some(Self { solver, deadline, are_complete: true })
    }

    /// `near` ends at the first nodes that both read.
    pub(super) fn refute(&mut self, graph: &Graph, near: &Cone) -> Option<Counterexample> {
        let mut is_sound = Self::keeps_promises(graph, near);
        let mut verdict = self.verdict(graph, near, false);
        let whole = Cone::new(graph, near.pair, |_| false);
        let is_bounded = whole.leaves.iter().any(|&id| graph.bound(id).is_some());
        if !matches!(verdict, Some(Verdict::Proved(_)))
            && (is_bounded || whole.leaves != near.leaves)
        {
            verdict = self.verdict(graph, &whole, true);
            // Some bounds are only likely.
            is_sound &= !is_bounded;
        }
        let Some(Verdict::Wrong(example)) = verdict else {
            self.are_complete &= is_sound && matches!(verdict, Some(Verdict::Proved(_)));
            return None;
        };
        let leaves = example.inputs.iter().filter_map(|input| {
            let (id, bits) = (input.name.parse().ok()?, input.value.bits);
            let most = graph.bound(id).map_or(u64::MAX, u64::from);
            Some((id, Value::exact(Scalar::from_uint(bits.as_uint().min(most), bits.bit_size()))))
        });
        let first_new = near.pair[1];
        Some(Counterexample { leaves: leaves.collect(), rarity: Rarity::Rare, first_new })
    }

    /// A rule cannot say that its replacement has lost a float control, or promises not to wrap.
    fn keeps_promises(graph: &Graph, cone: &Cone) -> bool {
        let alus = cone.inner.iter().filter_map(|&id| match graph[id].node {
            Node::Alu { alu, .. } => Some((graph[id].side, alu)),
            _ => None,
        });
        let old: FloatControls =
            alus.clone().filter(|own| own.0 == 0).map(|own| own.1.float_controls).collect();
        alus.filter(|own| own.0 == 1).all(|(_, alu)| {
            let is_bound = !reads_floats(alu.op) || alu.float_controls.contains(old);
            is_bound && !alu.no_signed_wrap && !alu.no_unsigned_wrap
        })
    }

    fn verdict(&self, graph: &Graph, cone: &Cone, has_bounds: bool) -> Option<Verdict> {
        let [search, replace] =
            cone.pair.map(|id| expr(graph, id, cone, has_bounds, &mut { MOST_NODES }));
        let rule = Rule { search: search?, replace: replace?, condition: None, guard: None };
        let time_limit = self.deadline.checked_duration_since(Instant::now())?.min(TIME_FOR_A_RULE);
        let cancel = &graph.pair.trials.cancel;
        Prover { solver: Some(self.solver), time_limit, cancel }.prove(&rule).ok()
    }
}

fn expr(
    graph: &Graph,
    id: NodeId,
    cone: &Cone,
    has_bounds: bool,
    room: &mut usize,
) -> Option<Expr> {
    *room = room.checked_sub(1)?;
    let entry = &graph[id];
    let sized = |kind| Expr { kind, bit_size: Some(entry.bit_size) };
    if cone.leaves.binary_search(&id).is_ok() {
        let (conditions, swizzle) = Default::default();
        let variable = Variable { name: id.to_string(), is_constant: false, conditions, swizzle };
        let variable = sized(Kind::Variable(variable));
        return Some(match graph.bound(id).filter(|_| has_bounds) {
            Some(most) => {
                let srcs = vec![variable, sized(Kind::Int(most.into()))];
                sized(Kind::Op(operation(AluOp::Umin, srcs)))
            }
            None => variable,
        });
    }
    let (alu, component, srcs) = match &entry.node {
        Node::Const(scalar) => return Some(sized(Kind::Int(scalar.as_int()))),
        Node::Alu { alu, component, srcs } => (alu, *component, srcs),
        _ => return None,
    };
    let rules = &[&graph.pair.before, &graph.pair.after][entry.side].float_rules;
    let controls = alu.float_controls | rules.may_preserve(graph[*srcs.first()?.first()?].bit_size);
    let srcs = srcs.iter().map(|src| {
        let parts = src.iter().map(|&id| expr(graph, id, cone, has_bounds, room));
        let parts: Vec<_> = parts.collect::<Option<_>>()?;
        match parts.len() {
            1 => parts.into_iter().exactly_one().ok(),
            count => Some(Expr {
                bit_size: parts[0].bit_size,
                kind: Kind::Op(operation(AluOp::vec(count)?, parts)),
            }),
        }
    });
    let op = if alu.op == AluOp::Ffma && !rules.fuses_ffma { AluOp::FfmaWeak } else { alu.op };
    let is_float = reads_floats(op) || op.info().result.ty.base == BaseType::Float;
    let mut excluded = if is_float { !controls } else { FloatControls::empty() };
    if controls.intersects(FloatControls::EXACT) {
        excluded -= FloatControls::EXACT;
    }
    let is_vector = op.info().result.num_components.is_some_and(|count| count > 1);
    let component = is_vector.then_some(component);
    let srcs = srcs.collect::<Option<_>>()?;
    Some(sized(Kind::Op(Operation { excluded, component, ..operation(op, srcs) })))
}

fn operation(op: AluOp, srcs: Vec<Expr>) -> Operation {
    let (excluded, imposed, conditions) = Default::default();
    Operation { opcode: Opcode::Fixed(op), srcs, excluded, imposed, conditions, component: None }
}

fn reads_floats(op: AluOp) -> bool {
    op.info().srcs.iter().any(|src| src.ty.base == BaseType::Float)
}
