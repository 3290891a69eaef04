//! What the text omits and the user may state. Whatever is left out is inferred or has a default.
//!
//! These types are the format of `nir-lsp.toml`, and their doc comments become its JSON schema.

pub mod amd;
pub mod divergence;
pub mod mesa;
pub mod pipeline;
pub mod prove;
pub mod tgsi;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Settings for nir-lsp.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub amd: amd::AmdSettings,
    pub divergence: divergence::DivergenceSettings,
    pub mesa: mesa::MesaSettings,
    pub pipeline: pipeline::PipelineSettings,
    pub prove: prove::ProveSettings,
    pub tgsi: tgsi::TgsiSettings,
}
