//! Gives lowered inputs and outputs driver locations, in a dump from before the driver did so.
//!
//! Either kind is left alone unless two of its slots have one `base`. Then the slots in use are
//! numbered in order. A fragment shader's input variables count too, as they become TGSI's.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::io_mode;
use super::structs::{Structs, slot_range};
use crate::edit;
use nir_ir::{IndexKey, Intrinsic, Location, Shader, Stage, VarMode};

/// No stage has more.
const MOST_SLOTS: u32 = 128;

pub fn recompute_io_bases(shader: &mut Shader) -> bool {
    // A fragment's outputs go by their locations.
    let has_numbered_outputs = shader.stage != Some(Stage::Fragment);
    recompute(shader, VarMode::ShaderIn)
        | (has_numbered_outputs && recompute(shader, VarMode::ShaderOut))
}

fn recompute(shader: &mut Shader, mode: VarMode) -> bool {
    let (stage, structs) = (shader.stage, Structs::new(shader));
    let variables = shader.globals_of(mode.clone()).filter(|_| stage == Some(Stage::Fragment));
    let variables = variables.filter_map(|(id, var)| Some((id, slot_range(var, stage, &structs)?)));
    let variables = variables.collect_vec();
    let declared = variables.iter().filter_map(|(id, slots)| {
        Some((shader.variables[*id].placement.as_ref()?.driver_location.into(), slots.clone()))
    });
    let accesses = shader.instrs().filter_map(|instr| instr.as_intrinsic());
    let accessed = accesses.filter_map(|access| Some((access.base(), slots_of(access, &mode)?)));
    let placed = accessed.chain(declared).collect_vec();
    let starts = placed.iter().map(|(base, slots)| (base, slots.start)).unique();
    if starts.map(|(base, _)| base).all_unique() {
        return false;
    }

    let slots = placed.into_iter().flat_map(|(_, slots)| slots.take(MOST_SLOTS as usize));
    let used: BTreeSet<u32> = slots.collect();
    let number = |slots: Range<u32>| used.range(..slots.start).count() as u32;
    for (id, slots) in variables {
        if let Some(placement) = &mut shader.variables[id].placement {
            placement.driver_location = number(slots);
        }
    }
    edit::rewrite_instrs(shader, |body, instr| {
        let Some(access) = body[instr].as_intrinsic_mut() else { return false };
        let base = slots_of(access, &mode).map(number);
        base.map(|base| access.indices.set(IndexKey::Base, i64::from(base))).is_some()
    });
    true
}

/// Intel's system values are vertex inputs with no location. They go after the attributes.
fn slots_of(access: &Intrinsic, mode: &VarMode) -> Option<Range<u32>> {
    let io = access.io_semantics().filter(|_| io_mode(access.op).as_ref() == Some(mode))?;
    let unnamed = Location::FIRST_GENERIC_VARYING.saturating_add(access.base() as u32);
    let first = io.location.number().unwrap_or(unnamed);
    Some(first..first.saturating_add(io.num_slots.max(1)))
}
