//! The `[divergence]` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The options of divergence analysis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DivergenceSettings {}
