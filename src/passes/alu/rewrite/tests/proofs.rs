//! Our own rules before the solver that `NIR_SOLVER` names.

use std::time::Duration;

use itertools::Itertools;
use nir_ir::cancel::Cancel;
use nir_ir::{AluOp, FloatControls, Release};
use nir_prove::Solver;
use nir_prove::rule::{self as mesa, Kind, Opcode, Operation, Prover, Variable, Verdict};

use super::super::demand::Demand;
use super::{APPROXIMATE_FILES, Expr, ExprKind, Rule, all_rules, rule::Literal, show};

fn converted(rule: &Rule, expr: &Expr, excluded: FloatControls) -> mesa::Expr {
    let kind = match expr.kind {
        ExprKind::Literal(Literal::Int(value)) => Kind::Int(value),
        ExprKind::Literal(Literal::Float(value)) => Kind::Float(value.to_bits()),
        ExprKind::Variable { number, constant, component } => {
            if let Some((_, part)) = rule.parts.iter().find(|part| part.0 == number) {
                let mut part = converted(rule, part, excluded);
                if let Kind::Op(operation) = &mut part.kind {
                    operation.component = component;
                }
                return part;
            }
            Kind::Variable(Variable {
                name: rule.variables[number].clone(),
                is_constant: constant == Some(true),
                conditions: Vec::new(),
                swizzle: component.map(|own| vec![own; 16]).unwrap_or_default(),
            })
        }
        ExprKind::Op { op, ref srcs } => Kind::Op(Operation {
            opcode: Opcode::Fixed(op),
            srcs: srcs.iter().map(|src| converted(rule, src, excluded)).collect(),
            excluded,
            imposed: FloatControls::empty(),
            conditions: assumptions(expr, excluded),
            component: None,
        }),
    };
    mesa::Expr { kind, bit_size: expr.bit_size }
}

/// What the rule takes for granted of one instruction, in Mesa's words.
fn assumptions(expr: &Expr, excluded: FloatControls) -> Vec<String> {
    let has_free_zeros = expr.demands.iter().any(|own| matches!(own, Demand::OnlyReadAsFloat(_)));
    // `~` on integers is for targets that compute them as floats.
    let never_wraps = excluded.is_all() && matches!(expr.op(), Some(AluOp::Iadd | AluOp::Imul));
    let all = [(has_free_zeros, "is_only_used_as_float_nsz"), (never_wraps, "no_unsigned_wrap")];
    all.into_iter().filter(|own| own.0).map(|own| own.1.to_owned()).collect()
}

/// The prover has the opcodes of the latest release, so the rules for older ones are left out.
#[test]
fn a_solver_finds_no_rule_wrong_and_proves_most() {
    let Some(solver) = std::env::var_os("NIR_SOLVER").map(|it| Solver::new(it.into())) else {
        return eprintln!("NIR_SOLVER is not set");
    };
    let (cancel, time_limit) = (&Cancel::default(), Duration::from_secs(1));
    let prover = Prover { solver: Some(&solver), time_limit, cancel };
    let current =
        all_rules().into_iter().filter(|own| own.1.section.releases.contains(&Release::LATEST));
    let verdicts = current.map(|(file, rule)| {
        let plain = |expr| converted(&rule, expr, FloatControls::empty());
        let whole = mesa::Rule {
            search: converted(&rule, &rule.pattern, rule.unless),
            replace: plain(&rule.replacement),
            condition: APPROXIMATE_FILES.contains(&&*file).then(|| "options->lower_it".into()),
            guard: rule.condition.as_ref().map(plain),
        };
        (format!("{file}.rules: {}", show(&rule, &rule.pattern)), prover.prove(&whole).unwrap())
    });
    let verdicts = verdicts.collect_vec();
    let counts = verdicts.iter().counts_by(|(_, verdict)| verdict.name());
    println!("{counts:?}");
    let wrong = verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Wrong(_)));
    let wrong = wrong.map(|(rule, verdict)| format!("{rule}: {verdict}")).join("\n");
    assert!(wrong.is_empty(), "{wrong}");
    assert!(10 * counts["proved"] >= 8 * verdicts.len());
}
