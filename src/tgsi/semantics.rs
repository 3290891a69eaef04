//! The TGSI semantic of each slot and system value, and the reverse.

use crate::SemanticName::*;
use crate::{Semantic, SemanticName};
use nir_ir::{IntrinsicOp, Location, Release, Stage, VarMode};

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

/// `mode` says which names the slots of a fragment shader go by.
fn look_up(
    table: &[(&str, SemanticName)],
    prefix: &str,
    mode: &VarMode,
    location: &Location,
) -> Result<Semantic, String> {
    let semantic = location.number().and_then(|number| {
        let slot = Location::of_slot(Stage::Fragment, mode, number);
        let name = slot.name()?.strip_prefix(prefix)?;
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let &(_, semantic) = table.iter().find(|entry| entry.0 == stem)?;
        Some(Semantic::new(semantic, name[stem.len()..].parse().unwrap_or(0)))
    });
    semantic.ok_or_else(|| format!("TGSI has no semantic for location {location}"))
}

pub(crate) fn varying(location: &Location) -> Result<Semantic, String> {
    look_up(VARYINGS, "VARYING_SLOT_", &VarMode::ShaderIn, location)
}

pub(crate) fn fragment_result(location: &Location) -> Result<Semantic, String> {
    if location.name() == Some("FRAG_RESULT_DUAL_SRC_BLEND") {
        return Ok(Semantic::new(Color, 1));
    }
    look_up(FRAGMENT_RESULTS, "FRAG_RESULT_", &VarMode::ShaderOut, location)
}

/// The first slot that no varying has in any release.
const FIRST_UNNAMED_SLOT: u32 = 112;

pub(crate) fn varying_slot(semantic: Semantic) -> Option<u32> {
    let (stem, _) = VARYINGS.iter().find(|entry| entry.1 == semantic.name)?;
    // TGSI has more generic varyings than NIR has names for.
    let unnamed =
        FIRST_UNNAMED_SLOT.checked_add(semantic.index).filter(|_| semantic.name == Generic);
    slot_of(stem, "VARYING_SLOT_", semantic.index).or(unnamed)
}

/// If the shader `broadcasts`, its one colour goes to every buffer.
pub(crate) fn fragment_result_slot(semantic: Semantic, broadcasts: bool) -> Option<u32> {
    let mut stems = FRAGMENT_RESULTS.iter().filter(|entry| entry.1 == semantic.name);
    let stem = if broadcasts && semantic.index == 0 { stems.next() } else { stems.next_back() };
    slot_of(stem?.0, "FRAG_RESULT_", semantic.index)
}

fn slot_of(stem: &str, prefix: &str, index: u32) -> Option<u32> {
    let number = |name: String| Location::Named(name.into()).number();
    number(format!("{prefix}{stem}{index}"))
        .or(number(format!("{prefix}{stem}")).filter(|_| index == 0))
}

/// The intrinsic that loads a system value in this release.
pub(crate) fn system_value_load(name: SemanticName, release: Release) -> Option<IntrinsicOp> {
    let loads = IntrinsicOp::ALL.iter().copied().filter(|&op| system_value(op) == Some(name));
    loads.max_by_key(|op| op.signatures().iter().any(|info| info.releases.contains(&release)))
}

pub(crate) fn system_value(op: IntrinsicOp) -> Option<SemanticName> {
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
