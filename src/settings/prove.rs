//! The `[prove]` section.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Proofs of algebraic rules and of shaders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProveSettings {
    /// A program that speaks SMT-LIB, or "none". By default, the first of bitwuzla, z3 and cvc5 on
    /// PATH. It is run, so a nir-lsp.toml may not set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solver: Option<PathBuf>,
}
