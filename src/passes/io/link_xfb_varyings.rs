//! `nir_link_xfb_varyings`: an input that takes an output which transform feedback captures must
//! stay where it is too, so it gets that output's `always_active_io`.
//!
//! Mesa does not print the flag. It is shown here as a qualifier, and where the producer has none,
//! a parameter says which outputs are captured.

use super::footprint::Footprint;
use crate::{Action, Param, ParamKind, Pass};
use nir_ir::{Location, Shader, VarId, VarMode, Variable};

pub(super) const PASS: Pass = Pass {
    name: "nir_link_xfb_varyings",
    summary: "Marks the inputs that match captured outputs as always_active_io, so that linking keeps them.",
    params: &[Param {
        name: "captured",
        summary: "The mask of captured outputs from VARYING_SLOT_VAR0 on, unless some are marked always_active_io.",
        kind: ParamKind::Number(u32::MAX as u64),
        default: "0xffffffff",
    }],
    action: Action::Link(|producer, consumer, context| {
        link_xfb_varyings(producer, consumer, context.number("captured") as u32)
    }),
};

/// The qualifier of a varying that must stay though the other stage has no use for it.
pub(super) const ALWAYS_ACTIVE: &str = "always_active_io";

pub(super) fn has_marked_outputs(shader: &Shader) -> bool {
    shader.globals_of(VarMode::ShaderOut).any(|(_, output)| output.is(ALWAYS_ACTIVE))
}

fn link_xfb_varyings(producer: &mut Shader, consumer: &mut Shader, captured: u32) -> bool {
    let generic_bit = |variable: &Variable| {
        let slot = variable.location()?.number()?;
        1u32.checked_shl(slot.checked_sub(Location::FIRST_GENERIC_VARYING)?)
    };
    let progress = !has_marked_outputs(producer)
        && mark(producer, VarMode::ShaderOut, |output| {
            generic_bit(output).is_some_and(|bit| bit & captured != 0)
        });
    let active: Footprint = producer
        .globals_of(VarMode::ShaderOut)
        .filter(|(_, output)| output.is(ALWAYS_ACTIVE))
        .map(|(_, output)| Footprint::of_variable(output, producer.stage))
        .collect();
    let stage = consumer.stage;
    let is_fed = |input: &Variable| {
        generic_bit(input).is_some() && Footprint::of_variable(input, stage).overlaps(active)
    };
    mark(consumer, VarMode::ShaderIn, is_fed) | progress
}

fn mark(shader: &mut Shader, mode: VarMode, wanted: impl Fn(&Variable) -> bool) -> bool {
    let unmarked = shader
        .globals_of(mode)
        .filter(|(_, variable)| !variable.is(ALWAYS_ACTIVE) && wanted(variable));
    let vars: Vec<VarId> = unmarked.map(|(var, _)| var).collect();
    vars.iter().for_each(|&var| shader.variables[var].qualifiers.push(ALWAYS_ACTIVE.into()));
    !vars.is_empty()
}
