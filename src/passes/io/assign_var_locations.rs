//! `nir_assign_var_locations`: gives inputs, outputs and uniforms driver locations, and samplers
//! bindings, in a dump from before the linker did so.
//!
//! Each kind is left alone unless two of its variables that derefs name are in each other's way.
//! Then all are numbered anew: inputs and outputs by location, with one number for each slot in use,
//! and uniforms and samplers in order, the named ones first.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Structs;
use super::slots::slot_type;
use super::structs::slot_range;
use crate::vars::escape::named_variables;
use crate::{Action, Pass};
use nir_ir::{Element, HeaderKey, Placement, Shader, Stage, VarId, VarMode, Variable};

pub(super) const PASS: Pass = Pass {
    name: "nir_assign_var_locations",
    summary: "Numbers the inputs, outputs, uniforms and samplers whose driver locations or bindings collide.",
    params: &[],
    action: Action::WholeShader(|shader, _| Ok(assign_var_locations(shader))),
};

/// Variables that are numbered together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Input,
    Output,
    Uniform,
    Sampler,
}

impl Kind {
    fn of(variable: &Variable, structs: &Structs) -> Option<Self> {
        match (&variable.mode, variable.ty.element) {
            (VarMode::ShaderIn, _) => Some(Self::Input),
            (VarMode::ShaderOut, _) => Some(Self::Output),
            (VarMode::Uniform, Element::Image(_)) => Some(Self::Sampler),
            (VarMode::Uniform, _) => structs.slots(&variable.ty).map(|_| Self::Uniform),
            _ => None,
        }
    }

    /// The numbers that a variable of this kind has, and the slot that the first stands for if it is
    /// linked.
    fn numbers(
        self,
        variable: &Variable,
        stage: Option<Stage>,
        structs: &Structs,
    ) -> Option<(Range<u32>, Option<u32>)> {
        Self::of(variable, structs).filter(|&kind| kind == self)?;
        let placement = variable.placement.as_ref()?;
        let first =
            if self == Self::Sampler { placement.binding } else { placement.driver_location };
        let slots = slot_range(variable, stage, structs)
            .filter(|_| matches!(self, Self::Input | Self::Output));
        let count = slots
            .as_ref()
            .map(|slots| slots.end - slots.start)
            .or_else(|| structs.slots(&slot_type(variable, stage)));
        Some((first..first.saturating_add(count.unwrap_or(1)), slots.map(|slots| slots.start)))
    }

    /// Whether two variables that are in use share a number, and not because they share a slot.
    /// Some drivers count patches apart.
    pub(crate) fn collides(self, shader: &Shader) -> bool {
        let named: FxHashSet<VarId> = shader.bodies().flat_map(named_variables).collect();
        let structs = Structs::new(shader);
        let variables = named.iter().map(|&var| &shader.variables[var]);
        let mut placed: Vec<_> = variables
            .filter_map(|own| Some((own.is("patch"), self.numbers(own, shader.stage, &structs)?)))
            .collect();
        placed.sort_by_key(|(patch, (numbers, slot))| (*patch, numbers.start, numbers.end, *slot));
        placed.iter().tuple_windows().any(|(own, following)| {
            let ((patch, (numbers, slot)), (next_patch, (next, next_slot))) = (own, following);
            let shifted =
                slot.map(|slot| slot.saturating_add(next.start.saturating_sub(numbers.start)));
            patch == next_patch
                && next.start < numbers.end
                && (shifted.is_none() || shifted != *next_slot)
        })
    }
}

pub fn assign_var_locations(shader: &mut Shader) -> bool {
    let kinds = [
        (Kind::Input, HeaderKey::Inputs),
        (Kind::Output, HeaderKey::Outputs),
        (Kind::Uniform, HeaderKey::Uniforms),
        (Kind::Sampler, HeaderKey::NumTextures),
    ];
    let mut progress = false;
    for (kind, count_key) in kinds {
        if kind.collides(shader) {
            let count = renumber(shader, kind);
            shader.header.set(count_key, count);
            progress = true;
        }
    }
    progress
}

/// Returns how many numbers were given out.
fn renumber(shader: &mut Shader, kind: Kind) -> u32 {
    let named: FxHashSet<VarId> = shader.bodies().flat_map(named_variables).collect();
    let structs = Structs::new(shader);
    let numbers = |var| kind.numbers(&shader.variables[var], shader.stage, &structs);
    let mut placed: Vec<_> =
        shader.globals.iter().filter_map(|&var| Some((var, numbers(var)?))).collect();
    placed.sort_by_key(|(var, (_, slot))| (slot.is_none(), *slot, !named.contains(var)));
    let (mut next, mut slots_end) = (0u32, 0u32);
    for (var, (old, slot)) in placed {
        let count = old.end - old.start;
        let shared = slot.map_or(0, |slot| slots_end.saturating_sub(slot));
        let first = next.saturating_sub(shared);
        next = next.max(first.saturating_add(count));
        slots_end = slots_end.max(slot.unwrap_or(0).saturating_add(count));
        match &mut shader.variables[var].placement {
            Some(Placement { binding, .. }) if kind == Kind::Sampler => *binding = first,
            Some(Placement { driver_location, .. }) => *driver_location = first,
            None => {}
        }
    }
    next
}
