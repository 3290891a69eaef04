//! Merging loads from one slot of a UBO.
//!
//! Within a block, 32-bit `load_ubo_vec4`s with the same buffer, offset and base become one load of
//! all components from the lowest to the highest, at the first one's place. They then read one value,
//! which lets their uses be vectorised.

use rustc_hash::FxHashMap;

use super::vectorize::replace_by_part;
use crate::{Action, Pass};
use nir_ir::{Access, Body, Builder, IndexKey, InstrId, Intrinsic, IntrinsicOp, Shader, Shape};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_load_store_vectorize",
    summary: "Merges the load_ubo_vec4s of a block that read one slot.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(load_store_vectorize(shader))),
};

pub fn load_store_vectorize(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let mut group_of_slot = FxHashMap::default();
        let mut groups = Vec::<Vec<InstrId>>::new();
        for instr in body.instrs() {
            let Some(load) = as_slot_load(body, instr) else { continue };
            let (buffer, offset) = (body[instr].src(0), body[instr].src(1));
            let access = load.access_of(IndexKey::Access);
            let slot = (body.block_of(instr), buffer, offset, load.base(), access);
            let group = *group_of_slot.entry(slot).or_insert(groups.len());
            groups.resize_with(group_of_slot.len(), Vec::new);
            groups[group].push(instr);
        }
        groups.retain(|loads| loads.len() > 1);
        groups.iter().fold(false, |progress, loads| merge(body, loads).is_some() | progress)
    })
}

fn as_slot_load(body: &Body, instr: InstrId) -> Option<&Intrinsic> {
    let load = body[instr].as_intrinsic().filter(|load| load.op == IntrinsicOp::LoadUboVec4)?;
    let fits = load.component().saturating_add(body.num_components(instr)) <= 4;
    (fits && body.bit_size(instr) == 32 && !load.is(Access::VOLATILE)).then_some(load)
}

fn merge(body: &mut Body, loads: &[InstrId]) -> Option<()> {
    let component =
        |body: &Body, load: InstrId| body[load].as_intrinsic().map(Intrinsic::component);
    let start = loads.iter().filter_map(|&load| component(body, load)).min()?;
    let ends =
        loads.iter().filter_map(|&load| Some(component(body, load)? + body.num_components(load)));
    let shape = Shape::new(ends.max()? - start, 32);
    let first = &body[loads[0]];
    let wide = first.as_intrinsic()?.clone().with(IndexKey::Component, i64::from(start));
    let srcs = [first.src(0), first.src(1)];
    let wide = Builder::before(body, loads[0]).load(wide, srcs, shape);
    for &load in loads {
        replace_by_part(body, load, wide, component(body, load)? - start);
    }
    Some(())
}
