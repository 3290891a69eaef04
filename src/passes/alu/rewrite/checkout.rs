//! The rules of the user's own Mesa checkout, in place of ours.
//!
//! Each becomes one rule of a table for every choice of bit sizes that it can match.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use nir_ir::eval::Arithmetic;
use nir_ir::{AluOp, BaseType, Body, FloatControls, InstrId, Shader};
use nir_prove::rule::{self as mesa, Kind, python};
use nir_settings::Settings;
use rustc_hash::FxHashMap;

use super::demand::Demand;
use super::rule::{Expr, ExprKind, Literal, Rule, Section};
use super::{Table, condition};

type Reader = fn(&Path) -> Result<Arc<CheckoutRules>, String>;

static READER: OnceLock<Reader> = OnceLock::new();

/// Getting the rules takes running the checkout's Python, which is for a program to do, and not a library.
pub fn read_checkouts_with(reader: Reader) {
    READER.get_or_init(|| reader);
}

/// A rule as a checkout has it.
#[derive(Clone, Debug)]
pub struct WrittenRule {
    pub pass: String,
    /// Its file and line, such as `nir_opt_algebraic.py:120`.
    pub place: String,
    /// In Python.
    pub text: String,
    /// The C expression that enables it. Reading the text fills it in.
    pub condition: Option<String>,
}

/// All the rules of a checkout.
#[derive(Debug)]
pub struct CheckoutRules {
    written: Vec<WrittenRule>,
    /// By the name of a pass.
    tables: FxHashMap<String, Table>,
}

impl CheckoutRules {
    /// `None` unless `mesa.source` is set.
    pub fn of(settings: &Settings) -> Option<Result<Arc<Self>, String>> {
        Some(READER.get()?(settings.mesa.source.as_ref()?))
    }

    /// A rule is left out if it has an opcode that we lack, or a swizzle of several components.
    pub fn new(mut written: Vec<WrittenRule>) -> Self {
        let mut passes = FxHashMap::<String, Vec<Rule>>::default();
        for (number, own) in written.iter_mut().enumerate() {
            let rules = passes.entry(own.pass.clone()).or_default();
            let Ok(rule) = python::rule(&own.text).rule else { continue };
            rules.extend(
                rule.at_each_size().iter().flatten().filter_map(|sides| converted(sides, number)),
            );
            own.condition = rule.condition;
        }
        let tables = passes.into_iter().map(|(pass, rules)| (pass, Table::of(rules))).collect();
        Self { written, tables }
    }

    /// `None` if the checkout has no such pass.
    pub(crate) fn run(
        &self,
        pass: &str,
        shader: &mut Shader,
        is_set: &dyn Fn(&str) -> bool,
    ) -> Option<bool> {
        let enabled = self
            .written
            .iter()
            .map(|own| own.pass == pass && own.applies(shader, is_set))
            .collect_vec();
        Some(self.tables.get(pass)?.run_where(shader, &|rule| enabled[rule.written]))
    }

    /// The rules of a pass that match an instruction under some options, in the order in which they are
    /// tried, each with the opcodes that it makes.
    pub fn matching(
        &self,
        pass: &str,
        shader: &Shader,
        body: &Body,
        instr: InstrId,
    ) -> Vec<(&WrittenRule, Vec<AluOp>)> {
        let arithmetic = Arithmetic::of(shader);
        let tables = self.tables.get(pass).into_iter();
        let found = tables.flat_map(|table| table.matches(body, instr, &|_| true, &arithmetic));
        found
            .map(|(rule, _)| {
                (&self.written[rule.written], rule.built().filter_map(Expr::op).collect())
            })
            .collect()
    }
}

impl WrittenRule {
    /// Whether its condition holds when just the options of `is_set` are on.
    pub fn applies(&self, shader: &Shader, is_set: &dyn Fn(&str) -> bool) -> bool {
        self.condition
            .as_ref()
            .is_none_or(|own| condition::holds(own, shader, is_set) == Some(true))
    }
}

fn converted([search, replace]: &[mesa::Expr; 2], written: usize) -> Option<Rule> {
    search.operation()?;
    let mut variables = Vec::new();
    let pattern = expr(search, BaseType::Uint, true, &mut variables)?;
    let replacement = expr(replace, BaseType::Uint, false, &mut variables)?;
    let (section, unless) = (Section::parse("", &[])?, FloatControls::empty());
    Some(Rule {
        section,
        unless,
        pattern,
        replacement,
        condition: None,
        parts: Vec::new(),
        variables,
        written,
    })
}

/// `base` is the type as which it is read.
fn expr(
    from: &mesa::Expr,
    base: BaseType,
    is_pattern: bool,
    variables: &mut Vec<String>,
) -> Option<Expr> {
    let (mut controls, mut conditions) = (FloatControls::empty(), &[][..]);
    let kind = match &from.kind {
        &Kind::Int(value) => ExprKind::Literal(Literal::Int(value)),
        &Kind::Float(bits) => ExprKind::Literal(Literal::Float(f64::from_bits(bits))),
        Kind::Variable(variable) => {
            let known = variables.iter().position(|own| *own == variable.name);
            variables.extend(known.is_none().then(|| variable.name.clone()));
            let component = variable.swizzle.iter().copied().dedup().at_most_one().ok()?;
            conditions = &variable.conditions;
            let (number, constant) =
                (known.unwrap_or(variables.len() - 1), variable.is_constant.then_some(true));
            ExprKind::Variable { number, constant, component }
        }
        Kind::Op(operation) => {
            let op =
                operation.opcode.at(from.bit_size?).filter(|_| operation.component.is_none())?;
            let srcs = operation.srcs.iter().zip(&op.info().srcs);
            let srcs = srcs.map(|(src, operand)| expr(src, operand.ty.base, is_pattern, variables));
            controls = if is_pattern { operation.excluded } else { operation.imposed };
            conditions = &operation.conditions;
            ExprKind::Op { op, srcs: srcs.collect::<Option<_>>()? }
        }
    };
    let demands = conditions.iter().map(|name| Demand::of_helper(name, base)).collect();
    Some(Expr { kind, bit_size: from.bit_size, demands, controls })
}
