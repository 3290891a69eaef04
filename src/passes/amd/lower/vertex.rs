//! The inputs of the stages before the rasterizer.

use super::{Lowered, Lowering, Rule, Stop};
use crate::amd::fields::*;
use nir_ir::HeaderKey;
use nir_ir::amd::{Gfx, HwStage};
use nir_ir::{AluOp, Cursor, Intrinsic, IntrinsicOp, Stage};

pub(super) fn rule(op: IntrinsicOp) -> Option<Rule> {
    use IntrinsicOp::*;
    Some(match op {
        LoadFirstVertex => |l, _| l.arg("base_vertex"),
        LoadBaseInstance => |l, _| l.arg("start_instance"),
        LoadDrawId => |l, _| l.arg("draw_id"),
        LoadViewIndex => |l, _| l.bounded_arg("view_index", if l.since(26, 2) { 7 } else { 1 }),
        LoadVertexIdZeroBase => |l, _| l.preloaded("vertex_id", "tcs_patch_id", 0),
        LoadInstanceId => |l, _| l.preloaded("instance_id", "vertex_id", 0),
        LoadPrimitiveId => |l, _| l.primitive_id(),
        LoadInvocationId => |l, _| l.invocation_id(),
        LoadTessCoord => |l, _| l.tess_coord(),
        LoadTessRelPatchIdAmd => |l, _| l.patch_in_group(),
        LoadRingTessOffchipOffsetAmd => |l, _| l.arg("tess_offchip_offset"),
        LoadRingTessFactorsOffsetAmd => |l, _| l.arg("tcs_factor_offset"),
        LoadRingEs2gsOffsetAmd => |l, _| l.arg("es2gs_offset"),
        LoadRingGs2vsOffsetAmd => |l, _| l.arg("gs2vs_offset"),
        LoadRingAttrOffsetAmd => |l, _| {
            let word = l.word_of(ATTRIBUTE_OFFSET)?;
            let units = l.ubfe(word, ATTRIBUTE_OFFSET.bits);
            Ok(l.b.alu_imm(AluOp::Ishl, units, 9))
        },
        LoadGsVertexOffsetAmd => |l, load| l.element("gs_vtx_offset", load),
        LoadPackedPassthroughPrimitiveAmd => |l, _| l.arg("gs_vtx_offset[0]"),
        LoadGsWaveIdAmd => |l, _| {
            if l.has(GS_MESSAGE_ID.arg) { l.field(GS_MESSAGE_ID) } else { l.arg("gs_wave_id") }
        },
        LoadStreamoutConfigAmd => |l, _| l.arg("streamout_config"),
        LoadStreamoutWriteIndexAmd => |l, _| l.arg("streamout_write_index"),
        LoadStreamoutOffsetAmd => |l, load| l.element("streamout_offset", load),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// The element of an array of arguments that the intrinsic's base picks.
    fn element(&mut self, name: &str, load: &Intrinsic) -> Lowered {
        self.arg(&format!("{name}[{}]", load.base()))
    }

    /// An input that may have been overwritten.
    fn input(&mut self, name: &str, upper_bound: u32) -> Lowered {
        self.state.inputs.get(name).copied().map_or_else(|| self.bounded_arg(name, upper_bound), Ok)
    }

    /// A vertex input. With the LS VGPR init bug, a wave that runs no hull lanes has it in
    /// `misplaced`, two registers lower.
    pub(super) fn preloaded(
        &mut self,
        name: &'static str,
        misplaced: &str,
        upper_bound: u32,
    ) -> Lowered {
        if let Some(&value) = self.state.inputs.get(name) {
            return Ok(value);
        }
        self.b.cursor = Cursor::BlockStart(self.b.body.start_block());
        let mut value = self.bounded_arg(name, upper_bound)?;
        if self.target.ls_vgpr_init_bug && matches!(self.target.hw_stage, HwStage::Ls | HwStage::Hs)
        {
            let hull_lanes = self.field(SECOND_STAGE_LANES)?;
            let is_misplaced = self.b.alu_imm(AluOp::Ieq, hull_lanes, 0);
            let misplaced = self.bounded_arg(misplaced, upper_bound)?;
            value = self.b.alu(AluOp::Bcsel, [is_misplaced, misplaced, value]);
        }
        self.state.inputs.insert(name, value);
        Ok(value)
    }

    fn primitive_id(&mut self) -> Lowered {
        match self.target.stage {
            Stage::Vertex if self.target.hw_stage == HwStage::Vs => self.arg("vs_prim_id"),
            Stage::Vertex | Stage::Geometry => self.arg("gs_prim_id"),
            Stage::TessCtrl => self.arg("tcs_patch_id"),
            Stage::TessEval => self.input("tes_patch_id", 0),
            stage => {
                Err(Stop::Impossible(format!("no hardware argument holds it in a {stage} shader")))
            }
        }
    }

    fn invocation_id(&mut self) -> Lowered {
        match self.target.stage {
            Stage::TessCtrl => self.field(CONTROL_POINT),
            Stage::Geometry if self.target.gfx >= Gfx::Gfx12 => self.field(GS_INSTANCE_GFX12),
            Stage::Geometry if self.target.gfx >= Gfx::Gfx10 => self.field(GS_INSTANCE),
            Stage::Geometry => self.bounded_arg(GS_INSTANCE.arg, 31),
            _ => Err(self.wrong_stage()),
        }
    }

    fn patch_in_group(&mut self) -> Lowered {
        let most_patches =
            2048_u32.checked_div(self.abi.usage.number(HeaderKey::TcsVerticesOut)).unwrap_or(0);
        match self.target.stage {
            Stage::TessCtrl => self.field(PATCH_IN_GROUP),
            Stage::TessEval => self.input("tes_rel_patch_id", most_patches),
            _ => Err(self.wrong_stage()),
        }
    }

    fn tess_coord(&mut self) -> Lowered {
        let (u, v) = (self.input("tes_u", 0)?, self.input("tes_v", 0)?);
        let is_triangle = self.abi.usage.number(HeaderKey::PrimitiveMode) == 1;
        let w = if is_triangle {
            let (one, sum) = (self.b.float(1.0, 32), self.b.alu(AluOp::Fadd, [u, v]));
            self.b.alu(AluOp::Fsub, [one, sum])
        } else {
            self.b.float(0.0, 32)
        };
        Ok(self.b.vec([u, v, w]))
    }
}
