//! The `[pipeline]` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A list of passes whose result opens beside the source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PipelineSettings {
    /// The passes in order, each as `NAME` or `NAME=key:value,…`.
    pub passes: Vec<String>,
}
