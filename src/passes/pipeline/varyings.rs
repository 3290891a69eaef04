//! Renumbers the varyings for a driver without the `TEXCOORD` semantic.
//!
//! The eight texture coordinates and the point coordinate become the first generic varyings, and
//! the shader's own move up behind them. A shader in which that has been done is left alone.

use nir_ir::{Location, Origin, Problem, Shader, Stage, VarMode};
use nir_settings::tgsi::Target;

use crate::Outcome;
use crate::io::{io_mode, relocate};
use crate::vars::escape::named_variables;

const FIRST_TEXCOORD: u32 = 4;
const TEXCOORDS: u32 = 8;
const POINT_COORD: u32 = 25;

/// The index of the generic varying that takes the place of a slot.
fn generic_index(location: &Location) -> Option<u32> {
    const GENERIC: u32 = Location::FIRST_GENERIC_VARYING;
    match location.number()? {
        POINT_COORD => Some(TEXCOORDS),
        slot @ GENERIC..Location::FIRST_PATCH_VARYING => Some(slot - GENERIC + TEXCOORDS + 1),
        slot => slot.checked_sub(FIRST_TEXCOORD).filter(|&index| index < TEXCOORDS),
    }
}

fn is_varying(stage: Option<Stage>, mode: &VarMode) -> bool {
    match mode {
        VarMode::ShaderIn => stage != Some(Stage::Vertex),
        VarMode::ShaderOut => stage != Some(Stage::Fragment),
        _ => false,
    }
}

/// The location of each varying's declaration and of each lowered access to one.
fn locations(shader: &Shader) -> impl Iterator<Item = (&Location, Origin)> {
    let declared = shader.globals.iter().map(|&var| &shader.variables[var]);
    let declared = declared
        .filter(|var| is_varying(shader.stage, &var.mode))
        .filter_map(|var| Some((var.location()?, var.origin)));
    let instrs = shader.instrs();
    declared.chain(instrs.filter_map(|instr| {
        let access = instr.as_intrinsic()?;
        io_mode(access.op).filter(|mode| is_varying(shader.stage, mode))?;
        Some((&access.io_semantics()?.location, instr.origin))
    }))
}

fn is_still_to_do(shader: &Shader, target: &Target) -> bool {
    let has_texcoords = locations(shader)
        .any(|(location, _)| generic_index(location).is_some_and(|index| index <= TEXCOORDS));
    // Such a driver does it right before it lowers the I/O.
    let mut named = shader.bodies().flat_map(named_variables);
    has_texcoords
        || target.renumbers_varyings
            && named.any(|var| is_varying(shader.stage, &shader.variables[var].mode))
}

pub(super) fn fixup_varying_slots(shader: &mut Shader, target: &Target) -> Outcome {
    if target.texcoord_semantic || !is_still_to_do(shader, target) {
        return Ok(false);
    }
    let slot =
        |location: &Location| Some(Location::FIRST_GENERIC_VARYING + generic_index(location)?);
    if let Some((location, origin)) = locations(shader)
        .find(|(location, _)| slot(location) >= Some(Location::FIRST_PATCH_VARYING))
    {
        let message = format!("without TEXCOORD, no generic varying is left for {location}");
        return Err(vec![Problem::error("not-lowerable", origin, message)]);
    }
    let moved = |location: &Location| {
        Some(Location::of_slot(Stage::Fragment, &VarMode::ShaderIn, slot(location)?))
    };
    let stage = shader.stage;
    Ok(relocate(shader, |mode| is_varying(stage, mode), moved))
}
