//! The inputs of fragment shaders.

use super::{Lowered, Lowering, Rule, Stop};
use crate::amd::fields::*;
use crate::amd::usage::barycentric_argument;
use nir_ir::{AluOp, Intrinsic, IntrinsicOp, Shape};
use nir_settings::amd::{ArgName, Gfx};

pub(super) fn rule(op: IntrinsicOp) -> Option<Rule> {
    use IntrinsicOp::*;
    Some(match op {
        LoadFragCoord => |l, _| {
            let position = [l.position(0)?, l.position(1)?, l.position(2)?, l.position(3)?];
            Ok(l.b.vec(position))
        },
        LoadSamplePos => |l, _| {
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
        self.load(ArgName::of("frag_pos").at(component), None, 0)
    }

    /// Vulkan's flag for a fragment that is two pixels long on this axis.
    fn rate_flag(&mut self, rate: Field, flag: i64) -> Lowered {
        let rate = self.field(rate)?;
        let choice = [self.b.alu_imm(AluOp::Ieq, rate, 1), self.int(flag), self.int(0)];
        Ok(self.b.alu(AluOp::Bcsel, choice))
    }

    fn barycentrics(&mut self, load: &Intrinsic) -> Lowered {
        self.arg(barycentric_argument(load).ok_or(Stop::Kept)?)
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
        let moved = [0, 1].map(|component| {
            let start = self.b.channel(centre, component);
            steps.iter().fold(start, |sum, &(derivative, distance)| {
                let slope = self.b.load(Intrinsic::new(derivative), [start], Shape::scalar(32));
                self.b.alu(AluOp::Ffma, [slope, distance, sum])
            })
        });
        Ok(self.b.vec(moved))
    }
}
