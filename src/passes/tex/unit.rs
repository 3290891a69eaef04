//! The texture or image unit that a deref picks.

use crate::io::address::{build_index, scale};
use crate::vars::path::{self, Step};
use nir_ir::{AluOp, ArrayIndex, Body, Builder, DefId, InstrId, Variables};

pub(super) struct Unit {
    /// The variable's binding plus the constant part of the element's position.
    pub index: u32,
    /// The dynamic part, kept within the array.
    pub offset: Option<DefId>,
}

impl Unit {
    /// Builds the offset before `instr`. A bindless variable, or one in a struct, has no unit.
    pub(super) fn of(
        body: &mut Body,
        variables: &Variables,
        instr: InstrId,
        deref: DefId,
    ) -> Option<Self> {
        let variable =
            Some(&variables[body.deref_var(deref)?]).filter(|variable| !variable.is("bindless"))?;
        let binding = variable.placement.as_ref()?.binding;
        let last = u32::try_from(variable.ty.flat_length()).ok()?.checked_sub(1)?;
        let (constant, dynamic) = position(body, deref)?;
        let constant = constant.min(last);

        let b = &mut Builder::before(body, instr);
        let terms: Vec<DefId> = dynamic
            .into_iter()
            .map(|(index, stride)| {
                let index = build_index(b, index);
                scale(b, index, stride)
            })
            .collect();
        let sum = terms.into_iter().reduce(|sum, term| b.alu(AluOp::Iadd, [sum, term]));
        let offset = sum.map(|sum| b.alu_imm(AluOp::Umin, sum, (last - constant).into()));
        Some(Self { index: binding.saturating_add(constant), offset })
    }
}

/// The constant part of an element's position, and each dynamic index with its stride.
fn position(body: &Body, deref: DefId) -> Option<(u32, Vec<(ArrayIndex, u32)>)> {
    let (mut constant, mut dynamic) = (0u32, Vec::new());
    for &step in &body.deref_path(deref)[1..] {
        let stride = u32::try_from(path::deref_type(body, step)?.flat_length()).ok()?;
        match Step::of(body, step)? {
            Step::Index(ArrayIndex::Const(index)) => {
                constant = constant.saturating_add(stride.saturating_mul(index as u32))
            }
            Step::Index(index) => dynamic.push((index, stride)),
            _ => return None,
        }
    }
    Some((constant, dynamic))
}
