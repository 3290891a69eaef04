//! Loads, stores, atomics and size queries on buffers, shared memory and counters.

use super::operands::{Address, channels};
use super::{Emitted, Emitter};
use crate::{
    Declaration, Dst, File, Instruction, Opcode, Qualifier, Register, Src, Swizzle, TextureTarget,
};
use nir_ir::{AluOp, Body, Channel, DefId, IndexKey, InstrId, Intrinsic, IntrinsicOp};
use thin_vec::ThinVec;

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Buffer,
    Shared,
    Counter,
    Image,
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
            (Space::Image, "bindless_image_"),
        ]
        .into_iter()
        .find_map(|(space, prefix)| Some((space, name.strip_prefix(prefix)?)))?,
    };
    let opcode = match action {
        "load" | "read" => Opcode::LOAD,
        "store" => Opcode::STORE,
        "size" | "samples" => Opcode::RESQ,
        "atomic" | "atomic_swap" => atomic_opcode(intrinsic.atomic_op()?.name())?,
        _ => atomic_opcode(action.strip_prefix("atomic_").unwrap_or(action))?,
    };
    Some((space, opcode))
}

pub(super) fn qualifiers(intrinsic: &Intrinsic) -> ThinVec<Qualifier> {
    let emitted = [Qualifier::Coherent, Qualifier::Restrict, Qualifier::Volatile];
    emitted.into_iter().filter(|qualifier| intrinsic.is(qualifier.access())).collect()
}

/// The constant term of an offset, and what is added to it.
fn split_offset(body: &Body, offset: DefId) -> (i64, Option<Channel>) {
    let sum = body.chase_movs(offset.into());
    if let Some(constant) = body.const_scalar(sum) {
        return (constant.as_int(), None);
    }
    let terms = body[sum.def].srcs().iter().map(|src| src.channel(sum.component));
    Iterator::zip(terms.clone(), terms.rev())
        .filter(|_| body[sum.def].alu_op() == Some(AluOp::Iadd))
        // A register may have changed since the sum read it.
        .filter(|(_, rest)| body.reg_load(rest.def).is_none())
        .find_map(|(constant, rest)| Some((body.const_scalar(constant)?.as_int(), Some(rest))))
        .unwrap_or((0, Some(offset.into())))
}

impl Emitter<'_> {
    pub(super) fn emit_memory_access(&mut self, id: InstrId, intrinsic: &Intrinsic) -> Emitted {
        let (space, opcode) = classify(intrinsic).ok_or_else(|| {
            let operation = intrinsic.atomic_op().map(|op| format!(" with `{op}`"));
            format!("TGSI has no equivalent of `{}`{}", intrinsic.op, operation.unwrap_or_default())
        })?;
        self.require(self.target.native_integers, "buffers or images")?;
        let mut defs: Vec<DefId> = self.body[id].srcs().iter().map(|src| src.def).collect();
        // A store's value comes first in NIR and last in TGSI.
        defs.rotate_left(usize::from(opcode == Opcode::STORE));
        let resource = match space {
            Space::Image => return self.emit_image_access(id, intrinsic, opcode),
            Space::Buffer => self.buffer(defs.remove(0))?,
            Space::Counter => self.counter(defs[0], intrinsic)?,
            Space::Shared => self.shared_memory(),
        };
        let srcs = self.memory_operands(space, intrinsic, &defs)?;
        let dst = match intrinsic.write_mask() {
            Some(mask) => {
                let bit_size = self.body.bit_size(self.body[id].src(0));
                Dst { register: resource, mask: channels(mask, bit_size) }
            }
            None => self.dst(id)?,
        };
        let access = self.push_access(opcode, dst, resource.into(), srcs);
        access.target = Some(TextureTarget::Buffer);
        if space == Space::Buffer && opcode != Opcode::RESQ {
            access.qualifiers = qualifiers(intrinsic);
        }
        Ok(())
    }

    /// The offset, then the values.
    fn memory_operands(
        &mut self,
        space: Space,
        intrinsic: &Intrinsic,
        defs: &[DefId],
    ) -> Emitted<Vec<Src>> {
        let mut srcs: Vec<Src> = defs.iter().map(|&def| self.src(def)).collect::<Emitted<_>>()?;
        if let Some(shift @ 1..) = intrinsic.int(IndexKey::OffsetShift) {
            let (bytes, shift) = (self.temporary(), self.uint(shift as u32)?);
            self.push(Opcode::SHL, bytes, [srcs[0], shift]);
            srcs[0] = bytes.register.into();
        }
        match intrinsic.op {
            IntrinsicOp::AtomicCounterInc => srcs.push(self.int(1)?),
            IntrinsicOp::AtomicCounterPostDec => srcs.push(self.int(-1)?),
            _ if space == Space::Shared && intrinsic.base() != 0 => {
                let (address, base) = (self.temporary(), self.uint(intrinsic.base() as u32)?);
                self.push(Opcode::UADD, address, [srcs[0], base]);
                srcs[0] = address.register.into();
            }
            _ => {}
        }
        Ok(srcs)
    }

    /// A store has its resource as the destination, and the others as the first source.
    pub(super) fn push_access(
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
        let (constant, rest) = split_offset(self.body, bytes);
        let first = constant.wrapping_add(intrinsic.int(IndexKey::RangeBase).unwrap_or(0)) / 4;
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
}
