//! The `[tgsi]` section, and the target that it describes.

mod target;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use target::{CompilerOption, Target};

/// The driver that consumes the TGSI. A key that is left out takes the driver's value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TgsiSettings {
    /// The preset whose caps and compiler options decide all that has no key. By default the
    /// driver that wrote the log, if it has a preset, and else softpipe.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<Driver>,
    /// Whether the driver has integer opcodes. Without them, integers and booleans become floats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub native_integers: Option<bool>,
    /// Whether the driver has the `TEXCOORD` semantic. Without it, texture coordinates are the first
    /// `GENERIC` varyings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub texcoord_semantic: Option<bool>,
    /// Emit `MAX(a, -a)` instead of the absolute-value modifier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_fabs: Option<bool>,
    /// Emit no `CMP`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lower_cmp: Option<bool>,
    /// Go past Mesa: fewer moves, instructions and temporaries.
    pub optimize: bool,
    /// Where in `nir_to_tgsi` the shader stands. By default its instructions decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Start>,
}

/// A Gallium driver that consumes TGSI.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Driver {
    #[default]
    Softpipe,
    /// On a desktop OpenGL 4 host.
    Virgl,
    /// With the OpenGL 4 device.
    Svga,
    Nv30,
    I915,
    /// An R500. After Mesa 22 it has a copy of `nir_to_tgsi`, which is taken for the original.
    R300,
}

/// A place in `nir_to_tgsi`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Start {
    /// Run the whole pipeline.
    Entry,
    /// Only trivialize and emit.
    Registers,
}
