//! The indices that an I/O intrinsic takes from its variable.
//!
//! A declaration prints neither the blend index nor the vertex stream. Of two colour outputs in one
//! place, the later is taken to be the second blend source; and an output's stream is that of the
//! vertex that is emitted next after a store to it.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::Structs;
use super::slots::slot_type;
use crate::vars::path::Access;
use nir_ir::{
    AluType, BaseType, GlslType, IndexKey, IndexValue, Intrinsic, IntrinsicOp, IoSemantics,
    Release, Shader, Stage, VarId, VarMode, Variable,
};

pub(super) struct Interface {
    pub stage: Option<Stage>,
    pub structs: Structs,
    release: Release,
    second_sources: FxHashSet<VarId>,
    streams: FxHashMap<VarId, i64>,
}

impl Interface {
    pub(super) fn new(shader: &Shader) -> Self {
        let only_in = |stage| shader.stage == Some(stage);
        Self {
            stage: shader.stage,
            structs: Structs::new(shader),
            release: shader.provenance.release,
            second_sources: if only_in(Stage::Fragment) {
                second_sources(shader)
            } else {
                FxHashSet::default()
            },
            streams: if only_in(Stage::Geometry) { streams(shader) } else { FxHashMap::default() },
        }
    }

    /// `op` for a vector of a variable, from `component` on. `None` if the variable's place or size
    /// is not known.
    pub(super) fn intrinsic(
        &self,
        op: IntrinsicOp,
        (id, variable): (VarId, &Variable),
        component: u8,
        vector: &GlslType,
    ) -> Option<Intrinsic> {
        let num_components = vector.shape()?.num_components;
        let placement = variable.placement.as_ref()?;
        let num_slots = self.structs.slots(&slot_type(variable, self.stage))?;
        let ty = match vector.scalar_type()? {
            AluType { base: BaseType::Bool, .. } => AluType::sized(BaseType::Bool, 32),
            ty => ty,
        };
        let flags = self.flags(id, variable, op.info().result.is_none(), num_components);
        let semantics = IoSemantics { location: placement.location.clone(), num_slots, flags };
        let indices: [(IndexKey, IndexValue); 6] = [
            (IndexKey::Base, i64::from(placement.driver_location).into()),
            (IndexKey::Range, i64::from(num_slots).into()),
            (IndexKey::Component, i64::from(component).into()),
            (IndexKey::SrcType, ty.into()),
            (IndexKey::DestType, ty.into()),
            (IndexKey::IoSemantics, semantics.into()),
        ];
        let own = indices.into_iter().filter(|(key, _)| op.info().indices.contains(key));
        Some(own.fold(Intrinsic::new(op), |intrinsic, (key, value)| intrinsic.with(key, value)))
    }

    fn flags(
        &self,
        id: VarId,
        variable: &Variable,
        is_store: bool,
        num_components: u8,
    ) -> Vec<SmolStr> {
        let fetches = !is_store && variable.is("fb_fetch_output");
        let words = [
            ("dualsrc", is_store && self.second_sources.contains(&id)),
            ("fbfetch", fetches),
            ("coherent", fetches && variable.is("coherent")),
            ("perview", is_store && variable.is("per_view")),
            ("mediump", matches!(variable.precision.as_deref(), Some("mediump" | "lowp"))),
            ("invariant", is_store && variable.is("invariant") && self.release < Release(25, 2)),
        ];
        let mut flags: Vec<SmolStr> =
            words.into_iter().filter(|&(_, set)| set).map(|(word, _)| word.into()).collect();
        if is_store && self.stage == Some(Stage::Geometry) {
            let stream = self.streams.get(&id).copied().unwrap_or(0);
            let [x, y, z, w] =
                [0, 1, 2, 3].map(|index| if index < num_components { stream } else { 0 });
            flags.push(format_smolstr!("gs_streams(x={x} y={y} z={z} w={w})"));
        }
        flags
    }
}

fn second_sources(shader: &Shader) -> FxHashSet<VarId> {
    let mut outputs: Vec<_> = shader
        .globals_of(VarMode::ShaderOut)
        .filter_map(|(id, output)| Some((id, output.placement.as_ref()?)))
        .collect();
    outputs.sort_by_key(|(_, placement)| placement.driver_location);
    let mut taken = FxHashSet::default();
    outputs.retain(|(_, placement)| !taken.insert((&placement.location, placement.component)));
    outputs.into_iter().map(|(id, _)| id).collect()
}

fn streams(shader: &Shader) -> FxHashMap<VarId, i64> {
    let (mut streams, mut stored) = (FxHashMap::default(), Vec::new());
    for body in shader.bodies() {
        for instr in body.instrs() {
            let written = Access::of(body, instr).and_then(Access::written);
            stored.extend(written.and_then(|deref| body.deref_var(deref)));
            if let Some(emit) = body[instr].as_intrinsic().filter(|own| super::emits_vertex(own.op))
            {
                streams.extend(
                    stored.drain(..).map(|var| (var, emit.int(IndexKey::StreamId).unwrap_or(0))),
                );
            }
        }
    }
    streams
}
