//! Loads, stores, atomics and queries on images.

use super::memory::qualifiers;
use super::operands::{Address, offset};
use super::resources::{pipe_format, texture_target};
use super::{Emitted, Emitter};
use crate::{File, Opcode, Register, Src, Swizzle, WriteMask};
use nir_ir::{IndexKey, InstrId, Intrinsic, SamplerDim};

impl Emitter<'_> {
    /// An `IMAGE` register, or the value that is a bindless image's handle.
    fn image(&mut self, id: InstrId, intrinsic: &Intrinsic) -> Emitted<Src> {
        let image = self.body[id].src(0);
        if intrinsic.op.name().starts_with("bindless") {
            return self.src(image);
        }
        let register = self.indexed(Register::new(File::Image, 0), image, Address::Resource)?;
        Ok(offset(register, intrinsic.int(IndexKey::RangeBase).unwrap_or(0)).into())
    }

    pub(super) fn emit_image_access(
        &mut self,
        id: InstrId,
        intrinsic: &Intrinsic,
        opcode: Opcode,
    ) -> Emitted {
        let (instr, image) = (&self.body[id], self.image(id, intrinsic)?);
        let dim = intrinsic.get(IndexKey::ImageDim);
        let dim = dim.ok_or("the image's dimension is unknown")?;
        let target = texture_target(dim, intrinsic.flag(IndexKey::ImageArray), false)?;
        let dst = if opcode == Opcode::STORE { image.register.into() } else { self.dst(id)? };
        let mut srcs = Vec::new();
        if opcode != Opcode::RESQ {
            srcs.push(self.image_coordinates(id, dim)?);
            let values = opcode.info().srcs.len() - if opcode == Opcode::STORE { 1 } else { 2 };
            for value in instr.srcs().iter().skip(3).take(values) {
                srcs.push(self.src(value.def)?);
            }
        }
        // The number of samples comes in the last channel of a size query.
        let counts_samples = intrinsic.op.name().ends_with("samples");
        let samples = counts_samples.then(|| self.temporary().masked(WriteMask::W));
        let access = self.push_access(opcode, samples.unwrap_or(dst), image, srcs);
        access.target = Some(target);
        access.qualifiers = qualifiers(intrinsic);
        access.format = Some(pipe_format(intrinsic.text(IndexKey::Format)));
        if let Some(samples) = samples {
            self.push(Opcode::MOV, dst, [Src::from(samples.register).swizzled(Swizzle::splat(3))]);
        }
        Ok(())
    }

    /// The sample goes in the last channel.
    fn image_coordinates(&mut self, id: InstrId, dim: SamplerDim) -> Emitted<Src> {
        let coordinates = self.src(self.body[id].src(1))?;
        if dim != SamplerDim::Multisample {
            return Ok(coordinates);
        }
        let both = self.temporary();
        self.push(Opcode::MOV, both, [coordinates]);
        let sample = self.src(self.body[id].src(2))?.swizzled(Swizzle::splat(0));
        self.push(Opcode::MOV, both.masked(WriteMask::W), [sample]);
        Ok(both.register.into())
    }
}
