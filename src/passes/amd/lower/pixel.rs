//! The inputs of fragment shaders.

use super::{DRIVER, Lowered, Lowering, NOT_HANDLED, Rule, Stop};
use crate::amd::fields::*;
use crate::amd::usage::barycentric_argument;
use nir_ir::amd::Gfx;
use nir_ir::{AluOp, Intrinsic, IntrinsicOp, Shape};

const SPLIT: Stop = Stop::Kept(
    "from Mesa 26.2 on, an earlier pass computes it from `load_frag_coord_xy` and its like",
);
const JOINED: Stop = Stop::Kept("before Mesa 26.2, this pass knows only `load_frag_coord`");

pub(super) fn rule(op: IntrinsicOp) -> Option<Rule> {
    use IntrinsicOp::*;
    Some(match op {
        LoadFragCoordXy => |l, _| {
            l.only_since(26, 2, JOINED)?;
            let position = [l.position(0)?, l.position(1)?];
            Ok(l.b.vec(position))
        },
        LoadFragCoordZ => |l, _| l.only_since(26, 2, JOINED).and_then(|()| l.position(2)),
        LoadFragCoordWRcp => |l, _| l.only_since(26, 2, JOINED).and_then(|()| l.position(3)),
        LoadSampleMaskIn => {
            |l, _| l.only_since(26, 2, DRIVER).and_then(|()| l.arg("sample_coverage"))
        }
        LoadFragCoord => |l, _| {
            if l.since(26, 2) {
                return Err(SPLIT);
            }
            let position = [l.position(0)?, l.position(1)?, l.position(2)?, l.position(3)?];
            Ok(l.b.vec(position))
        },
        LoadSamplePos => |l, _| {
            if l.since(26, 2) {
                return Err(SPLIT);
            }
            let within =
                [l.position(0)?, l.position(1)?].map(|axis| l.b.alu(AluOp::Ffract, [axis]));
            Ok(l.b.vec(within))
        },
        LoadPixelCoord => |l, _| {
            let packed = l.arg("pos_fixed_pt")?;
            Ok(l.b.alu(AluOp::Unpack322x16, [packed]))
        },
        LoadFrontFaceFsign => |l, _| l.arg("front_face"),
        LoadFrontFace => |l, _| {
            let (sign, zero) = (l.arg("front_face")?, l.b.float(0.0, 32));
            Ok(l.b.alu(AluOp::Flt, [zero, sign]))
        },
        LoadSampleId => |l, _| l.field(SAMPLE_ID),
        LoadLayerId => |l, _| l.field(if l.target.gfx >= Gfx::Gfx12 { LAYER_GFX12 } else { LAYER }),
        LoadFragShadingRate => |l, _| {
            let flags = [l.rate_flag(RATE_X, 4)?, l.rate_flag(RATE_Y, 1)?];
            Ok(l.b.alu(AluOp::Ior, flags))
        },
        LoadBarycentricOptimizeAmd => |l, _| {
            let word = l.word_of(ALL_COVERED)?;
            Ok(l.b.alu_imm(AluOp::Ilt, word, 0))
        },
        LoadBarycentricPixel
        | LoadBarycentricCentroid
        | LoadBarycentricSample
        | LoadBarycentricModel => |l, load| l.barycentrics(load),
        LoadBarycentricAtOffset => |l, load| l.barycentrics_at_offset(load),
        _ => return None,
    })
}

impl Lowering<'_> {
    fn position(&mut self, component: u8) -> Lowered {
        self.arg(&format!("frag_pos[{component}]"))
    }

    /// Vulkan's flag for a fragment that is two pixels long on this axis.
    fn rate_flag(&mut self, rate: Field, flag: i64) -> Lowered {
        let rate = self.field(rate)?;
        let choice = [self.b.alu_imm(AluOp::Ieq, rate, 1), self.int(flag), self.int(0)];
        Ok(self.b.alu(AluOp::Bcsel, choice))
    }

    fn barycentrics(&mut self, load: &Intrinsic) -> Lowered {
        self.arg(barycentric_argument(load).ok_or(NOT_HANDLED)?)
    }

    /// Moves from the pixel's centre along the screen-space derivatives.
    fn barycentrics_at_offset(&mut self, load: &Intrinsic) -> Lowered {
        let offset = self.b.body[self.id].srcs().first().map(|src| src.def);
        let offset = offset.filter(|&offset| matches!(self.b.body.bit_size(offset), 0 | 32));
        let offset = offset.ok_or_else(|| Stop::Impossible("it needs a 32-bit offset".into()))?;
        let centre = self.barycentrics(load)?;
        let steps = [
            (IntrinsicOp::Ddx, self.b.channel(offset, 0)),
            (IntrinsicOp::Ddy, self.b.channel(offset, 1)),
        ];
        let multiply_add = if self.since(26, 2) { AluOp::FfmaWeak } else { AluOp::Ffma };
        let moved = [0, 1].map(|component| {
            let start = self.b.channel(centre, component);
            steps.iter().fold(start, |sum, &(derivative, distance)| {
                let slope = self.b.load(self.intrinsic(derivative), [start], Shape::scalar(32));
                self.b.alu(multiply_add, [slope, distance, sum])
            })
        });
        Ok(self.b.vec(moved))
    }
}
