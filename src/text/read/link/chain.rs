//! The variable chains of 18.0 and 18.1, such as `lamps[2 + ssa_3].dir`, as deref instructions.

use itertools::Itertools;
use smallvec::smallvec;

use super::BodyLinker;
use crate::read::statement::{LineSpan, RegisterName, number_of};
use crate::read::token::TokenKind;
use nir_ir::{
    AluOp, DefId, Deref, DerefKind, GlslType, IndexKey, InstrKind, Intrinsic, IntrinsicOp, Shape,
    Src, VarId, VarMode, Variable, limits,
};

const STEP_STARTS: [char; 2] = ['.', '['];

/// How many steps a declared name may seem to hold, as `packed:m[2].xy` holds two.
const MOST_STEPS_IN_NAME: usize = 32;

fn unknown_type() -> GlslType {
    GlslType::from_name("unknown")
}

impl BodyLinker<'_, '_> {
    /// Declares the parameters that an `impl` line names. Each is the address of the caller's
    /// variable, as in later releases.
    pub(super) fn declare_params(&mut self) {
        let map = self.dump.map;
        let params = map.tokens(self.dump.origin()).tuple_windows();
        let params = params.filter(|(_, name)| name.kind == TokenKind::VariableName);
        for (index, (ty, name)) in (0..).zip(params) {
            let (name, ty) = (&map.text[name.span], GlslType::from_name(&map.text[ty.span]));
            let param = Variable::new(name, VarMode::FunctionTemp, ty);
            self.params.insert(self.dump.add_variable(param), index);
        }
    }

    pub(super) fn chain(&mut self, span: &LineSpan) -> DefId {
        let (var, mut rest) = self.root(self.dump.text(span));
        let Variable { mode, ty, .. } = self.dump.out.shader.variables[var].clone();
        let address = self.params.get(&var).copied().map(|index| {
            let load = Intrinsic::new(IntrinsicOp::LoadParam).with(IndexKey::ParamIdx, index);
            self.implied(InstrKind::Intrinsic(load), [], Some(Shape::scalar(32)))
        });
        let cast = DerefKind::Cast { ptr_stride: 0, align_mul: 0, align_offset: 0 };
        let kind = if address.is_some() { cast } else { DerefKind::Var(var) };
        let mut step = Deref::new(kind, smallvec![mode], ty);
        let mut deref = self.deref(&step, address);
        for _ in 0..limits::NESTING {
            let index;
            if let Some((inside, after)) =
                rest.strip_prefix('[').and_then(|open| open.split_once(']'))
            {
                (step.kind, index) = self.array_step(inside, span);
                step.ty = step.ty.indexed().map_or_else(unknown_type, |(element, _)| element);
                rest = after;
            } else if let Some(member) = rest.strip_prefix('.') {
                let (name, after) =
                    member.split_at(member.find(STEP_STARTS).unwrap_or(member.len()));
                (step.kind, step.ty, index, rest) =
                    (DerefKind::Struct(name.into()), unknown_type(), None, after);
            } else {
                break;
            }
            deref = self.deref(&step, [deref].into_iter().chain(index));
        }
        deref
    }

    fn deref(&mut self, deref: &Deref, srcs: impl IntoIterator<Item = DefId>) -> DefId {
        let kind = InstrKind::Deref(Box::new(deref.clone()));
        self.implied(kind, srcs.into_iter().map(Src::from), Some(Shape::scalar(32)))
    }

    /// The longest declared name that the chain starts with, and the steps after it.
    fn root<'t>(&mut self, chain: &'t str) -> (VarId, &'t str) {
        let steps = chain.match_indices(STEP_STARTS).take(MOST_STEPS_IN_NAME);
        let ends = steps.map(|(end, _)| end).chain([chain.len()]).collect_vec();
        let names = &mut self.dump.bindings.variables;
        let declared =
            ends.iter().rev().find_map(|&end| Some((*names.get(&chain[..end])?, &chain[end..])));
        declared.unwrap_or_else(|| {
            let (name, steps) = chain.split_at(ends[0]);
            let undeclared = Variable::new(name, VarMode::Other("unknown".into()), unknown_type());
            let var = self.dump.out.shader.variables.push(undeclared);
            names.insert(name.into(), var);
            (var, steps)
        })
    }

    /// `*`, `2` or `2 + ssa_3`.
    fn array_step(&mut self, inside: &str, span: &LineSpan) -> (DerefKind, Option<DefId>) {
        let Some((base, name)) = inside.split_once('+') else {
            let constant = inside.trim().parse().map(|index| DerefKind::Array(Some(index)));
            return (constant.unwrap_or(DerefKind::ArrayWildcard), None);
        };
        let (base, name) = (base.trim(), name.trim().rsplit(' ').next().unwrap_or_default());
        let mut index = match number_of(name) {
            Some(number) if name.starts_with("ssa_") => self.value(number, self.dump.span(span)),
            Some(number) => self.read_register(&RegisterName {
                number,
                base: 0,
                indirect: None,
                span: span.clone(),
            }),
            None => self.unknown_value(),
        };
        if base != "0" {
            let srcs = [index.into(), self.literal(base, 32).into()];
            index = self.implied(InstrKind::Alu(AluOp::Iadd.into()), srcs, Some(Shape::scalar(32)));
        }
        (DerefKind::Array(None), Some(index))
    }
}
