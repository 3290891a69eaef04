//! The `[mesa]` section.

use std::path::PathBuf;

use nir_ir::Release;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The Mesa that printed the dumps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MesaSettings {
    /// The release whose rules apply, such as "26.2". By default, of the releases that the text
    /// allows, the one that its printed marks fit, else the newest.
    #[serde(skip_serializing_if = "Option::is_none", with = "release")]
    #[schemars(with = "Option<String>", regex(pattern = r"^[0-9]{2}\.[0-3]($|[.-])"))]
    pub release: Option<Release>,
    /// The path of a Mesa checkout. Its Python is run, so a nir-lsp.toml may not set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<PathBuf>,
}

mod release {
    use super::*;

    /// `release = 26.2` and `--set mesa.release=26.2` are numbers to TOML.
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a Mesa release, such as \"26.2\"")]
    enum Written {
        Text(String),
        Number(f64),
    }

    pub(super) fn serialize<S: Serializer>(
        own: &Option<Release>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        own.map(|release| release.to_string()).serialize(to)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Release>, D::Error> {
        let parse = |written| match written {
            Written::Text(text) => text.parse(),
            Written::Number(number) if number.fract() == 0.0 => format!("{number}.0").parse(),
            Written::Number(number) => number.to_string().parse(),
        };
        Option::deserialize(from)?.map(parse).transpose().map_err(de::Error::custom)
    }
}
