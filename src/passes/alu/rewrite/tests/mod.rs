//! Every rule of every file in `rules/` is applied, at each bit size and vector width, to instructions
//! whose sources are not constant. The code before and after must compute the same from edge and
//! random values, but for the freedoms that the rule says it takes.

mod proofs;
mod typing;

use std::path::Path;

use cranelift_entity::SecondaryMap;
use fastrand::Rng;
use itertools::Itertools;

use self::typing::Typed;
use super::matcher;
use super::replacement::{Replacement, Scope, Value, Values};
use super::rule::{self, Expr, ExprKind, Rule};
use crate::alu::{algebraic, frexp, int64};
use crate::opt::is_per_component;
use nir_ir::eval::Arithmetic;
use nir_ir::{
    AluOp, BaseType, Body, Builder, Constant, Cursor, DefId, FloatControls, FloatMode, FloatModes,
    Origin, Release, Scalar, Shape, Src, Swizzle,
};

/// The widest comes again, since it tries the most values.
const WIDTHS: [u8; 9] = [1, 2, 3, 4, 5, 8, 16, 16, 16];

/// Their rules stand in for an opcode that the target lacks, and may only approximate it on floats.
const APPROXIMATE_FILES: [&str; 3] = ["frexp", "lower", "tgsi"];

/// Each rule with the name of its file.
fn all_rules() -> Vec<(String, Rule)> {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("alu/rules").read_dir().unwrap();
    let read = |path: &Path| {
        let text = std::fs::read_to_string(path).unwrap();
        let sections = text.lines().filter(|line| line.starts_with('['));
        let options = sections.flat_map(|line| line.split(['[', ']', ' ', '!'])).unique();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        rule::parse(&text, &options.collect_vec()).into_iter().map(move |rule| (name.clone(), rule))
    };
    files.map(|entry| entry.unwrap().path()).sorted().flat_map(|path| read(&path)).collect()
}

#[test]
fn no_rule_is_outside_the_folder() {
    let tables = [&algebraic::EARLY, &algebraic::LATE, &frexp::RULES, &int64::RULES];
    let in_use = tables.iter().flat_map(|table| &table.by_opcode).flatten();
    assert_eq!(in_use.count(), all_rules().len());
}

#[test]
fn a_release_that_has_a_pattern_has_its_replacement() {
    for ((_, rule), release) in all_rules().iter().cartesian_product(Release::EXACT) {
        let exists = |expr: &Expr| expr.op().is_none_or(|op| op.exists_in(release));
        if rule.section.releases.contains(&release) && rule.pattern.nodes().into_iter().all(exists)
        {
            assert!(rule.built().all(exists), "{} in {release}", show(rule, &rule.pattern));
        }
    }
}

#[test]
fn every_rule_holds() {
    let failures = all_rules().into_iter().filter_map(|(file, rule)| {
        let why = check(&rule, APPROXIMATE_FILES.contains(&file.as_str())).err()?;
        Some(format!("{file}.rules: {}: {why}", show(&rule, &rule.pattern)))
    });
    let failures = failures.collect_vec();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn wrong_rules_are_found() {
    for text in [
        "fadd(a, 0.0) -> a",
        "fmul(a, 0.0) -> 0.0 unless sz+inf",
        "inot(flt(a, b)) -> fge(a, b) unless inf",
        "ushr(a, 32) -> a",
        "iadd(a, b) -> iadd(a.x, b)",
        "imul(a, #b) -> a when ult(b, 0)",
    ] {
        assert!(check(&rule::parse(text, &[])[0], false).is_err(), "{text}");
    }
}

fn check(rule: &Rule, may_approximate: bool) -> Result<(), String> {
    let typings = Typed::all(&rule.pattern);
    if typings.is_empty() {
        return Err("no valid instruction matches".into());
    }
    let flushing = FloatModes([FloatMode { flushes_denorms: true, ..FloatMode::default() }; 3]);
    let plain = Release::EXACT.map(|release| (release, FloatModes::default()));
    // Older releases leave it open whether sources are flushed.
    let flushing = (!rule.changes_flush()).then_some((Release::LATEST, flushing));
    let settings = plain.into_iter().chain(flushing);
    let mut settings = settings.filter(|own| rule.section.releases.contains(&own.0)).cycle();
    let mut rng = Rng::with_seed(1);
    for (typed, width) in typings.iter().cartesian_product(WIDTHS.repeat(2)) {
        let (release, modes) = settings.next().ok_or("no release has it")?;
        let trial = Trial::new(rule, typed, Arithmetic::new(release, modes), may_approximate);
        let place = |why| format!("{}x{width} in {release}: {why}", typed.size);
        trial.run(width, &mut rng).map_err(place)?;
    }
    Ok(())
}

struct Trial<'a> {
    rule: &'a Rule,
    typed: &'a Typed<'a>,
    arithmetic: Arithmetic,
    /// Each variable of the pattern.
    types: Vec<(BaseType, u8)>,
    has_floats: bool,
    /// Values stay clear of overflow, zero, NaN and denormals, and results need only be close.
    is_tame: bool,
}

impl<'a> Trial<'a> {
    fn new(rule: &'a Rule, typed: &'a Typed, arithmetic: Arithmetic, approximates: bool) -> Self {
        let mentions = typed.variables().into_iter();
        let mentions = mentions.sorted_by_key(|own| (own.0, own.1 != BaseType::Float));
        let types = mentions.dedup_by(|a, b| a.0 == b.0).map(|own| (own.1, own.2)).collect_vec();
        let has_floats = types.iter().any(|own| own.0 == BaseType::Float)
            || rule.opcode().info().result.ty.base == BaseType::Float;
        let is_tame = rule.unless.intersects(FloatControls::EXACT) || approximates && has_floats;
        Self { rule, typed, arithmetic, types, has_floats, is_tame }
    }

    fn run(&self, width: u8, rng: &mut Rng) -> Result<(), String> {
        let channels: Vec<_> = (0..width.max(4)).map(|_| self.inputs(rng)).try_collect()?;
        let (mut body, mut known) = (Body::new(), SecondaryMap::<DefId, Constant>::new());
        let start = Cursor::BlockStart(body.start_block());
        let mut builder = Builder::new(&mut body, start, Origin::NONE);
        // Values lie backwards in their vectors, so that a lost swizzle shows.
        let backwards: Swizzle = (0..channels.len() as u8).rev().collect();
        let variable = |number: usize| {
            let values: Constant = channels.iter().rev().map(|inputs| inputs[number]).collect();
            let def = match self.must_be_constant(number) {
                true => builder.constant(values.clone()),
                false => builder.undef(Shape::new(values.len() as u8, values[0].bit_size())),
            };
            known[def] = values;
            Src::swizzled(def, backwards)
        };
        let variables = (0..self.types.len()).map(variable).collect_vec();
        let root = self.typed.build(&mut builder, &variables, width).def;
        // For a pattern that asks for one use, or for one as a float.
        let has_demands = !self.rule.pattern.demands.is_empty();
        builder.alu(if has_demands && self.has_floats { AluOp::Fneg } else { AluOp::Mov }, [root]);
        let matched = body.instrs().collect_vec();

        let Some(found) = matcher::find(&body, root, self.rule, &self.arithmetic) else {
            let mut ops = self.rule.pattern.nodes().into_iter().skip(1).filter_map(Expr::op);
            let is_too_wide = width > 1 && !ops.all(is_per_component);
            return if is_too_wide { Ok(()) } else { Err("it does not match".into()) };
        };
        let (shape, builder) = (body.shape(root), Builder::after(&mut body, root));
        let replacement =
            Replacement { builder, arithmetic: &self.arithmetic, values: found.values };
        let result = replacement.build(self.rule, shape);
        if body.shape(result) != shape {
            return Err(format!("it gives {}", body.shape(result)));
        }
        for instr in body.instrs().filter(|&instr| !body[instr].is_undef()) {
            let read = |def: DefId, index: u8| known[def].get(usize::from(index)).copied();
            let computed = || self.arithmetic.evaluate_instr(&body[instr], read);
            let value = body[instr].as_const().cloned().or_else(computed);
            known[instr] = value.ok_or("it reads past the end of a vector")?;
        }
        for (channel, (&expected, &actual)) in known[root].iter().zip(&known[result]).enumerate() {
            let is_undefined =
                |&instr: &DefId| self.is_undefined(&body, instr, channel as u8, &known);
            if !self.agree(expected, actual) && !matched.iter().any(is_undefined) {
                let inputs = channels[channel].iter().map(|value| value.as_uint()).collect_vec();
                let (expected, actual) = (expected.as_uint(), actual.as_uint());
                return Err(format!("{inputs:x?} gives {actual:x}, not {expected:x}"));
            }
        }
        Ok(())
    }

    fn must_be_constant(&self, wanted: usize) -> bool {
        let mentions = |expr: &Expr, any_mention: bool| {
            expr.nodes().iter().any(|node| match node.kind {
                ExprKind::Variable { number, constant, .. } => {
                    number == wanted && (constant == Some(true) || any_mention)
                }
                _ => false,
            })
        };
        mentions(&self.rule.pattern, false)
            || self.rule.condition.iter().any(|it| mentions(it, true))
    }

    /// A value for each variable, such that the rule's condition holds.
    fn inputs(&self, rng: &mut Rng) -> Result<Vec<Scalar>, String> {
        let body = Body::new();
        let holds = |inputs: &Vec<Scalar>| {
            let values: Values = inputs.iter().map(|&it| Some(Value::Const([it].into()))).collect();
            let scope = Scope { body: &body, arithmetic: &self.arithmetic, values: &values };
            self.rule.condition.as_ref().is_none_or(|condition| scope.holds(condition, 1))
        };
        let inputs = |_| self.types.iter().map(|&ty| sample(rng, ty, self.is_tame)).collect();
        (0..5000).map(inputs).find(holds).ok_or_else(|| "nothing meets its condition".into())
    }

    /// Whether an infinity or NaN that the rule need not preserve goes in or out of `instr`.
    fn is_undefined(
        &self,
        body: &Body,
        instr: DefId,
        channel: u8,
        known: &SecondaryMap<DefId, Constant>,
    ) -> bool {
        let Some(op) = body[instr].alu_op() else { return false };
        let srcs = body[instr].srcs().iter().copied().zip(&op.info().srcs);
        let operands = srcs.chain([(instr.into(), &op.info().result)]);
        operands.filter(|own| own.1.ty.base == BaseType::Float).any(|(src, operand)| {
            let read = operand.num_components.map_or(channel..channel + 1, |width| 0..width);
            let values = read.filter_map(|at| known[src.def].get(usize::from(src.swizzle.get(at))));
            values.map(|value| value.as_float()).any(|value| {
                value.is_nan() && self.rule.unless.contains(FloatControls::PRESERVE_NAN)
                    || value.is_infinite() && self.rule.unless.contains(FloatControls::PRESERVE_INF)
            })
        })
    }

    fn agree(&self, expected: Scalar, actual: Scalar) -> bool {
        let (a, b) = (expected.as_float(), actual.as_float());
        let tolerance = if expected.bit_size() == 16 { 0.05 } else { 0.002 };
        let is_close = !a.is_finite() || (a - b).abs() <= tolerance * a.abs().max(1.0);
        let base = self.rule.opcode().info().result.ty.base;
        let selects = self.rule.opcode().name().contains("csel") && expected.bit_size() >= 16;
        let is_float = base == BaseType::Float || self.has_floats && selects;
        expected == actual
            || is_float && a.is_nan() && b.is_nan()
            || is_float && a == b && self.rule.unless.contains(FloatControls::PRESERVE_SIGNED_ZERO)
            || is_float && self.is_tame && is_close
    }
}

fn sample(rng: &mut Rng, (base, size): (BaseType, u8), is_tame: bool) -> Scalar {
    const INF: f64 = f64::INFINITY;
    const FLOATS: [f64; 12] =
        [0.0, -0.0, 0.0, -0.0, 1.0, -1.0, 0.5, 2.0, INF, -INF, -1e30, f64::NAN];
    let bit = 1u64 << rng.u8(..size);
    match (base, is_tame, rng.u8(..8)) {
        (BaseType::Bool, ..) => Scalar::from_bool(rng.bool(), size),
        (BaseType::Float, false, 0..5) => Scalar::from_float(FLOATS[rng.usize(..12)], size),
        (BaseType::Float, false, 5) => Scalar::from_uint(bit, size),
        (BaseType::Float, ..) => {
            let magnitude = (f64::from(rng.u8(1..24)) + 0.25) / 8.0;
            Scalar::from_float(if rng.bool() { magnitude } else { -magnitude }, size)
        }
        (_, true, _) => Scalar::from_int(rng.i64(1..7), size),
        (_, _, 0 | 1) => Scalar::from_int(rng.i64(-2..34), size),
        (_, _, 2) => Scalar::from_int(rng.i64(-1..4), size),
        (_, _, 3) => Scalar::from_uint(bit, size),
        (_, _, 4 | 5) => Scalar::from_uint([bit - 1, bit.wrapping_neg()][rng.usize(..2)], size),
        _ => Scalar::from_uint(rng.u64(..), size),
    }
}

fn show(rule: &Rule, expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Op { op, srcs, .. } => {
            format!("{op}({})", srcs.iter().map(|src| show(rule, src)).join(", "))
        }
        ExprKind::Variable { number, .. } => rule.variables[*number].clone(),
        ExprKind::Literal(literal) => format!("{literal:?}"),
    }
}
