//! Loads, stores, atomics and size queries on buffers, shared memory, images and counters.

use nir_ir::{
    Access, AluOp, AluType, AtomicOp, BaseType, ComponentMask, DefId, GlslType, IndexKey,
    Intrinsic, IntrinsicOp, SamplerDim, Shader, Shape, VarMode,
};
use smol_str::format_smolstr;

use super::texture::{bound_variable, glsl_type, size_width};
use super::{Context, Obstacle, Translated, Translator, span, unsupported, written};
use crate::{File, Instruction, Kind, Opcode, Register, Resource, TextureTarget};

#[rustfmt::skip]
fn atomic_operation(opcode: Opcode) -> Option<AtomicOp> {
    use {AtomicOp::*, Opcode::*};
    Some(match opcode {
        ATOMUADD => Iadd, ATOMFADD => Fadd, ATOMXCHG => Xchg, ATOMCAS => Cmpxchg,
        ATOMAND => Iand, ATOMOR => Ior, ATOMXOR => Ixor,
        ATOMUMIN => Umin, ATOMUMAX => Umax, ATOMIMIN => Imin, ATOMIMAX => Imax,
        ATOMINC_WRAP => IncWrap, ATOMDEC_WRAP => DecWrap,
        _ => return None,
    })
}

fn intrinsic_op(file: File, opcode: Opcode) -> Option<IntrinsicOp> {
    use {IntrinsicOp::*, Opcode::*};
    let [load, store, atomic, swap] = match (file, opcode) {
        (File::Buffer, RESQ) => return Some(GetSsboSize),
        (File::Image, RESQ) => return Some(ImageSize),
        (_, RESQ) => return None,
        (File::Buffer, _) => [LoadSsbo, StoreSsbo, SsboAtomic, SsboAtomicSwap],
        (File::Memory, _) => [LoadShared, StoreShared, SharedAtomic, SharedAtomicSwap],
        (File::Image, _) => [ImageLoad, ImageStore, ImageAtomic, ImageAtomicSwap],
        (File::Hwatomic, _) => return counter_op(opcode),
        _ => return None,
    };
    Some(match opcode {
        LOAD => load,
        STORE => store,
        ATOMCAS => swap,
        _ => atomic,
    })
}

fn counter_op(opcode: Opcode) -> Option<IntrinsicOp> {
    use {IntrinsicOp::*, Opcode::*};
    Some(match opcode {
        LOAD => AtomicCounterRead,
        ATOMUADD => AtomicCounterAdd,
        ATOMIMIN | ATOMUMIN => AtomicCounterMin,
        ATOMIMAX | ATOMUMAX => AtomicCounterMax,
        ATOMAND => AtomicCounterAnd,
        ATOMOR => AtomicCounterOr,
        ATOMXOR => AtomicCounterXor,
        ATOMXCHG => AtomicCounterExchange,
        ATOMCAS => AtomicCounterCompSwap,
        _ => return None,
    })
}

/// A format's name in NIR, and the type of its channels.
fn format(pipe_format: Option<&str>) -> (String, BaseType) {
    let name = pipe_format.and_then(|name| name.strip_prefix("PIPE_FORMAT_")).unwrap_or("NONE");
    let ty = match name.rsplit('_').next() {
        Some("SINT") => BaseType::Int,
        Some("UINT") => BaseType::Uint,
        _ => BaseType::Float,
    };
    (name.to_lowercase(), ty)
}

/// Declares the constant buffers, images and counters.
pub(super) fn declare(context: &Context, shader: &mut Shader) {
    let mut buffers = std::collections::BTreeMap::<u32, u32>::new();
    for own in &context.program.declarations {
        let (buffer, count) = (own.dimension.unwrap_or(0), own.register_count() as u32);
        let repeated = |ty: GlslType| if count > 1 { ty.array_of(count) } else { ty };
        match (own.file, &own.resource) {
            (File::Const, _) => {
                let slots = buffers.entry(buffer).or_default();
                *slots = own.last.saturating_add(1).max(*slots);
            }
            (File::Hwatomic, _) => {
                let name = format_smolstr!("counter_{buffer}_{}", own.first);
                let ty = repeated(GlslType::from_name("atomic_uint"));
                shader.add_global(bound_variable(name, VarMode::Uniform, ty, buffer));
            }
            (_, Some(Resource::Image { target, format: name, writable, .. })) => {
                let (format, result) = format(Some(name));
                let Some(ty) = glsl_type("image", *target, result) else { continue };
                let name = format_smolstr!("image_{}", own.first);
                let mut image = bound_variable(name, VarMode::Image, repeated(ty), own.first);
                image.image_format = Some(format.into());
                image.access.extend((!writable).then(|| "readonly".into()));
                shader.add_global(image);
            }
            _ => {}
        }
    }
    for (buffer, slots) in buffers {
        let ty = GlslType::vector(AluType::FLOAT32, 4).array_of(slots);
        let name = format_smolstr!("const_{buffer}");
        shader.add_global(bound_variable(name, VarMode::Ubo, ty, buffer));
    }
}

impl Translator<'_> {
    pub(super) fn memory(&mut self, instruction: &Instruction) -> Translated<Option<DefId>> {
        let (opcode, mask) = (instruction.opcode, written(instruction));
        let is_store = opcode == Opcode::STORE;
        let resource =
            if is_store { instruction.dsts[0].register } else { instruction.srcs[0].register };
        let op = intrinsic_op(resource.file, opcode)
            .ok_or_else(|| Obstacle::Unsupported(format!("`{opcode}` on `{}`", resource.file)))?;
        let access: Access = instruction.qualifiers.iter().map(|own| own.access()).collect();
        let mut intrinsic = Intrinsic::new(op)
            .with(IndexKey::Access, access)
            .with(IndexKey::AlignMul, 4)
            .with(IndexKey::WriteMask, ComponentMask(mask.0.into()));
        let (mut width, address) = (span(mask), usize::from(!is_store));
        let mut values = Vec::new();
        if let Some(operation) = atomic_operation(opcode) {
            (intrinsic, width) = (intrinsic.with(IndexKey::AtomicOp, operation), 1);
        }
        if resource.file == File::Image && is_store {
            width = 4;
        }
        for n in address + 1..instruction.srcs.len() {
            values.push(self.source(instruction, n, 0..width)?);
        }
        let place = match resource.file {
            File::Image => return self.image_access(instruction, intrinsic, resource, values),
            File::Buffer if opcode == Opcode::RESQ => {
                width = 1;
                vec![self.index(resource.index)?]
            }
            File::Buffer => {
                vec![self.index(resource.index)?, self.source(instruction, address, [0])?]
            }
            File::Memory => vec![self.source(instruction, address, [0])?],
            _ => {
                let buffer = resource.dimension.map_or(0, |buffer| buffer.offset);
                (intrinsic, width) = (intrinsic.with(IndexKey::Base, i64::from(buffer)), 1);
                vec![self.counter_offset(resource)?]
            }
        };
        if is_store {
            self.perform(intrinsic, values.into_iter().chain(place));
            return Ok(None);
        }
        let result = self.load(intrinsic, place.into_iter().chain(values), width);
        Ok(Some(self.written_of(result, mask)))
    }

    /// Counters are numbered in words, and NIR has them in bytes.
    fn counter_offset(&mut self, counter: Register) -> Translated<DefId> {
        if counter.index.indirect.is_none() {
            return Ok(self.b.int(i64::from(counter.index.offset) * 4, 32));
        }
        let word = self.index(counter.index)?;
        Ok(self.b.alu_imm(AluOp::Ishl, word, 2))
    }

    fn image_access(
        &mut self,
        instruction: &Instruction,
        intrinsic: Intrinsic,
        image: Register,
        values: Vec<DefId>,
    ) -> Translated<Option<DefId>> {
        let declaration = self.context.declaration(File::Image, image.index.offset);
        let (target, pipe_format) = match declaration.and_then(|own| own.resource.as_ref()) {
            Some(Resource::Image { target, format, .. }) => (*target, Some(format.as_str())),
            _ => (TextureTarget::Buffer, None),
        };
        let (name, result) = format(instruction.format.as_deref().or(pipe_format));
        let target = instruction.target.unwrap_or(target);
        let ty = glsl_type("image", target, result)
            .and_then(|ty| ty.image_type())
            .ok_or_else(|| unsupported(target))?;
        let intrinsic = intrinsic
            .with(IndexKey::ImageDim, ty.dim)
            .with(IndexKey::ImageArray, ty.is_array)
            .with(IndexKey::Format, &*name)
            .with(IndexKey::DestType, AluType::sized(result, 32))
            .with(IndexKey::SrcType, AluType::sized(result, 32));
        let (index, level, mask) =
            (self.index(image.index)?, self.b.int(0, 32), written(instruction));
        let kind = instruction.opcode.info().kind;
        if instruction.opcode == Opcode::RESQ {
            let samples = self.load(intrinsic.converted_to(IntrinsicOp::ImageSamples), [index], 1);
            let size = self.load(intrinsic, [index, level], size_width(ty));
            let both = self.size_with(size, samples);
            return Ok(Some(self.written_of(both, mask)));
        }
        // A cube's face and layer are one coordinate.
        let last = (ty.dim.num_coords() + u8::from(ty.is_array)).min(3) - 1;
        let address = usize::from(kind != Kind::Store);
        let coordinates = self.source(instruction, address, (0..4).map(|lane| lane.min(last)))?;
        let sample = match ty.dim {
            SamplerDim::Multisample => self.source(instruction, address, [3])?,
            _ => self.b.undef(Shape::scalar(32)),
        };
        let srcs = [index, coordinates, sample]
            .into_iter()
            .chain(values)
            .chain((kind != Kind::Atomic).then_some(level));
        if kind == Kind::Store {
            self.perform(intrinsic, srcs);
            return Ok(None);
        }
        let result = self.load(intrinsic, srcs, if kind == Kind::Load { 4 } else { 1 });
        Ok(Some(self.written_of(result, mask)))
    }
}
