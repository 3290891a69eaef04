//! Which components of which slots a variable or an I/O intrinsic may touch.

use std::ops::{BitOr, Range};

use super::slots::is_dual_slot;
use super::structs::slot_range;
use nir_ir::{
    Body, ComponentMask, Element, InstrId, Intrinsic, IntrinsicOp, Location, Stage, VarMode,
    Variable,
};

/// For each component, a mask of slots. What the text leaves open is included.
#[derive(Clone, Copy, Default)]
pub(super) struct Footprint([u128; 4]);

impl Footprint {
    const ALL: Self = Self([u128::MAX; 4]);

    fn new(slots: Range<u32>, components: ComponentMask) -> Self {
        let from = |slot: u32| u128::MAX.checked_shl(slot).unwrap_or(0);
        let slots = from(slots.start.min(127)) & !from(slots.end);
        Self([0, 1, 2, 3].map(|component| {
            if components.contains(component) || components.end() > 4 { slots } else { 0 }
        }))
    }

    pub(super) fn of_variable(variable: &Variable, stage: Option<Stage>) -> Self {
        let Some((placement, first)) =
            variable.placement.as_ref().zip(variable.location().and_then(Location::number))
        else {
            return Self::ALL;
        };
        let components = match variable.ty.element {
            Element::Numeric { ty, rows, .. }
                if !variable.compact && !is_dual_slot(&variable.ty) =>
            {
                in_slot(ComponentMask::first(rows), placement.component, ty.bit_size == Some(64))
            }
            _ => ComponentMask::first(4),
        };
        let slots = slot_range(variable, stage, &super::Structs::default());
        Self::new(slots.unwrap_or(first..u32::MAX), components)
    }

    /// Of an intrinsic for which [`io_mode`] has an answer.
    pub(super) fn of_intrinsic(body: &Body, instr: InstrId) -> Self {
        let placed = |access: &Intrinsic| {
            let io = access.io_semantics()?;
            let first = io.location.number()?;
            let shape =
                body.shape(if body[instr].def.is_some() { instr } else { body[instr].src(0) });
            let mask = access.write_mask().unwrap_or(ComponentMask::first(shape.num_components));
            let components = in_slot(mask, access.component(), shape.bit_size == 64);
            Some(Self::new(first..first.saturating_add(io.num_slots.max(1)), components))
        };
        body[instr].as_intrinsic().and_then(placed).unwrap_or(Self::ALL)
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| own & other != 0)
    }

    /// Whether it has none of the slots that fixed functions read and write.
    pub(super) fn is_generic(self) -> bool {
        !self.overlaps(Self::new(0..Location::FIRST_GENERIC_VARYING, ComponentMask::first(4)))
    }
}

/// The 32-bit components that a vector's components take up from `first` on.
fn in_slot(mask: ComponentMask, first: u8, is_64_bit: bool) -> ComponentMask {
    let size = 1 + u8::from(is_64_bit);
    let words = mask.iter().flat_map(|component| component * size..(component + 1) * size);
    words.map(|word| word.saturating_add(first).min(15)).collect()
}

impl BitOr for Footprint {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|component| self.0[component] | other.0[component]))
    }
}

impl FromIterator<Self> for Footprint {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), Self::bitor)
    }
}

/// Whether a lowered access is to an input or to an output.
pub(crate) fn io_mode(op: IntrinsicOp) -> Option<VarMode> {
    use IntrinsicOp::*;
    match op {
        LoadInput
        | LoadInputVertex
        | LoadInterpolatedInput
        | LoadPerVertexInput
        | LoadPerPrimitiveInput => Some(VarMode::ShaderIn),
        LoadOutput
        | LoadPerVertexOutput
        | LoadPerPrimitiveOutput
        | LoadPerViewOutput
        | StoreOutput
        | StorePerVertexOutput
        | StorePerPrimitiveOutput
        | StorePerViewOutput => Some(VarMode::ShaderOut),
        _ => None,
    }
}

/// The lowered accesses to inputs, or to outputs.
pub(super) fn lowered_accesses(body: &Body, mode: VarMode) -> impl Iterator<Item = InstrId> {
    body.instrs()
        .filter(move |&instr| body[instr].intrinsic_op().and_then(io_mode).as_ref() == Some(&mode))
}
