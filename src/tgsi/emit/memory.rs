//! Loads, stores, atomics and size queries on buffers, shared memory, counters and images.

use super::operands::{Address, channels, offset};
use super::resources::{pipe_format, texture_target};
use super::{Emitted, Emitter};
use crate::ir::{AluOp, DefId, InstrId, Intrinsic, IntrinsicOp, SamplerDim};
use crate::tgsi::{
    Declaration, Dst, File, Instruction, Opcode, Qualifier, Register, Src, Swizzle, TextureTarget,
    WriteMask,
};

enum Space {
    Buffer,
    Shared,
    Counter,
    Image,
    BindlessImage,
}

fn atomic_opcode(name: &str) -> Option<Opcode> {
    Some(match name {
        "iadd" | "add" | "inc" | "post_dec" => Opcode::ATOMUADD,
        "fadd" => Opcode::ATOMFADD,
        "imin" | "min" => Opcode::ATOMIMIN,
        "imax" | "max" => Opcode::ATOMIMAX,
        "umin" => Opcode::ATOMUMIN,
        "umax" => Opcode::ATOMUMAX,
        "iand" | "and" => Opcode::ATOMAND,
        "ior" | "or" => Opcode::ATOMOR,
        "ixor" | "xor" => Opcode::ATOMXOR,
        "xchg" | "exchange" => Opcode::ATOMXCHG,
        "cmpxchg" | "comp_swap" => Opcode::ATOMCAS,
        _ => return None,
    })
}

/// The names of these intrinsics are regular. Until 23.1 they ended in the atomic's operation.
fn classify(intrinsic: &Intrinsic) -> Option<(Space, Opcode)> {
    let name = intrinsic.op.name();
    let (space, action) = match intrinsic.op {
        IntrinsicOp::LoadSsbo => (Space::Buffer, "load"),
        IntrinsicOp::StoreSsbo => (Space::Buffer, "store"),
        IntrinsicOp::GetSsboSize => (Space::Buffer, "size"),
        IntrinsicOp::LoadShared => (Space::Shared, "load"),
        IntrinsicOp::StoreShared => (Space::Shared, "store"),
        _ => [
            (Space::Buffer, "ssbo_"),
            (Space::Shared, "shared_"),
            (Space::Counter, "atomic_counter_"),
            (Space::Image, "image_"),
            (Space::BindlessImage, "bindless_image_"),
        ]
        .into_iter()
        .find_map(|(space, prefix)| Some((space, name.strip_prefix(prefix)?)))?,
    };
    let opcode = match action {
        "load" | "read" => Opcode::LOAD,
        "store" => Opcode::STORE,
        "size" | "samples" => Opcode::RESQ,
        "atomic" | "atomic_swap" => atomic_opcode(intrinsic.text("atomic_op")?)?,
        _ => atomic_opcode(action.strip_prefix("atomic_").unwrap_or(action))?,
    };
    Some((space, opcode))
}

fn qualifiers(intrinsic: &Intrinsic) -> Vec<Qualifier> {
    let words = [
        ("coherent", Qualifier::Coherent),
        ("restrict", Qualifier::Restrict),
        ("volatile", Qualifier::Volatile),
    ];
    words.into_iter().filter(|(word, _)| intrinsic.has("access", word)).map(|own| own.1).collect()
}

impl Emitter<'_> {
    pub(super) fn emit_memory_access(&mut self, id: InstrId, intrinsic: &Intrinsic) -> Emitted {
        let (space, opcode) = classify(intrinsic).ok_or_else(|| {
            let operation = intrinsic.text("atomic_op").map(|op| format!(" with `{op}`"));
            format!("TGSI has no equivalent of `{}`{}", intrinsic.op, operation.unwrap_or_default())
        })?;
        self.require(self.target.native_integers, "buffers or images")?;
        let mut defs: Vec<DefId> = self.body[id].srcs().iter().map(|src| src.def).collect();
        // A store's value comes first in NIR and last in TGSI.
        if opcode == Opcode::STORE && matches!(space, Space::Buffer | Space::Shared) {
            defs.rotate_left(1);
        }
        let (resource, operands) = match space {
            Space::Buffer => (self.buffer(defs[0])?, &defs[1..]),
            Space::Counter => (self.counter(defs[0], intrinsic)?, &defs[..]),
            Space::Shared => {
                self.declare_shared_memory();
                (Register::new(File::Memory, 0), &defs[..])
            }
            Space::Image => {
                let first = Register::new(File::Image, 0);
                let image = self.indexed(first, defs[0], Address::Resource)?;
                let image = offset(image, intrinsic.int("range_base").unwrap_or(0));
                return self.emit_image_access(id, intrinsic, opcode, image.into());
            }
            Space::BindlessImage => {
                let handle = self.src(defs[0])?;
                return self.emit_image_access(id, intrinsic, opcode, handle);
            }
        };
        let mut srcs: Vec<Src> =
            operands.iter().map(|&def| self.src(def)).collect::<Emitted<_>>()?;
        match intrinsic.op {
            IntrinsicOp::AtomicCounterInc => srcs.push(self.int(1)?),
            IntrinsicOp::AtomicCounterPostDec => srcs.push(self.int(-1)?),
            _ if matches!(space, Space::Shared) && intrinsic.base() != 0 => {
                let (address, base) = (self.temporary(), self.uint(intrinsic.base() as u32)?);
                self.push(Opcode::UADD, address, [srcs[0], base]);
                srcs[0] = address.register.into();
            }
            _ => {}
        }
        let dst = match intrinsic.write_mask() {
            Some(mask) => {
                let bit_size = self.body.bit_size(self.body[id].src(0));
                Dst { register: resource, mask: channels(mask, bit_size) }
            }
            None => self.dst(id)?,
        };
        let access = self.push_access(opcode, dst, resource.into(), srcs);
        access.target = Some(TextureTarget::Buffer);
        if matches!(space, Space::Buffer) && opcode != Opcode::RESQ {
            access.qualifiers = qualifiers(intrinsic);
        }
        Ok(())
    }

    /// A store has its resource as the destination, and the others as the first source.
    fn push_access(
        &mut self,
        opcode: Opcode,
        dst: Dst,
        resource: Src,
        operands: Vec<Src>,
    ) -> &mut Instruction {
        let resource = (opcode != Opcode::STORE).then_some(resource);
        self.push(opcode, dst, resource.into_iter().chain(operands).take(opcode.info().srcs.len()))
    }

    fn buffer(&mut self, index: DefId) -> Emitted<Register> {
        let first = Register::new(File::Buffer, self.first_buffer() as i32);
        let buffer = self.indexed(first, index, Address::Resource)?;
        // Old headers do not count the buffers.
        let index = buffer.index.offset.max(0) as u32;
        self.declarations.add(Declaration::new(File::Buffer, index, index));
        Ok(buffer)
    }

    /// Counters are numbered in words, and a constant part of the offset goes into the bracket.
    fn counter(&mut self, bytes: DefId, intrinsic: &Intrinsic) -> Emitted<Register> {
        let body = self.body;
        let sum = body.chase_movs(bytes.into());
        let terms = body[sum.def].srcs().iter().map(|src| src.channel(sum.component));
        let constant_and_rest = |(constant, rest): (_, crate::ir::Channel)| {
            Some((body.const_scalar(constant)?.as_int(), Some(rest)))
        };
        let (constant, rest) = match body.const_scalar(sum) {
            Some(constant) => (constant.as_int(), None),
            None => Iterator::zip(terms.clone(), terms.rev())
                .filter(|_| body[sum.def].alu_op() == Some(AluOp::Iadd))
                // A register may have changed since the sum read it.
                .filter(|(_, rest)| body.reg_load(rest.def).is_none())
                .find_map(constant_and_rest)
                .unwrap_or((0, Some(bytes.into()))),
        };
        let first = constant.wrapping_add(intrinsic.int("range_base").unwrap_or(0)) / 4;
        let mut register = Register::new(File::Hwatomic, first as i32);
        self.declare_counters(intrinsic.base() as u32, first as i32, rest.is_none())?;
        if let Some(rest) = rest {
            let words = self.temporary();
            let srcs = [self.src(rest.def)?.swizzled(Swizzle::splat(rest.component)), self.int(2)?];
            self.push(Opcode::USHR, words, srcs);
            register.index.indirect =
                Some(self.load_address(words.register.into(), Address::Resource));
        }
        Ok(Register { dimension: Some((intrinsic.base() as i32).into()), ..register })
    }

    fn emit_image_access(
        &mut self,
        id: InstrId,
        intrinsic: &Intrinsic,
        opcode: Opcode,
        image: Src,
    ) -> Emitted {
        let instr = &self.body[id];
        let dim = intrinsic.text("image_dim").and_then(|dim| dim.parse().ok());
        let dim = dim.ok_or("the image's dimension is unknown")?;
        let target = texture_target(dim, intrinsic.flag("image_array"), false)?;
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
        access.format = Some(pipe_format(intrinsic.text("format")));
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
