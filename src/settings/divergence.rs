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
    /// A driver's options. By default, the preset that best fits the dump's printed marks.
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
}

/// The options of a driver in Mesa 25.0.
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
    /// Intel up to Gfx11.
    IntelLegacy,
    /// Freedreno and Turnip.
    Ir3,
    /// V3D and V3DV.
    V3d,
}

impl Driver {
    pub fn options(self) -> &'static [DivergenceOption] {
        use DivergenceOption::*;
        const INTEL: &[DivergenceOption] = &[
            SinglePatchPerTesSubgroup,
            ShaderRecordPtrUniform,
            SinglePatchPerTcsSubgroup,
            SinglePrimPerSubgroup,
        ];
        match self {
            Self::Generic => &[],
            Self::Radv | Self::Radeonsi => &[ViewIndexUniform],
            Self::Aco => &[ViewIndexUniform, IgnoreUndefIfPhiSrcs],
            Self::IntelMultiPatch => &INTEL[..2],
            Self::Intel => &INTEL[..3],
            Self::IntelLegacy => INTEL,
            Self::Ir3 => &[UniformLoadTears],
            Self::V3d => &[MultipleWorkgroupPerComputeSubgroup],
        }
    }
}
