//! Where NIR's values and registers live, and the operands that reach them.

use super::declarations::range;
use super::{Emitted, Emitter};
use crate::{
    Declaration, Dst, File, ImmediateType, Index, Indirect, Opcode, Register, Src, Swizzle,
    WriteMask,
};
use nir_ir::{ComponentMask, DefId, IndexKey, InstrKind, RegAccess, RegDecl, Shape};
use nir_passes::regs::folded_store;

/// The temporaries before allocation: arrays, then registers, then values.
#[derive(Default)]
pub(super) struct Temporaries {
    pub count: u32,
    pub arrays_end: u32,
    pub registers_end: u32,
    /// Where each array starts. Ids count from one.
    array_starts: Vec<i32>,
}

/// Each bracket has its own address register, so that one instruction can use them all.
#[derive(Clone, Copy)]
pub(super) enum Address {
    Index,
    Dimension,
    Resource,
}

/// The channels that hold these components. A 64-bit component takes two.
pub(super) fn channels(components: ComponentMask, bit_size: u8) -> WriteMask {
    let width = if bit_size == 64 { 2 } else { 1 };
    (0..4).filter(|channel| components.contains(channel / width)).collect()
}

pub(super) fn channels_of(shape: Shape) -> WriteMask {
    channels(ComponentMask::first(shape.num_components), shape.bit_size)
}

/// Reads the channels of `mask` in place, and the first of them everywhere else.
pub(super) fn within(mask: WriteMask) -> Swizzle {
    let first = mask.channels().next().unwrap_or(0);
    Swizzle([0, 1, 2, 3].map(|channel| if mask.contains(channel) { channel } else { first }))
}

/// Reads `count` channels from `first` on, and repeats the last.
pub(super) fn shifted(first: u8, count: usize) -> Swizzle {
    let last = count.saturating_sub(1) as u8;
    Swizzle([0, 1, 2, 3].map(|channel: u8| first.saturating_add(channel.min(last)).min(3)))
}

pub(super) fn offset(mut register: Register, by: i64) -> Register {
    register.index.offset = register.index.offset.wrapping_add(by as i32);
    register
}

impl Emitter<'_> {
    pub(super) fn temporary(&mut self) -> Dst {
        self.temporaries.count += 1;
        Register::new(File::Temp, self.temporaries.count as i32 - 1).into()
    }

    pub(super) fn declare_registers(&mut self) {
        let body = self.body;
        let decls = body.instrs().filter_map(|reg| Some((reg, body.reg_decl(reg)?)));
        let (arrays, plain): (Vec<_>, Vec<_>) = decls.partition(|reg| reg.1.num_array_elems > 0);
        for (reg, decl) in arrays {
            self.at(body[reg].origin, |emitter| emitter.declare_array(reg, decl));
        }
        self.temporaries.arrays_end = self.temporaries.count;
        for (reg, decl) in plain {
            let output = self.early_outputs.store_of_register(body, reg);
            let dst = output.and_then(|store| self.early_output(store));
            let dst = dst.unwrap_or_else(|| self.temporary().masked(channels_of(decl.shape)));
            self.registers[reg] = Some(dst);
        }
        self.temporaries.registers_end = self.temporaries.count;
    }

    fn declare_array(&mut self, reg: DefId, decl: RegDecl) -> Emitted {
        let elements = range(File::Temp, self.temporaries.count, decl.num_array_elems.into())?;
        self.temporaries.count = elements.last + 1;
        self.temporaries.array_starts.push(elements.first as i32);
        let array_id = Some(self.temporaries.array_starts.len() as u32);
        let first = self.declarations.add(Declaration { array_id, local: true, ..elements });
        self.registers[reg] = Some(first.into());
        Ok(())
    }

    fn check_shape(&self, def: DefId) -> Emitted {
        let Shape { num_components, bit_size } = self.body.shape(def);
        match (bit_size, num_components) {
            (32, 1..=4) => Ok(()),
            (64, 1..=2) => {
                self.require(self.target.doubles && self.target.native_integers, "64-bit values")
            }
            (32 | 64, _) => Err(format!(
                "{num_components} components of {bit_size} bits do not fit a TGSI register"
            )),
            _ => Err(format!("TGSI has no {bit_size}-bit values")),
        }
    }

    /// The operand for a value.
    pub(super) fn src(&mut self, def: DefId) -> Emitted<Src> {
        let instr = &self.body[def];
        if let InstrKind::Const(values) = &instr.kind {
            self.check_shape(def)?;
            let halves = usize::from(instr.shape().bit_size / 32);
            let split = |bits: u64| [bits as u32, (bits >> 32) as u32].into_iter().take(halves);
            let words: Vec<u32> = values.iter().flat_map(|value| split(value.as_uint())).collect();
            let ty = match halves {
                2 if self.target.keep_double_immediates => ImmediateType::Uint64,
                _ if self.target.native_integers => ImmediateType::Uint32,
                _ => ImmediateType::Flt32,
            };
            return self.immediate(ty, &words);
        }
        if instr.kind == InstrKind::External {
            return Err("this reads a value that the text does not define".into());
        }
        let Some((access, load)) = self.body.reg_load(def).zip(instr.as_intrinsic()) else {
            // A def without a place has been refused already, and its users need not be.
            return Ok(self.values[def].unwrap_or(Register::new(File::Null, 0).into()));
        };
        self.check_shape(def)?;
        let (absolute, negate) = (load.flag(IndexKey::LegacyFabs), load.flag(IndexKey::LegacyFneg));
        Ok(Src { absolute, negate, ..self.element(access)?.register.into() })
    }

    /// The operand that a value is written to: the register that it is stored to, or a new place.
    pub(super) fn dst(&mut self, def: DefId) -> Emitted<Dst> {
        self.check_shape(def)?;
        match folded_store(self.body, def).and_then(|store| self.body.reg_store(store)) {
            Some(store) => {
                let mask = channels(store.write_mask, self.body.bit_size(def));
                Ok(self.element(store)?.masked(mask))
            }
            None => Ok(self.define(def)),
        }
    }

    pub(super) fn define(&mut self, def: DefId) -> Dst {
        let mask = channels_of(self.body.shape(def));
        let writer = self.current.unwrap_or(def);
        let output = self.early_outputs.store_of_value(self.body, def, writer);
        let dst = output.and_then(|store| self.early_output(store));
        let dst = dst.unwrap_or_else(|| self.temporary());
        self.values[def] = Some(Src::from(dst.register).swizzled(within(mask)));
        dst.masked(mask)
    }

    /// Makes `def` a copy of `src`. What never changes needs no move.
    pub(super) fn copy(&mut self, def: DefId, src: Src) -> Emitted {
        let is_fixed = matches!(src.register.file, File::Imm | File::In | File::Const | File::Sv);
        if is_fixed && src.register.is_direct() && folded_store(self.body, def).is_none() {
            self.values[def] = Some(src);
            return self.check_shape(def);
        }
        self.compute(def, Opcode::MOV, [src])
    }

    /// Makes `def` the result of one instruction.
    pub(super) fn compute(
        &mut self,
        def: DefId,
        opcode: Opcode,
        srcs: impl IntoIterator<Item = Src>,
    ) -> Emitted {
        let dst = self.dst(def)?;
        self.push(opcode, dst, srcs);
        Ok(())
    }

    fn element(&mut self, access: RegAccess) -> Emitted<Dst> {
        let first = self.registers[access.reg].ok_or("the register has no usable declaration")?;
        let mut register = offset(first.register, access.base);
        if let Some(index) = access.indirect {
            self.require(self.target.indirect_temps, "indirect addressing of temporaries")?;
            let array = self.temporaries.array_starts.binary_search(&first.register.index.offset);
            let array_id = array.map_or(0, |position| position as u32 + 1);
            let index = self.src(index)?;
            let address = self.load_address(index, Address::Index);
            register.index.indirect = Some(Indirect { array_id, ..address });
        }
        Ok(Dst { register, ..first })
    }

    pub(super) fn load_address(&mut self, value: Src, address: Address) -> Indirect {
        let index = address as i16;
        self.declarations.add(Declaration::new(File::Addr, 0, index as u32));
        let opcode = if self.target.native_integers { Opcode::UARL } else { Opcode::ARL };
        let register = Register::new(File::Addr, index.into());
        self.push(opcode, Dst { register, mask: WriteMask::X }, [value]);
        Indirect { file: File::Addr, index, channel: 0, array_id: 0 }
    }

    /// A constant index. Without native integers it may have been turned into a float; indices
    /// are small, so the size of the bits tells.
    pub(super) fn constant_index(&self, def: DefId) -> Option<i32> {
        let bits = self.body.const_scalar(def)?.as_uint() as u32;
        let is_float = !self.target.native_integers && bits >= 1f32.to_bits();
        Some(if is_float { f32::from_bits(bits) as i32 } else { bits as i32 })
    }

    pub(super) fn check_index(&self, index: DefId) -> Emitted {
        match self.body.num_components(index) {
            1 => Ok(()),
            _ => Err("TGSI names a resource by its number, and this is a descriptor".into()),
        }
    }

    /// What stands in a bracket for `base + index`.
    pub(super) fn index(&mut self, base: i32, index: DefId, address: Address) -> Emitted<Index> {
        self.check_index(index)?;
        if let Some(constant) = self.constant_index(index) {
            return Ok(base.wrapping_add(constant).into());
        }
        let index = self.src(index)?;
        Ok(Index { offset: base, indirect: Some(self.load_address(index, address)) })
    }

    /// The register `index` places after `first`.
    pub(super) fn indexed(
        &mut self,
        first: Register,
        index: DefId,
        address: Address,
    ) -> Emitted<Register> {
        Ok(Register { index: self.index(first.index.offset, index, address)?, ..first })
    }
}
