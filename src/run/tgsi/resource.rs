//! TGSI's textures, buffers, shared memory and images.

use super::{Lifter, not_modelled};
use crate::Reason;
use nir_ir::{
    AluType, AtomicOp, Channel, ComponentMask, DefId, GlslType, IndexKey, InstrKind, Intrinsic,
    IntrinsicOp, Location, Placement, Shape, Tex, TexOp, TexSrcKind, VarMode, Variable,
};
use nir_tgsi::{File, Instruction, Kind, Opcode, Register, Resource, ReturnType, TextureTarget};

const VEC4: Shape = Shape::new(4, 32);

/// The GLSL type of a sampler with this target.
#[rustfmt::skip]
fn sampler_type(target: Option<TextureTarget>) -> Result<GlslType, Reason> {
    use TextureTarget::*;
    let suffix = match target.unwrap_or(Buffer) {
        Buffer => "Buffer", D1 => "1D", D2 => "2D", D3 => "3D", Cube => "Cube", Rect => "2DRect",
        D1Array => "1DArray", D2Array => "2DArray", CubeArray => "CubeArray",
        D2Msaa => "2DMS", D2ArrayMsaa => "2DMSArray",
        Shadow1D => "1DShadow", Shadow2D => "2DShadow", ShadowRect => "2DRectShadow",
        Shadow1DArray => "1DArrayShadow", Shadow2DArray => "2DArrayShadow",
        ShadowCube => "CubeShadow", ShadowCubeArray => "CubeArrayShadow",
        Unknown => return Err(not_modelled(Unknown)),
    };
    Ok(GlslType::from_name(&format!("sampler{suffix}")))
}

impl Lifter<'_> {
    /// The coordinates stay packed, as `nir_to_tgsi` leaves them.
    pub(super) fn texture(&mut self, instruction: &Instruction) -> Result<DefId, Reason> {
        use {Opcode::*, TexSrcKind::*};
        let (op, kinds): (_, &[TexSrcKind]) = match instruction.opcode {
            TEX | TEX_LZ | TXP => (TexOp::Tex, &[Backend1]),
            TEX2 => (TexOp::Tex, &[Backend1, Backend2]),
            TXB | TXL => (TexOp::Txl, &[Backend1]),
            TXB2 | TXL2 => (TexOp::Txl, &[Backend1, Backend2]),
            TXD => (TexOp::Txd, &[Backend1, Ddx, Ddy]),
            TXF | TXF_LZ => (TexOp::Txf, &[Backend1]),
            TG4 => (TexOp::Tg4, &[Backend1]),
            TXQ => (TexOp::Txs, &[Lod]),
            TXQS => (TexOp::TextureSamples, &[]),
            LODQ => (TexOp::Lod, &[Backend1]),
            opcode => return Err(not_modelled(opcode)),
        };
        let sampler = instruction.srcs[instruction.srcs.len() - 1].register;
        if sampler.file != File::Samp || instruction.offsets.len() > 1 {
            return Err(Reason::NotModelled("a bindless texture, or several offsets".into()));
        }
        let mut srcs = Vec::new();
        for (n, kind) in kinds.iter().enumerate() {
            let value = self.source(instruction, n)?;
            let used = instruction.used_channels(n).channels().last().unwrap_or(0);
            srcs.push((kind.clone(), self.b.swizzle(value, 0..=used)));
        }
        if !instruction.offsets.is_empty() {
            let offset = self.source(instruction, instruction.srcs.len())?;
            let axes = instruction.used_channels(instruction.srcs.len());
            srcs.push((Offset, self.b.swizzle(offset, axes.channels())));
        }
        srcs.push((TextureOffset, self.index(sampler.index)?));
        srcs.push((TextureDeref, self.first_sampler(instruction.target)?));
        let tex = Tex {
            dest_type: Some(self.texel_type(sampler)),
            src_kinds: srcs.iter().map(|(kind, _)| kind.clone()).collect(),
            gather_component: (op == TexOp::Tg4)
                .then(|| self.immediate(instruction, 1))
                .transpose()?
                .map(|own| own as u8),
            ..Tex::new(op)
        };
        Ok(self.b.instr(
            InstrKind::Tex(tex.into()),
            srcs.iter().map(|&(_, def)| def.into()),
            Some(VEC4),
        ))
    }

    fn first_sampler(&mut self, target: Option<TextureTarget>) -> Result<DefId, Reason> {
        let placement = Placement {
            location: Location::Unassigned,
            component: 0,
            driver_location: 0,
            binding: 0,
        };
        let sampler = Variable::new("sampler", VarMode::Uniform, sampler_type(target)?);
        let id = self.variables.push(Variable { placement: Some(placement), ..sampler });
        Ok(self.b.deref_var(id, &self.variables[id]))
    }

    fn texel_type(&self, sampler: Register) -> AluType {
        let views =
            self.declarations.range((File::Sview, 0)..=(File::Sview, sampler.index.offset as u32));
        match views.last().and_then(|(_, view)| view.resource.as_ref()) {
            Some(Resource::SamplerView {
                return_types: [ReturnType::Sint | ReturnType::Uint, ..],
                ..
            }) => AluType::UINT32,
            _ => AluType::FLOAT32,
        }
    }

    /// Loads, stores, atomics and size queries.
    pub(super) fn memory(&mut self, instruction: &Instruction) -> Result<Option<DefId>, Reason> {
        let (kind, dst) = (instruction.opcode.info().kind, instruction.dsts[0]);
        let is_store = kind == Kind::Store;
        let resource = if is_store { dst.register } else { instruction.srcs[0].register };
        let operands =
            (usize::from(!is_store)..instruction.srcs.len()).map(|n| self.source(instruction, n));
        let mut srcs = operands.collect::<Result<Vec<DefId>, _>>()?;
        let name =
            intrinsic_name(resource.file, kind).ok_or_else(|| not_modelled(resource.file))?;
        let mut intrinsic =
            Intrinsic::new(IntrinsicOp::from_name(name).expect("a memory intrinsic"));
        match resource.file {
            File::Image => {
                let ty = sampler_type(instruction.target)?.image_type().expect("a sampler type");
                intrinsic = intrinsic
                    .with(IndexKey::ImageDim, ty.dim)
                    .with(IndexKey::ImageArray, ty.is_array);
                if let Some(&coords) = srcs.first() {
                    srcs.insert(1, self.b.channel(coords, 3));
                }
                srcs.insert(0, self.index(resource.index)?);
            }
            File::Buffer => srcs.insert(0, self.index(resource.index)?),
            File::Hwatomic => {
                let counter = self.index(resource.index)?;
                srcs.splice(..srcs.len().min(1), [self.b.alu_imm(nir_ir::AluOp::Imul, counter, 4)]);
                let buffer = resource.dimension.map_or(0, |buffer| buffer.offset);
                intrinsic = intrinsic.with(IndexKey::Base, i64::from(buffer));
            }
            _ => {}
        }
        if is_store {
            srcs.rotate_right(usize::from(resource.file != File::Image));
            self.b.effect(
                intrinsic.with(IndexKey::WriteMask, ComponentMask(dst.mask.0.into())),
                srcs,
            );
            return Ok(None);
        }
        if intrinsic.op == IntrinsicOp::ImageSize {
            let samples = intrinsic.converted_to(IntrinsicOp::ImageSamples);
            let samples = self.b.load(samples, [srcs[0]], Shape::scalar(32));
            let size = self.b.load(intrinsic, srcs, Shape::new(3, 32));
            let channels = [(size, 0), (size, 1), (size, 2), (samples, 0)];
            return Ok(Some(
                self.b.vec(channels.map(|(def, component)| Channel { def, component })),
            ));
        }
        let mut width = dst.mask.channels().last().map_or(1, |last| last + 1);
        if let Some(operation) = atomic_operation(instruction.opcode) {
            (intrinsic, width) = (intrinsic.with(IndexKey::AtomicOp, operation), 1);
        }
        Ok(Some(self.b.load(intrinsic, srcs, Shape::new(width, 32))))
    }
}

fn intrinsic_name(file: File, kind: Kind) -> Option<&'static str> {
    let names = match file {
        File::Buffer => ["load_ssbo", "store_ssbo", "ssbo_atomic", "get_ssbo_size"],
        File::Memory => ["load_shared", "store_shared", "shared_atomic", ""],
        File::Image => ["image_load", "image_store", "image_atomic", "image_size"],
        File::Hwatomic => ["atomic_counter_read", "", "atomic_counter_add", ""],
        _ => return None,
    };
    let column = [Kind::Load, Kind::Store, Kind::Atomic].iter().position(|&own| own == kind);
    Some(names[column.unwrap_or(3)]).filter(|name| !name.is_empty())
}

#[rustfmt::skip]
fn atomic_operation(opcode: Opcode) -> Option<AtomicOp> {
    use Opcode::*;
    Some(match opcode {
        ATOMUADD => AtomicOp::Iadd, ATOMFADD => AtomicOp::Fadd, ATOMXCHG => AtomicOp::Xchg, ATOMCAS => AtomicOp::Cmpxchg,
        ATOMAND => AtomicOp::Iand, ATOMOR => AtomicOp::Ior, ATOMXOR => AtomicOp::Ixor,
        ATOMUMIN => AtomicOp::Umin, ATOMUMAX => AtomicOp::Umax, ATOMIMIN => AtomicOp::Imin, ATOMIMAX => AtomicOp::Imax,
        ATOMINC_WRAP => AtomicOp::IncWrap, ATOMDEC_WRAP => AtomicOp::DecWrap,
        _ => return None,
    })
}
