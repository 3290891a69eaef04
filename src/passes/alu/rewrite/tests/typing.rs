//! Every way to give a pattern bit sizes, and instructions that match it.

use itertools::Itertools;

use crate::alu::rewrite::rule::{Expr, ExprKind};
use nir_ir::{AluOp, BaseType, Builder, Src, Swizzle};

const SIZES: [u8; 5] = [1, 8, 16, 32, 64];

#[derive(Clone)]
pub(super) struct Typed<'a> {
    expr: &'a Expr,
    base: BaseType,
    pub size: u8,
    srcs: Vec<Typed<'a>>,
}

impl<'a> Typed<'a> {
    /// Those that are valid NIR.
    pub(super) fn all(pattern: &'a Expr) -> Vec<Self> {
        let all = SIZES.into_iter().flat_map(|size| Self::at(pattern, BaseType::Uint, size));
        let is_consistent = |typed: &Self| {
            let sizes = typed.variables().into_iter().map(|(number, _, size)| (number, size));
            sizes.unique().map(|(number, _)| number).all_unique()
        };
        all.filter(is_consistent).collect()
    }

    fn at(expr: &'a Expr, base: BaseType, size: u8) -> Vec<Self> {
        if expr.bit_size.is_some_and(|own| own != size) || !has_size(base, size) {
            return Vec::new();
        }
        let ExprKind::Op { op, srcs, .. } = &expr.kind else {
            return vec![Self { expr, base, size, srcs: Vec::new() }];
        };
        let (info, result) = (op.info(), op.info().result.ty);
        if result.bit_size.is_some_and(|own| own != size) || !has_size(result.base, size) {
            return Vec::new();
        }
        let is_free =
            result.bit_size.is_some() && info.srcs.iter().any(|it| it.ty.bit_size.is_none());
        let open_sizes = if is_free { SIZES.to_vec() } else { vec![size] };
        let has_open_size = is_free || result.bit_size.is_none();
        let with_open_size = |open| {
            let srcs = srcs.iter().zip(&info.srcs).map(|(src, operand)| {
                Self::at(src, operand.ty.base, operand.ty.bit_size.unwrap_or(open))
            });
            srcs.multi_cartesian_product().map(move |srcs| Self { expr, base, size, srcs })
        };
        let valid = |&open: &u8| open > 1 || !has_open_size || takes_bools(*op);
        open_sizes.into_iter().filter(valid).flat_map(with_open_size).collect()
    }

    /// Each mention of a variable, with its type and bit size.
    pub(super) fn variables(&self) -> Vec<(usize, BaseType, u8)> {
        match self.expr.kind {
            ExprKind::Variable { number, .. } => vec![(number, self.base, self.size)],
            _ => self.srcs.iter().flat_map(Self::variables).collect(),
        }
    }

    /// Builds the expression for `width` channels.
    pub(super) fn build(&self, builder: &mut Builder, variables: &[Src], width: u8) -> Src {
        let def = match self.expr.kind {
            ExprKind::Variable { number, .. } => return variables[number],
            ExprKind::Literal(literal) => builder.constant([literal.at(self.size)]),
            ExprKind::Op { op, .. } => {
                let srcs = self.srcs.iter().zip(&op.info().srcs).map(|(src, operand)| {
                    src.build(builder, variables, operand.num_components.unwrap_or(width))
                });
                let srcs = srcs.collect_vec();
                builder.alu_swizzled(op, srcs, width)
            }
        };
        let own_width = builder.body.num_components(def);
        Src::swizzled(def, (0..width).map(|channel| channel % own_width).collect::<Swizzle>())
    }
}

fn has_size(base: BaseType, size: u8) -> bool {
    match base {
        BaseType::Float => size >= 16,
        BaseType::Bool => matches!(size, 1 | 32),
        _ => true,
    }
}

fn takes_bools(op: AluOp) -> bool {
    use AluOp::*;
    op.info().srcs[0].ty.base == BaseType::Bool
        || matches!(op, Iand | Ior | Ixor | Inot | Ieq | Ine)
}
