//! The stages that a shader most likely has, where nothing states them.

use super::usage::Usage;
use nir_ir::amd::{Gfx, HwStage};
use nir_ir::{IntrinsicOp, Stage};

/// For an excerpt with no header.
pub(super) fn stage(usage: &Usage, hw_stage: Option<HwStage>) -> Stage {
    use IntrinsicOp::*;
    let implied = usage.ops().filter_map(|op| match op {
        LoadFragCoord | LoadFragCoordXy | LoadFragCoordZ | LoadFragCoordWRcp | LoadSampleMaskIn
        | LoadPixelCoord | LoadFrontFace | LoadFrontFaceFsign | LoadSampleId | LoadSamplePos
        | LoadLayerId | LoadFragShadingRate => Some(Stage::Fragment),
        _ if op.name().starts_with("load_barycentric") => Some(Stage::Fragment),
        LoadRingMeshScratchOffsetAmd => Some(Stage::Mesh),
        LoadTaskRingEntryAmd => Some(Stage::Task),
        LoadTessCoord | OverwriteTesArgumentsAmd => Some(Stage::TessEval),
        LoadRingTessFactorsOffsetAmd | LoadTessRelPatchIdAmd => Some(Stage::TessCtrl),
        LoadInvocationId | LoadPrimitiveId | LoadGsWaveIdAmd | LoadRingGs2vsOffsetAmd => {
            Some(Stage::Geometry)
        }
        LoadVertexIdZeroBase
        | LoadInstanceId
        | LoadFirstVertex
        | LoadBaseInstance
        | LoadDrawId
        | LoadViewIndex
        | LoadMergedWaveInfoAmd
        | LoadGsVertexOffsetAmd => Some(Stage::Vertex),
        _ => None,
    });
    // The stages that many intrinsics merely allow come last.
    let by_certainty = [
        Stage::Fragment,
        Stage::Mesh,
        Stage::Task,
        Stage::TessEval,
        Stage::TessCtrl,
        Stage::Vertex,
        Stage::Geometry,
        Stage::Compute,
    ];
    let implied: Vec<Stage> = implied.chain([Stage::Compute]).collect();
    let mut possible = by_certainty
        .into_iter()
        .filter(|&stage| hw_stage.is_none_or(|own| hardware_stages(stage).contains(&own)));
    possible
        .clone()
        .find(|stage| implied.contains(stage))
        .or(possible.next_back())
        .unwrap_or(Stage::Compute)
}

/// RADV leaves `next_stage` unset, but lowered outputs show where they go.
pub(super) fn next_stage(usage: &Usage) -> Option<Stage> {
    use IntrinsicOp::*;
    if usage.has(LoadLshsVertexStrideAmd) {
        Some(Stage::TessCtrl)
    } else if usage.has(LoadRingEs2gsOffsetAmd) || usage.has(StoreShared) && !usage.has(ExportAmd) {
        Some(Stage::Geometry)
    } else {
        None
    }
}

pub(super) fn hardware_stage(
    gfx: Gfx,
    stage: Stage,
    next: Option<Stage>,
    usage: &Usage,
) -> HwStage {
    use IntrinsicOp::*;
    let is_merged = gfx >= Gfx::Gfx9;
    let has_legacy_code = usage.is_gs_copy()
        || usage.has(LoadStreamoutConfigAmd)
        || usage.has(LoadRingGs2vsOffsetAmd)
        || usage.has(ExportAmd) && !usage.has(SendmsgAmd);
    let is_ngg = gfx >= Gfx::Gfx11 || gfx >= Gfx::Gfx10 && !has_legacy_code;
    match (stage, next) {
        (Stage::Vertex, Some(Stage::TessCtrl)) if is_merged => HwStage::Hs,
        (Stage::Vertex, Some(Stage::TessCtrl)) => HwStage::Ls,
        (Stage::Vertex | Stage::TessEval | Stage::Geometry, _) if is_ngg => HwStage::Ngg,
        (Stage::Vertex | Stage::TessEval, Some(Stage::Geometry)) if !is_merged => HwStage::Es,
        (Stage::Vertex | Stage::TessEval, Some(Stage::Geometry)) | (Stage::Geometry, _) => {
            HwStage::Gs
        }
        (Stage::Vertex | Stage::TessEval, _) => HwStage::Vs,
        _ => hardware_stages(stage)[0],
    }
}

/// The hardware stages that can run a stage.
pub(super) fn hardware_stages(stage: Stage) -> &'static [HwStage] {
    use HwStage::*;
    match stage {
        Stage::Vertex => &[Ngg, Vs, Ls, Hs, Es, Gs],
        Stage::TessCtrl => &[Hs],
        Stage::TessEval => &[Ngg, Vs, Es, Gs],
        Stage::Geometry => &[Ngg, Gs],
        Stage::Mesh => &[Ngg],
        Stage::Fragment => &[Ps],
        _ => &[Cs],
    }
}
