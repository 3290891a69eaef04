//! Packing constants into `IMM` registers: each goes to the first that has or can take its words.

use smallvec::SmallVec;

use super::{Emitted, Emitter};
use crate::{File, Immediate, ImmediateType, Register, Src, Swizzle};

/// `UREG_MAX_IMMEDIATE`.
const MOST: usize = 4096;

pub(super) struct Slot {
    pub immediate: Immediate,
    used: usize,
}

impl Slot {
    /// Channels past the given values repeat the first. As in Mesa, the words of an attempt that
    /// fails stay behind in the free channels.
    fn place(&mut self, words: &[u32]) -> Option<Swizzle> {
        let size = if self.immediate.ty.is_64_bit() { 2 } else { 1 };
        let (held, mut used) = (&mut self.immediate.words, self.used);
        let mut channels = SmallVec::<[u8; 4]>::new();
        for value in words.chunks(size) {
            let found = held[..used].chunks(size).position(|own| own == value);
            let at = found.map_or(used, |position| position * size);
            held.get_mut(at..at + size)?.copy_from_slice(value);
            used = used.max(at + size);
            channels.extend((at..at + size).map(|channel| channel as u8));
        }
        self.used = used;
        Some(Swizzle(std::array::from_fn(|at| *channels.get(at).unwrap_or(&channels[at % size]))))
    }
}

impl Emitter<'_> {
    /// An operand with up to four words.
    pub(super) fn immediate(&mut self, ty: ImmediateType, words: &[u32]) -> Emitted<Src> {
        let slots = &mut self.immediates;
        for index in 0..MOST {
            if index == slots.len() {
                slots.push(Slot { immediate: Immediate { ty, words: [0; 4] }, used: 0 });
            }
            if slots[index].immediate.ty == ty
                && let Some(swizzle) = slots[index].place(words)
            {
                return Ok(Src::from(Register::new(File::Imm, index as i32)).swizzled(swizzle));
            }
        }
        Err(format!("the shader needs more than TGSI's {MOST} immediates"))
    }

    pub(super) fn uint(&mut self, value: u32) -> Emitted<Src> {
        self.immediate(ImmediateType::Uint32, &[value])
    }

    pub(super) fn int(&mut self, value: i32) -> Emitted<Src> {
        self.immediate(ImmediateType::Int32, &[value as u32])
    }

    pub(super) fn float(&mut self, value: f32) -> Emitted<Src> {
        self.immediate(ImmediateType::Flt32, &[value.to_bits()])
    }
}
