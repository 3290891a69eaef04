//! Where in its variable a deref of an input, output or uniform points.

use super::semantics::Interface;
use super::slots::is_arrayed;
use crate::vars::path::{Step, deref_type};
use nir_ir::{AluOp, ArrayIndex, Body, Builder, DefId, Variable};

pub(super) struct Address {
    /// The vertex, primitive or view.
    pub vertex: Option<ArrayIndex>,
    /// The component of a vector that the deref picks.
    pub element: Option<ArrayIndex>,
    /// The vector or scalar that is accessed.
    pub vector: DefId,
    /// The first component within the slot.
    pub component: u8,
    constant_slots: i64,
    /// Each dynamic index with its stride in slots.
    indices: Vec<(DefId, u32)>,
}

impl Address {
    /// The error says what is in the way.
    pub(super) fn of(
        body: &Body,
        deref: DefId,
        variable: &Variable,
        interface: &Interface,
    ) -> Result<Self, &'static str> {
        const STRUCT: &str = "the dump does not list the members of its struct; NIR_DEBUG=print_struct_decls makes Mesa print them";
        let component = variable.placement.as_ref().map_or(0, |placement| placement.component);
        let mut address = Self {
            vertex: None,
            element: None,
            vector: deref,
            component,
            constant_slots: 0,
            indices: Vec::new(),
        };
        for (level, pair) in body.deref_path(deref).windows(2).enumerate() {
            let (parent, step) = (pair[0], pair[1]);
            let index = match Step::of(body, step) {
                Some(Step::Index(index)) => index,
                Some(Step::Member(name)) => {
                    let offset =
                        deref_type(body, parent).and_then(|ty| interface.structs.offset(ty, &name));
                    address.constant_slots =
                        address.constant_slots.wrapping_add(offset.ok_or(STRUCT)?.into());
                    continue;
                }
                _ => return Err("its deref does not name one element"),
            };
            let stride =
                deref_type(body, step).and_then(|ty| interface.structs.slots(ty)).ok_or(STRUCT)?;
            match index {
                _ if level == 0 && is_arrayed(variable, interface.stage) => {
                    address.vertex = Some(index)
                }
                _ if deref_type(body, parent).is_some_and(|ty| ty.shape().is_some()) => {
                    (address.element, address.vector) = (Some(index), parent);
                }
                ArrayIndex::Const(index) if variable.compact => {
                    let scalar = index.wrapping_add(component.into());
                    (address.constant_slots, address.component) =
                        (scalar.div_euclid(4), scalar.rem_euclid(4) as u8);
                }
                ArrayIndex::Dynamic(_) if variable.compact => {
                    return Err("a compact array needs nir_lower_indirect_derefs first");
                }
                ArrayIndex::Const(index) => {
                    address.constant_slots =
                        address.constant_slots.wrapping_add(index.wrapping_mul(stride.into()));
                }
                ArrayIndex::Dynamic(index) => address.indices.push((index, stride)),
            }
        }
        Ok(address)
    }

    /// The distance from the variable's first slot.
    pub(super) fn build_offset(&self, b: &mut Builder) -> DefId {
        let mut sum = None;
        for &(index, stride) in &self.indices {
            let index = build_index(b, ArrayIndex::Dynamic(index));
            let term = scale(b, index, stride);
            sum = Some(sum.map_or(term, |sum| b.alu(AluOp::Iadd, [sum, term])));
        }
        match sum {
            Some(sum) => add(b, sum, self.constant_slots),
            None => b.int(self.constant_slots, 32),
        }
    }
}

/// An index as a 32-bit value.
pub(crate) fn build_index(b: &mut Builder, index: ArrayIndex) -> DefId {
    match index {
        ArrayIndex::Const(index) => b.int(index, 32),
        ArrayIndex::Dynamic(index) if b.body.bit_size(index) == 32 => index,
        ArrayIndex::Dynamic(index) => b.alu(AluOp::I2i32, [index]),
    }
}

/// `value * factor`, with no instruction that is not needed.
pub(crate) fn scale(b: &mut Builder, value: DefId, factor: u32) -> DefId {
    match b.body.const_scalar(value) {
        _ if factor == 1 => value,
        Some(known) => b.int(known.as_int().wrapping_mul(factor.into()), known.bit_size()),
        None => b.alu_imm(AluOp::Imul, value, factor.into()),
    }
}

/// `value + amount`, with no instruction that is not needed.
pub(crate) fn add(b: &mut Builder, value: DefId, amount: i64) -> DefId {
    match b.body.const_scalar(value) {
        _ if amount == 0 => value,
        Some(known) => b.int(known.as_int().wrapping_add(amount), known.bit_size()),
        None => b.alu_imm(AluOp::Iadd, value, amount),
    }
}
