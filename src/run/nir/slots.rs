//! The slots in which inputs and outputs lie.

use nir_ir::{Intrinsic, Location, Shader, VarMode};

/// The second source of blending takes the slot after the first, as in TGSI.
pub(crate) fn slot_number(location: &Location) -> Option<u32> {
    match location.name() {
        Some("FRAG_RESULT_DUAL_SRC_BLEND") => Location::Named("FRAG_RESULT_DATA1".into()).number(),
        _ => location.number(),
    }
}

/// A slot that a later release or a fork has added. Only its `base` tells it from others.
pub(crate) fn unknown_slot(intrinsic: &Intrinsic) -> Option<&str> {
    let location = &intrinsic.io_semantics()?.location;
    location.name().filter(|&name| name != "UNKNOWN" && location.number().is_none())
}

/// The slot of a member of `gl_PerVertex`.
pub(crate) fn built_in_slot(member: &str) -> Option<u32> {
    let name = match member {
        "gl_Position" => "VARYING_SLOT_POS",
        "gl_PointSize" => "VARYING_SLOT_PSIZ",
        "gl_ClipDistance" => "VARYING_SLOT_CLIP_DIST0",
        "gl_CullDistance" => "VARYING_SLOT_CULL_DIST0",
        _ => return None,
    };
    Location::Named(name.into()).number()
}

/// The slot that an I/O intrinsic starts at. Old dumps give only the driver's number for it.
pub(crate) fn slot_of(intrinsic: &Intrinsic, shader: &Shader) -> u32 {
    let named = intrinsic.io_semantics().and_then(|io| {
        let is_second =
            |flag: &&smol_str::SmolStr| *flag == "high_dvec2" || flag.starts_with("dualsrc");
        slot_number(&io.location)?.checked_add(io.flags.iter().filter(is_second).count() as u32)
    });
    let base = intrinsic.base() as u32;
    let declared = || {
        let is_output = intrinsic.op.name().ends_with("output");
        let mode = if is_output { VarMode::ShaderOut } else { VarMode::ShaderIn };
        let placements = shader.globals_of(mode).filter_map(|(_, var)| var.placement.as_ref());
        let first = placements.filter(|own| own.driver_location <= base);
        let first = first.max_by_key(|own| own.driver_location)?;
        first.location.number()?.checked_add(base - first.driver_location)
    };
    named.or_else(declared).unwrap_or(Location::FIRST_GENERIC_VARYING.wrapping_add(base))
}
