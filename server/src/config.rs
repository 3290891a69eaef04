//! Finding and merging settings. Strongest first: overrides, the nearest `nir-lsp.toml`, the
//! editor's settings. What none of them states is left to the library to infer.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use nir_ir::diagnostic::Diagnostic;
use nir_passes::Invocation;
use nir_settings::Settings;
use nir_settings::amd::Conflict;
use serde::Deserialize;
use toml::de::{DeTable, DeValue, Deserializer};
use toml::{Spanned, Table, Value};

use crate::files;

pub(crate) const FILE_NAME: &str = "nir-lsp.toml";

/// The code of a diagnostic in that file.
const CODE: &str = "setting";

/// They name code to run, and a settings file may come with someone else's bug report.
const USERS_OWN_KEYS: [(&str, &str); 2] = [("mesa", "source"), ("prove", "solver")];

/// A setting that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {message}")]
pub(crate) struct ConfigError {
    /// A file with its line, or another source of settings.
    pub place: String,
    pub message: String,
}

impl ConfigError {
    fn new(place: impl Display, message: impl Display) -> Self {
        Self { place: place.to_string(), message: message.to_string() }
    }
}

/// Settings from one source, known to be valid.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layer(Table);

impl Layer {
    /// Reads a `nir-lsp.toml`. A fault costs only its own key.
    pub(crate) fn from_file(path: &Path) -> (Self, Vec<ConfigError>) {
        let text = match files::read(path) {
            Ok(text) => text,
            Err(cause) => return (Self::default(), vec![ConfigError::new(path.display(), cause)]),
        };
        let (layer, faults) = Self::from_toml(&text);
        let located = |fault: Diagnostic| {
            let line = text[..fault.span.start].matches('\n').count() + 1;
            ConfigError::new(format!("{}:{line}", path.display()), fault.message)
        };
        (layer, faults.into_iter().map(located).collect())
    }

    /// The keys that are valid, and the faults in order.
    pub(crate) fn from_toml(text: &str) -> (Self, Vec<Diagnostic>) {
        // Text copied from a web page has no-break spaces. Two spaces have the same length.
        let text = text.replace('\u{a0}', "  ");
        let (root, errors) = DeTable::parse_recoverable(&text);
        let mut faults: Vec<_> = errors.iter().map(fault).collect();
        let mut layers = Vec::new();
        for alone in each_key_alone(root.get_ref()) {
            match Self::of_one_key(alone) {
                Ok(layer) => layers.push(layer),
                Err(fault) => faults.push(fault),
            }
        }
        let mut layer = Self(merged(&layers));
        for Conflict { key, message } in layer.settings().amd.take_conflicts() {
            let value = root.get_ref().get("amd").and_then(|amd| amd.get_ref().get(key));
            faults.push(Diagnostic::error(CODE, value.map_or(0..0, Spanned::span), message));
            layer.0["amd"].as_table_mut().and_then(|amd| amd.remove(key));
        }
        faults.sort_by_key(|fault| fault.span.start);
        faults.dedup_by_key(|fault| fault.span.start);
        (layer, faults)
    }

    fn settings(&self) -> Settings {
        self.0.clone().try_into().expect("each key was valid alone")
    }

    fn of_one_key(alone: DeTable) -> Result<Self, Diagnostic> {
        let reader = || Deserializer::from(Spanned::new(0..0, alone.clone()));
        Settings::deserialize(reader()).map_err(|error| fault(&error))?;
        for (section, key) in USERS_OWN_KEYS {
            if let Some(value) = alone.get(section).and_then(|it| it.get_ref().get(key)) {
                let message = format!(
                    "{section}.{key} names code to run, so only --set or your editor's settings may give it"
                );
                return Err(Diagnostic::error(CODE, value.span(), message));
            }
        }
        let passes =
            alone.get("pipeline").and_then(|it| it.get_ref().get("passes")?.get_ref().as_array());
        for pass in passes.into_iter().flatten() {
            let parsed = pass.get_ref().as_str().unwrap_or_default().parse::<Invocation>();
            parsed.map_err(|why| Diagnostic::error(CODE, pass.span(), why.to_string()))?;
        }
        Table::deserialize(reader()).map(Self).map_err(|error| fault(&error))
    }

    /// Reads settings that an editor sent. `null` leaves a key unset.
    pub(crate) fn from_json(json: &serde_json::Value, place: &str) -> Result<Self, ConfigError> {
        match without_nulls(json) {
            Some(Value::Table(table)) => Self::checked(table, place),
            None => Ok(Self::default()),
            Some(_) => Err(ConfigError::new(place, "expected an object")),
        }
    }

    /// Reads `section.key=value`.
    pub(crate) fn from_assignment(text: &str) -> Result<Self, ConfigError> {
        let place = format!("--set {text}");
        let error = |message: &str| ConfigError::new(&place, message);
        let (key, value) =
            text.split_once('=').ok_or_else(|| error("expected section.key=value"))?;
        let table = toml::from_str(&format!("{key} = {}", assigned_value(value)));
        Self::checked(table.map_err(|cause| error(cause.message()))?, &place)
    }

    fn checked(table: Table, place: &str) -> Result<Self, ConfigError> {
        let error = |message: String| ConfigError::new(place, message);
        let settings: Settings =
            table.clone().try_into().map_err(|cause| error(one_line(&cause)))?;
        for pass in &settings.pipeline.passes {
            pass.parse::<Invocation>()
                .map_err(|cause| error(format!("pipeline.passes: {cause}")))?;
        }
        Ok(Self(table))
    }
}

/// A value that is not TOML is a string, so words need no quotes.
fn assigned_value(text: &str) -> Value {
    text.trim().parse().unwrap_or_else(|_| Value::from(text.trim()))
}

/// Sets each `section.key` in a settings file, which need not exist. All else in it stays.
pub(crate) fn write_keys(path: &Path, keys: &BTreeMap<String, String>) -> io::Result<()> {
    let old = if path.exists() { Some(files::read(path)?) } else { None };
    let mut document: toml_edit::DocumentMut =
        old.as_deref().unwrap_or_default().parse().map_err(io::Error::other)?;
    for (name, value) in keys {
        let no_key = || io::Error::other(format!("it has no place for {name}"));
        let (section, key) = name.split_once('.').ok_or_else(no_key)?;
        let section = document.entry(section).or_insert_with(toml_edit::table);
        let section = section.as_table_like_mut().ok_or_else(no_key)?;
        let item = section.entry(key).or_insert(toml_edit::Item::None);
        let mut value: toml_edit::Value =
            assigned_value(value).to_string().parse().map_err(io::Error::other)?;
        *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
        *item = value.into();
    }
    let new = document.to_string();
    match old {
        Some(old) if old.contains("\r\n") => {
            files::replace_text(path, &new.replace("\r\n", "\n").replace('\n', "\r\n"))
        }
        Some(_) => files::replace_text(path, &new),
        None => std::fs::write(path, new),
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
/// One that conflicts with another layer's is left out, and is a fault.
pub(crate) fn merge<'a>(
    layers: impl IntoIterator<Item = &'a Layer>,
) -> (Settings, Vec<ConfigError>) {
    let mut settings = Layer(merged(layers)).settings();
    let conflicts = settings.amd.take_conflicts().into_iter();
    let error = |Conflict { key, message }| ConfigError { place: format!("amd.{key}"), message };
    (settings, conflicts.map(error).collect())
}

fn merged<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Table {
    let mut merged = Table::new();
    for (name, section) in layers.into_iter().flat_map(|layer| &layer.0) {
        if let (Value::Table(into), Value::Table(keys)) =
            (merged.entry(name).or_insert(Table::new().into()), section)
        {
            into.extend(keys.clone());
        }
    }
    merged
}

/// A document for each key of each section, with the places that it has in the whole.
fn each_key_alone<'a>(root: &DeTable<'a>) -> Vec<DeTable<'a>> {
    let mut documents = Vec::new();
    for (name, section) in root {
        let with = |part| DeTable::from_iter([(name.clone(), Spanned::new(section.span(), part))]);
        match section.get_ref().as_table().filter(|keys| !keys.is_empty()) {
            Some(keys) => documents.extend(
                keys.clone().into_iter().map(|key| with(DeValue::Table(DeTable::from_iter([key])))),
            ),
            None => documents.push(with(section.get_ref().clone())),
        }
    }
    documents
}

fn fault(error: &toml::de::Error) -> Diagnostic {
    Diagnostic::error(CODE, error.span().unwrap_or_default(), error.message())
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
