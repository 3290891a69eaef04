//! A lane's place in its wave and workgroup.

use super::{BACK_END, DRIVER, Lowered, Lowering, Read, Rule, Stop};
use crate::amd::fields::*;
use nir_ir::amd::{Gfx, HwStage};
use nir_ir::{Access, AluOp, DefId, HeaderKey, IndexKey, IntrinsicOp, Shape, Stage};

/// The bytes that a mesh workgroup has in its scratch ring.
const MESH_SCRATCH_ENTRY: u32 = 160 << 10;

pub(super) fn rule(op: IntrinsicOp) -> Option<Rule> {
    use IntrinsicOp::*;
    Some(match op {
        LoadSubgroupId => |l, _| l.subgroup_id(),
        LoadNumSubgroups => |l, _| match l.target.hw_stage {
            HwStage::Cs => l.field(CS_WAVE_COUNT),
            HwStage::Gs | HwStage::Ngg => l.field(GS_WAVE_COUNT),
            _ => Ok(l.int(1)),
        },
        LoadSubgroupInvocation => |l, _| Ok(l.lane_index(None)),
        LoadLocalInvocationId => |l, _| l.local_id(),
        LoadLocalInvocationIndex => |l, _| l.local_index(),
        LoadWorkgroupId => |l, _| l.workgroup_id(),
        LoadNumWorkgroups => |l, _| l.workgroup_count(),
        LoadTaskRingEntryAmd => {
            |l, _| l.only_since(25, 2, DRIVER).and_then(|()| l.arg("task_ring_entry"))
        }
        LoadRingMeshScratchOffsetAmd => |l, _| {
            l.only_since(25, 2, DRIVER)?;
            let word = l.arg(ORDERED_ID.arg)?;
            let entry = l.extract(word, ORDERED_ID.bits);
            Ok(l.multiply(entry, MESH_SCRATCH_ENTRY))
        },
        LoadMergedWaveInfoAmd => |l, _| l.arg("merged_wave_info"),
        LoadOrderedIdAmd => |l, _| l.field(ORDERED_ID),
        LoadWorkgroupNumInputVerticesAmd => |l, _| l.field(VERTEX_COUNT),
        LoadWorkgroupNumInputPrimitivesAmd => |l, _| l.field(PRIMITIVE_COUNT),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// An intrinsic with a scalar result, which the back end handles.
    fn back_end(&mut self, op: IntrinsicOp, srcs: &[DefId]) -> DefId {
        self.b.load(self.intrinsic(op), srcs.iter().copied(), Shape::scalar(32))
    }

    fn is_one_wave(&self) -> bool {
        self.target.workgroup_size <= self.target.wave_size
    }

    /// On GFX12, LLVM reads the `ttmp` registers itself, as ACO did before Mesa 26.1.
    fn can_read_ttmp(&self) -> bool {
        self.since(26, 1) && !self.target.use_llvm
    }

    fn subgroup_id(&mut self) -> Lowered {
        match (self.target.hw_stage, self.target.gfx) {
            (HwStage::Cs, gfx) if gfx >= Gfx::Gfx12 && !self.can_read_ttmp() => Err(BACK_END),
            _ if self.is_one_wave() => Ok(self.int(0)),
            (HwStage::Cs, gfx) if gfx >= Gfx::Gfx12 => {
                let word = self.ttmp(8, Some(TTMP_WAVE_ID.bits), 0);
                Ok(self.ubfe(word, TTMP_WAVE_ID.bits))
            }
            (HwStage::Cs, gfx) if gfx >= Gfx::Gfx10_3 => self.field(CS_WAVE_ID),
            (HwStage::Cs, _) => self.field(CS_WAVE_ORDER),
            (HwStage::Hs, gfx) if gfx >= Gfx::Gfx11 => self.field(HS_WAVE_ID),
            (HwStage::Hs, _) if self.since(25, 2) => self.wave_of_first_control_point(),
            (HwStage::Gs | HwStage::Ngg, _) => self.field(GS_WAVE_ID),
            _ => Ok(self.int(0)),
        }
    }

    /// No register numbers a hull wave, but its first lane's place in the workgroup does.
    fn wave_of_first_control_point(&mut self) -> Lowered {
        if self.target.stage != Stage::TessCtrl {
            return Err(Stop::Impossible(
                "before gfx11 only the control shader of a hull wave can compute it".into(),
            ));
        }
        let points = self.abi.usage.number(HeaderKey::TcsVerticesOut).max(1);
        let ids = self.word_of(PATCH_IN_GROUP)?;
        let ids = self.back_end(IntrinsicOp::ReadFirstInvocation, &[ids]);
        let patch = self.ubfe(ids, PATCH_IN_GROUP.bits);
        let mut lane = self.multiply(patch, points);
        // Only then can a patch lie in two waves.
        if !points.is_power_of_two() {
            let again = self.state.reads.last().cloned();
            self.state
                .reads
                .extend(again.map(|read| Read { bits: Some(CONTROL_POINT.bits), ..read }));
            let point = self.ubfe(ids, CONTROL_POINT.bits);
            lane = self.b.alu(AluOp::Iadd, [lane, point]);
        }
        Ok(self.b.alu_imm(AluOp::Ushr, lane, self.target.wave_size.ilog2().into()))
    }

    /// Counts the lanes below this one, starting from `first`.
    fn lane_index(&mut self, first: Option<DefId>) -> DefId {
        let all_lanes = self.b.int(-1, self.target.wave_size as u8);
        let first = first.unwrap_or_else(|| self.int(0));
        self.back_end(IntrinsicOp::MbcntAmd, &[all_lanes, first])
    }

    fn local_index(&mut self) -> Lowered {
        let target = self.target;
        let can_use_vertex_input = target.stage == Stage::Vertex || !self.since(25, 2);
        let first = match target.hw_stage {
            HwStage::Ls | HwStage::Hs if target.gfx < Gfx::Gfx11 && can_use_vertex_input => {
                return self.preloaded("vs_rel_patch_id", "tcs_rel_ids", 255);
            }
            _ if self.is_one_wave() => return Ok(self.lane_index(None)),
            // Left at bit 6, the wave's index is already multiplied by 64.
            HwStage::Cs if target.gfx < Gfx::Gfx12 && target.wave_size == 64 => {
                let word = self.word_of(CS_WAVE_ORDER)?;
                self.b.alu_imm(AluOp::Iand, word, CS_WAVE_ORDER.bits.mask())
            }
            _ => {
                let wave = match self.subgroup_id() {
                    Err(Stop::Kept(_)) => self.back_end(IntrinsicOp::LoadSubgroupId, &[]),
                    lowered => lowered?,
                };
                self.multiply(wave, target.wave_size)
            }
        };
        Ok(self.lane_index(Some(first)))
    }

    fn local_id(&mut self) -> Lowered {
        if !self.target.stage.has_workgroups() {
            return Err(self.wrong_stage());
        }
        // No hardware has more than ten bits for an axis.
        let size = self.abi.usage.workgroup();
        let highest = size.unwrap_or([1024; 3]).map(|size| size.min(1024) - 1);
        let mut ids = [self.int(0); 3];
        let axes = (0..3).filter(|&axis| highest[axis] > 0);
        if !self.has(LOCAL_X.arg) {
            let names = ["local_invocation_id_x", "local_invocation_id_y", "local_invocation_id_z"];
            for axis in axes {
                ids[axis] = self.bounded_arg(names[axis], highest[axis])?;
            }
            return Ok(self.b.vec(ids));
        }
        let bound = size.map_or(0, |_| highest[0] | highest[1] << 10 | highest[2] << 20);
        let word = self.load(LOCAL_X.arg, None, bound)?;
        let whole = self.state.reads.pop();
        for axis in axes.clone() {
            let first = [LOCAL_X, LOCAL_Y, LOCAL_Z][axis].bits.first;
            // Above the last axis all bits are zero, so a shift is enough.
            let is_last = axes.clone().next_back() == Some(axis);
            let count = if is_last { 32 - first } else { highest[axis].ilog2() as u8 + 1 };
            let bits = Bits::new(first, count);
            self.state.reads.extend(whole.clone().map(|read| Read { bits: Some(bits), ..read }));
            ids[axis] = self.extract(word, bits);
        }
        Ok(self.b.vec(ids))
    }

    fn workgroup_id(&mut self) -> Lowered {
        if self.target.stage == Stage::Mesh {
            return self.mesh_workgroup_id();
        }
        let has_ttmp = self.target.gfx >= Gfx::Gfx12;
        self.only_since(26, 1, BACK_END)?;
        if self.target.hw_stage != HwStage::Cs {
            return Err(self.wrong_stage());
        } else if has_ttmp && !self.can_read_ttmp() {
            return Err(BACK_END);
        }
        let names = [0, 1, 2].map(|axis| format!("workgroup_ids[{axis}]"));
        let is_there = names.each_ref().map(|name| self.has(name));
        let mut ids = [None; 3];
        if has_ttmp {
            ids = self.ids_in_ttmp(is_there);
        } else {
            for axis in (0..3).filter(|&axis| is_there[axis]) {
                ids[axis] =
                    Some(self.bounded_arg(&names[axis], if axis > 0 { 0xffff } else { 0 })?);
            }
        }
        let mut undef = None;
        let mut missing = || *undef.get_or_insert_with(|| self.b.undef(Shape::scalar(32)));
        let ids = ids.map(|id| id.unwrap_or_else(&mut missing));
        Ok(self.b.vec(ids))
    }

    fn ids_in_ttmp(&mut self, [has_x, has_y, has_z]: [bool; 3]) -> [Option<DefId>; 3] {
        let x = has_x.then(|| self.ttmp(9, None, 0));
        if !has_z {
            return [x, has_y.then(|| self.ttmp(7, None, 0xffff)), None];
        }
        let word = self.ttmp(7, (!has_y).then_some(TTMP_GROUP_Z.bits), 0);
        let y = has_y.then(|| self.extract(word, TTMP_GROUP_Y.bits));
        [x, y, Some(self.extract(word, TTMP_GROUP_Z.bits))]
    }

    fn workgroup_count(&mut self) -> Lowered {
        const NAME: &str = "num_work_groups";
        self.only_since(26, 1, BACK_END)?;
        let is_inline = self.target.load_grid_size_from_user_sgpr;
        let place = self.place(NAME, if is_inline { 3 } else { 2 })?;
        let value = self.load_from(NAME, place, None, 0);
        if is_inline {
            return Ok(value);
        }
        let (start, offset) = (self.b.alu(AluOp::Pack642x32, [value]), self.int(0));
        let offset = self.b.alu(AluOp::U2u64, [offset]);
        let address = self.b.alu(AluOp::Iadd, [start, offset]);
        let access =
            Access::READONLY | Access::REORDERABLE | Access::SPECULATABLE | Access::SMEM_AMD;
        let load = self.intrinsic(IntrinsicOp::LoadGlobal).with(IndexKey::Access, access);
        Ok(self.b.load(load.with(IndexKey::AlignMul, 4), [address], Shape::new(3, 32)))
    }

    fn mesh_workgroup_id(&mut self) -> Lowered {
        if self.target.gfx < Gfx::Gfx11 {
            return Err(Stop::Impossible(
                "before gfx11 a mesh shader gets only its workgroup's index, from which an earlier pass computes this".into(),
            ));
        }
        let (xy, z) = (self.arg(MESH_GROUP_X.arg)?, self.word_of(MESH_GROUP_Z)?);
        let ids =
            [(xy, MESH_GROUP_X), (xy, MESH_GROUP_Y), (z, MESH_GROUP_Z)].map(|(word, field)| {
                self.b.alu_imm(AluOp::ExtractU16, word, (field.bits.first / 16).into())
            });
        Ok(self.b.vec(ids))
    }
}
