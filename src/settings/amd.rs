//! The `[amd]` section.

mod args;

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

pub use args::{ArgInfo, ArgName, ArgPlace, RegisterFile, Role};

/// Where each argument arrives.
pub type Layout = BTreeMap<ArgName, ArgPlace>;

/// The AMD target that argument lowering assumes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AmdSettings {
    /// The generation, from `gfx6` to `gfx12`, or a chip such as `navi21`. By default `gfx10.3`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gfx: Option<Gfx>,
    /// The hardware stage. By default it follows from the stage, the next stage and the chip.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hw_stage: Option<HwStage>,
    /// Lanes in a wave. By default 64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wave_size: Option<WaveSize>,
    /// Lanes in a workgroup. By default the header's size, else the wave's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<u32>,
    /// Whether a hull wave with no patches gets its vertex inputs in the wrong registers, as on
    /// Vega 10 and Raven. By default false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ls_vgpr_init_bug: Option<bool>,
    /// The driver's real layout, by the fields of `ac_shader_args`. By default RADV's is derived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Layout>,
}

/// A generation of AMD GPUs.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::IntoStaticStr,
)]
#[serde(try_from = "String", into = "&str")]
#[strum(serialize_all = "lowercase")]
pub enum Gfx {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    #[strum(serialize = "gfx10.3")]
    Gfx10_3,
    Gfx11,
    #[strum(serialize = "gfx11.5")]
    Gfx11_5,
    Gfx12,
}

impl Gfx {
    /// Its chips, as Mesa names them.
    fn chips(self) -> &'static str {
        match self {
            Self::Gfx6 => "tahiti pitcairn verde oland hainan",
            Self::Gfx7 => "bonaire kaveri kabini hawaii",
            Self::Gfx8 => "tonga iceland carrizo fiji stoney polaris10 polaris11 polaris12 vegam",
            Self::Gfx9 => "vega10 vega12 vega20 raven raven2 renoir",
            Self::Gfx10 => "navi10 navi12 navi14",
            Self::Gfx10_3 => "navi21 navi22 navi23 navi24 vangogh rembrandt raphael_mendocino",
            Self::Gfx11 => "navi31 navi32 navi33 phoenix phoenix2",
            Self::Gfx11_5 => "gfx1150 gfx1151 gfx1152 gfx1153",
            Self::Gfx12 => "gfx1200 gfx1201",
        }
    }

    /// The generations' names, then the chips'.
    fn names() -> impl Iterator<Item = (&'static str, Self)> {
        let chips =
            Self::iter().flat_map(|gfx| gfx.chips().split(' ').map(move |chip| (chip, gfx)));
        Self::iter().map(|gfx| (gfx.into(), gfx)).chain(chips)
    }
}

impl TryFrom<String> for Gfx {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let found = Self::names().find(|(name, _)| name.eq_ignore_ascii_case(&text));
        found.map(|(_, gfx)| gfx).ok_or_else(|| {
            let names = Self::names().map(|(name, _)| name).join(", ");
            format!("unknown GPU `{text}`, expected one of {names}")
        })
    }
}

impl JsonSchema for Gfx {
    fn schema_name() -> Cow<'static, str> {
        "Gfx".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": Self::names().map(|(name, _)| name).collect_vec() })
    }
}

/// A stage of the hardware's pipeline.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum HwStage {
    /// A vertex shader before tessellation, up to GFX8.
    Ls,
    /// A tessellation control shader and, from GFX9 on, the vertex shader before it.
    Hs,
    /// The stage before a geometry shader, up to GFX8.
    Es,
    /// A legacy geometry shader and, from GFX9 on, the stage before it.
    Gs,
    /// The legacy stage before the rasterizer.
    Vs,
    /// The stages before the rasterizer, from GFX10 on.
    Ngg,
    /// A fragment shader.
    Ps,
    /// A compute, task or ray-tracing shader.
    Cs,
}

/// 32 or 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "u32", into = "u32")]
#[schemars(extend("enum" = [32, 64]))]
pub struct WaveSize(u32);

impl TryFrom<u32> for WaveSize {
    type Error = String;

    fn try_from(lanes: u32) -> Result<Self, String> {
        match lanes {
            32 | 64 => Ok(Self(lanes)),
            _ => Err(format!("invalid wave size {lanes}, expected 32 or 64")),
        }
    }
}

impl From<WaveSize> for u32 {
    fn from(size: WaveSize) -> Self {
        size.0
    }
}
