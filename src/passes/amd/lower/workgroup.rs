//! A lane's place in its wave and workgroup.

use super::{Lowered, Lowering, Rule, Stop};
use crate::amd::fields::*;
use nir_ir::{AluOp, DefId, Intrinsic, IntrinsicOp, Shape, Stage};
use nir_settings::amd::{ArgName, Gfx, HwStage};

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
        LoadMergedWaveInfoAmd => |l, _| l.arg("merged_wave_info"),
        LoadOrderedIdAmd => |l, _| l.field(ORDERED_ID),
        LoadWorkgroupNumInputVerticesAmd => |l, _| l.field(VERTEX_COUNT),
        LoadWorkgroupNumInputPrimitivesAmd => |l, _| l.field(PRIMITIVE_COUNT),
        _ => return None,
    })
}

impl Lowering<'_> {
    fn is_one_wave(&self) -> bool {
        self.target.workgroup_size <= self.target.wave_size
    }

    fn subgroup_id(&mut self) -> Lowered {
        match (self.target.hw_stage, self.target.gfx) {
            (HwStage::Cs, gfx) if gfx >= Gfx::Gfx12 => Err(Stop::Kept),
            _ if self.is_one_wave() => Ok(self.int(0)),
            (HwStage::Cs, gfx) if gfx >= Gfx::Gfx10_3 => self.field(CS_WAVE_ID),
            (HwStage::Cs, _) => self.field(CS_WAVE_ORDER),
            (HwStage::Hs, gfx) if gfx >= Gfx::Gfx11 => self.field(HS_WAVE_ID),
            (HwStage::Gs | HwStage::Ngg, _) => self.field(GS_WAVE_ID),
            _ => Ok(self.int(0)),
        }
    }

    /// Counts the lanes below this one, starting from `first`.
    fn lane_index(&mut self, first: Option<DefId>) -> DefId {
        let all_lanes = self.b.int(-1, self.target.wave_size as u8);
        let first = first.unwrap_or_else(|| self.int(0));
        self.b.load(Intrinsic::new(IntrinsicOp::MbcntAmd), [all_lanes, first], Shape::scalar(32))
    }

    fn local_index(&mut self) -> Lowered {
        let target = self.target;
        let first = match target.hw_stage {
            HwStage::Ls | HwStage::Hs if target.gfx < Gfx::Gfx11 => {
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
                    Err(Stop::Kept) => self.b.load(
                        Intrinsic::new(IntrinsicOp::LoadSubgroupId),
                        [],
                        Shape::scalar(32),
                    ),
                    lowered => lowered?,
                };
                self.b.alu_imm(AluOp::Ishl, wave, target.wave_size.ilog2().into())
            }
        };
        Ok(self.lane_index(Some(first)))
    }

    fn local_id(&mut self) -> Lowered {
        if !self.target.stage.has_workgroups() {
            return Err(self.wrong_stage());
        }
        // No hardware has more than ten bits for an axis.
        let size = self.abi.usage.workgroup;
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
        let word = self.load(ArgName::of(LOCAL_X.arg), None, bound)?;
        let whole = self.state.reads.pop();
        for axis in axes.clone() {
            let first = [LOCAL_X, LOCAL_Y, LOCAL_Z][axis].bits.first;
            // Above the last axis all bits are zero, so a shift is enough.
            let is_last = axes.clone().next_back() == Some(axis);
            let count = if is_last { 32 - first } else { highest[axis].ilog2() as u8 + 1 };
            let bits = Bits::new(first, count);
            self.state.reads.extend(whole.map(|read| super::Read { bits: Some(bits), ..read }));
            ids[axis] = self.extract(word, bits);
        }
        Ok(self.b.vec(ids))
    }

    fn workgroup_id(&mut self) -> Lowered {
        if self.target.stage != Stage::Mesh {
            return Err(Stop::Kept);
        }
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
