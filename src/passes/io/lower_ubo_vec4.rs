//! `nir_lower_ubo_vec4`: addresses UBOs by 16-byte slot and component, not by byte.
//!
//! Where the alignment or a constant offset fixes the first component, the load reads just its own
//! components, slot by slot. Otherwise it reads whole slots, and selects each component by the low
//! bits of the offset among the places that the alignment allows.

use smallvec::SmallVec;

use super::address::add;
use crate::vars::vector;
use crate::{Action, Pass, edit};
use nir_ir::{
    AluOp, Body, Builder, DefId, IndexKey, InstrId, Intrinsic, IntrinsicOp, Shader, Shape,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_ubo_vec4",
    summary: "Turns load_ubo with its byte offset into load_ubo_vec4 with a slot and a component.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(lower_ubo_vec4(shader))),
};

const SLOT_BYTES: u8 = 16;

pub fn lower_ubo_vec4(shader: &mut Shader) -> bool {
    edit::lower_instrs(shader, lower)
}

fn lower(body: &mut Body, instr: InstrId) -> Option<DefId> {
    let original = body[instr].as_intrinsic().filter(|load| load.op == IntrinsicOp::LoadUbo)?;
    let shape = Some(body.shape(instr)).filter(|shape| shape.is_known() && shape.bit_size >= 8)?;
    let (offset, size) = (body[instr].src(1), shape.bit_size / 8);
    let known = body.const_scalar(offset).map(|offset| offset.as_uint() as i64);
    let (align_mul, align_offset) = match known {
        Some(offset) => (SLOT_BYTES.into(), offset),
        None => (
            original.int(IndexKey::AlignMul).unwrap_or(0),
            original.int(IndexKey::AlignOffset).unwrap_or(0),
        ),
    };
    let align_mul = align_mul.clamp(size.into(), SLOT_BYTES.into());
    let first = align_offset.rem_euclid(align_mul) as u8;
    let starts: SmallVec<[u8; 4]> =
        (first..SLOT_BYTES).step_by(align_mul as usize).map(|byte| byte / size).collect();

    let (template, block) = (original.converted_to(IntrinsicOp::LoadUboVec4), body[instr].src(0));
    let b = &mut Builder::before(body, instr);
    let slot = match known {
        Some(offset) => b.int(offset >> 4, 32),
        None => b.alu_imm(AluOp::Ushr, offset, 4),
    };
    let load = Load { template, block, slot, shape };
    Some(match starts[..] {
        [start] => load.at_component(b, start),
        _ => load.at_any_of(b, &starts, offset),
    })
}

struct Load {
    template: Intrinsic,
    block: DefId,
    /// The slot that holds the first component.
    slot: DefId,
    shape: Shape,
}

impl Load {
    fn per_slot(&self) -> u8 {
        SLOT_BYTES / (self.shape.bit_size / 8)
    }

    fn part(&self, b: &mut Builder, further_slots: u8, component: u8, count: u8) -> DefId {
        let slot = add(b, self.slot, further_slots.into());
        let load = self.template.clone().with(IndexKey::Component, i64::from(component));
        b.load(load, [self.block, slot], Shape::new(count, self.shape.bit_size))
    }

    fn at_component(&self, b: &mut Builder, start: u8) -> DefId {
        let (per_slot, end) = (self.per_slot(), start + self.shape.num_components);
        if end <= per_slot {
            return self.part(b, 0, start, self.shape.num_components);
        }
        let slots = self.whole_slots(b, end);
        self.gather(b, &slots, start)
    }

    fn at_any_of(&self, b: &mut Builder, starts: &[u8], offset: DefId) -> DefId {
        let slots = self.whole_slots(b, starts[starts.len() - 1] + self.shape.num_components);
        let byte = b.alu_imm(AluOp::Iand, offset, (SLOT_BYTES - 1).into());
        let first = self.gather(b, &slots, starts[0]);
        starts[1..].iter().fold(first, |otherwise, &start| {
            let chosen = b.alu_imm(AluOp::Ieq, byte, (start * (self.shape.bit_size / 8)).into());
            let value = self.gather(b, &slots, start);
            b.alu(AluOp::Bcsel, [chosen, value, otherwise])
        })
    }

    /// The slots that hold components `0..end`.
    fn whole_slots(&self, b: &mut Builder, end: u8) -> Vec<DefId> {
        (0..end.div_ceil(self.per_slot()))
            .map(|slot| self.part(b, slot, 0, self.per_slot()))
            .collect()
    }

    fn gather(&self, b: &mut Builder, slots: &[DefId], start: u8) -> DefId {
        let all = slots.iter().flat_map(|&slot| vector::channels(slot, 0..self.per_slot()));
        b.vec(all.skip(start.into()).take(self.shape.num_components.into()))
    }
}
