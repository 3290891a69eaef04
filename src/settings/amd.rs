//! The `[amd]` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The AMD target that argument lowering assumes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AmdSettings {}
