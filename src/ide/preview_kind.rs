//! The things that can be opened beside a dump.

use serde::{Deserialize, Serialize};

/// What a preview shows. `docs/protocol.md` describes each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum PreviewKind {
    Tgsi {
        #[serde(default)]
        optimize: bool,
    },
    /// Our TGSI against the TGSI that the log holds for the dump.
    CompareTgsi,
    Pass {
        pass: String,
    },
    Pipeline,
    Cfg,
    Stats,
    /// Against the dump with this number, or else the same shader's previous dump.
    Diff {
        #[serde(default)]
        against: Option<usize>,
    },
    Bisect,
    History,
    Slice,
    Lanes,
}
