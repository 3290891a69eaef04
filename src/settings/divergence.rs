//! The `[divergence]` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The options of divergence analysis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DivergenceSettings {
    /// Mesa's `nir_divergence_options`, without the prefix. They replace the preset's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<DivergenceOption>>,
    /// A driver's options. By default, a preset of the driver that left its traces in the dump or
    /// the log, and of those the one that best fits the printed marks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<Driver>,
}

/// Something that a driver knows about its subgroups.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DivergenceOption {
    /// A fragment subgroup shades one primitive.
    SinglePrimPerSubgroup,
    /// A tessellation control subgroup works on one patch.
    SinglePatchPerTcsSubgroup,
    /// A tessellation evaluation subgroup works on one patch.
    SinglePatchPerTesSubgroup,
    /// A subgroup renders one view.
    ViewIndexUniform,
    /// A fragment subgroup has one shading rate.
    SingleFragShadingRatePerSubgroup,
    /// A compute subgroup can hold lanes of several workgroups.
    MultipleWorkgroupPerComputeSubgroup,
    /// A ray-tracing subgroup has one shader record.
    ShaderRecordPtrUniform,
    /// Lanes that load from one address can see different values while others write there.
    UniformLoadTears,
    /// A phi after a divergent `if` is uniform when only one uniform source is not undefined.
    IgnoreUndefIfPhiSrcs,
    /// Compare the vertices of one primitive, rather than the lanes of one subgroup.
    Vertex,
    /// Compare lanes of different subgroups too.
    AcrossSubgroups,
    /// A subgroup has one z of the local invocation id.
    UniformLocalInvocationIdZ,
    /// A tessellation control subgroup has one invocation id.
    TcsInvocationIdUniform,
    /// The shader has the Vulkan memory model, so only atomic and volatile loads can tear. Mesa
    /// keeps this in the shader's info, and does not print it.
    AssumeNoDataRaces,
}

/// The options of a driver.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumIter,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Driver {
    /// No options, as in NVK, Asahi, Panfrost and the software drivers.
    Generic,
    /// RADV before instruction selection.
    Radv,
    /// RadeonSI before instruction selection.
    Radeonsi,
    /// ACO's instruction selection, for both AMD drivers.
    Aco,
    /// Intel from Gfx12 on, with one patch in a tessellation control subgroup.
    Intel,
    /// Intel from Gfx12 on, with several patches in a tessellation control subgroup.
    IntelMultiPatch,
    /// Intel's Gfx9 and Gfx11.
    IntelLegacy,
    /// Intel up to Gfx8: crocus and hasvk.
    Elk,
    /// Freedreno and Turnip.
    Ir3,
    /// Turnip, for a shader with the Vulkan memory model.
    Ir3MemoryModel,
    /// V3D and V3DV.
    V3d,
    /// Panfrost and PanVK, when they merge workgroups.
    PanfrostMerged,
}

impl Driver {
    /// Those of its latest release. The analysis leaves out what a dump's release or workgroup
    /// does not get.
    pub fn options(self) -> &'static [DivergenceOption] {
        use DivergenceOption::*;
        const INTEL: &[DivergenceOption] = &[
            TcsInvocationIdUniform,
            UniformLocalInvocationIdZ,
            SinglePatchPerTesSubgroup,
            ShaderRecordPtrUniform,
            SinglePatchPerTcsSubgroup,
            SinglePrimPerSubgroup,
        ];
        match self {
            Self::Generic => &[],
            Self::Radv | Self::Radeonsi => &[ViewIndexUniform],
            Self::Aco => &[ViewIndexUniform, IgnoreUndefIfPhiSrcs],
            Self::IntelMultiPatch => &INTEL[..4],
            Self::Intel => &INTEL[..5],
            Self::IntelLegacy => INTEL,
            Self::Elk => &INTEL[2..],
            Self::Ir3 => &[UniformLoadTears],
            Self::Ir3MemoryModel => &[UniformLoadTears, AssumeNoDataRaces],
            Self::V3d => &[MultipleWorkgroupPerComputeSubgroup],
            Self::PanfrostMerged => &[AcrossSubgroups, MultipleWorkgroupPerComputeSubgroup],
        }
    }
}
