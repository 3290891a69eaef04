//! `nir_lower_locals_to_regs`: local variables become registers.
//!
//! Each struct member has its own register, and all the array steps on the way to it are flattened
//! into one index. An access past the end reads zero or writes nothing. A variable stays if it has
//! an initializer or any use but a load or store of whole vectors.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::io::address::build_index;
use crate::{Action, Pass};
use nir_ir::limits;
use nir_ir::{
    AluOp, ArrayIndex, Body, Builder, DefId, Deref, DerefKind, InstrId, IntrinsicOp, RegDecl,
    Scalar, Shader, Shape, VarId, VarMode, Variables,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_locals_to_regs",
    summary: "Turns local variables into registers, and their arrays into register arrays.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(lower_locals_to_regs(shader, false))),
};

/// With `float_indices`, integers have become floats, and so must the arithmetic on indices.
pub fn lower_locals_to_regs(shader: &mut Shader, float_indices: bool) -> bool {
    let has_one_body = shader.bodies().count() == 1;
    shader.transform_with_variables(|body, variables| {
        let kept = kept_variables(body, variables);
        let mut registers = FxHashMap::default();
        body.rewrite_instrs(|body, instr| {
            let is_lowered = |access: &Access| {
                let var = &variables[access.var];
                let is_local =
                    var.mode == VarMode::FunctionTemp || var.mode.is_temp() && has_one_body;
                is_local && var.initializer.is_none() && !kept.contains(&access.var)
            };
            let Some(access) = Access::of(body, instr).filter(is_lowered) else { return false };
            let mut builder = Builder::before(body, instr);
            let key = (access.var, access.members.clone());
            let reg = *registers.entry(key).or_insert_with(|| builder.decl_reg(access.decl));
            access.lower(builder, instr, reg, float_indices);
            true
        })
    })
}

fn kept_variables(body: &Body, variables: &Variables) -> FxHashSet<VarId> {
    let is_step = |deref: &Deref| !matches!(deref.kind, DerefKind::Cast { .. });
    let others = body.instrs().filter(|&instr| !body[instr].as_deref().is_some_and(is_step));
    others
        .flat_map(|instr| body[instr].srcs().iter().map(move |src| (instr, src.def)))
        .filter_map(|(instr, src)| Some((instr, body.deref_var(src)?)))
        .filter(|&(instr, var)| variables[var].mode.is_temp() && Access::of(body, instr).is_none())
        .map(|(_, var)| var)
        .collect()
}

struct Access {
    var: VarId,
    members: Vec<SmolStr>,
    /// Each index with the length of its array, outermost first.
    steps: Vec<(ArrayIndex, u32)>,
    decl: RegDecl,
}

impl Access {
    fn of(body: &Body, instr: InstrId) -> Option<Self> {
        let shape = match body[instr].intrinsic_op()? {
            IntrinsicOp::LoadDeref => body.shape(instr),
            IntrinsicOp::StoreDeref => body.shape(body[instr].src(1)),
            _ => return None,
        };
        let deref = body[instr].src(0);
        let (mut members, mut steps) = (Vec::new(), Vec::new());
        for pair in body.deref_path(deref).windows(2) {
            let outer = &body[pair[0]].as_deref()?.ty;
            match &body[pair[1]].as_deref()?.kind {
                DerefKind::Struct(member) => members.push(member.clone()),
                DerefKind::Array(_) if outer.shape().is_none() => {
                    steps.push((body.deref_index(pair[1])?, outer.indexed()?.1));
                }
                _ => return None,
            }
        }
        let length = steps.iter().try_fold(1u32, |total, step| total.checked_mul(step.1))?;
        let decl =
            RegDecl { num_array_elems: if length > 1 { length } else { 0 }, ..RegDecl::new(shape) };
        let var = body.deref_var(deref)?;
        (1..=limits::ARRAY_ELEMENTS).contains(&length).then_some(Self { var, members, steps, decl })
    }

    /// The constant part of the element's number, and the rest.
    fn element(&self, builder: &mut Builder, floats: bool) -> (i64, Option<DefId>) {
        let (mut base, mut indirect, mut stride) = (0i64, None, 1i64);
        for &(index, length) in self.steps.iter().rev().filter(|step| step.1 > 1) {
            match index {
                ArrayIndex::Const(index) => {
                    let is_float = floats && index >= 1f32.to_bits().into();
                    let index = if is_float { f32::from_bits(index as u32) as i64 } else { index };
                    base = base.saturating_add(index.saturating_mul(stride));
                }
                ArrayIndex::Dynamic(index) => {
                    let term = scaled(builder, index, stride, floats);
                    let add = if floats { AluOp::Fadd } else { AluOp::Iadd };
                    indirect = Some(indirect.map_or(term, |sum| builder.alu(add, [term, sum])));
                }
            }
            stride *= i64::from(length);
        }
        (base, indirect)
    }

    fn lower(&self, mut builder: Builder, instr: InstrId, reg: DefId, floats: bool) {
        let (base, indirect) = self.element(&mut builder, floats);
        let in_range = (0..self.decl.num_array_elems.max(1).into()).contains(&base);
        let Shape { num_components, bit_size } = self.decl.shape;
        match builder.body[instr].as_intrinsic().and_then(|store| store.write_mask()) {
            Some(mask) if in_range => {
                builder.store_reg_element(reg, base, indirect, builder.body[instr].src(1), mask);
            }
            Some(_) => {}
            None => {
                let value = match in_range {
                    true => builder.load_reg_element(reg, base, indirect),
                    false => builder
                        .constant(vec![Scalar::from_uint(0, bit_size); num_components.into()]),
                };
                builder.body.replace_uses(instr, value);
            }
        }
        builder.body.remove(instr);
    }
}

fn scaled(builder: &mut Builder, index: DefId, stride: i64, floats: bool) -> DefId {
    let index = build_index(builder, ArrayIndex::Dynamic(index));
    match (stride, floats) {
        (1, _) => index,
        (_, false) => builder.alu_imm(AluOp::Imul, index, stride),
        (_, true) => {
            let stride = builder.float(stride as f64, 32);
            builder.alu(AluOp::Fmul, [index, stride])
        }
    }
}
