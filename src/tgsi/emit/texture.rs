//! Texture instructions, whose coordinates the pipeline has packed into the backend sources.

use super::operands::Address;
use super::resources::texture_target;
use super::{Emitted, Emitter};
use crate::{
    Declaration, File, ImmediateType, Opcode, Register, Src, Swizzle, TextureTarget, WriteMask,
};
use nir_ir::{ImageType, InstrId, Tex, TexOp, TexSrcKind};

/// `packed` is how many components the two backend sources hold.
fn opcode(op: &TexOp, sampler: ImageType, packed: u8) -> Emitted<Opcode> {
    let coordinates = (sampler.dim.num_coords() + u8::from(sampler.is_array)).max(2);
    Ok(match (op, packed > 4) {
        (TexOp::Tex, true) => Opcode::TEX2,
        (TexOp::Tex, _) if packed > coordinates + u8::from(sampler.is_shadow) => Opcode::TXP,
        (TexOp::Tex, _) => Opcode::TEX,
        (TexOp::Txb, true) => Opcode::TXB2,
        (TexOp::Txb, _) => Opcode::TXB,
        (TexOp::Txl, true) => Opcode::TXL2,
        (TexOp::Txl, _) => Opcode::TXL,
        (TexOp::Txd, _) => Opcode::TXD,
        (TexOp::Txf | TexOp::TxfMs, _) => Opcode::TXF,
        (TexOp::Txs | TexOp::QueryLevels, _) => Opcode::TXQ,
        (TexOp::Tg4, _) => Opcode::TG4,
        (TexOp::Lod, _) => Opcode::LODQ,
        (TexOp::TextureSamples, _) => Opcode::TXQS,
        _ => return Err(format!("TGSI has no equivalent of `{}`", op.as_ref())),
    })
}

fn check_sources(tex: &Tex) -> Emitted {
    use TexSrcKind::*;
    let is_query = matches!(tex.op, TexOp::Txs | TexOp::QueryLevels);
    let fits = |kind: &&TexSrcKind| match kind {
        Backend1 | Backend2 | Offset | Ddx | Ddy | TextureOffset | SamplerOffset => true,
        Lod => is_query,
        _ => false,
    };
    let has_two_units = tex.texture_index.zip(tex.sampler_index).is_some_and(|(a, b)| a != b);
    match tex.src_kinds.iter().find(|kind| !fits(kind)) {
        Some(TextureHandle | SamplerHandle) => {
            Err("the text does not give the type of a bindless sampler".into())
        }
        Some(kind) => Err(format!("TGSI has no place for the `{}` source", kind.as_ref())),
        None if has_two_units && tex.op.needs_sampler() => {
            Err("TGSI samples a texture only with the sampler of the same number".into())
        }
        None if tex.sparse => Err("TGSI has no sparse textures".into()),
        None => Ok(()),
    }
}

impl Emitter<'_> {
    pub(super) fn emit_texture(&mut self, id: InstrId, tex: &Tex) -> Emitted {
        let (body, instr) = (self.body, &self.body[id]);
        check_sources(tex)?;
        let unit = tex.sampler_index.or(tex.texture_index).unwrap_or(0);
        let ty = self.sampler_type(tex.texture_index.unwrap_or(unit)).ok_or_else(|| {
            format!("no sampler is declared with binding {unit}, so its type is unknown")
        })?;
        let target = texture_target(ty.dim, ty.is_array, ty.is_shadow)?;
        let backend = [TexSrcKind::Backend1, TexSrcKind::Backend2].map(|kind| instr.tex_src(kind));
        let packed = backend.into_iter().flatten().map(|def| body.num_components(def)).sum();
        let opcode = opcode(&tex.op, ty, packed)?;

        let dst = self.dst(id)?;
        let sampler = self.sampler(id, unit)?;
        let mut srcs = self.texture_operands(id, tex, target)?;
        srcs.push(sampler.into());
        if srcs.len() != opcode.info().srcs.len() {
            return Err(format!("the sources do not fit {opcode} on a {target} texture"));
        }
        let offsets = self.texel_offsets(id, tex)?;
        // The number of levels comes in the last channel of a size query.
        let levels = (tex.op == TexOp::QueryLevels).then(|| self.temporary().masked(WriteMask::W));
        let lookup = self.push(opcode, levels.unwrap_or(dst), srcs);
        (lookup.target, lookup.offsets) = (Some(target), offsets.into());
        if let Some(levels) = levels {
            self.push(Opcode::MOV, dst, [Src::from(levels.register).swizzled(Swizzle::splat(3))]);
        }
        Ok(())
    }

    fn sampler(&mut self, id: InstrId, unit: u32) -> Emitted<Register> {
        let mut register = self.declarations.add(Declaration::new(File::Samp, unit, unit));
        let offset = [TexSrcKind::SamplerOffset, TexSrcKind::TextureOffset];
        if let Some(offset) = offset.into_iter().find_map(|kind| self.body[id].tex_src(kind)) {
            self.require(self.target.indirect_samplers, "indirect addressing of samplers")?;
            let offset = self.src(offset)?;
            register.index.indirect = Some(self.load_address(offset, Address::Resource));
        }
        Ok(register)
    }

    fn texture_operands(
        &mut self,
        id: InstrId,
        tex: &Tex,
        target: TextureTarget,
    ) -> Emitted<Vec<Src>> {
        use TexSrcKind::*;
        let mut srcs = Vec::new();
        for kind in [Backend1, Backend2, Lod, Ddx, Ddy] {
            let Some(def) = self.body[id].tex_src(kind.clone()) else { continue };
            srcs.push(match (kind, self.body.const_scalar(def)) {
                (Lod, _) => self.src(def)?.swizzled(Swizzle::splat(0)),
                // A gather's constant reference must have the float type for virglrenderer.
                (Backend2, Some(reference)) if tex.op == TexOp::Tg4 => {
                    self.immediate(ImmediateType::Flt32, &[reference.as_uint() as u32, 0, 0, 0])?
                }
                _ => self.src(def)?,
            });
        }
        match tex.op {
            TexOp::Txs | TexOp::QueryLevels if srcs.is_empty() => srcs.push(self.uint(0)?),
            TexOp::Tg4 if target != TextureTarget::ShadowCubeArray => {
                srcs.push(self.uint(tex.gather_component.unwrap_or(0).into())?);
            }
            _ => {}
        }
        Ok(srcs)
    }

    fn texel_offsets(&mut self, id: InstrId, tex: &Tex) -> Emitted<Vec<Src>> {
        let Some(offsets) = tex.gather_offsets else {
            let offset = self.body[id].tex_src(TexSrcKind::Offset);
            return offset.into_iter().map(|def| self.src(def)).collect();
        };
        let words = offsets.map(|offset| offset.map(|texels| i32::from(texels) as u32));
        words.iter().map(|words| self.immediate(ImmediateType::Int32, words)).collect()
    }
}
