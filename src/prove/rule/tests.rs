//! Rules of our own. Those that need a solver take the one that `NIR_SOLVER` names.

use std::time::Duration;

use nir_ir::cancel::Cancel;

use super::python::{self, Unread};
use super::{Difference, Prover, Verdict};
use crate::Solver;

fn verdict(text: &str, solver: Option<&Solver>) -> Verdict {
    let rule = python::rule(text).rule.unwrap_or_else(|why| panic!("{text}: {why}"));
    let prover =
        Prover { solver, time_limit: Duration::from_secs(600), cancel: &Cancel::default() };
    prover.prove(&rule).unwrap()
}

#[track_caller]
fn assert_says(text: &str, solver: Option<&Solver>, name: &str, words: &str) {
    let verdict = verdict(text, solver);
    assert!(
        verdict.name() == name && verdict.to_string().contains(words),
        "{text}: {}: {verdict}",
        verdict.name()
    );
}

#[test]
fn samples_tell_the_kind_of_a_difference() {
    use Difference::*;
    for (text, difference) in [
        ("('isub', 'a@32', b), ('isub', b, a)", Ordinary),
        ("('ushr', a, 32), a", BitSize),
        ("('inot', ('flt', 'a@32', b)), ('fge', a, b)", Nan),
        ("('fadd', 'a@32', 0.0), a", ZeroSign),
        ("('fmul(nnan)', 'a@32', 0.0), 0.0", ZeroSign),
        ("('fisfinite', 'a@32(is_a_number)'), True", Infinity),
        (
            "('fadd(nnan,ninf)', ('fadd(nnan,ninf)', 'a@32(is_zero_to_one)', 1.0), -1.0), ('fabs', a)",
            Rounding,
        ),
        ("('f2u32_sat', 'a@32'), ('f2u32', a)", Undefined),
        ("('~fadd', 'a@32', b), ('fmul', a, b)", Ordinary),
        ("('iadd', 'a@32', b), ('iadd', 'a.x', b)", Ordinary),
    ] {
        let Verdict::Wrong(example) = verdict(text, None) else { panic!("{text} is not wrong") };
        assert_eq!(example.difference, difference, "{text}: {example}");
    }
}

#[test]
fn without_a_solver_only_identical_or_small_rules_are_proved() {
    assert_says("('iadd', a, b), ('iadd', b, a)", None, "proved", "at 8, 16, 32 and 64 bits");
    assert_says("('inot', ('ineg', 'a@8')), ('iadd', a, -1)", None, "proved", "all inputs");
    assert_says("('inot', ('ineg', 'a@32')), ('iadd', a, -1)", None, "unknown", "needs a solver");
}

#[test]
fn a_difference_that_may_be_no_fault_is_unknown() {
    for (text, reason) in [
        ("('iabs', 'a@8(is_mine)'), a", "`is_mine` is not known"),
        ("('iabs(is_mine)', 'a@8'), a", "`is_mine` is not known"),
        ("('f2f32', ('f2fmp', a)), a", "precision of `f2fmp`"),
        ("('fsub', 'a@32', b), ('fneg', ('fsub', b, a)), 'x || options->lower_it'", "a lowering"),
        (
            "('fmul', 'a@32', b), ('fmul', b, a), 'nir_is_rounding_mode_rtz(mode, 32)'",
            "not modelled",
        ),
        ("('bcsel', a, b, 0), ('iand', a, b)", "needs `iand` at 32 bits"),
        ("('f2f16', 'a@32'), ('f2f16_rtz', a)", "rounding of `f2f16`"),
        ("('iadd', a, 0), b", "no variable `b`"),
        ("('iadd', 'a@8', 'b@16'), a", "no valid instruction"),
    ] {
        assert_says(text, None, "unknown", reason);
    }
    let negated = "('fsub', 'a@32', b), ('fneg', ('fsub', b, a)), '!(x || options->lower_it)'";
    assert_says(negated, None, "wrong", "zero's sign");
}

#[test]
fn a_solver_decides_every_size() {
    let Some(solver) = std::env::var_os("NIR_SOLVER").map(|it| Solver::new(it.into())) else {
        return eprintln!("NIR_SOLVER is not set");
    };
    for (text, name, words) in [
        ("('inot', ('ineg', a)), ('iadd', a, -1)", "proved", "8, 16, 32 and 64"),
        ("('ieq', ('imul', 'a@32', 0x12345677), 0x1234), False", "wrong", "ordinary"),
        (
            "('udiv', 'a@16', '#b(is_pos_power_of_two)'), ('ushr', a, ('find_lsb', b))",
            "proved",
            "all",
        ),
        ("('fadd(nsz)', a, 0.0), a", "proved", "all inputs"),
        ("('fmul(nsz,nnan)', a, 0.0), 0.0", "proved", "all inputs"),
        ("('fmul', ('fneg', a), b), ('fneg', ('fmul', b, a))", "proved", "all inputs"),
        ("('inot', ('flt(nnan)', a, b)), ('fge', a, b)", "proved", "all inputs"),
        ("('ffloor', ('ffloor', 'a@16')), ('ffloor', a)", "proved", "all inputs"),
        ("('iand(only_lower_8_bits_used)', a, 0xff), a", "proved", "all inputs"),
        ("('ult', ('iadd(no_unsigned_wrap)', a, b), a), False", "proved", "all inputs"),
        ("('~fadd', ('fadd', a, b), c), ('fadd', a, ('fadd', b, c))", "proved", "real numbers"),
        ("('~fadd', a, 0.001), a", "unknown", "no proof for real numbers"),
        ("('ffma_weak', 'a@16', b, c), ('fadd', ('fmul', a, b), c)", "proved", "all inputs"),
        ("('ffma', 'a@16', b, c), ('ffma_weak', a, b, c)", "wrong", "differs"),
        ("('fexp2', ('fneg', ('fneg', a))), ('fexp2', a)", "proved", "all inputs"),
        ("('flt', ('fexp2', 'a@32'), 0.0), False", "unknown", "`fexp2`"),
    ] {
        assert_says(text, Some(&solver), name, words);
    }
}

#[test]
fn only_values_that_are_certain_are_read() {
    let text = "\
a = 'a'
size = 16
half = ('ushr', f'a@{size}', 1 << 0)
rules = [
    (('udiv', a, 2), half),  # read
    (('udiv', a, 2), helper(a)),
    (('udiv', a), a),
    (('udov', a, 1), a),
]
for size in [(('ineg', a), ('inot', a))]:
    rules.append((('ineg', f'a@{size}'), a))
    rules += [(('ineg', a), a, 'true', TestStatus.XFAIL)]
if rules:
    half = a
rules += [(('udiv', a, 2), half)]
rules += [(('iabs', a), a) for a in names]
rules += [(('iabs', a), a)]
";
    let outcome = |written: python::Written| match written.rule {
        Ok(_) if written.is_marked => "marked".into(),
        Ok(_) => "read".into(),
        Err(Unread::Computed) => "computed".into(),
        Err(Unread::Malformed(why)) => why,
    };
    let expected = [
        "read",
        "computed",
        "`udiv` takes 2 sources, not 1",
        "the opcode `udov` is not known; did you mean `udiv`?",
        "computed",
        "marked",
        "computed",
        "computed",
        "read",
    ];
    for saved in [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        format!("\u{feff}{text}"),
    ] {
        assert_eq!(python::rules(&saved).into_iter().map(outcome).collect::<Vec<_>>(), expected);
    }
    assert_eq!(python::rules("pairs = [(('name', 1), 2)]"), []);
}

#[test]
fn huge_and_deep_values_are_passed_over() {
    let doubling =
        format!("x = 'a'\n{}rules = [(('ineg', x), 0)]", "x = ('iadd', x, x)\n".repeat(80));
    let deep = format!("rules = [({}'a'{}, 0)]", "('ineg', ".repeat(5000), ")".repeat(5000));
    for text in [doubling, deep] {
        assert!(python::rules(&text).iter().all(|it| it.rule == Err(Unread::Computed)));
    }
}
