//! `nir_remove_unused_io_vars`: drops the varyings that only one of two linked stages has.
//!
//! A generic output that overlaps none of the consumer's inputs, and an input that overlaps none of
//! the producer's outputs, become `shader_temp` variables. After I/O lowering, such a store is
//! removed and such a load is undefined. An output stays if transform feedback may capture it, or
//! if the producer reads it back through anything but a variable of its own.

use rustc_hash::FxHashSet;

use super::declare::demote;
use super::footprint::{Footprint, lowered_accesses};
use super::link_xfb_varyings::{ALWAYS_ACTIVE, has_marked_outputs};
use crate::vars::path::Access;
use crate::{Action, Pass};
use nir_ir::{Body, Builder, HeaderKey, IndexKey, InstrId, Shader, Stage, VarId, VarMode};

pub(super) const PASS: Pass = Pass {
    name: "nir_remove_unused_io_vars",
    summary: "Removes the producer's outputs and the consumer's inputs that the other stage lacks.",
    params: &[],
    action: Action::Link(|producer, consumer, _| remove_unused_io_vars(producer, consumer)),
};

fn remove_unused_io_vars(producer: &mut Shader, consumer: &mut Shader) -> bool {
    let (written, read) =
        (interface(producer, VarMode::ShaderOut), interface(consumer, VarMode::ShaderIn));
    let needed = read | needed_by_producer(producer);
    keep_only(producer, VarMode::ShaderOut, needed)
        | keep_only(consumer, VarMode::ShaderIn, written)
}

fn declared(shader: &Shader, mode: VarMode) -> impl Iterator<Item = (VarId, Footprint)> {
    shader
        .globals_of(mode)
        .map(|(var, variable)| (var, Footprint::of_variable(variable, shader.stage)))
}

fn lowered(shader: &Shader, mode: VarMode, wanted: fn(&Body, InstrId) -> bool) -> Footprint {
    let of_body = |body| {
        let accesses =
            lowered_accesses(body, mode.clone()).filter(move |&instr| wanted(body, instr));
        accesses.map(move |instr| Footprint::of_intrinsic(body, instr))
    };
    shader.bodies().flat_map(of_body).collect()
}

fn interface(shader: &Shader, mode: VarMode) -> Footprint {
    let variables: Footprint =
        declared(shader, mode.clone()).map(|(_, footprint)| footprint).collect();
    variables | lowered(shader, mode, |_, _| true)
}

fn needed_by_producer(producer: &Shader) -> Footprint {
    if producer.header.flag(HeaderKey::HasTransformFeedbackVaryings)
        && !has_marked_outputs(producer)
    {
        return interface(producer, VarMode::ShaderOut);
    }
    let shares_outputs = matches!(producer.stage, Some(Stage::TessCtrl | Stage::Mesh));
    let read_back = producer
        .bodies()
        .flat_map(|body| {
            body.instrs().filter_map(|instr| body.deref_var(Access::of(body, instr)?.read()?))
        })
        .map(|var| &producer.variables[var])
        .filter(|variable| shares_outputs && variable.mode == VarMode::ShaderOut);
    read_back.map(|output| Footprint::of_variable(output, producer.stage)).collect::<Footprint>()
        | lowered(producer, VarMode::ShaderOut, |body, instr| {
            body[instr].def.is_some() || is_captured(body, instr)
        })
}

fn is_captured(body: &Body, store: InstrId) -> bool {
    let entries =
        [IndexKey::IoXfb, IndexKey::IoXfb2].map(|key| body[store].as_intrinsic()?.text(key));
    entries.into_iter().flatten().any(|entry| !entry.ends_with("()"))
}

fn keep_only(shader: &mut Shader, mode: VarMode, needed: Footprint) -> bool {
    let active =
        declared(shader, mode.clone()).filter(|&(var, _)| shader.variables[var].is(ALWAYS_ACTIVE));
    // Before 20.3 a lowered access does not say where it goes, so that any variable may be meant.
    let unplaced = lowered(shader, mode.clone(), |body, instr| {
        body[instr].as_intrinsic().is_some_and(|access| access.io_semantics().is_none())
    });
    let needed = needed | unplaced | active.map(|(_, footprint)| footprint).collect();
    let is_unused = |footprint: Footprint| footprint.is_generic() && !footprint.overlaps(needed);

    let unused = declared(shader, mode.clone()).filter(|&(_, footprint)| is_unused(footprint));
    let unused: FxHashSet<VarId> = unused.map(|(var, _)| var).collect();
    demote(shader, &unused);
    let removed = shader.transform(|body| {
        let accesses: Vec<InstrId> = lowered_accesses(body, mode.clone())
            .filter(|&instr| is_unused(Footprint::of_intrinsic(body, instr)))
            .collect();
        for &access in &accesses {
            if let Some(def) = body[access].def {
                let undef = Builder::before(body, access).undef(def.shape);
                body.replace_uses(access, undef);
            }
            body.remove(access);
        }
        !accesses.is_empty()
    });
    removed || !unused.is_empty()
}
