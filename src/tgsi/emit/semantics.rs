//! The TGSI semantic of each slot and system value.

use super::Emitted;
use crate::SemanticName::*;
use crate::{Semantic, SemanticName};
use nir_ir::{IntrinsicOp, Location, Stage, VarMode};

/// Slots by the name that they have without a prefix and a number.
const VARYINGS: &[(&str, SemanticName)] = &[
    ("POS", Position),
    ("COL", Color),
    ("BFC", Bcolor),
    ("FOGC", Fog),
    ("TEX", Texcoord),
    ("PSIZ", Psize),
    ("EDGE", Edgeflag),
    ("CLIP_VERTEX", Clipvertex),
    ("CLIP_DIST", Clipdist),
    ("PRIMITIVE_ID", PrimId),
    ("LAYER", Layer),
    ("VIEWPORT", ViewportIndex),
    ("FACE", Face),
    ("PNTC", Pcoord),
    ("TESS_LEVEL_OUTER", Tessouter),
    ("TESS_LEVEL_INNER", Tessinner),
    ("VIEWPORT_MASK", ViewportMask),
    ("VAR", Generic),
    ("PATCH", Patch),
];

const FRAGMENT_RESULTS: &[(&str, SemanticName)] = &[
    ("DEPTH", Position),
    ("STENCIL", Stencil),
    ("COLOR", Color),
    ("SAMPLE_MASK", Samplemask),
    ("DATA", Color),
];

fn look_up(table: &[(&str, SemanticName)], prefix: &str, slot: Location) -> Option<Semantic> {
    let name = slot.name()?.strip_prefix(prefix)?;
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let &(_, semantic) = table.iter().find(|entry| entry.0 == stem)?;
    Some(Semantic::new(semantic, name[stem.len()..].parse().unwrap_or(0)))
}

fn no_semantic(location: &Location) -> String {
    format!("TGSI has no semantic for location {location}")
}

pub(super) fn varying(location: &Location) -> Emitted<Semantic> {
    let slot = |number| Location::of_slot(Stage::Fragment, &VarMode::ShaderIn, number);
    let semantic = location.number().and_then(|n| look_up(VARYINGS, "VARYING_SLOT_", slot(n)));
    semantic.ok_or_else(|| no_semantic(location))
}

pub(super) fn fragment_result(location: &Location) -> Emitted<Semantic> {
    if location.name() == Some("FRAG_RESULT_DUAL_SRC_BLEND") {
        return Ok(Semantic::new(Color, 1));
    }
    let slot = |number| Location::of_slot(Stage::Fragment, &VarMode::ShaderOut, number);
    let semantic =
        location.number().and_then(|n| look_up(FRAGMENT_RESULTS, "FRAG_RESULT_", slot(n)));
    semantic.ok_or_else(|| no_semantic(location))
}

pub(super) fn system_value(op: IntrinsicOp) -> Option<SemanticName> {
    use IntrinsicOp::*;
    Some(match op {
        LoadVertexId => Vertexid,
        LoadVertexIdZeroBase => VertexidNobase,
        LoadBaseVertex => Basevertex,
        LoadBaseInstance => Baseinstance,
        LoadInstanceId => Instanceid,
        LoadDrawId => Drawid,
        LoadInvocationId => Invocationid,
        LoadFragCoord => Position,
        LoadPointCoord => Pcoord,
        LoadFrontFace => Face,
        LoadSampleId => Sampleid,
        LoadSamplePos => Samplepos,
        LoadSampleMaskIn => Samplemask,
        LoadHelperInvocation => HelperInvocation,
        LoadTessCoord => Tesscoord,
        LoadPatchVerticesIn => Verticesin,
        LoadPrimitiveId => PrimId,
        LoadTessLevelOuter => Tessouter,
        LoadTessLevelInner => Tessinner,
        LoadLocalInvocationId => ThreadId,
        LoadWorkgroupId | LoadWorkGroupId => BlockId,
        LoadNumWorkgroups | LoadNumWorkGroups => GridSize,
        LoadWorkgroupSize | LoadLocalGroupSize => BlockSize,
        LoadSubgroupSize => SubgroupSize,
        LoadSubgroupInvocation => SubgroupInvocation,
        LoadSubgroupEqMask => SubgroupEqMask,
        LoadSubgroupGeMask => SubgroupGeMask,
        LoadSubgroupGtMask => SubgroupGtMask,
        LoadSubgroupLeMask => SubgroupLeMask,
        LoadSubgroupLtMask => SubgroupLtMask,
        _ => return None,
    })
}
