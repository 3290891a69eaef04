//! The order in which RADV 25.0 declares arguments.
//!
//! Many arguments are there only if the pipeline needs them, which a dump does not show. So the
//! order is a list of slots, each with how often it can occur and how often it most likely does.

use super::Target;
use super::usage::{SystemValue, Usage};
use nir_ir::{IntrinsicOp, Stage};
use nir_settings::amd::{ArgName, Gfx, HwStage};

/// The most user SGPRs, descriptor sets or vertex attributes.
const MANY: u8 = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub name: ArgName,
    pub size: u8,
    pub least: u8,
    pub likely: u8,
    pub most: u8,
}

/// What else decides the order when two stages share a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Merging {
    /// The stage before a geometry shader.
    pub before_geometry: Stage,
    /// The two are compiled apart, as shader objects are, and so agree on a fixed layout.
    pub is_separate: bool,
}

pub(super) fn slots(target: &Target, usage: &Usage, merging: Merging) -> Vec<Slot> {
    let mut order = Order { gfx: target.gfx, target, usage, slots: Vec::with_capacity(48) };
    if target.stage.is_ray_tracing() {
        order.ray_tracing();
        return order.slots;
    }
    order.always("ring_offsets");
    match (target.hw_stage, target.gfx >= Gfx::Gfx9) {
        (HwStage::Cs, _) => order.compute(),
        (HwStage::Ps, _) => order.pixel(),
        (HwStage::Hs, true) => order.merged_hull(merging),
        (HwStage::Hs, false) => order.hull(),
        (HwStage::Gs, true) | (HwStage::Ngg, _) => order.merged_geometry(merging),
        (HwStage::Gs, false) => order.geometry(),
        _ if target.stage == Stage::TessEval => order.tess_eval(),
        _ => order.vertex(),
    }
    order.slots
}

struct Order<'a> {
    gfx: Gfx,
    target: &'a Target,
    usage: &'a Usage,
    slots: Vec<Slot>,
}

impl Order<'_> {
    fn add(&mut self, names: &str, least: bool, likely: bool, most: u8) {
        for name in names.split_whitespace().map(ArgName::of) {
            let (size, least, likely) = (name.info.size, least.into(), likely.into());
            self.slots.push(Slot { name, size, least, likely, most });
        }
    }

    fn always(&mut self, names: &str) {
        self.add(names, true, true, 1);
    }

    fn maybe(&mut self, names: &str, is_likely: bool) {
        self.add(names, false, is_likely, 1);
    }

    /// An argument that is certain to be there if the shader reads this system value.
    fn for_value(&mut self, name: &str, value: SystemValue, op: IntrinsicOp) {
        self.add(name, self.usage.lists(value), self.usage.reads(value, op), 1);
    }

    /// Takes the names of the last entry whose generation is not after the target's.
    fn since(&mut self, choices: &[(Gfx, &str)]) {
        let choice = choices.iter().rfind(|&&(gfx, _)| gfx <= self.gfx);
        self.always(choice.map_or("", |&(_, names)| names));
    }

    fn scratch(&mut self) {
        self.since(&[(Gfx::Gfx6, "scratch_offset"), (Gfx::Gfx11, "")]);
    }

    fn resources(&mut self) {
        self.add("descriptor_sets", false, false, MANY);
        self.maybe("push_constants", false);
        self.add("inline_push_consts", false, false, MANY);
        if matches!(self.target.hw_stage, HwStage::Vs | HwStage::Gs | HwStage::Ngg) {
            let has_streamout = self.usage.has(IntrinsicOp::LoadStreamoutBufferAmd);
            self.maybe("streamout_buffers", has_streamout);
            if self.gfx >= Gfx::Gfx12 {
                self.maybe("streamout_state", has_streamout);
            }
        }
    }

    fn resources_and_view(&mut self) {
        self.resources();
        self.for_value("view_index", SystemValue::ViewIndex, IntrinsicOp::LoadViewIndex);
    }

    fn compute(&mut self) {
        use IntrinsicOp::*;
        let (usage, is_task) = (self.usage, self.target.stage == Stage::Task);
        if is_task {
            self.always("task_ring_offsets");
        }
        self.resources();
        self.maybe(
            "num_work_groups",
            is_task || usage.reads(SystemValue::NumWorkgroups, LoadNumWorkgroups),
        );
        if let Some(slot) = self.slots.last_mut().filter(|_| self.gfx < Gfx::Gfx10_3) {
            slot.size = 2;
        }
        if is_task {
            self.for_value("draw_id", SystemValue::DrawId, LoadDrawId);
            self.always("task_ring_entry");
            self.maybe("task_state", false);
        }
        for axis in 0..if self.gfx < Gfx::Gfx12 { 3 } else { 0 } {
            self.maybe(
                &format!("workgroup_ids[{axis}]"),
                is_task || usage.workgroup_ids.contains(axis),
            );
        }
        let values =
            [SystemValue::LocalInvocationIndex, SystemValue::SubgroupId, SystemValue::NumSubgroups];
        let is_listed = is_task || values.into_iter().any(|value| usage.lists(value));
        let is_loaded = [LoadLocalInvocationIndex, LoadSubgroupId, LoadNumSubgroups]
            .into_iter()
            .any(|op| usage.has(op));
        self.add("tg_size", is_listed, is_listed || is_loaded, 1);
        self.scratch();
        self.since(&[
            (Gfx::Gfx6, "local_invocation_id_x local_invocation_id_y local_invocation_id_z"),
            (Gfx::Gfx11, "local_invocation_ids_packed"),
        ]);
    }

    fn pixel(&mut self) {
        self.resources();
        self.maybe("epilog_pc ps_state", false);
        self.always("prim_mask");
        if self.gfx < Gfx::Gfx11 {
            self.maybe(
                "pops_collision_wave_id",
                self.usage.has(IntrinsicOp::BeginInvocationInterlock),
            );
        }
        self.maybe("load_provoking_vtx", self.usage.has(IntrinsicOp::LoadProvokingVtxAmd));
        self.scratch();
        self.always(
            "persp_sample persp_center persp_centroid pull_model linear_sample linear_center \
             linear_centroid unused_vgpr frag_pos[0] frag_pos[1] frag_pos[2] frag_pos[3] \
             front_face ancillary sample_coverage pos_fixed_pt",
        );
    }

    fn draw_parameters(&mut self) {
        let is_own = self.target.stage == Stage::Vertex;
        if !self.usage.is_gs_copy {
            self.maybe("prolog_inputs", false);
            self.maybe("vertex_buffers", self.usage.has_inputs || !is_own);
            self.always("base_vertex");
            self.for_value("draw_id", SystemValue::DrawId, IntrinsicOp::LoadDrawId);
            self.for_value(
                "start_instance",
                SystemValue::BaseInstance,
                IntrinsicOp::LoadBaseInstance,
            );
        }
    }

    fn vertex_inputs(&mut self) {
        use Gfx::*;
        self.always("vertex_id");
        match self.target.hw_stage {
            _ if self.usage.is_gs_copy => return,
            _ if self.gfx >= Gfx12 => self.always("instance_id"),
            HwStage::Ngg => self.always("unused_vgpr unused_vgpr instance_id"),
            HwStage::Ls | HwStage::Hs => self.since(&[
                (Gfx6, "vs_rel_patch_id instance_id unused_vgpr"),
                (Gfx10, "vs_rel_patch_id unused_vgpr instance_id"),
                (Gfx11, "unused_vgpr unused_vgpr instance_id"),
            ]),
            _ => self.since(&[
                (Gfx6, "instance_id vs_prim_id unused_vgpr"),
                (Gfx10, "unused_vgpr vs_prim_id instance_id"),
            ]),
        }
        self.add("vs_inputs", false, false, MANY);
    }

    fn streamout(&mut self) {
        let is_used = self.usage.has(IntrinsicOp::LoadStreamoutConfigAmd)
            || self.usage.has(IntrinsicOp::LoadStreamoutWriteIndexAmd);
        self.maybe("streamout_config streamout_write_index", is_used);
        if self.target.stage == Stage::TessEval {
            self.maybe("unused_sgpr", !is_used);
        }
        for buffer in 0..4 {
            self.maybe(
                &format!("streamout_offset[{buffer}]"),
                self.usage.streamout_buffers.contains(buffer),
            );
        }
    }

    fn vertex(&mut self) {
        self.draw_parameters();
        self.resources_and_view();
        self.maybe("force_vrs_rates", self.usage.has(IntrinsicOp::LoadForceVrsRatesAmd));
        match self.target.hw_stage {
            HwStage::Es => self.always("es2gs_offset"),
            HwStage::Vs => self.streamout(),
            _ => {}
        }
        self.scratch();
        self.vertex_inputs();
    }

    fn tess_eval(&mut self) {
        self.resources_and_view();
        self.maybe("tcs_offchip_layout", false);
        if self.target.hw_stage == HwStage::Es {
            self.always("tess_offchip_offset unused_sgpr es2gs_offset");
        } else {
            self.streamout();
            self.always("tess_offchip_offset");
        }
        self.always("scratch_offset tes_u tes_v tes_rel_patch_id tes_patch_id");
    }

    fn hull(&mut self) {
        self.resources_and_view();
        self.maybe("tcs_offchip_layout", false);
        self.always(
            "tess_offchip_offset tcs_factor_offset scratch_offset tcs_patch_id tcs_rel_ids",
        );
    }

    fn geometry(&mut self) {
        self.resources_and_view();
        self.maybe("force_vrs_rates", false);
        self.always(
            "gs2vs_offset gs_wave_id scratch_offset gs_vtx_offset[0] gs_vtx_offset[1] gs_prim_id \
             gs_vtx_offset[2] gs_vtx_offset[3] gs_vtx_offset[4] gs_vtx_offset[5] gs_invocation_id",
        );
    }

    fn separate_user_data(&mut self) {
        self.always("prolog_inputs vertex_buffers base_vertex draw_id start_instance");
        self.resources();
        self.always("view_index tcs_offchip_layout");
    }

    fn merged_hull(&mut self, merging: Merging) {
        self.always("tess_offchip_offset merged_wave_info tcs_factor_offset");
        self.since(&[(Gfx::Gfx6, "scratch_offset"), (Gfx::Gfx11, "tcs_wave_id")]);
        self.always("unused_sgpr unused_sgpr");
        if merging.is_separate {
            self.separate_user_data();
            self.always("epilog_pc next_stage_pc");
        } else {
            self.draw_parameters();
            self.resources_and_view();
            self.maybe("tcs_offchip_layout", false);
        }
        self.always("tcs_patch_id tcs_rel_ids");
        self.vertex_inputs();
    }

    fn merged_geometry(&mut self, merging: Merging) {
        let is_ngg = self.target.hw_stage == HwStage::Ngg;
        let first = match self.target.stage {
            Stage::Geometry => merging.before_geometry,
            stage => stage,
        };
        self.always(if is_ngg { "gs_tg_info" } else { "gs2vs_offset" });
        self.always("merged_wave_info tess_offchip_offset");
        self.since(&[(Gfx::Gfx6, "scratch_offset"), (Gfx::Gfx11, "gs_attr_offset")]);
        self.always("unused_sgpr unused_sgpr");
        if merging.is_separate {
            self.separate_user_data();
            if is_ngg {
                self.since(&[(Gfx::Gfx6, "ngg_state"), (Gfx::Gfx12, "ngg_state ngg_query_buf_va")]);
            }
            self.always("vgt_esgs_ring_itemsize ngg_lds_layout next_stage_pc");
        } else {
            self.geometry_user_data(first, is_ngg);
        }
        if first == Stage::Mesh && self.gfx >= Gfx::Gfx11 {
            return self.always("local_invocation_ids_packed");
        }
        self.since(&[
            (
                Gfx::Gfx6,
                "gs_vtx_offset[0] gs_vtx_offset[1] gs_prim_id gs_invocation_id gs_vtx_offset[2]",
            ),
            (Gfx::Gfx12, "gs_vtx_offset[0] gs_prim_id gs_vtx_offset[1]"),
        ]);
        match first {
            Stage::TessEval => self.always("tes_u tes_v tes_rel_patch_id tes_patch_id"),
            Stage::Mesh => self.always("vertex_id unused_vgpr unused_vgpr unused_vgpr"),
            _ => self.vertex_inputs(),
        }
    }

    fn geometry_user_data(&mut self, first: Stage, is_ngg: bool) {
        use IntrinsicOp::*;
        let usage = self.usage;
        if first == Stage::Mesh {
            let needs_grid = usage.reads(SystemValue::NumWorkgroups, LoadNumWorkgroups);
            self.maybe("num_work_groups", needs_grid || self.gfx < Gfx::Gfx11);
            self.for_value("draw_id", SystemValue::DrawId, LoadDrawId);
            self.maybe("task_ring_entry", usage.has(LoadTaskRingEntryAmd));
        } else if first != Stage::TessEval {
            self.draw_parameters();
        }
        self.resources_and_view();
        if first == Stage::TessEval {
            self.maybe("tcs_offchip_layout", false);
        }
        if is_ngg {
            let has_query =
                usage.has(LoadPipelineStatQueryEnabledAmd) || usage.has(LoadPrimGenQueryEnabledAmd);
            self.maybe("force_vrs_rates", usage.has(LoadForceVrsRatesAmd));
            self.maybe("ngg_state", has_query);
            self.maybe(
                "ngg_culling_settings ngg_viewport_scale[0] ngg_viewport_scale[1] \
                 ngg_viewport_translate[0] ngg_viewport_translate[1]",
                usage.has(LoadCullAnyEnabledAmd),
            );
            if self.gfx >= Gfx::Gfx12 {
                self.maybe("ngg_query_buf_va", has_query);
            }
        }
    }

    fn ray_tracing(&mut self) {
        self.always(
            "rt.uniform_shader_addr descriptor_sets push_constants rt.sbt_descriptors \
             rt.traversal_shader_addr rt.launch_sizes[0] rt.launch_sizes[1] rt.launch_sizes[2]",
        );
        self.since(&[(Gfx::Gfx6, "scratch_offset ring_offsets"), (Gfx::Gfx9, "")]);
        self.always(
            "rt.launch_ids[0] rt.launch_ids[1] rt.launch_ids[2] rt.dynamic_callable_stack_base \
             rt.shader_addr rt.shader_record rt.payload_offset rt.ray_origin rt.ray_direction \
             rt.ray_tmin rt.ray_tmax rt.cull_mask_and_flags rt.accel_struct rt.sbt_offset \
             rt.sbt_stride rt.miss_index rt.instance_addr rt.primitive_id \
             rt.geometry_id_and_flags rt.hit_kind",
        );
    }
}
