//! Each opcode on terms against the same opcode on bits. `NIR_SOLVER` names the solver to ask;
//! without one, only the folding of constants is compared.

use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use nir_ir::cancel::Cancel;
use nir_ir::eval::{self, Integer, Value};
use nir_ir::{AluOp, BaseType, Scalar};

use super::{Answer, Solver};
use crate::rule::samples::edge_value;
use crate::term::{Condition, Floats, Graph, Word};

/// Every opcode that has a formula, at each size that it takes.
fn opcodes() -> impl Iterator<Item = (AluOp, u8)> {
    AluOp::ALL.iter().copied().cartesian_product([32, 8, 16, 64]).filter(|&(op, size)| {
        let operands = || op.info().srcs.iter().chain([&op.info().result]);
        let open =
            operands().filter(|it| it.ty.bit_size.is_none()).map(|it| it.ty.base).collect_vec();
        let is_short = operands().all(|it| it.num_components <= Some(4));
        is_short
            && (size == 32 || !open.is_empty() && (size > 8 || !open.contains(&BaseType::Float)))
    })
}

/// Whether both kinds of value give the same for random sources, which `lift` turns into words.
fn agrees<'g>(
    (op, size): (AluOp, u8),
    rng: &mut Rng,
    mut lift: impl FnMut(Scalar) -> Word<'g>,
) -> Option<Condition<'g>> {
    let (info, mut has_nan) = (op.info(), false);
    let srcs = info.srcs.iter().map(|src| {
        let (size, is_float) = (src.ty.bit_size.unwrap_or(size), src.ty.base == BaseType::Float);
        let values = (0..src.num_components.unwrap_or(1)).map(|_| edge_value(rng, size, is_float));
        values.inspect(|value| has_nan |= is_float && value.is_nan()).collect_vec()
    });
    let srcs = srcs.collect_vec();
    let words = srcs.iter().map(|src| src.iter().map(|&it| lift(it)).collect_vec()).collect_vec();
    let channel = rng.usize(..usize::from(info.result.num_components.unwrap_or(1)));
    let size = info.result.ty.bit_size.unwrap_or(size);
    let found = eval::formula(op, &words.iter().map(Vec::as_slice).collect_vec(), channel, size)?;
    let expected =
        Scalar::compute(op, &srcs.iter().map(Vec::as_slice).collect_vec(), channel, size)?;
    Some(match info.result.ty.base {
        BaseType::Float if expected.is_nan() => found.is_nan(),
        _ if has_nan && op.name().starts_with("pack_half") => true.into(),
        _ => found.unsigned().is_eq(expected.unsigned()),
    })
}

#[test]
fn terms_of_constants_fold_to_the_same() {
    let mut rng = Rng::with_seed(1);
    for case in opcodes().flat_map(|case| [case; 20]) {
        let agrees = agrees(case, &mut rng, Word::from);
        assert!(agrees.is_none_or(|it| it.known() == Some(true)), "{case:?}");
    }
}

/// Exact floats must give the interpreter's result, and abstract ones must allow it.
#[test]
fn a_solver_computes_the_same() {
    let Some(solver) = std::env::var_os("NIR_SOLVER").map(|it| Solver::new(it.into())) else {
        return eprintln!("NIR_SOLVER is not set");
    };
    let mut failures = Vec::new();
    for (case, floats) in opcodes().cartesian_product([Floats::Exact, Floats::Abstract]) {
        let (graph, mut rng) = (Graph::new(floats), Rng::with_seed(case.0 as u64));
        let (mut pinned, mut all_agree) = (Condition::from(true), Condition::from(true));
        for _ in 0..if floats == Floats::Exact { 4 } else { 10 } {
            let pin = |value: Scalar| {
                let input = graph.input(value.bit_size());
                pinned = pinned & input.unsigned().is_eq(value.unsigned());
                input
            };
            all_agree = all_agree & agrees(case, &mut rng, pin).unwrap_or(true.into());
        }
        let deadline = Instant::now() + Duration::from_secs(600);
        let ask = |goal| solver.check(&graph, pinned & goal, deadline, &Cancel::default()).unwrap();
        let holds = match floats {
            Floats::Exact => ask(!all_agree) == Answer::Never,
            _ => graph.is_exact() || matches!(ask(all_agree), Answer::Possible(_)),
        };
        if !holds {
            failures.push((case, floats));
        }
    }
    assert_eq!(failures, []);
}
