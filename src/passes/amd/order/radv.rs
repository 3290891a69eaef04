//! RADV's order, from Mesa 25.0 on.

use super::{Order, Presence, Run, Slot, elements};
use crate::amd::system_values::SystemValue;
use nir_ir::amd::{Gfx, HwStage};
use nir_ir::{IntrinsicOp, Stage};

/// The most descriptor sets, inline constants or vertex attributes.
const MANY: u8 = 32;

pub(super) fn declare(order: &mut Order) {
    let target = order.target;
    if target.stage.is_ray_tracing() {
        return ray_tracing(order);
    }
    if target.hw_stage != HwStage::Cs || target.gfx < Gfx::Gfx11 || !order.since(26, 2) {
        order.always("ring_offsets");
    }
    match (target.hw_stage, target.gfx >= Gfx::Gfx9) {
        (HwStage::Cs, _) => compute(order),
        (HwStage::Ps, _) => pixel(order),
        (HwStage::Hs, true) => merged_hull(order),
        (HwStage::Hs, false) => hull(order),
        (HwStage::Gs, true) | (HwStage::Ngg, _) => merged_geometry(order),
        (HwStage::Gs, false) => geometry(order),
        _ => vertex(order),
    }
}

/// For an argument that RADV declares if the header lists a system value. Older releases gather
/// that list again later, so there it may have lost the value.
fn for_value(order: &Order, value: SystemValue, op: IntrinsicOp) -> Presence {
    if order.lists(value) {
        Presence::Always
    } else if order.has(op) {
        Presence::Likely
    } else if order.since(26, 1) && order.usage.is_whole {
        Presence::Never
    } else {
        Presence::Unlikely
    }
}

/// For an argument that the driver can also need for a reason that the header does not show.
fn at_least_for(order: &Order, value: SystemValue, op: IntrinsicOp) -> Presence {
    match for_value(order, value, op) {
        Presence::Never => Presence::Unlikely,
        presence => presence,
    }
}

fn resources(order: &mut Order) {
    let has_dynamic_pointers = order.since(25, 3);
    let (target, usage) = (order.target, order.usage);
    if order.pipeline.is_separate {
        // One pointer to a list of sets, or one to each heap.
        order.always("descriptors[0]");
        if order.since(26, 1) {
            order.maybe("descriptors[1]", false);
        }
        order.always("push_constants");
        if has_dynamic_pointers {
            order.always("dynamic_descriptors");
            let presence = if order.since(26, 2) { Presence::Always } else { Presence::Likely };
            order.add("dynamic_descriptors_offset_addr", presence);
        }
    } else {
        order.push(Run::prefix(elements("descriptors", MANY), 0));
        order.maybe("push_constants", false);
        if has_dynamic_pointers {
            let pointers = ["dynamic_descriptors", "dynamic_descriptors_offset_addr"];
            order.push(Run::prefix(pointers.map(Slot::of), 0));
        }
        if usage.may_have_push_constants || target.may_share_wave(usage) {
            order.push(Run::prefix(elements("inline_push_consts", MANY), 0));
        }
    }
    let presence = match target.hw_stage {
        HwStage::Gs | HwStage::Ngg if order.pipeline.is_separate => Presence::Always,
        HwStage::Vs | HwStage::Gs | HwStage::Ngg
            if usage.may_have_streamout() || target.may_share_wave(usage) =>
        {
            Presence::likely_if(order.has(IntrinsicOp::LoadStreamoutBufferAmd))
        }
        _ => Presence::Never,
    };
    let has_state = order.gfx >= Gfx::Gfx12;
    let names = if has_state { "streamout_buffers streamout_state" } else { "streamout_buffers" };
    order.add(names, presence);
}

fn view_index(order: &mut Order) {
    let is_own_choice =
        !order.target.may_share_wave(order.usage) && order.target.stage != Stage::Mesh;
    let rule = if is_own_choice && !order.usage.is_gs_copy() { for_value } else { at_least_for };
    order.add("view_index", rule(order, SystemValue::ViewIndex, IntrinsicOp::LoadViewIndex));
}

fn compute(order: &mut Order) {
    use IntrinsicOp::*;
    let is_task = order.target.stage == Stage::Task;
    let for_task_or = |presence| if is_task { Presence::Always } else { presence };
    if is_task {
        order.always("task_ring_offsets");
    }
    resources(order);
    let size = if order.target.load_grid_size_from_user_sgpr { 3 } else { 2 };
    let grid = for_value(order, SystemValue::NumWorkgroups, LoadNumWorkgroups);
    order.slots([Slot::sized("num_work_groups", size)], for_task_or(grid));
    if is_task {
        order.add("draw_id", for_value(order, SystemValue::DrawId, LoadDrawId));
        order.always("task_ring_entry");
        order.maybe("task_state", false);
    }
    order.workgroup_ids(for_task_or(for_value(order, SystemValue::WorkgroupId, LoadWorkgroupId)));
    let values =
        [SystemValue::LocalInvocationIndex, SystemValue::SubgroupId, SystemValue::NumSubgroups];
    // Clearing shared memory needs it too.
    let wave_id = match values.into_iter().any(|value| order.lists(value)) {
        true => Presence::Always,
        false => Presence::likely_if(order.reads_wave_id()),
    };
    order.add("tg_size", for_task_or(wave_id));
    order.scratch();
    order.local_ids();
}

fn pixel(order: &mut Order) {
    use IntrinsicOp::*;
    resources(order);
    order.maybe("epilog_pc", false);
    order.maybe("ps_state", false);
    if order.since(26, 2) {
        view_index(order);
    } else if order.since(25, 1) && order.reads(SystemValue::ViewIndex, LoadViewIndex) {
        // No release note dates this one.
        order.maybe("view_index", true);
    }
    order.always("prim_mask");
    if order.gfx < Gfx::Gfx11 {
        order.maybe("pops_collision_wave_id", order.has(BeginInvocationInterlock));
    }
    order.maybe("load_provoking_vtx", order.has(LoadProvokingVtxAmd));
    order.scratch();
    order.pixel_vgprs();
}

fn draw_parameters(order: &mut Order) {
    use IntrinsicOp::*;
    let usage = order.usage;
    if order.pipeline.first != Stage::Vertex || usage.is_gs_copy() {
        return;
    }
    if order.pipeline.has_prolog {
        order.always("prolog_inputs");
        order.maybe("vertex_buffers", true);
        return order.always("base_vertex draw_id start_instance");
    }
    let is_own = order.target.stage == Stage::Vertex;
    order.maybe("vertex_buffers", usage.has_inputs() || !is_own);
    order.always("base_vertex");
    if !is_own {
        order.maybe("draw_id", false);
        return order.maybe("start_instance", false);
    }
    order.add("draw_id", for_value(order, SystemValue::DrawId, LoadDrawId));
    // An attribute that advances by instance needs it too.
    let rule = if usage.has_inputs() { at_least_for } else { for_value };
    order.add("start_instance", rule(order, SystemValue::BaseInstance, LoadBaseInstance));
}

fn vertex_vgprs(order: &mut Order) {
    if order.usage.is_gs_copy() {
        return order.always("vertex_id");
    }
    order.vertex_vgprs();
    if order.pipeline.has_prolog {
        order.push(Run::prefix(elements("vs_inputs", MANY), 0));
    }
}

fn vertex(order: &mut Order) {
    draw_parameters(order);
    resources(order);
    view_index(order);
    if order.target.stage == Stage::TessEval {
        order.maybe("tcs_offchip_layout", false);
    } else {
        order.maybe("force_vrs_rates", order.has(IntrinsicOp::LoadForceVrsRatesAmd));
    }
    order.vertex_sgprs();
    vertex_vgprs(order);
}

fn hull(order: &mut Order) {
    resources(order);
    view_index(order);
    order.maybe("tcs_offchip_layout", false);
    order.always("tess_offchip_offset tcs_factor_offset");
    order.scratch();
    order.hull_vgprs();
}

fn geometry(order: &mut Order) {
    resources(order);
    view_index(order);
    order.maybe("force_vrs_rates", false);
    order.always("gs2vs_offset gs_wave_id");
    order.scratch();
    order.geometry_vgprs();
}

fn separate_user_data(order: &mut Order) {
    order.always("prolog_inputs vertex_buffers base_vertex draw_id start_instance");
    resources(order);
    order.always("view_index tcs_offchip_layout");
}

fn merged_hull(order: &mut Order) {
    order.merged_sgprs();
    if order.pipeline.is_separate {
        separate_user_data(order);
        order.always("epilog_pc next_stage_pc");
    } else {
        draw_parameters(order);
        resources(order);
        view_index(order);
        order.maybe("tcs_offchip_layout", false);
    }
    order.hull_vgprs();
    vertex_vgprs(order);
}

fn has_query_address(order: &Order) -> bool {
    order.gfx >= if order.since(25, 2) { Gfx::Gfx11 } else { Gfx::Gfx12 }
}

fn merged_geometry(order: &mut Order) {
    let is_ngg = order.target.hw_stage == HwStage::Ngg;
    order.merged_sgprs();
    if order.pipeline.is_separate {
        separate_user_data(order);
        if is_ngg {
            order.always("ngg_state");
            order.always(if has_query_address(order) { "ngg_query_buf_va" } else { "" });
        }
        order.always("vgt_esgs_ring_itemsize ngg_lds_layout next_stage_pc");
    } else {
        geometry_user_data(order);
        if is_ngg {
            ngg_user_data(order);
        }
    }
    if order.pipeline.first != Stage::Mesh {
        order.geometry_vgprs();
        vertex_vgprs(order);
    } else if order.gfx >= Gfx::Gfx11 {
        order.local_ids();
    } else {
        order.geometry_vgprs();
        order.always("vertex_id unused_vgpr unused_vgpr unused_vgpr");
    }
}

fn geometry_user_data(order: &mut Order) {
    use IntrinsicOp::*;
    draw_parameters(order);
    if order.pipeline.first == Stage::Mesh {
        let grid = match order.gfx {
            Gfx::Gfx10_3 => Presence::Always,
            _ => for_value(order, SystemValue::NumWorkgroups, LoadNumWorkgroups),
        };
        order.add("num_work_groups", grid);
        order.add("draw_id", for_value(order, SystemValue::DrawId, LoadDrawId));
        order.maybe("task_ring_entry", order.has(LoadTaskRingEntryAmd));
    }
    resources(order);
    view_index(order);
    if order.pipeline.first == Stage::TessEval {
        order.maybe("tcs_offchip_layout", false);
    }
}

fn ngg_user_data(order: &mut Order) {
    use IntrinsicOp::*;
    let has_query =
        order.has(LoadPipelineStatQueryEnabledAmd) || order.has(LoadPrimGenQueryEnabledAmd);
    let is_mesh = order.target.stage == Stage::Mesh;
    if !is_mesh {
        order.maybe("force_vrs_rates", order.has(LoadForceVrsRatesAmd));
    }
    if order.since(25, 2) {
        order.always("ngg_lds_layout");
    }
    order.maybe("ngg_state", has_query);
    if !is_mesh {
        order.maybe(
            "nggc_settings nggc_viewport_scale[0] nggc_viewport_scale[1] \
             nggc_viewport_translate[0] nggc_viewport_translate[1]",
            order.has(LoadCullAnyEnabledAmd),
        );
    }
    if has_query_address(order) {
        order.maybe("ngg_query_buf_va", has_query);
    }
}

/// As in 25.0. By 26.2 all of this has become parameters of functions.
fn ray_tracing(order: &mut Order) {
    if order.since(26, 2) {
        return;
    }
    order.always(
        "rt.uniform_shader_addr descriptors[0] push_constants rt.sbt_descriptors \
         rt.traversal_shader_addr rt.launch_sizes[0] rt.launch_sizes[1] rt.launch_sizes[2]",
    );
    order.by_generation(&[(Gfx::Gfx6, "scratch_offset ring_offsets"), (Gfx::Gfx9, "")]);
    order.always(
        "rt.launch_ids[0] rt.launch_ids[1] rt.launch_ids[2] rt.dynamic_callable_stack_base \
         rt.shader_addr rt.shader_record rt.payload_offset rt.ray_origin rt.ray_direction \
         rt.ray_tmin rt.ray_tmax rt.cull_mask_and_flags rt.accel_struct rt.sbt_offset \
         rt.sbt_stride rt.miss_index rt.instance_addr rt.primitive_id \
         rt.geometry_id_and_flags rt.hit_kind",
    );
}
