//! Changes that equal results do not clear, because no run could have shown them.

use std::collections::BTreeSet;

use itertools::Itertools;
use nir_ir::{
    Access, Body, HeaderKey, IndexKey, InstrId, InstrKind, Interpolation, IntrinsicOp, Shader,
    Stage, VarMode, Variable,
};

use super::interface::Interface;
use super::{Doubt, reach};
use crate::compare::{Coverage, Pair};
use crate::nir;

/// Fields of the header that change what a shader does, and not its runs.
pub(super) const HEADER_KEYS: [HeaderKey; 16] = {
    use HeaderKey::*;
    [
        OriginUpperLeft,
        PixelCenterInteger,
        EarlyFragmentTests,
        PostDepthCoverage,
        DepthLayout,
        AdvancedBlendModes,
        DerivativeGroup,
        PrimitiveMode,
        Spacing,
        Ccw,
        PointMode,
        TcsVerticesOut,
        InputPrimitive,
        OutputPrimitive,
        VerticesOut,
        Invocations,
    ]
};

pub(super) fn check(
    pair: &Pair,
    interface: &Interface,
    coverage: &Coverage,
    is_one_language: bool,
) -> Result<(), Doubt> {
    let [old, new] = pair.shaders().map(facts);
    if let Some((what, _)) = old.symmetric_difference(&new).next().filter(|_| is_one_language) {
        return Err(Doubt::Unseen(what.clone()));
    }
    if let Some(output) = interface.new_output() {
        return Err(Doubt::Unseen(format!("`{output}`, which only the second writes")));
    }
    if let Some((origin, hazard)) = coverage.new_hazard {
        return Err(Doubt::Hazard(origin, hazard));
    }
    Ok(())
}

/// For a change that only runs of the whole shaders have judged.
pub(super) fn check_coverage(pair: &Pair, coverage: &Coverage) -> Result<(), Doubt> {
    if let Some(name) = coverage.open_result() {
        return Err(Doubt::OpenResult(name.into()));
    }
    reach::missed_change(pair.shaders(), coverage)
        .map_or(Ok(()), |(side, origin)| Err(Doubt::NotReached(side, origin)))
}

/// What a shader says that the interpreter ignores: the name of each fact, and its value.
fn facts(shader: &Shader) -> BTreeSet<(String, String)> {
    let field = |key: HeaderKey| Some((format!("`{key}`"), shader.header.get(key)?.to_owned()));
    let mut facts: BTreeSet<_> = HEADER_KEYS.into_iter().filter_map(field).collect();
    let mut note = |what: &str, value: String| _ = facts.insert((what.into(), value));
    if interpolates(shader) {
        note("how inputs are interpolated", String::new());
    }
    for (body, id) in shader.instr_ids() {
        let (instr, name) = (&body[id], body[id].opcode_name());
        if let InstrKind::Tex(tex) = &instr.kind
            && let (Some(texture), Some(sampler)) = (tex.texture_index, tex.sampler_index)
            && texture != sampler
            && tex.op.needs_sampler()
        {
            note("a texture's sampler", format!("{texture} {sampler}"));
        }
        let Some(intrinsic) = instr.as_intrinsic() else { continue };
        let indices = || intrinsic.indices.iter().map(|index| &index.value).join(" ");
        if let Some(slot) = nir::unknown_slot(intrinsic) {
            note("a slot whose number is not known", format!("{slot} {}", intrinsic.base()));
        }
        if let Some(io) = intrinsic.io_semantics() {
            let place = |what: &str| format!("{} {} {what}", io.location, intrinsic.component());
            let is_other_stream =
                |flag: &str| flag.starts_with("gs_streams") && flag.contains(['1', '2', '3']);
            for streams in io.flags.iter().filter(|flag| is_other_stream(flag)) {
                note("an output's stream", place(streams));
            }
            let captures = [IndexKey::IoXfb, IndexKey::IoXfb2].map(|key| intrinsic.text(key));
            for capture in captures.into_iter().flatten().filter(|own| !own.ends_with("()")) {
                note("transform feedback", place(capture));
            }
        }
        for place in ["centroid", "sample"] {
            let is_barycentric =
                name.starts_with("interp_") || name.starts_with("load_barycentric");
            let is_declared = || input_of(shader, body, id).is_some_and(|var| var.is(place));
            if (is_barycentric && name.ends_with(place)) || is_declared() {
                note("where in a pixel inputs are interpolated", place.into());
            }
        }
        match intrinsic.op {
            _ if nir::is_barrier(instr) => note("a barrier's scope or semantics", indices()),
            _ if name.ends_with("_interlock") => note("an interlock", name.into()),
            _ if name.starts_with("load_barycentric_coord")
                || name.ends_with("barycentric_model") =>
            {
                note("how inputs are interpolated", indices());
            }
            IntrinsicOp::ExportAmd | IntrinsicOp::ExportRowAmd => {
                let keys = [IndexKey::Base, IndexKey::Target, IndexKey::Flags];
                let values = keys.map(|key| intrinsic.indices.get(key));
                note("an export's flags", format!("{values:?}"));
            }
            _ if intrinsic.is(Access::VOLATILE) => note("`volatile`", String::new()),
            _ if intrinsic.is(Access::COHERENT) => note("`coherent`", String::new()),
            _ => {}
        }
    }
    facts
}

/// The input variable that an intrinsic reads.
fn input_of<'a>(shader: &'a Shader, body: &Body, id: InstrId) -> Option<&'a Variable> {
    let derefs = body[id].srcs().iter().filter(|src| body[src.def].as_deref().is_some());
    let mut variables =
        derefs.filter_map(|src| body.deref_var(src.def)).map(|var| &shader.variables[var]);
    variables.find(|var| var.mode == VarMode::ShaderIn)
}

/// Whether the text tells interpolated inputs from flat ones. Some drivers load both alike.
pub(super) fn interpolates(shader: &Shader) -> bool {
    let is_interpolated = |(body, id): (&Body, InstrId)| {
        let is_varying = |var: &Variable| {
            let slot = var.location().and_then(nir_ir::Location::number);
            var.interpolation != Interpolation::Flat
                && slot.is_none_or(|slot| !nir::is_from_rasterizer(slot.into()))
        };
        body[id].intrinsic_op() == Some(IntrinsicOp::LoadInterpolatedInput)
            || (body[id].as_intrinsic().is_some()
                && input_of(shader, body, id).is_some_and(is_varying))
    };
    shader.stage == Some(Stage::Fragment) && shader.instr_ids().any(is_interpolated)
}
