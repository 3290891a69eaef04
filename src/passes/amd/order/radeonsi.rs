//! radeonsi's order. Its user SGPRs are nearly the same in every pipeline.

use super::{Order, Presence, Run, Slot, elements};
use nir_ir::amd::{Gfx, HwStage};
use nir_ir::{HeaderKey, IntrinsicOp, Stage};

const SHARED_POINTERS: &str = "internal_bindings bindless_samplers_and_images";
const OWN_POINTERS: &str = "const_and_shader_buffers samplers_and_images";
const OTHER_POINTERS: &str = "other_const_and_shader_buffers other_samplers_and_images";
const DRAW_PARAMETERS: &str = "base_vertex draw_id start_instance";
const TESSELLATION: &str = "tcs_offchip_layout tes_offchip_addr";

pub(super) fn declare(order: &mut Order) {
    let target = order.target;
    let is_merged = target.gfx >= Gfx::Gfx9;
    match target.hw_stage {
        _ if target.stage == Stage::Mesh => mesh(order),
        HwStage::Cs => compute(order),
        HwStage::Ps => pixel(order),
        HwStage::Hs if is_merged => merged_hull(order),
        HwStage::Hs => hull(order),
        HwStage::Gs | HwStage::Ngg if is_merged => merged_geometry(order),
        HwStage::Gs => geometry(order),
        _ => vertex(order),
    }
}

fn pointers(order: &mut Order) {
    order.always(SHARED_POINTERS);
    order.always(OWN_POINTERS);
}

/// How many SGPRs describe the rectangle of a blit. No other shader has any.
fn blit_sgprs(order: &Order) -> u8 {
    order.usage.number(HeaderKey::BlitSgprsAmd).min(16) as u8
}

/// The driver names only the first of these.
fn starting_with(name: &str, count: u8) -> impl Iterator<Item = Slot> + use<> {
    let unnumbered = |slot: Slot| Slot { element: slot.element.filter(|&at| at > 0), ..slot };
    elements(name, count).map(unnumbered)
}

fn vertex_buffers(order: &mut Order) {
    order.always("vertex_buffers");
    let most = if order.gfx >= Gfx::Gfx9 { 5 } else { 1 };
    let inputs = order.usage.header.slots(HeaderKey::InputsRead).count_ones() as usize;
    order.push(Run::prefix(elements("vb_descriptors", most), inputs.min(most.into())));
}

fn vertex(order: &mut Order) {
    if blit_sgprs(order) > 0 {
        order.always(SHARED_POINTERS);
        order.slots(starting_with("vs_blit_inputs", blit_sgprs(order)), Presence::Always);
        order.scratch();
        return order.vertex_vgprs();
    }
    pointers(order);
    order.always("vs_state_bits");
    if order.target.stage == Stage::TessEval {
        order.always(TESSELLATION);
    } else if !order.usage.is_gs_copy() {
        order.always(DRAW_PARAMETERS);
        vertex_buffers(order);
    }
    order.vertex_sgprs();
    order.vertex_vgprs();
}

fn hull(order: &mut Order) {
    pointers(order);
    order.always(TESSELLATION);
    order.always("vs_state_bits tess_offchip_offset tcs_factor_offset");
    order.scratch();
    order.hull_vgprs();
}

fn geometry(order: &mut Order) {
    pointers(order);
    order.always("gs2vs_offset gs_wave_id");
    order.scratch();
    order.geometry_vgprs();
}

/// The second stage has its pointers in `s0` and `s1`, and the first among the user SGPRs.
fn merged_pointers(order: &mut Order) {
    let is_first = order.target.stage == order.pipeline.first;
    order.always(if is_first { OTHER_POINTERS } else { OWN_POINTERS });
    order.merged_sgprs();
    order.always(SHARED_POINTERS);
    if blit_sgprs(order) == 0 {
        order.always(if is_first { OWN_POINTERS } else { OTHER_POINTERS });
        order.always("vs_state_bits");
    }
}

fn merged_hull(order: &mut Order) {
    merged_pointers(order);
    order.always(DRAW_PARAMETERS);
    order.always(TESSELLATION);
    order.hull_vgprs();
    if order.target.stage == Stage::Vertex {
        order.vertex_vgprs();
        vertex_buffers(order);
    }
}

fn merged_geometry(order: &mut Order) {
    let (stage, blit) = (order.target.stage, blit_sgprs(order));
    merged_pointers(order);
    if blit > 0 {
        order.slots(starting_with("vs_blit_inputs", blit), Presence::Always);
    } else {
        order.always(match stage {
            Stage::Vertex => DRAW_PARAMETERS,
            Stage::TessEval => "tcs_offchip_layout tes_offchip_addr unused_sgpr",
            _ => "unused_sgpr unused_sgpr unused_sgpr",
        });
        order.always("small_prim_cull_info");
        order.by_generation(&[(Gfx::Gfx6, "unused_sgpr"), (Gfx::Gfx11, "gs_attr_address")]);
    }
    order.geometry_vgprs();
    if stage != Stage::Geometry {
        order.vertex_vgprs();
    }
    if stage == Stage::Vertex && blit == 0 {
        vertex_buffers(order);
    }
}

fn pixel(order: &mut Order) {
    pointers(order);
    order.always("sample_locs[0] sample_locs[1] alpha_reference prim_mask");
    order.pixel_vgprs();
    order.scratch();
    order.push(Run::prefix(starting_with("color_start", 8), 0));
}

fn compute(order: &mut Order) {
    use IntrinsicOp::*;
    pointers(order);
    let is_task = order.target.stage == Stage::Task;
    if is_task {
        order.always("task_ring_addr task_ring_entry");
        order.maybe("draw_id", order.has(LoadDrawId));
    }
    order.maybe("num_work_groups", order.has(LoadNumWorkgroups));
    if order.usage.has_variable_workgroup() || !order.usage.is_whole {
        order.maybe("block_size", order.has(LoadWorkgroupSize));
    }
    let words = order.usage.number(HeaderKey::UserDataComponentsAmd).min(8) as u8;
    let parts = [("cs_user_data[0]", words.min(4)), ("cs_user_data[1]", words.saturating_sub(4))];
    let parts = parts.into_iter().filter(|&(_, size)| size > 0);
    order.slots(parts.map(|(name, size)| Slot::sized(name, size)), Presence::Always);
    if !is_task {
        descriptors_in_sgprs(order);
    }
    order.workgroup_ids(Presence::Likely);
    order.maybe("tg_size", order.reads_wave_id());
    order.scratch();
    order.local_ids();
}

/// The first buffers and images, as far as the 16 user SGPRs have room. A buffer image takes four.
fn descriptors_in_sgprs(order: &mut Order) {
    let usage = order.usage;
    let most = |key| if usage.is_whole { usage.number(key).min(3) as u8 } else { 3 };
    let buffers = usage.number(HeaderKey::NumSsbos).min(3) as usize;
    order.push(Run::prefix(elements("cs_shaderbuf", most(HeaderKey::NumSsbos)), buffers));
    let images = |sizes: &[u8]| {
        let slots = elements("cs_image", most(HeaderKey::NumImages)).zip(sizes);
        Run::prefix(slots.map(|(slot, &size)| Slot { size, ..slot }), 0)
    };
    order.one_of([images(&[8]), images(&[4, 8]), images(&[4, 4, 4])]);
}

fn mesh(order: &mut Order) {
    use IntrinsicOp::*;
    order.always("unused_sgpr unused_sgpr");
    order.merged_sgprs();
    pointers(order);
    order.by_generation(&[(Gfx::Gfx11, "gs_attr_address")]);
    order.always("task_ring_entry");
    order.maybe("task_ring_addr", order.has(LoadTaskRingEntryAmd));
    order.maybe("draw_id", order.has(LoadDrawId));
    if order.gfx >= Gfx::Gfx11 {
        order.maybe("num_work_groups", order.has(LoadNumWorkgroups));
        order.always("mesh_scratch_ring_addr");
        order.local_ids();
    } else {
        order.always("num_work_groups mesh_scratch_ring_addr");
        order.slots([Slot::sized("unused_vgpr", 5), Slot::of("vertex_id")], Presence::Always);
    }
}
