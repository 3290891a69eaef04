//! Rules for ALU instructions.

use super::{Validator, counted};
use nir_ir::op::AluInfo;
use nir_ir::{AluOp, AluType, BaseType, InstrId, Part, Release, Shape};

const FLOAT_SIZES: &[u8] = &[16, 32, 64];

impl Validator<'_> {
    pub(super) fn check_alu(&mut self, id: InstrId, op: AluOp) {
        let check = |validator: &mut Self, info: &AluInfo| validator.check_alu_signature(id, info);
        let fits = self.check_signature(op.signatures(), |info| &info.releases, check);
        if fits
            && self.has_rule_of(Release(23, 1))
            && matches!(op, AluOp::UfindMsb | AluOp::UfindMsbRev)
        {
            self.expect_bit_sizes(id, Part::Src(0), &[32, 64]);
        }
    }

    fn check_alu_signature(&mut self, id: InstrId, info: &AluInfo) {
        if !self.expect_src_count(id, info.srcs.len()) {
            return;
        }
        let bit_size = self.shared_bit_size(id, info);
        let width = self.shape(id).num_components;
        for (index, operand) in info.srcs.iter().enumerate() {
            self.check_swizzle(id, index, operand.num_components.unwrap_or(width));
            self.check_operand_size(id, Part::Src(index), operand.ty, bit_size);
        }
        self.expect_shape(id, Part::Def, Shape::new(info.result.num_components.unwrap_or(0), 0));
        // A float size that the sources share has been reported there.
        if info.result.ty.bit_size.is_some() || bit_size != self.shape(id).bit_size {
            self.check_operand_size(id, Part::Def, info.result.ty, bit_size);
        }
    }

    /// The size of the operands whose type has none. If they disagree, the def's decides.
    fn shared_bit_size(&self, id: InstrId, info: &AluInfo) -> u8 {
        let unsized_srcs =
            info.srcs.iter().enumerate().filter(|(_, src)| src.ty.bit_size.is_none());
        let mut sizes = unsized_srcs.map(|(index, _)| self.src_shape(id, index).bit_size);
        let own = if info.result.ty.bit_size.is_none() { self.shape(id).bit_size } else { 0 };
        if own != 0 && sizes.clone().any(|size| size == own) {
            return own;
        }
        sizes.find(|&size| size != 0).unwrap_or(0)
    }

    fn check_operand_size(&mut self, id: InstrId, part: Part, ty: AluType, shared: u8) {
        let expected = ty.bit_size.unwrap_or(shared);
        let may_have_wide_booleans = *self.releases.start() < Release(19, 0);
        if ty.base == BaseType::Bool && expected == 1 && may_have_wide_booleans {
            self.expect_bit_sizes(id, part, &[1, 32]);
        } else if ty.base == BaseType::Float && expected < 16 {
            self.expect_bit_sizes(id, part, FLOAT_SIZES);
        } else {
            self.expect_shape(id, part, Shape::new(0, expected));
        }
    }

    fn check_swizzle(&mut self, id: InstrId, index: usize, channels: u8) {
        let src = self.body[id].srcs()[index];
        let width = self.shape(src.def).num_components;
        if width != 0 && src.swizzle.take(channels).any(|component| component >= width) {
            let message = format!(
                "`{}` reads .{} of {}, which has only {}",
                self.opcode(id),
                src.swizzle.letters(channels, width),
                self.name(src.def),
                counted(width, "component"),
            );
            self.error("swizzle", id, Part::Src(index), message);
        }
    }
}
