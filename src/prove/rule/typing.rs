//! The bit sizes at which a rule can match.
//!
//! The pattern's values fall into classes that must have one size. Each choice of a size for every
//! class is an [`Instance`], and decides the sizes of the replacement.

use itertools::Itertools;
use nir_ir::op::AluInfo;
use nir_ir::{AluOp, AluType, BaseType, Release, Scalar};

use super::{Expr, Kind, Opcode, Operation, Rule, Variable};

/// The release whose opcodes rules are read with.
pub(super) const RELEASE: Release = Release::LATEST;

/// The usual one first.
const SIZES: [u8; 5] = [32, 64, 16, 8, 1];

const MOST_INSTANCES: usize = 1024;

/// A rule with a size for everything.
pub(super) struct Instance<'a> {
    pub search: Typed<'a>,
    pub replace: Typed<'a>,
    pub guard: Option<Typed<'a>>,
    pub inputs: Vec<Input<'a>>,
    /// The components of the result that are compared.
    pub lanes: u8,
    /// The size of each class that can have several.
    pub chosen: Vec<u8>,
}

pub(super) enum Typed<'a> {
    Op { op: AluOp, size: u8, srcs: Vec<Typed<'a>>, written: &'a Operation },
    Input(usize, &'a Variable),
    Constant(Scalar),
}

impl Typed<'_> {
    pub(super) fn sized(&self, inputs: &[Input]) -> Expr {
        let (kind, bit_size) = match *self {
            Self::Constant(value) => (Kind::Int(value.as_int()), value.bit_size()),
            Self::Input(number, variable) => {
                (Kind::Variable(variable.clone()), inputs[number].size)
            }
            Self::Op { op, size, ref srcs, written } => {
                let Operation { excluded, imposed, ref conditions, component, .. } = *written;
                let (opcode, conditions) = (Opcode::Fixed(op), conditions.clone());
                let srcs = srcs.iter().map(|src| src.sized(inputs)).collect();
                let operation =
                    Operation { opcode, srcs, excluded, imposed, conditions, component };
                (Kind::Op(operation), size)
            }
        };
        Expr { kind, bit_size: Some(bit_size) }
    }
}

/// A variable of the pattern.
#[derive(Clone)]
pub(super) struct Input<'a> {
    pub name: &'a str,
    pub size: u8,
    pub components: u8,
    pub is_float: bool,
}

pub(super) fn info(op: AluOp) -> &'static AluInfo {
    op.info_in(&(RELEASE..=RELEASE))
}

/// Whether `op` passes this source on as it is.
pub(super) fn moves(op: AluOp, src: usize) -> bool {
    op.is_vec() || op == AluOp::Mov || matches!(op, AluOp::Bcsel | AluOp::B32csel) && src > 0
}

/// Never empty. The one nearest to 32 bits comes first.
pub(super) fn instances(rule: &Rule) -> Result<Vec<Instance<'_>>, String> {
    let mut classes = Classes::default();
    classes.of(&rule.search);
    // As in Mesa, a size on a variable of the replacement holds for the pattern too.
    for expr in rule.replace.nodes() {
        if let Kind::Variable(variable) = &expr.kind {
            let class =
                classes.variables.iter().find(|own| own.0 == variable.name).map(|own| own.1);
            let class = class.ok_or(format!("the pattern has no variable `{}`", variable.name))?;
            classes.allow(class, |size| expr.bit_size.is_none_or(|own| own == size));
        }
    }
    let roots = (0..classes.all.len()).map(|node| classes.root(node)).collect_vec();
    let distinct = roots.iter().copied().unique().collect_vec();
    let choices = distinct.iter().map(|&root| classes.all[root].sizes()).collect_vec();
    if choices.iter().fold(1, |count: usize, it| count.saturating_mul(it.len())) > MOST_INSTANCES {
        return Err(format!("it matches more than {MOST_INSTANCES} choices of bit sizes"));
    }
    let mut instances = Vec::new();
    for sizes in choices.iter().map(|sizes| sizes.iter().copied()).multi_cartesian_product() {
        let size_of = |root| sizes[distinct.iter().position(|own| own == root).unwrap_or(0)];
        let mut typer = Typer { inputs: Vec::new() };
        let Some(search) = typer.pattern(&rule.search, &mut roots.iter().map(size_of)) else {
            continue;
        };
        let chosen =
            sizes.iter().zip(&choices).filter(|it| it.1.len() > 1).map(|it| *it.0).collect();
        instances.push(typer.instance(rule, search, sizes[0], chosen)?);
    }
    instances.sort_by_key(|it| it.chosen.iter().filter(|&&size| size != 32).count());
    if instances.is_empty() { Err("no valid instruction matches it".into()) } else { Ok(instances) }
}

struct Class {
    parent: usize,
    allowed: Vec<u8>,
    /// Whether arithmetic reads or makes it, which NIR does not do on single bits.
    is_number: bool,
    is_boolean: bool,
}

impl Class {
    fn sizes(&self) -> Vec<u8> {
        let is_usual = |size: &u8| match size {
            1 => !self.is_number,
            32 => true,
            _ => !self.is_boolean,
        };
        let usual = self.allowed.iter().copied().filter(is_usual).collect_vec();
        if usual.is_empty() { self.allowed.clone() } else { usual }
    }
}

/// A union-find over the nodes of a pattern, each before its sources.
#[derive(Default)]
struct Classes<'a> {
    all: Vec<Class>,
    variables: Vec<(&'a str, usize)>,
}

impl<'a> Classes<'a> {
    fn root(&self, mut node: usize) -> usize {
        while self.all[node].parent != node {
            node = self.all[node].parent;
        }
        node
    }

    fn class(&mut self, node: usize) -> &mut Class {
        let root = self.root(node);
        &mut self.all[root]
    }

    fn allow(&mut self, node: usize, is_allowed: impl Fn(u8) -> bool) {
        self.class(node).allowed.retain(|&size| is_allowed(size));
    }

    fn unite(&mut self, first: usize, second: usize) {
        let (first, second) = (self.root(first), self.root(second));
        let (kept, merged) = (first.min(second), first.max(second));
        let Class { ref allowed, is_number, is_boolean, .. } = self.all[merged];
        let allowed = allowed.clone();
        self.all[merged].parent = kept;
        self.allow(kept, |size| allowed.contains(&size));
        self.all[kept].is_number |= is_number;
        self.all[kept].is_boolean |= is_boolean;
    }

    fn of(&mut self, expr: &'a Expr) -> usize {
        let node = self.all.len();
        let allowed = SIZES.into();
        self.all.push(Class { parent: node, allowed, is_number: false, is_boolean: false });
        self.allow(node, |size| expr.bit_size.is_none_or(|own| own == size));
        match &expr.kind {
            Kind::Int(_) => {}
            Kind::Float(_) => self.allow(node, |size| size >= 16),
            Kind::Variable(variable) => {
                match self.variables.iter().find(|own| own.0 == variable.name) {
                    Some(&(_, first)) => self.unite(first, node),
                    None => self.variables.push((&variable.name, node)),
                }
            }
            Kind::Op(operation) => self.constrain(node, operation),
        }
        node
    }

    fn constrain(&mut self, node: usize, operation: &'a Operation) {
        let opcode = operation.opcode;
        let Some(op) = SIZES.into_iter().find_map(|size| opcode.at(size)) else {
            return self.allow(node, |_| false);
        };
        let mut result = info(op).result.ty;
        if let Opcode::Conversion(_) = opcode {
            self.allow(node, |size| opcode.at(size).is_some());
            result.bit_size = None;
        }
        let mut open = Vec::new();
        self.has_type(node, result, op, &mut open);
        open.retain(|_| matches!(opcode, Opcode::Fixed(_)));
        for (src, operand) in operation.srcs.iter().zip(&info(op).srcs) {
            let src = self.of(src);
            self.has_type(src, operand.ty, op, &mut open);
        }
        for (&first, &second) in open.iter().tuple_windows() {
            self.unite(first, second);
        }
    }

    /// Adds the node to `open` if the type leaves its size to the instruction.
    fn has_type(&mut self, node: usize, ty: AluType, op: AluOp, open: &mut Vec<usize>) {
        use AluOp::*;
        self.allow(node, |size| fits(ty, size));
        if ty.bit_size.is_none() {
            open.push(node);
            let is_logic = moves(op, 1) || matches!(op, Iand | Ior | Ixor | Inot | Ieq | Ine);
            self.class(node).is_boolean |= ty.base == BaseType::Bool;
            self.class(node).is_number |= ty.base != BaseType::Bool && !is_logic;
        }
    }
}

fn fits(ty: AluType, size: u8) -> bool {
    ty.bit_size.map_or(ty.base != BaseType::Float || size >= 16, |own| own == size)
}

struct Typer<'a> {
    inputs: Vec<Input<'a>>,
}

impl<'a> Typer<'a> {
    /// `None` if a constant of the pattern has no value of its size.
    fn pattern(
        &mut self,
        expr: &'a Expr,
        sizes: &mut impl Iterator<Item = u8>,
    ) -> Option<Typed<'a>> {
        let size = sizes.next()?;
        Some(match &expr.kind {
            &Kind::Int(value) => Typed::Constant(Scalar::from_int(value, size)),
            &Kind::Float(bits) => {
                let value = Scalar::from_float(f64::from_bits(bits), size);
                (value.as_float() == f64::from_bits(bits)).then_some(Typed::Constant(value))?
            }
            Kind::Variable(variable) => {
                if self.number(variable).is_none() {
                    let name = &variable.name;
                    self.inputs.push(Input { name, size, components: 1, is_float: false });
                }
                Typed::Input(self.number(variable)?, variable)
            }
            Kind::Op(written) => {
                let srcs = written.srcs.iter().map(|src| self.pattern(src, sizes));
                let srcs = srcs.collect::<Option<_>>()?;
                Typed::Op { op: written.opcode.at(size)?, size, srcs, written }
            }
        })
    }

    fn number(&self, variable: &Variable) -> Option<usize> {
        self.inputs.iter().position(|input| input.name == variable.name)
    }

    fn instance(
        mut self,
        rule: &'a Rule,
        search: Typed<'a>,
        size: u8,
        chosen: Vec<u8>,
    ) -> Result<Instance<'a>, String> {
        let replace = self.built(&rule.replace, size)?;
        let guard = rule.guard.as_ref().map(|guard| self.built(guard, 1)).transpose()?;
        let fixed_width =
            |expr: &Expr| info(expr.operation()?.opcode.at(size)?).result.num_components;
        let has_swizzle =
            |it: &Expr| matches!(&it.kind, Kind::Variable(own) if !own.swizzle.is_empty());
        // A swizzle in the replacement can be right for a scalar and wrong for a vector.
        let needs_two = rule.replace.nodes().any(has_swizzle)
            && rule.search.nodes().chain(rule.replace.nodes()).all(|it| fixed_width(it).is_none());
        let lanes = fixed_width(&rule.search).unwrap_or(1 + u8::from(needs_two));
        for side in [&search, &replace].into_iter().chain(&guard) {
            self.note_uses(side, lanes, false);
        }
        Ok(Instance { search, replace, guard, inputs: self.inputs, lanes, chosen })
    }

    /// The size that a part of the replacement has wherever it stands.
    fn own_size(&self, expr: &Expr) -> Option<u8> {
        expr.bit_size.or_else(|| match &expr.kind {
            Kind::Variable(variable) => Some(self.inputs[self.number(variable)?].size),
            Kind::Op(operation @ Operation { opcode: Opcode::Fixed(op), .. }) => {
                info(*op).result.ty.bit_size.or_else(|| self.open_size(operation, *op))
            }
            _ => None,
        })
    }

    /// The size of the sources whose type has none.
    fn open_size(&self, operation: &Operation, op: AluOp) -> Option<u8> {
        let srcs = operation.srcs.iter().zip(&info(op).srcs);
        srcs.filter(|it| it.1.ty.bit_size.is_none()).find_map(|it| self.own_size(it.0))
    }

    fn built(&self, expr: &'a Expr, size: u8) -> Result<Typed<'a>, String> {
        let name = match &expr.kind {
            Kind::Op(operation) => format!("`{}`", operation.opcode.name()),
            Kind::Variable(variable) => format!("`{}`", variable.name),
            _ => "a constant".into(),
        };
        let misfit =
            || format!("the replacement needs {name} at {size} bits, which it does not have");
        if self.own_size(expr).is_some_and(|own| own != size) {
            return Err(misfit());
        }
        Ok(match &expr.kind {
            &Kind::Int(value) => Typed::Constant(Scalar::from_int(value, size)),
            Kind::Float(_) if size < 16 => return Err(misfit()),
            &Kind::Float(bits) => Typed::Constant(Scalar::from_float(f64::from_bits(bits), size)),
            Kind::Variable(variable) => {
                let number =
                    self.number(variable).ok_or(format!("the pattern has no variable {name}"))?;
                Typed::Input(number, variable)
            }
            Kind::Op(written) => {
                let op = written.opcode.at(size).filter(|&op| fits(info(op).result.ty, size));
                let op = op.ok_or_else(misfit)?;
                let is_open = info(op).result.ty.bit_size.is_none();
                let open = if is_open { Some(size) } else { self.open_size(written, op) };
                let srcs = written.srcs.iter().zip(&info(op).srcs).map(|(src, operand)| {
                    let size = operand.ty.bit_size.or(open).filter(|&size| fits(operand.ty, size));
                    let invalid = format!("the sources of {name} have no valid bit size");
                    self.built(src, size.ok_or(invalid)?)
                });
                Typed::Op { op, size, srcs: srcs.try_collect()?, written }
            }
        })
    }

    /// Learns how many components each variable needs, and whether it is read as a float.
    fn note_uses(&mut self, typed: &Typed, width: u8, is_float: bool) {
        match typed {
            Typed::Constant(_) => {}
            &Typed::Input(number, variable) => {
                let input = &mut self.inputs[number];
                let swizzled = variable.swizzle.iter().max().map(|last| last + 1);
                input.components = input.components.max(swizzled.unwrap_or(width));
                input.is_float |= is_float;
            }
            Typed::Op { op, srcs, written, .. } => {
                let width = written.component.map_or(width, |component| component + 1);
                for (index, (src, operand)) in srcs.iter().zip(&info(*op).srcs).enumerate() {
                    let is_float =
                        operand.ty.base == BaseType::Float || is_float && moves(*op, index);
                    self.note_uses(src, operand.num_components.unwrap_or(width), is_float);
                }
            }
        }
    }
}
