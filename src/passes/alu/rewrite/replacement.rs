//! Building the right side of a rule. What is constant is computed instead.
//!
//! Bit sizes flow up from variables and from opcodes of a fixed size, and down from the result to
//! what is still open. All else is 32-bit.

use smallvec::SmallVec;

use super::rule::{Expr, ExprKind, Rule};
use nir_ir::eval::Arithmetic;
use nir_ir::{AluOp, Body, Builder, Constant, DefId, Scalar, Shape, Src, Swizzle};

/// What a variable or a built expression stands for.
#[derive(Clone, Debug)]
pub(super) enum Value {
    Src(Src),
    /// It has no instruction yet. One component stands for any number.
    Const(Constant),
}

/// The variables of a rule, by number.
pub(super) type Values = SmallVec<[Option<Value>; 8]>;

impl Value {
    fn channel(&self, body: &Body, index: u8) -> Option<Scalar> {
        match self {
            Self::Src(src) => body.const_scalar(src.channel(index)),
            Self::Const(values) => values.get(usize::from(index)).or(values.first()).copied(),
        }
    }

    /// One channel, in all of them.
    fn splat(&self, index: u8) -> Self {
        match self {
            Self::Src(src) => Self::Src(src.channel(index).into()),
            Self::Const(values) => {
                Self::Const([*values.get(usize::from(index)).unwrap_or(&values[0])].into())
            }
        }
    }

    fn as_const(&self, body: &Body, width: u8) -> Option<Constant> {
        (0..width).map(|index| self.channel(body, index)).collect()
    }
}

/// What is known about expressions before anything is built.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub body: &'a Body,
    pub arithmetic: &'a Arithmetic,
    pub values: &'a Values,
}

impl Scope<'_> {
    /// Whether an expression on constants is true in every channel.
    pub(super) fn holds(self, condition: &Expr, width: u8) -> bool {
        let result = self.fold(condition, Shape::new(width, 1));
        result.is_some_and(|result| result.iter().all(|value| value.as_bool()))
    }

    fn variable(self, number: usize, component: Option<u8>) -> Option<Value> {
        let value = self.values[number].as_ref()?;
        Some(component.map_or_else(|| value.clone(), |index| value.splat(index)))
    }

    fn bit_size(self, expr: &Expr) -> Option<u8> {
        expr.bit_size.or_else(|| match &expr.kind {
            ExprKind::Literal(_) => None,
            ExprKind::Variable { number, .. } => Some(match self.values[*number].as_ref()? {
                Value::Src(src) => self.body.bit_size(src.def),
                Value::Const(values) => values[0].bit_size(),
            }),
            ExprKind::Op { op, srcs, .. } => {
                op.info().result.ty.bit_size.or_else(|| self.unsized_src_size(*op, srcs))
            }
        })
    }

    fn unsized_src_size(self, op: AluOp, srcs: &[Expr]) -> Option<u8> {
        let open = srcs.iter().zip(&op.info().srcs).filter(|(_, own)| own.ty.bit_size.is_none());
        open.filter_map(|(src, _)| self.bit_size(src)).next()
    }

    /// The shapes of the result and the sources of `op`, where `wanted` is asked of it.
    pub(super) fn shapes(
        self,
        op: AluOp,
        srcs: &[Expr],
        wanted: Shape,
    ) -> (Shape, SmallVec<[Shape; 4]>) {
        let info = op.info();
        let open = self.unsized_src_size(op, srcs);
        let open =
            open.unwrap_or(if info.result.ty.bit_size.is_none() { wanted.bit_size } else { 32 });
        let shape = |operand: &nir_ir::op::AluOperand| {
            let width = operand.num_components.unwrap_or(wanted.num_components);
            Shape::new(width, operand.ty.bit_size.unwrap_or(open))
        };
        (shape(&info.result), info.srcs.iter().map(shape).collect())
    }

    /// The value of an expression, if it is constant.
    pub(super) fn fold(self, expr: &Expr, wanted: Shape) -> Option<Constant> {
        let wanted = Shape { bit_size: expr.bit_size.unwrap_or(wanted.bit_size), ..wanted };
        let value = match &expr.kind {
            ExprKind::Literal(literal) => Value::Const([literal.at(wanted.bit_size)].into()),
            ExprKind::Variable { number, component, .. } => self.variable(*number, *component)?,
            ExprKind::Op { op, srcs, .. } => {
                let (shape, src_shapes) = self.shapes(*op, srcs, wanted);
                let srcs = srcs.iter().zip(src_shapes).map(|(src, shape)| self.fold(src, shape));
                let srcs: SmallVec<[Constant; 4]> = srcs.collect::<Option<_>>()?;
                let srcs: SmallVec<[&[Scalar]; 4]> = srcs.iter().map(Constant::as_slice).collect();
                Value::Const(self.arithmetic.evaluate(*op, shape, &srcs).ok()?)
            }
        };
        value.as_const(self.body, wanted.num_components)
    }
}

pub(super) struct Replacement<'a> {
    pub builder: Builder<'a>,
    pub arithmetic: &'a Arithmetic,
    pub values: Values,
}

impl Replacement<'_> {
    /// The value that replaces an instruction of this shape.
    pub(super) fn build(mut self, rule: &Rule, shape: Shape) -> DefId {
        if shape.num_components == 1 || !rule.is_scalar() {
            return self.build_whole(rule, shape);
        }
        let vectors = std::mem::take(&mut self.values);
        let scalar = |index| {
            let channel = |value: &Value| value.splat(index);
            self.values = vectors.iter().map(|value| value.as_ref().map(channel)).collect();
            self.build_whole(rule, Shape::scalar(shape.bit_size))
        };
        let scalars: SmallVec<[DefId; 4]> = (0..shape.num_components).map(scalar).collect();
        self.builder.vec(scalars)
    }

    fn build_whole(&mut self, rule: &Rule, shape: Shape) -> DefId {
        for (number, part) in &rule.parts {
            self.values[*number] = Some(self.value(part, shape));
        }
        match self.value(&rule.replacement, shape) {
            Value::Const(values) => self.builder.constant(values),
            Value::Src(src) => self.builder.mov(src, shape.num_components),
        }
    }

    fn scope(&self) -> Scope<'_> {
        Scope { body: self.builder.body, arithmetic: self.arithmetic, values: &self.values }
    }

    fn value(&mut self, expr: &Expr, wanted: Shape) -> Value {
        if let ExprKind::Variable { number, component, .. } = expr.kind {
            return self.scope().variable(number, component).expect("the variable is bound");
        }
        if let Some(values) = self.scope().fold(expr, wanted) {
            return Value::Const(values);
        }
        let ExprKind::Op { op, srcs, .. } = &expr.kind else { unreachable!("literals fold") };
        let (shape, src_shapes) = self.scope().shapes(*op, srcs, wanted);
        let srcs: SmallVec<[Src; 4]> =
            srcs.iter().zip(src_shapes).map(|(src, shape)| self.src(src, shape)).collect();
        let inherited = self.builder.float_controls;
        self.builder.float_controls |= expr.controls;
        let def = self.builder.alu_swizzled(*op, srcs, shape.num_components);
        self.builder.float_controls = inherited;
        Value::Src(self.whole(def))
    }

    fn src(&mut self, expr: &Expr, wanted: Shape) -> Src {
        match self.value(expr, wanted) {
            Value::Src(src) => src,
            Value::Const(mut values) => {
                if values.iter().all(|&value| value == values[0]) {
                    values.truncate(1);
                }
                let def = self.builder.constant(values);
                self.whole(def)
            }
        }
    }

    /// A scalar fills every channel.
    fn whole(&self, def: DefId) -> Src {
        let is_scalar = self.builder.body.num_components(def) == 1;
        Src::swizzled(def, if is_scalar { Swizzle::splat(0) } else { Swizzle::IDENTITY })
    }
}
