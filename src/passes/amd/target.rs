//! The chip and hardware stage that a shader is taken to run on.

use std::fmt;

use super::usage::Usage;
use nir_ir::{IntrinsicOp, Stage};
use nir_settings::amd::{AmdSettings, Gfx, HwStage};

/// It displays as `gfx10.3 · wave64 · ngg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub gfx: Gfx,
    pub hw_stage: HwStage,
    pub wave_size: u32,
    pub workgroup_size: u32,
    pub ls_vgpr_init_bug: bool,
    pub stage: Stage,
    pub(super) next: Option<Stage>,
}

/// One setting in effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumption {
    /// The key in `[amd]`, or `stage` for an excerpt that names none.
    pub key: &'static str,
    pub value: String,
    /// Such as `default` or `from the header`.
    pub source: &'static str,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} · wave{} · {}", self.gfx, self.wave_size, self.hw_stage)
    }
}

/// Whether the generation has this hardware stage.
fn exists(stage: HwStage, gfx: Gfx) -> bool {
    match stage {
        HwStage::Ls | HwStage::Es => gfx < Gfx::Gfx9,
        HwStage::Gs | HwStage::Vs => gfx < Gfx::Gfx11,
        HwStage::Ngg => gfx >= Gfx::Gfx10,
        HwStage::Hs | HwStage::Ps | HwStage::Cs => true,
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

impl Target {
    pub(super) fn new(usage: &Usage, settings: &AmdSettings) -> Self {
        let gfx = settings.gfx.unwrap_or(Gfx::Gfx10_3);
        let stage = usage.stage.unwrap_or_else(|| likely_stage(usage, settings.hw_stage));
        let next = match settings.hw_stage {
            Some(HwStage::Ls | HwStage::Hs) => Some(Stage::TessCtrl),
            Some(HwStage::Es | HwStage::Gs) => Some(Stage::Geometry),
            _ => usage.next.or_else(|| likely_next(usage)),
        };
        let stated_wave = settings.wave_size.map(u32::from);
        let wave_size =
            stated_wave.or(usage.subgroup_size.filter(|_| gfx >= Gfx::Gfx10)).unwrap_or(64);
        let in_header = usage.workgroup.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        Self {
            gfx,
            hw_stage: settings.hw_stage.unwrap_or_else(|| hardware_stage(gfx, stage, next, usage)),
            wave_size,
            workgroup_size: settings.workgroup_size.or(in_header).unwrap_or(wave_size),
            ls_vgpr_init_bug: settings.ls_vgpr_init_bug.unwrap_or(false),
            stage,
            next,
        }
    }

    /// Why no driver would compile for this target.
    pub(super) fn conflict(&self) -> Option<String> {
        let Self { gfx, hw_stage, stage, .. } = *self;
        let is_new_stage = matches!(stage, Stage::Task | Stage::Mesh);
        let is_merged = matches!(stage, Stage::Vertex | Stage::TessEval)
            && matches!(hw_stage, HwStage::Hs | HwStage::Gs);
        if !hardware_stages(stage).contains(&hw_stage) {
            Some(format!("a {stage} shader does not run as the hardware stage `{hw_stage}`"))
        } else if is_new_stage && gfx < Gfx::Gfx10_3 {
            Some(format!("{gfx} has no {stage} shaders"))
        } else if is_merged && gfx < Gfx::Gfx9 {
            Some(format!(
                "{gfx} cannot merge a {stage} shader into the hardware stage `{hw_stage}`"
            ))
        } else if !exists(hw_stage, gfx) {
            Some(format!("{gfx} has no hardware stage `{hw_stage}`"))
        } else {
            None
        }
    }

    pub(super) fn assumptions(&self, usage: &Usage, settings: &AmdSettings) -> Vec<Assumption> {
        let assume = |key, value: &dyn fmt::Display, is_stated: bool, otherwise| Assumption {
            key,
            value: value.to_string(),
            source: if is_stated { "from the settings" } else { otherwise },
        };
        let header_or =
            |is_in_header, otherwise| if is_in_header { "from the header" } else { otherwise };
        let layout = if settings.args.is_some() { "the driver's" } else { "RADV's" };
        let stage = usage
            .stage
            .is_none()
            .then(|| assume("stage", &self.stage, false, "guessed from the intrinsics"));
        let wave_source = header_or(usage.subgroup_size == Some(self.wave_size), "default");
        let workgroup_source =
            header_or(usage.workgroup.is_some(), "one wave, as the header has no size");
        let others = [
            assume("gfx", &self.gfx, settings.gfx.is_some(), "default"),
            assume(
                "hw_stage",
                &self.hw_stage,
                settings.hw_stage.is_some(),
                "from the stage and the chip",
            ),
            assume("wave_size", &self.wave_size, settings.wave_size.is_some(), wave_source),
            assume(
                "workgroup_size",
                &self.workgroup_size,
                settings.workgroup_size.is_some(),
                workgroup_source,
            ),
            assume(
                "ls_vgpr_init_bug",
                &self.ls_vgpr_init_bug,
                settings.ls_vgpr_init_bug.is_some(),
                "default",
            ),
            assume(
                "args",
                &layout,
                settings.args.is_some(),
                "derived, so indices and SGPRs may be off",
            ),
        ];
        stage.into_iter().chain(others).collect()
    }
}

/// For an excerpt with no header.
fn likely_stage(usage: &Usage, hw_stage: Option<HwStage>) -> Stage {
    use IntrinsicOp::*;
    let implied = usage.ops().filter_map(|op| match op {
        LoadFragCoord | LoadPixelCoord | LoadFrontFace | LoadFrontFaceFsign | LoadSampleId
        | LoadSamplePos | LoadLayerId | LoadFragShadingRate => Some(Stage::Fragment),
        _ if op.name().starts_with("load_barycentric") => Some(Stage::Fragment),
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
fn likely_next(usage: &Usage) -> Option<Stage> {
    use IntrinsicOp::*;
    if usage.has(LoadLshsVertexStrideAmd) {
        Some(Stage::TessCtrl)
    } else if usage.has(LoadRingEs2gsOffsetAmd) || usage.has(StoreShared) && !usage.has(ExportAmd) {
        Some(Stage::Geometry)
    } else {
        None
    }
}

fn hardware_stage(gfx: Gfx, stage: Stage, next: Option<Stage>, usage: &Usage) -> HwStage {
    use IntrinsicOp::*;
    let is_merged = gfx >= Gfx::Gfx9;
    let has_legacy_code = usage.is_gs_copy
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
