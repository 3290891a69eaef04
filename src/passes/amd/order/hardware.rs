//! The registers that the hardware fills in by itself, and that both drivers must follow.

use super::{Order, Presence, Run, Slot, elements};
use crate::amd::system_values::SystemValue;
use nir_ir::amd::{Gfx, HwStage};
use nir_ir::{Driver, IntrinsicOp, Stage};

const PIXEL_INPUTS: &str = "persp_sample persp_center persp_centroid pull_model linear_sample \
    linear_center linear_centroid line_stipple_tex_ena frag_pos[0] frag_pos[1] frag_pos[2] \
    frag_pos[3] front_face ancillary sample_coverage pos_fixed_pt";

impl Order<'_> {
    /// LLVM declares this one itself, in a wave that is not merged.
    pub(super) fn scratch(&mut self) {
        if !self.target.use_llvm && self.gfx < Gfx::Gfx11 {
            self.always("scratch_offset");
        }
    }

    /// `s2` to `s7` of a merged wave.
    pub(super) fn merged_sgprs(&mut self) {
        let (first, instead_of_scratch) = match self.target.hw_stage {
            HwStage::Hs => {
                ("tess_offchip_offset merged_wave_info tcs_factor_offset", "tcs_wave_id")
            }
            HwStage::Ngg => ("gs_tg_info merged_wave_info tess_offchip_offset", "gs_attr_offset"),
            _ => ("gs2vs_offset merged_wave_info tess_offchip_offset", "gs_attr_offset"),
        };
        self.always(first);
        self.by_generation(&[(Gfx::Gfx6, "scratch_offset"), (Gfx::Gfx11, instead_of_scratch)]);
        self.always("unused_sgpr unused_sgpr");
    }

    /// What follows the user SGPRs of a vertex or evaluation shader that has its own wave.
    pub(super) fn vertex_sgprs(&mut self) {
        match (self.target.stage, self.target.hw_stage) {
            (Stage::TessEval, HwStage::Es) => {
                self.always("tess_offchip_offset unused_sgpr es2gs_offset");
            }
            (Stage::TessEval, _) => {
                self.streamout("unused_sgpr");
                self.always("tess_offchip_offset");
            }
            (_, HwStage::Es) => self.always("es2gs_offset"),
            (_, HwStage::Vs) => self.streamout(""),
            _ => {}
        }
        self.scratch();
    }

    fn streamout(&mut self, otherwise: &str) {
        if !self.usage.may_have_streamout() {
            return self.always(otherwise);
        }
        let is_used = self.has(IntrinsicOp::LoadStreamoutConfigAmd)
            || self.has(IntrinsicOp::LoadStreamoutWriteIndexAmd);
        let with_buffers = |buffers: u16| {
            let offsets = elements("streamout_offset", 4).enumerate();
            let offsets = offsets.filter(|&(buffer, _)| buffers >> buffer & 1 == 1);
            let common = ["streamout_config", "streamout_write_index"].map(Slot::of);
            common.into_iter().chain(offsets.map(|(_, slot)| slot)).collect::<Vec<_>>()
        };
        let read = self.usage.streamout_buffers.0;
        let is_likely = |buffers| buffers == read && (is_used || read != 0);
        let strides = self.usage.streamout_strides();
        let choices = (0..16).filter(|buffers| buffers & read == read);
        let choices = choices.filter(|&buffers| strides.is_none_or(|own| own == buffers));
        let runs = choices.map(|buffers| Run::whole(with_buffers(buffers), is_likely(buffers)));
        self.one_of(runs.chain([Run::of(otherwise, !is_used && read == 0)]));
    }

    /// `needed` says whether there is any. GFX12 has them in `ttmp` registers.
    pub(super) fn workgroup_ids(&mut self, needed: Presence) {
        if self.gfx >= Gfx::Gfx12 || needed == Presence::Never {
            return;
        }
        let read = self.target.workgroup_ids(self.usage).0;
        let with_axes = |axes: u16| {
            let ids = elements("workgroup_ids", 3).enumerate();
            let ids = ids.filter(|&(axis, _)| axes >> axis & 1 == 1).map(|(_, slot)| slot);
            Run::whole(ids, axes == read)
        };
        let least = u16::from(needed == Presence::Always);
        self.one_of((least..8).filter(|axes| axes & read == read).map(with_axes));
    }

    pub(super) fn reads_wave_id(&self) -> bool {
        use IntrinsicOp::*;
        [LoadLocalInvocationIndex, LoadSubgroupId, LoadNumSubgroups].iter().any(|&op| self.has(op))
    }

    pub(super) fn local_ids(&mut self) {
        self.always(if self.target.has_packed_ids {
            "local_invocation_ids_packed"
        } else {
            "local_invocation_id_x local_invocation_id_y local_invocation_id_z"
        });
    }

    /// The VGPRs of a vertex or evaluation shader, be it merged or not.
    pub(super) fn vertex_vgprs(&mut self) {
        use Gfx::*;
        if self.pipeline.first == Stage::TessEval {
            return self.always("tes_u tes_v tes_rel_patch_id tes_patch_id");
        }
        self.always("vertex_id");
        match self.target.hw_stage {
            _ if self.gfx >= Gfx12 => self.always("instance_id"),
            HwStage::Ngg => self.always("unused_vgpr unused_vgpr instance_id"),
            HwStage::Ls | HwStage::Hs => self.by_generation(&[
                (Gfx6, "vs_rel_patch_id instance_id unused_vgpr"),
                (Gfx10, "vs_rel_patch_id unused_vgpr instance_id"),
                (Gfx11, "unused_vgpr unused_vgpr instance_id"),
            ]),
            _ => self.by_generation(&[
                (Gfx6, "instance_id vs_prim_id unused_vgpr"),
                (Gfx10, "unused_vgpr vs_prim_id instance_id"),
            ]),
        }
    }

    pub(super) fn hull_vgprs(&mut self) {
        self.always("tcs_patch_id tcs_rel_ids");
    }

    pub(super) fn geometry_vgprs(&mut self) {
        self.always("gs_vtx_offset[0]");
        self.by_generation(&[
            (
                Gfx::Gfx6,
                "gs_vtx_offset[1] gs_prim_id gs_vtx_offset[2] gs_vtx_offset[3] gs_vtx_offset[4] \
                 gs_vtx_offset[5] gs_invocation_id",
            ),
            (Gfx::Gfx9, "gs_vtx_offset[1] gs_prim_id gs_invocation_id gs_vtx_offset[2]"),
            (Gfx::Gfx12, "gs_prim_id gs_vtx_offset[1]"),
        ]);
    }

    /// Each has an index, but only those that are enabled take registers.
    pub(super) fn pixel_vgprs(&mut self) {
        let slots = || PIXEL_INPUTS.split_whitespace().map(Slot::of);
        let has_barycentrics = slots().any(|slot| slot.size > 1 && self.needs_pixel_input(slot));
        let added = self.added_pixel_inputs(has_barycentrics);
        for slot in slots() {
            let is_likely = self.needs_pixel_input(slot) || added.contains(&slot.info.name);
            let disabled = Slot { is_enabled: false, ..slot };
            self.one_of([Run::whole([slot], is_likely), Run::whole([disabled], !is_likely)]);
        }
    }

    fn needs_pixel_input(&self, slot: Slot) -> bool {
        use IntrinsicOp::*;
        let reads_coverage = self.reads(SystemValue::SampleMaskIn, LoadSampleMaskIn);
        match slot.info.name {
            "frag_pos" => slot.element.is_some_and(|axis| self.usage.frag_pos.contains(axis)),
            "front_face" => self.has(LoadFrontFace) || self.has(LoadFrontFaceFsign),
            "ancillary" => {
                reads_coverage && !self.since(26, 2)
                    || self.reads(SystemValue::SampleId, LoadSampleId)
                    || self.reads(SystemValue::LayerId, LoadLayerId)
                    || self.reads(SystemValue::ShadingRate, LoadFragShadingRate)
            }
            "sample_coverage" => {
                reads_coverage || self.reads(SystemValue::FullyCovered, LoadFullyCovered)
            }
            "pos_fixed_pt" => self.has(LoadPixelCoord),
            barycentric => self.usage.barycentrics.contains(&barycentric),
        }
    }

    /// The hardware needs one of the first eight inputs, and a perspective one to compute w.
    /// radeonsi also reserves those that its prolog may need.
    fn added_pixel_inputs(&self, has_barycentrics: bool) -> &'static [&'static str] {
        if self.target.driver == Driver::Radeonsi {
            &["persp_sample", "persp_center", "front_face", "pos_fixed_pt"]
        } else if self.usage.frag_pos.contains(3) {
            &["persp_center"]
        } else if has_barycentrics {
            &[]
        } else if !self.since(26, 0) {
            &["persp_center"]
        } else if self.gfx == Gfx::Gfx12 {
            &["persp_sample"]
        } else {
            &["line_stipple_tex_ena"]
        }
    }
}
