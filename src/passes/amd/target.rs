//! The driver, chip and hardware stage that a shader is taken to run on.

use std::fmt;

use itertools::{Itertools, iproduct};
use strum::IntoEnumIterator;

use super::guess::{self, hardware_stages};
use super::system_values::SystemValue;
use super::usage::Usage;
use nir_ir::amd::{Gfx, HwStage};
use nir_ir::{ComponentMask, Driver, HeaderKey, IntrinsicOp, Release, Stage};
use nir_settings::amd::{AmdSettings, Gpu};

/// It displays as `gfx10.3 · wave64 · ngg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AmdTarget {
    pub driver: Driver,
    /// The dump's, or the nearest whose arguments are known.
    pub release: Release,
    pub gfx: Gfx,
    pub stage: Stage,
    pub hw_stage: HwStage,
    pub wave_size: u32,
    pub workgroup_size: u32,
    pub ls_vgpr_init_bug: bool,
    pub use_llvm: bool,
    pub load_grid_size_from_user_sgpr: bool,
    pub(super) has_packed_ids: bool,
    pub(super) next: Option<Stage>,
    pub(super) previous: Option<Stage>,
}

impl fmt::Display for AmdTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} · wave{} · {}", self.gfx, self.wave_size, self.hw_stage)
    }
}

/// The first generation that gets its arguments as this one does.
pub(super) fn first_alike(gfx: Gfx) -> Gfx {
    use Gfx::*;
    [Gfx9, Gfx10, Gfx10_3, Gfx11, Gfx12].into_iter().rfind(|&first| first <= gfx).unwrap_or(Gfx6)
}

impl AmdTarget {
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
        } else if !hw_stage.exists_on(gfx) {
            Some(format!("{gfx} has no hardware stage `{hw_stage}`"))
        } else if self.wave_size == 32 && gfx < Gfx::Gfx10 {
            Some(format!("{gfx} has no wave32"))
        } else {
            None
        }
    }

    /// Whether another stage, whose dump this is not, may have a say in the user SGPRs.
    pub(super) fn may_share_wave(&self, usage: &Usage) -> bool {
        let is_last = usage.has(IntrinsicOp::ExportAmd) && self.stage != Stage::Geometry;
        self.gfx >= Gfx::Gfx9
            && matches!(self.hw_stage, HwStage::Hs | HwStage::Gs | HwStage::Ngg)
            && self.stage != Stage::Mesh
            && !is_last
    }

    /// The components of the workgroup id that the shader most likely gets.
    pub(super) fn workgroup_ids(&self, usage: &Usage) -> ComponentMask {
        let has_all = self.stage == Stage::Task && self.driver == Driver::Radv;
        if has_all { ComponentMask(0b111) } else { ComponentMask(usage.workgroup_ids.0 & 0b111) }
    }
}

/// What the settings and the log fix of a target.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub usage: &'a Usage,
    pub settings: &'a AmdSettings,
}

impl Given<'_> {
    /// Whether the settings ask for another target than that of the program in the log.
    pub(super) fn overrides_log(self) -> bool {
        let logged = &self.usage.provenance.amd;
        let is_ruled_out = |gfx| {
            !logged.generations.contains(gfx)
                || logged.hw_stage.is_some_and(|stage| !stage.exists_on(gfx))
        };
        self.settings.generations().all(is_ruled_out)
            || self.settings.hw_stage.zip(logged.hw_stage).is_some_and(|(own, other)| own != other)
    }

    fn hw_stage(self) -> Option<HwStage> {
        self.settings.hw_stage.or(self.usage.provenance.amd.hw_stage)
    }

    fn use_llvm(self) -> Option<bool> {
        self.settings.use_llvm.or(self.usage.provenance.amd.use_llvm)
    }

    /// The size that the driver has chosen, which the application's need not be.
    pub(super) fn wave_size_in_header(self) -> Option<u32> {
        use HeaderKey::*;
        let [old, least, most] =
            [SubgroupSize, MinSubgroupSize, MaxSubgroupSize].map(|key| self.usage.number(key));
        Some(if least == most && most > 0 { most } else { old })
            .filter(|size| matches!(size, 32 | 64))
    }

    /// The most likely first. There is always one.
    pub(super) fn generations(self) -> Vec<Gfx> {
        use IntrinsicOp::*;
        if let Some(gpu) = self.settings.gfx {
            return vec![gpu.gfx];
        }
        let (usage, logged) = (self.usage, &self.usage.provenance.amd);
        let reads_ttmp = usage.has(LoadTtmpRegisterAmd) || usage.has(LoadTtmpRegisterWgDivAmd);
        let is_possible = |&gfx: &Gfx| {
            logged.generations.contains(gfx)
                && self.hw_stage().is_none_or(|stage| stage.exists_on(gfx))
                && (gfx >= Gfx::Gfx12 || !reads_ttmp)
        };
        // Later chips have the legacy stages, but seldom use them.
        let is_legacy = matches!(logged.hw_stage, Some(HwStage::Vs | HwStage::Gs));
        let usual = if is_legacy { Gfx::Gfx9 } else { Gfx::Gfx10_3 };
        let distance = |&gfx: &Gfx| (gfx as u8).abs_diff(usual as u8);
        let mut all = self.settings.generations().filter(is_possible).collect_vec();
        if all.is_empty() {
            all.extend(Gfx::iter());
        }
        all.sort_by_key(distance);
        all
    }

    /// Those that could have printed the dump, of the known ones. For a compute shader, one is
    /// ruled out if by its numbers the header lists a value that only other stages have.
    pub(super) fn releases(self) -> Vec<Release> {
        use SystemValue::*;
        let usage = self.usage;
        let is_misread = |release| {
            matches!(usage.stage, Some(Stage::Compute | Stage::Task | Stage::Mesh))
                && release != usage.provenance.release
                && [TessLevelOuterDefault, TessLevelInnerDefault, BaseGlobalInvocationId]
                    .into_iter()
                    .any(|value| usage.lists(value, release))
        };
        let possible = usage.provenance.possible();
        Release::with_own_rules()
            .filter(|own| possible.contains(own) && !is_misread(*own))
            .collect()
    }

    /// The target, before the dump's loads are looked at.
    pub(super) fn likely(self) -> AmdTarget {
        let stage = self.usage.stage.unwrap_or_else(|| guess::stage(self.usage, self.hw_stage()));
        let driver = self.usage.driver.unwrap_or(Driver::Radv);
        self.target(driver, stage, self.generations()[0], self.hw_stage())
    }

    /// One for each order of arguments that the shader could have, the more likely ones first.
    pub(super) fn possible(self) -> Vec<AmdTarget> {
        use Stage::*;
        let (usage, likely) = (self.usage, self.likely());
        let drivers = usage.driver.map_or(vec![Driver::Radv, Driver::Radeonsi], |own| vec![own]);
        let all_stages =
            [Vertex, TessCtrl, TessEval, Geometry, Fragment, Compute, Task, Mesh, Raygen];
        let others = all_stages.into_iter().filter(|_| usage.stage.is_none());
        let stages = std::iter::once(likely.stage).chain(others).unique().collect_vec();
        let generations = self.generations().into_iter().unique_by(|&gfx| first_alike(gfx));
        let releases = Some(self.releases()).filter(|all| !all.is_empty());
        let releases = releases.unwrap_or(vec![likely.release]);

        let mut all = Vec::new();
        for (driver, stage, gfx) in iproduct!(drivers, stages, generations.collect_vec()) {
            let usual = self.target(driver, stage, gfx, self.hw_stage());
            let others = hardware_stages(stage).iter().filter(|_| self.hw_stage().is_none());
            let can_export = |hw_stage: &HwStage| {
                !usage.has(IntrinsicOp::ExportAmd)
                    || matches!(hw_stage, HwStage::Vs | HwStage::Ngg | HwStage::Ps)
            };
            let hw_stages = std::iter::once(&usual.hw_stage).chain(others).copied().unique();
            // radeonsi compiles with either, as a matter of course.
            let is_open = driver == Driver::Radeonsi && self.use_llvm().is_none();
            let compilers = if is_open { vec![false, true] } else { vec![usual.use_llvm] };
            for (hw_stage, use_llvm, &release) in
                iproduct!(hw_stages.filter(can_export), compilers, releases.iter().rev())
            {
                let target = self.target(driver, stage, gfx, Some(hw_stage));
                all.push(AmdTarget { use_llvm, release, ..target });
            }
        }
        all.retain(|target| target.conflict().is_none());
        all
    }

    fn target(
        self,
        driver: Driver,
        stage: Stage,
        gfx: Gfx,
        hw_stage: Option<HwStage>,
    ) -> AmdTarget {
        let Self { usage, settings } = self;
        let next = match hw_stage {
            Some(HwStage::Ls | HwStage::Hs) => Some(Stage::TessCtrl),
            Some(HwStage::Es | HwStage::Gs) => Some(Stage::Geometry),
            _ => usage.next.or_else(|| guess::next_stage(usage)),
        };
        let hw_stage = hw_stage.unwrap_or_else(|| guess::hardware_stage(gfx, stage, next, usage));
        let found = self.wave_size_in_header().or(usage.provenance.amd.wave_size);
        let stated = settings.wave_size.map(u32::from);
        let wave_size = stated.or(found.filter(|_| gfx >= Gfx::Gfx10)).unwrap_or(64);
        let stated_grid = settings.args.as_ref().and_then(|args| args.get("num_work_groups"));
        AmdTarget {
            driver,
            release: usage.provenance.release.clamp(Release::REFERENCE, Release::LATEST),
            gfx,
            stage,
            hw_stage,
            wave_size,
            workgroup_size: (settings.workgroup_size)
                .unwrap_or_else(|| self.workgroup_size(gfx, hw_stage).unwrap_or(wave_size)),
            ls_vgpr_init_bug: (settings.ls_vgpr_init_bug)
                .unwrap_or(settings.gfx.is_some_and(Gpu::has_ls_vgpr_init_bug) && gfx == Gfx::Gfx9),
            use_llvm: self.use_llvm().unwrap_or(false),
            load_grid_size_from_user_sgpr: (settings.load_grid_size_from_user_sgpr)
                .or(stated_grid.map(|place| place.size == 3))
                .unwrap_or(driver == Driver::Radeonsi || gfx >= Gfx::Gfx10_3),
            has_packed_ids: gfx >= Gfx::Gfx11
                || settings.gfx.is_some_and(Gpu::packs_local_ids_early),
            next,
            previous: usage.header.get(HeaderKey::PrevStage).and_then(Stage::from_name),
        }
    }

    /// With no size in the header, the largest, since code for that is right for every size.
    /// `None` for a stage that runs in single waves.
    fn workgroup_size(self, gfx: Gfx, hw_stage: HwStage) -> Option<u32> {
        let usage = self.usage;
        let stated = usage.workgroup().map(|size| size.into_iter().fold(1, u32::saturating_mul));
        // Before GFX11 a mesh shader needs a lane for each vertex and primitive.
        let outputs = [HeaderKey::MaxVerticesOut, HeaderKey::MaxPrimitivesOut]
            .map(|key| if gfx < Gfx::Gfx11 { usage.number(key) } else { 0 });
        stated.map(|size| outputs.into_iter().fold(size, u32::max)).or(match hw_stage {
            HwStage::Cs => Some(1024),
            HwStage::Hs | HwStage::Ngg => Some(256),
            HwStage::Gs if gfx >= Gfx::Gfx9 => Some(256),
            _ => None,
        })
    }
}
