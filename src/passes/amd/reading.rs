//! Which arguments a shader's own code can be reading.

use std::hash::Hash;

use super::AmdTarget;
use super::load::Load;
use super::order::Slot;
use super::system_values::SystemValue;
use super::usage::Usage;
use nir_ir::amd::{Gfx, RegisterFile};
use nir_ir::{Driver, Release, Stage};

/// Whether `load` can be one of `slot`.
pub(super) fn is_possible(target: &AmdTarget, usage: &Usage, load: &Load, slot: &Slot) -> bool {
    load.suits(slot.info, slot.size)
        && has_its_bound(load, slot)
        && stage_reads(target, slot.info.name)
        && header_allows(target, usage, load, slot.info.name)
}

/// The lowering gives an upper bound to just three scalar arguments.
fn has_its_bound(load: &Load, slot: &Slot) -> bool {
    let is_bounded = match slot.info.name {
        "workgroup_ids" => slot.element != Some(0),
        name => name == "view_index",
    };
    load.file == RegisterFile::Vgpr || load.has_upper_bound.is_none_or(|has| has == is_bounded)
}

/// A merged wave has the arguments of two stages, but each stage's code reads only its own.
fn stage_reads(target: &AmdTarget, name: &str) -> bool {
    match name {
        "base_vertex" | "start_instance" | "vertex_buffers" | "instance_id" | "vs_prim_id"
        | "vs_inputs" => target.stage == Stage::Vertex,
        "draw_id" => matches!(target.stage, Stage::Vertex | Stage::Task | Stage::Mesh),
        "vertex_id" => matches!(target.stage, Stage::Vertex | Stage::Mesh),
        "tes_u" | "tes_v" | "tes_rel_patch_id" | "tes_patch_id" => target.stage == Stage::TessEval,
        // A vertex shader finds its inputs there when the hardware has misplaced them.
        "tcs_patch_id" | "tcs_rel_ids" => {
            target.stage == Stage::TessCtrl || target.gfx == Gfx::Gfx9
        }
        // Until then they were left to the back end.
        "workgroup_ids" | "num_work_groups" => target.release >= Release(26, 1),
        "ngg_lds_layout" => target.stage != Stage::Mesh,
        "line_stipple_tex_ena" => false,
        _ => true,
    }
}

fn header_allows(target: &AmdTarget, usage: &Usage, load: &Load, name: &str) -> bool {
    use SystemValue::*;
    let lists = |value| usage.lists(value, target.release);
    let all = [PerspPixel, PerspSample, PerspCentroid, LinearPixel, LinearSample, LinearCentroid];
    // RADV's header is older than the lowering as long as it lists any barycentrics. No release
    // note says which bits those have in 26.0. Those of the centre are also read unlisted.
    let interpolates = |value| {
        target.driver != Driver::Radv
            || target.release == Release(26, 0)
            || lists(value)
            || !all.into_iter().any(lists)
    };
    match name {
        "persp_sample" => interpolates(PerspSample),
        "persp_centroid" => interpolates(PerspCentroid),
        "linear_sample" => interpolates(LinearSample),
        "linear_centroid" => interpolates(LinearCentroid),
        "inline_push_consts" => usage.may_have_push_constants,
        // Before 25.3 it also holds the descriptors of dynamic buffers.
        "push_constants" if target.release >= Release(25, 3) => {
            usage.may_have_push_constants && !load.points_to_buffers
        }
        "streamout_buffers" | "streamout_state" => usage.may_have_streamout(),
        _ => true,
    }
}

/// All that the answers here take from a target.
pub(super) fn kind(target: &AmdTarget) -> impl Hash + Eq + use<> {
    let release = Some(target.release).filter(|_| target.driver == Driver::Radv);
    (target.stage, target.gfx == Gfx::Gfx9, target.release >= Release(26, 1), release)
}
