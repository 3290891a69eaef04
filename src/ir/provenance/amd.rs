//! AMD's hardware, and what a log says of the program that a dump was compiled to.

use std::ops::RangeInclusive;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use strum::{Display, EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use crate::Stage;

/// What the back end's output around a dump gives away. By default nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AmdFacts {
    /// The generations that have all the instructions in the log.
    pub generations: Generations,
    /// The stages that were compiled into the program together.
    pub stages: Vec<Stage>,
    pub hw_stage: Option<HwStage>,
    pub wave_size: Option<u32>,
    pub use_llvm: Option<bool>,
    /// What `p_startpgm` defines.
    pub registers: Option<Arc<[Registers]>>,
    /// The named rows of a hang report's `ARGS:` table.
    pub args: Option<Arc<Vec<(SmolStr, ArgPlace)>>>,
}

/// A generation of AMD GPUs.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, IntoStaticStr,
)]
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
    #[strum(serialize = "gfx11.7")]
    Gfx11_7,
    Gfx12,
    #[strum(serialize = "gfx12.1")]
    Gfx12_1,
}

impl Gfx {
    pub const OLDEST: Self = Self::Gfx6;
    pub const NEWEST: Self = Self::Gfx12_1;
}

/// A set of generations. By default all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Generations {
    ruled_out: u16,
}

impl Generations {
    pub fn of(ranges: &[RangeInclusive<Gfx>]) -> Self {
        let others = Gfx::iter().filter(|gfx| !ranges.iter().any(|range| range.contains(gfx)));
        Self { ruled_out: others.map(|gfx| 1 << gfx as u8).sum() }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { ruled_out: self.ruled_out | other.ruled_out }
    }

    pub fn contains(self, gfx: Gfx) -> bool {
        self.ruled_out >> gfx as u8 & 1 == 0
    }

    pub fn is_empty(self) -> bool {
        !Gfx::iter().any(|gfx| self.contains(gfx))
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
    Display,
    EnumIter,
    EnumString,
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

impl HwStage {
    pub fn exists_on(self, gfx: Gfx) -> bool {
        match self {
            Self::Ls | Self::Es => gfx < Gfx::Gfx9,
            Self::Gs | Self::Vs => gfx < Gfx::Gfx11,
            Self::Ngg => gfx >= Gfx::Gfx10,
            Self::Hs | Self::Ps | Self::Cs => true,
        }
    }
}

/// The registers that hold an argument.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, Display, EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RegisterFile {
    /// One value for the wave.
    Sgpr,
    /// One value for each lane.
    Vgpr,
}

/// Consecutive registers. They display as the assembler writes them: `s4`, `v[0:1]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub file: RegisterFile,
    pub first: u16,
    pub size: u8,
}

impl std::fmt::Display for Registers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { file, first, size } = *self;
        let letter = if file == RegisterFile::Sgpr { 's' } else { 'v' };
        match size {
            0 | 1 => write!(f, "{letter}{first}"),
            _ => write!(f, "{letter}[{first}:{}]", u32::from(first) + u32::from(size) - 1),
        }
    }
}

/// Where an argument arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArgPlace {
    /// The `base` of the intrinsic that loads it.
    pub index: u16,
    pub file: RegisterFile,
    /// How many registers it takes.
    pub size: u8,
    /// Its first register. A pixel input with none is disabled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub register: Option<u16>,
}

impl ArgPlace {
    pub fn registers(self) -> Option<Registers> {
        Some(Registers { file: self.file, first: self.register?, size: self.size })
    }
}
