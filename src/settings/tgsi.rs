//! The `[tgsi]` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The driver that consumes the TGSI.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TgsiSettings {}
