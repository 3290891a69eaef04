//! `nir_split_64bit_vec3_and_vec4`: splits phis and local variables of three or four 64-bit
//! components into one for `xy` and one for the rest.
//!
//! A matrix becomes two arrays, so that each deref keeps its steps. A variable that escapes, is
//! copied, or is accessed by component stays whole.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

use super::lower_64bit_to_vec2::is_wide;
use crate::vars::escape::escaping_variables;
use crate::vars::path::{self, Access, Path};
use crate::vars::vector;
use crate::{Action, Pass};
use nir_ir::{
    BlockId, Body, Builder, ComponentMask, Cursor, DefId, Element, GlslType, InstrId, Shader,
    Shape, VarId, Variable, Variables,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_split_64bit_vec3_and_vec4",
    summary: "Splits 64-bit phis and local variables of three or four components in two.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(split_64bit_vec3_and_vec4(shader))),
};

pub fn split_64bit_vec3_and_vec4(shader: &mut Shader) -> bool {
    shader.transform_with_variables(|body, variables| {
        let halves = split_variables(body, variables);
        let split_accesses = !halves.is_empty()
            && body.rewrite_instrs(|body, instr| {
                split_access(body, variables, &halves, instr).is_some()
            });
        let blocks: Vec<BlockId> = body.blocks().collect();
        blocks
            .into_iter()
            .fold(split_accesses, |progress, block| split_phis(body, block) | progress)
    })
}

fn split_phis(body: &mut Body, block: BlockId) -> bool {
    let wide: Vec<InstrId> = body.phis(block).filter(|&phi| is_wide(body.shape(phi))).collect();
    let halves: Vec<[DefId; 2]> = wide.iter().map(|&phi| half_phis(body, phi)).collect();
    let mut cursor = body.after_phis(block);
    for (&phi, halves) in wide.iter().zip(halves) {
        let origin = body[phi].origin;
        let whole = vector::concatenate(&mut Builder::new(body, cursor, origin), &halves);
        body.replace(phi, whole);
        cursor = Cursor::After(whole);
    }
    !wide.is_empty()
}

fn half_phis(body: &mut Body, phi: InstrId) -> [DefId; 2] {
    let (origin, srcs): (_, Vec<_>) = (body[phi].origin, body[phi].phi_srcs().collect());
    [0..2, 2..body.num_components(phi)].map(|components| {
        let half_of = |&(pred, def)| {
            let cursor = body.before_jump(pred);
            (pred, Builder::new(body, cursor, origin).swizzle(def, components.clone()))
        };
        let srcs: Vec<_> = srcs.iter().map(half_of).collect();
        Builder::new(body, Cursor::Before(phi), origin)
            .phi(Shape::new(components.len() as u8, 64), srcs)
    })
}

/// Declares the halves of each variable that can be split.
fn split_variables(body: &mut Body, variables: &mut Variables) -> FxHashMap<VarId, [VarId; 2]> {
    let is_candidate = |var: &VarId| {
        variables[*var].initializer.is_none() && half_types(&variables[*var].ty).is_some()
    };
    let mut candidates: Vec<VarId> = body.locals.iter().copied().filter(is_candidate).collect();
    if candidates.is_empty() {
        return FxHashMap::default();
    }
    let (mut accessed, mut whole) = (FxHashSet::default(), escaping_variables(body));
    for access in body.instrs().filter_map(|instr| Access::of(body, instr)) {
        for deref in access.derefs() {
            let is_vector =
                path::deref_type(body, deref).and_then(GlslType::shape).is_some_and(is_wide);
            let splits = is_vector && !matches!(access, Access::Copy { .. });
            (if splits { &mut accessed } else { &mut whole }).extend(body.deref_var(deref));
        }
    }
    candidates.retain(|var| accessed.contains(var) && !whole.contains(var));
    let declare_halves = |var: VarId| {
        let old = variables[var].clone();
        let [low, high] = half_types(&old.ty)?;
        let halves = [("xy", low), ("zw", high)].map(|(suffix, ty)| {
            variables.push(Variable {
                name: format_smolstr!("{}_{suffix}", old.name),
                ty,
                ..old.clone()
            })
        });
        body.locals.extend(halves);
        Some((var, halves))
    };
    candidates.into_iter().filter_map(declare_halves).collect()
}

fn half_types(whole: &GlslType) -> Option<[GlslType; 2]> {
    let Element::Numeric { ty, rows, columns } = whole.element else { return None };
    is_wide(Shape::new(rows, ty.bit_size?)).then(|| {
        [2, rows - 2].map(|rows| {
            let mut half = GlslType::vector(ty, rows);
            half.dims =
                whole.dims.iter().copied().chain((columns > 1).then_some(columns.into())).collect();
            half
        })
    })
}

fn split_access(
    body: &mut Body,
    variables: &Variables,
    halves: &FxHashMap<VarId, [VarId; 2]>,
    instr: InstrId,
) -> Option<()> {
    let access = Access::of(body, instr)?;
    let path = Path::of(body, body[instr].src(0))?;
    let (halves, mask) = (halves.get(&path.var)?, body[instr].as_intrinsic()?.write_mask());
    let b = &mut Builder::before(body, instr);
    let deref_of = |b: &mut Builder, half: VarId| {
        let root = b.deref_var(half, &variables[half]);
        path.steps.iter().try_fold(root, |parent, step| match step {
            path::Step::Index(index) => b.deref_array(parent, *index),
            _ => None,
        })
    };
    if let Access::Store { value, .. } = access {
        for (&half, components) in halves.iter().zip([0..2, 2..b.body.num_components(value)]) {
            let mask = ComponentMask(mask?.0 >> components.start & 3);
            if !mask.is_empty() {
                let (deref, value) = (deref_of(b, half)?, b.swizzle(value, components));
                b.store_deref(deref, value, mask);
            }
        }
    } else {
        let load = |&half| deref_of(b, half).map(|deref| b.load_deref(deref));
        let loads: Vec<DefId> = halves.iter().map(load).collect::<Option<_>>()?;
        let whole = vector::concatenate(b, &loads);
        body.replace_uses(instr, whole);
    }
    path::remove_access(body, instr);
    Some(())
}
