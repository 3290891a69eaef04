//! Finding and merging settings. Strongest first: overrides, the nearest `nir-lsp.toml`, the
//! editor's settings. What none of them states is left to the library to infer.

use std::path::{Path, PathBuf};

use nir_ir::diagnostic::Span;
use nir_passes::Invocation;
use nir_settings::Settings;
use toml::{Table, Value};

use crate::files;

pub(crate) const FILE_NAME: &str = "nir-lsp.toml";

/// A setting that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {message}")]
pub(crate) struct ConfigError {
    /// A file with its line, or another source of settings.
    pub place: String,
    pub message: String,
}

/// Settings from one source, known to be valid.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layer(Table);

impl Layer {
    /// Reads a `nir-lsp.toml`.
    pub(crate) fn from_file(path: &Path) -> Result<Self, ConfigError> {
        let place = path.display().to_string();
        let text = files::read(path)
            .map_err(|error| ConfigError { place: place.clone(), message: error.to_string() })?;
        // Text copied from a web page has no-break spaces, which TOML does not take for spaces.
        let text = text.replace('\u{a0}', " ");
        let located = |error: toml::de::Error| {
            let line = |span: Span| text[..span.start].matches('\n').count() + 1;
            let place =
                error.span().map_or(place.clone(), |span| format!("{place}:{}", line(span)));
            ConfigError { place, message: error.message().to_owned() }
        };
        // Reading it as settings first gives an unknown key or value its line.
        toml::from_str::<Settings>(&text).map_err(located)?;
        Self::checked(toml::from_str(&text).map_err(located)?, &place)
    }

    /// Reads settings that an editor sent. `null` leaves a key unset.
    pub(crate) fn from_json(json: &serde_json::Value, place: &str) -> Result<Self, ConfigError> {
        match without_nulls(json) {
            Some(Value::Table(table)) => Self::checked(table, place),
            None => Ok(Self::default()),
            Some(_) => Err(ConfigError {
                place: place.to_owned(),
                message: "expected an object".to_owned(),
            }),
        }
    }

    /// Reads `section.key=value`. A value that is not TOML is a string, so words need no quotes.
    pub(crate) fn from_assignment(text: &str) -> Result<Self, ConfigError> {
        let place = format!("--set {text}");
        let Some((key, value)) = text.split_once('=') else {
            return Err(ConfigError { place, message: "expected section.key=value".to_owned() });
        };
        let value = value.trim().parse().unwrap_or_else(|_| Value::from(value.trim()));
        let table = toml::from_str(&format!("{key} = {value}"));
        let table = table.map_err(|error| ConfigError {
            place: place.clone(),
            message: error.message().to_owned(),
        })?;
        Self::checked(table, &place)
    }

    fn checked(table: Table, place: &str) -> Result<Self, ConfigError> {
        let error = |message: String| ConfigError { place: place.to_owned(), message };
        let settings: Settings =
            table.clone().try_into().map_err(|cause| error(one_line(&cause)))?;
        for pass in &settings.pipeline.passes {
            pass.parse::<Invocation>()
                .map_err(|cause| error(format!("pipeline.passes: {cause}")))?;
        }
        Ok(Self(table))
    }
}

/// The nearest `nir-lsp.toml` in `folder` or above it.
pub(crate) fn nearest_file(folder: &Path) -> Option<PathBuf> {
    let folder =
        std::path::absolute(if folder.as_os_str().is_empty() { Path::new(".") } else { folder })
            .ok()?;
    folder.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())
}

/// The settings that `layers` add up to, weakest first. Each key is taken whole from one layer.
pub(crate) fn merge<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Settings {
    let mut merged = Table::new();
    for (name, section) in layers.into_iter().flat_map(|layer| &layer.0) {
        if let (Value::Table(into), Value::Table(keys)) =
            (merged.entry(name).or_insert(Table::new().into()), section)
        {
            into.extend(keys.clone());
        }
    }
    merged.try_into().expect("each key was valid in its own layer")
}

fn without_nulls(json: &serde_json::Value) -> Option<Value> {
    match json.as_object() {
        Some(object) => {
            let entries =
                object.iter().filter_map(|(key, value)| Some((key.clone(), without_nulls(value)?)));
            Some(Value::Table(entries.collect()))
        }
        None => Value::try_from(json).ok(),
    }
}

fn one_line(error: &toml::de::Error) -> String {
    error.to_string().trim_end().replace('\n', " ")
}
