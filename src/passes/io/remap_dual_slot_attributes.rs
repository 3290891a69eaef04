//! `nir_remap_dual_slot_attributes`: gives `dvec3` and `dvec4` vertex inputs two locations each.
//!
//! OpenGL counts such an attribute as one location, and NIR as two. Each input moves up by the
//! number of dual-slot locations below it. The header's `dual_slot_inputs` gets their mask, in
//! OpenGL's numbers.

use super::relocate;
use super::slots::{advance, count_columns, is_dual_slot};
use crate::{Action, Pass};
use nir_ir::{HeaderKey, Location, Shader, Stage, VarMode, Variable};

pub(super) const PASS: Pass = Pass {
    name: "nir_remap_dual_slot_attributes",
    summary: "Moves vertex inputs up so that each dvec3 and dvec4 has two locations.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(remap_dual_slot_attributes(shader))),
};

/// The slots before `slot`.
fn below(slot: u32) -> u64 {
    !u64::MAX.checked_shl(slot).unwrap_or(0)
}

fn slots_in(mask: u64) -> impl Iterator<Item = u32> {
    (0..64).filter(move |slot| mask >> slot & 1 == 1)
}

fn remap_dual_slot_attributes(shader: &mut Shader) -> bool {
    let locations = |(_, input): (_, &Variable)| {
        let first = input.location()?.number().filter(|_| is_dual_slot(&input.ty))?;
        Some(below(first.saturating_add(count_columns(&input.ty)?)) & !below(first))
    };
    let dual_slot =
        shader.globals_of(VarMode::ShaderIn).filter_map(locations).fold(0, |all, own| all | own);
    if shader.stage != Some(Stage::Vertex) || dual_slot == 0 {
        return false;
    }
    let remap = |location: &Location| {
        let distance = (dual_slot & below(location.number().unwrap_or(0))).count_ones();
        Some(advance(location, Some(Stage::Vertex), &VarMode::ShaderIn, distance))
    };
    relocate(shader, |mode| *mode == VarMode::ShaderIn, remap);
    let inputs_read = dual_slot_attribs_mask(shader.header.slots(HeaderKey::InputsRead), dual_slot);
    shader.header.set_slots(HeaderKey::InputsRead, inputs_read);
    shader.header.set_slots(HeaderKey::DualSlotInputs, dual_slot);
    true
}

/// The locations that an attribute has once it is remapped.
fn remapped(slot: u32, dual_slot: u64) -> u64 {
    let start = |slot| below(slot + (dual_slot & below(slot)).count_ones());
    start(slot + 1) & !start(slot)
}

fn dual_slot_attribs_mask(attribs: u64, dual_slot: u64) -> u64 {
    slots_in(attribs).fold(0, |mask, slot| mask | remapped(slot, dual_slot))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_moves_with_its_inputs() {
        assert_eq!(dual_slot_attribs_mask(0b1011, 0b0110), 0b10_0111);
    }
}
