//! The `[amd]` section.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use nir_ir::amd::ArgPlace;
pub use nir_ir::amd::{Gfx, HwStage};

/// Where each argument arrives.
pub type Layout = BTreeMap<ArgName, ArgPlace>;

/// The AMD target of argument lowering. Each key overrides what the log says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AmdSettings {
    /// The generation, from `gfx6` to `gfx12.1`, or a chip such as `navi21`. By default, of those
    /// that the log allows, the nearest to `gfx10.3`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gfx: Option<Gpu>,
    /// The hardware stage. By default the log's, else it follows from the stages and the chip.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hw_stage: Option<HwStage>,
    /// Lanes in a wave. By default the header's or the log's, else 64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wave_size: Option<WaveSize>,
    /// Lanes in a workgroup. By default the header's size, else the most that the stage can have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<u32>,
    /// Whether a hull wave with no patches gets its vertex inputs in the wrong registers. By
    /// default true if `gfx` is `vega10` or `raven`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ls_vgpr_init_bug: Option<bool>,
    /// Whether LLVM compiles the shader, and not ACO. By default the log says, else false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub use_llvm: Option<bool>,
    /// Whether `num_work_groups` holds the dispatch's size, and not its address. By default true,
    /// except for RADV before GFX10.3.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_grid_size_from_user_sgpr: Option<bool>,
    /// The driver's real layout, by the fields of `ac_shader_args` and of the driver's own
    /// structure. By default a hang report's, else it is derived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Layout>,
}

/// A key whose value no hardware has together with those of the keys before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub key: &'static str,
    pub message: String,
}

impl AmdSettings {
    /// Those that have the chip, the hardware stage and the wave size that are set.
    pub fn generations(&self) -> impl Iterator<Item = Gfx> {
        Gfx::iter().filter(|&gfx| {
            self.gfx.is_none_or(|gpu| gpu.gfx == gfx)
                && self.hw_stage.is_none_or(|stage| stage.exists_on(gfx))
                && (gfx >= Gfx::Gfx10 || self.wave_size != Some(WaveSize(32)))
        })
    }

    /// Unsets the keys that make the target impossible. The chip always stays.
    pub fn take_conflicts(&mut self) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        let mut add = |key, message| conflicts.push(Conflict { key, message });
        if let Some(Gpu { gfx, name }) = self.gfx
            && let Some(stage) = self.hw_stage.take_if(|stage| !stage.exists_on(gfx))
        {
            let others = HwStage::iter().filter(|stage| stage.exists_on(gfx)).join(", ");
            add("hw_stage", format!("{name} has no hardware stage `{stage}`, only {others}"));
        }
        let without_wave32 = match (self.gfx, self.hw_stage) {
            (Some(Gpu { gfx, name }), _) if gfx < Gfx::Gfx10 => {
                Some(format!("{name} has no wave32, which came with gfx10"))
            }
            (_, Some(stage @ (HwStage::Ls | HwStage::Es | HwStage::Gs))) => {
                Some(format!("the hardware stage `{stage}` has no wave32"))
            }
            _ => None,
        };
        if let Some(message) = without_wave32
            && self.wave_size.take_if(|size| size.0 == 32).is_some()
        {
            add("wave_size", message);
        }
        conflicts
    }
}

/// A generation, or one of its chips.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub struct Gpu {
    pub gfx: Gfx,
    #[serde(skip)]
    name: &'static str,
}

impl Gpu {
    pub fn has_ls_vgpr_init_bug(self) -> bool {
        matches!(self.name, "vega10" | "raven")
    }

    /// Whether it packs a lane's position in one register, though its generation does not.
    pub fn packs_local_ids_early(self) -> bool {
        matches!(self.name, "mi200" | "gfx940")
    }

    /// The generations, then the chips.
    fn all() -> impl Iterator<Item = Self> {
        let of = |gfx| chips(gfx).split(' ').map(move |name| Self { gfx, name });
        Gfx::iter().map(Self::from).chain(Gfx::iter().flat_map(of))
    }
}

/// Under every name that Mesa has given them.
fn chips(gfx: Gfx) -> &'static str {
    match gfx {
        Gfx::Gfx6 => "tahiti pitcairn verde oland hainan",
        Gfx::Gfx7 => "bonaire kaveri kabini hawaii",
        Gfx::Gfx8 => "tonga iceland carrizo fiji stoney polaris10 polaris11 polaris12 vegam",
        Gfx::Gfx9 => "vega10 vega12 vega20 raven raven2 renoir mi100 mi200 gfx940",
        Gfx::Gfx10 => "navi10 navi12 navi14 gfx1013",
        Gfx::Gfx10_3 => "navi21 navi22 navi23 navi24 vangogh rembrandt raphael_mendocino",
        Gfx::Gfx11 => "navi31 navi32 navi33 phoenix phoenix2",
        Gfx::Gfx11_5 => "strix1 strix_halo krackan1 gfx1150 gfx1151 gfx1152 gfx1153 gfx1156",
        Gfx::Gfx11_7 => "gfx1170",
        Gfx::Gfx12 => "gfx1200 gfx1201",
        Gfx::Gfx12_1 => "gfx1210",
    }
}

impl From<Gfx> for Gpu {
    fn from(gfx: Gfx) -> Self {
        Self { gfx, name: gfx.into() }
    }
}

impl From<Gpu> for &str {
    fn from(gpu: Gpu) -> Self {
        gpu.name
    }
}

impl TryFrom<String> for Gpu {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::all().find(|gpu| gpu.name.eq_ignore_ascii_case(&text)).ok_or_else(|| {
            let names = Self::all().map(|gpu| gpu.name).join(", ");
            format!("unknown GPU `{text}`, expected one of {names}")
        })
    }
}

impl JsonSchema for Gpu {
    fn schema_name() -> Cow<'static, str> {
        "Gfx".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": Self::all().map(|gpu| gpu.name).collect_vec() })
    }
}

/// A field of `ac_shader_args` or of the driver's own structure, such as `tg_size` or `frag_pos[0]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline)]
pub struct ArgName(String);

impl TryFrom<String> for ArgName {
    type Error = String;

    /// A hang report writes `ac.` before the fields that the drivers share.
    fn try_from(text: String) -> Result<Self, String> {
        let name = text.strip_prefix("ac.").unwrap_or(&text);
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.[]".contains(c);
        if name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_allowed) {
            Ok(Self(name.to_owned()))
        } else {
            Err(format!("`{text}` is no name of a field, such as `tg_size` or `frag_pos[0]`"))
        }
    }
}

impl ArgName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for ArgName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ArgName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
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
