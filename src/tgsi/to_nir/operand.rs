//! Reading sources and writing destinations.

use std::ops::Range;

use nir_ir::{AluOp, AluType, DefId, IndexKey, Intrinsic, IntrinsicOp, Scalar};
use smallvec::SmallVec;

use super::{Obstacle, Translated, Translator, span, undeclared};
use crate::{Dst, File, Index, Instruction, Register, Src, Type, WriteMask};

/// The nth of the sources and texel offsets, with its type.
fn operand(instruction: &Instruction, n: usize) -> (Src, Type) {
    let src = instruction.operands().nth(n).expect("a well-formed instruction");
    (*src, instruction.opcode.info().srcs.get(n).copied().unwrap_or(Type::Int))
}

impl Translator<'_> {
    /// These channels of the nth operand, swizzled and modified. Of a 64-bit operand, these halves.
    pub(super) fn source(
        &mut self,
        instruction: &Instruction,
        n: usize,
        lanes: impl IntoIterator<Item = u8>,
    ) -> Translated<DefId> {
        let ((src, ty), lanes) = (operand(instruction, n), SmallVec::<[u8; 4]>::from_iter(lanes));
        let mut read = |channel: fn(u8) -> u8| {
            let channels: SmallVec<[u8; 4]> =
                lanes.iter().map(|&lane| src.swizzle.get(channel(lane))).collect();
            self.read(src.register, &channels, ty)
        };
        let value = if ty.is_64_bit() {
            let words = [read(|half| 2 * half)?, read(|half| 2 * half + 1)?];
            self.pack(words)
        } else {
            read(|lane| lane)?
        };
        let is_float = ty.has_float_modifiers() || ty == Type::Double;
        let ops = if is_float { [AluOp::Fabs, AluOp::Fneg] } else { [AluOp::Iabs, AluOp::Ineg] };
        let modifiers =
            ops.into_iter().zip([src.absolute, src.negate]).filter(|&(_, is_set)| is_set);
        Ok(modifiers.fold(value, |value, (op, _)| self.b.alu(op, [value])))
    }

    /// Joins low and high words. Those of an immediate give a constant.
    fn pack(&mut self, words: [DefId; 2]) -> DefId {
        let [Some(low), Some(high)] = words.map(|word| self.b.body[word].as_const().cloned())
        else {
            return self.b.alu(AluOp::Pack642x32Split, words);
        };
        let pairs = low.iter().zip(&high).map(|(low, high)| low.as_uint() | high.as_uint() << 32);
        self.b.constant(pairs.map(|bits| Scalar::from_uint(bits, 64)))
    }

    /// One channel of an operand that NIR takes as a constant.
    pub(super) fn immediate(
        &self,
        instruction: &Instruction,
        n: usize,
        lane: u8,
    ) -> Translated<u32> {
        let (src, _) = operand(instruction, n);
        if src.register.file != File::Imm || src.has_modifiers() {
            let what = format!("`{}` with no plain immediate", instruction.opcode);
            return Err(Obstacle::Unsupported(what));
        }
        Ok(self.words(src.register)?[usize::from(src.swizzle.get(lane))])
    }

    fn words(&self, immediate: Register) -> Translated<[u32; 4]> {
        if !immediate.is_direct() {
            return Err(Obstacle::Unsupported("an index into `IMM`".into()));
        }
        let found = self.context.program.immediates.get(immediate.index.offset as usize);
        Ok(found.ok_or_else(|| undeclared(immediate))?.words)
    }

    pub(super) fn index(&mut self, index: Index) -> Translated<DefId> {
        let Some(indirect) = index.indirect else { return Ok(self.b.int(index.offset.into(), 32)) };
        let register = Register::new(indirect.file, indirect.index.into());
        let address = self.read(register, &[indirect.channel], Type::Int)?;
        Ok(match index.offset {
            0 => address,
            offset => self.b.alu_imm(AluOp::Iadd, address, offset.into()),
        })
    }

    fn read(&mut self, register: Register, channels: &[u8], ty: Type) -> Translated<DefId> {
        let (first, value) = match register.file {
            _ if self.storage.holds(register) => return self.load_held(register, channels),
            File::Imm => {
                let words = self.words(register)?;
                let word =
                    |&channel: &u8| Scalar::from_uint(words[usize::from(channel)].into(), 32);
                return Ok(self.b.constant(channels.iter().map(word)));
            }
            File::Sv => (0, self.system_value(register)?),
            File::Const | File::In | File::Out => {
                let used: WriteMask = channels.iter().copied().collect();
                let first = used.channels().next().unwrap_or(0);
                let part = first..span(used);
                let value = match register.file {
                    File::Const => self.load_constant(register, part)?,
                    _ => self.load_varying(register, part, alu_type(ty), None)?,
                };
                (first, value)
            }
            file => return Err(Obstacle::Unsupported(format!("this use of `{file}`"))),
        };
        Ok(self.b.swizzle(value, channels.iter().map(|channel| channel - first)))
    }

    fn load_constant(&mut self, register: Register, part: Range<u8>) -> Translated<DefId> {
        let buffer = self.index(register.dimension.unwrap_or(0.into()))?;
        let base = if register.index.indirect.is_some() { register.index.offset.max(0) } else { 0 };
        let row = self.index(Index { offset: register.index.offset - base, ..register.index })?;
        let load = Intrinsic::new(IntrinsicOp::LoadUboVec4)
            .with(IndexKey::Base, i64::from(base))
            .with(IndexKey::Component, i64::from(part.start));
        Ok(self.load(load, [buffer, row], part.len() as u8))
    }

    /// `value` has a component for each written channel, or one for all.
    pub(super) fn write(&mut self, dst: Dst, value: DefId) -> Translated {
        let last = usize::from(self.b.body.num_components(value)) - 1;
        let component =
            |channel| dst.mask.channels().filter(|&own| own < channel).count().min(last) as u8;
        let value = self.b.swizzle(value, (0..4).map(component));
        match dst.register.file {
            _ if self.storage.holds(dst.register) => self.store_held(dst, value),
            File::Out => self.store_output(dst, value),
            File::Null => Ok(()),
            file => Err(Obstacle::Invalid(format!("a write to `{file}`"))),
        }
    }
}

fn alu_type(ty: Type) -> AluType {
    match ty {
        Type::Any | Type::Float => AluType::FLOAT32,
        Type::Int => AluType::INT32,
        _ => AluType::UINT32,
    }
}
