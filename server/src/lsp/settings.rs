//! Keeping each document's settings current.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use itertools::Itertools;
use nir_settings::Settings;
use serde_json::Value;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::WorkspaceConfiguration;
use tower_lsp::lsp_types::{ConfigurationItem, ConfigurationParams, MessageType, Url};

use super::documents::Documents;
use super::editor::Editor;
use super::stored_choices::{self, Choices};
use super::work::failed;
use crate::config::{self, ConfigError, Layer};
use crate::lock::lock;

pub(super) const SECTION: &str = "nir-lsp";

/// Keys of the section that configure the editor's side.
const CLIENT_KEYS: [&str; 2] = ["server", "trace"];

/// Settings files are reread, since few clients can watch files outside their workspace.
const REREAD_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(super) struct Configuration {
    editor: Arc<Editor>,
    documents: Arc<Documents>,
    sources: Mutex<Sources>,
}

#[derive(Debug, Default)]
struct Sources {
    editor: Layer,
    overrides: HashMap<Url, Choices>,
    /// For an extracted dump, the log whose settings file holds for it.
    logs: HashMap<Url, Url>,
    /// The errors in settings files that the user has been told of.
    reported: HashSet<String>,
}

impl Configuration {
    pub(super) fn new(editor: Arc<Editor>, documents: Arc<Documents>) -> Self {
        Self { editor, documents, sources: Mutex::default() }
    }

    /// Takes up the choices that an earlier server stored for a document that is being opened.
    pub(super) fn recall_overrides(&self, uri: &Url) {
        if lock(&self.sources).overrides.contains_key(uri) {
            return;
        }
        match stored_choices::load(uri) {
            Ok(choices) if choices.is_empty() => {}
            Ok(choices) => _ = lock(&self.sources).overrides.insert(uri.clone(), choices),
            Err(error) => self.editor.tell(MessageType::WARNING, error),
        }
    }

    pub(super) fn overrides(&self, uri: &Url) -> Choices {
        lock(&self.sources).overrides.get(uri).cloned().unwrap_or_default()
    }

    pub(super) fn replace_overrides(&self, uri: &Url, choices: Choices) {
        if let Err(error) = stored_choices::save(uri, &choices) {
            self.editor.tell(MessageType::WARNING, error);
        }
        lock(&self.sources).overrides.insert(uri.clone(), choices);
        self.reload_settings();
    }

    pub(super) fn inherit(&self, dump: Url, log: Url) {
        lock(&self.sources).logs.insert(dump, log);
    }

    /// The `nir-lsp.toml` that holds for a document, or that would if it were made.
    pub(super) fn settings_file_for(&self, uri: &Url) -> Option<PathBuf> {
        let path = lock(&self.sources).logs.get(uri).unwrap_or(uri).to_file_path().ok()?;
        let folder = path.parent()?;
        Some(config::nearest_file(folder).unwrap_or_else(|| folder.join(config::FILE_NAME)))
    }

    /// The faulty keys of a settings file are left out.
    fn resolve(&self, uri: &Url) -> (Settings, Vec<ConfigError>) {
        let path = self.settings_file_for(uri).filter(|path| path.is_file());
        let (file, errors) = path.map(|path| Layer::from_file(&path)).unwrap_or_default();
        let overrides = self.overrides(uri).iter().flat_map(layer_of).collect_vec();
        let (settings, conflicts) =
            config::merge([&lock(&self.sources).editor, &file].into_iter().chain(&overrides));
        (settings, [errors, conflicts].concat())
    }

    /// Tells the user of each fault in a settings file, once.
    pub(super) fn settings_for(&self, uri: &Url) -> Settings {
        let (settings, errors) = self.resolve(uri);
        errors.into_iter().for_each(|error| self.report_once(&error));
        settings
    }

    fn report_once(&self, error: &ConfigError) {
        if lock(&self.sources).reported.insert(error.to_string()) {
            self.editor.tell(MessageType::ERROR, format!("{error}. It is passed over."));
        }
    }

    pub(super) fn reload_settings(&self) {
        let mut errors = HashSet::new();
        let changed = self.documents.configure(|uri| {
            let (settings, own) = self.resolve(uri);
            errors.extend(
                own.iter().inspect(|error| self.report_once(error)).map(|it| it.to_string()),
            );
            settings
        });
        lock(&self.sources).reported = errors;
        if changed {
            self.editor.refresh_target();
        }
    }

    pub(super) async fn keep_rereading_settings(self: Arc<Self>) {
        loop {
            tokio::time::sleep(REREAD_INTERVAL).await;
            self.reload_settings();
        }
    }

    /// Wrong settings leave the previous ones in place.
    pub(super) fn set_editor_settings(&self, mut section: Value) {
        if let Some(keys) = section.as_object_mut() {
            keys.retain(|key, _| !CLIENT_KEYS.contains(&key.as_str()));
        }
        match Layer::from_json(&section, "The editor's settings") {
            Ok(layer) => lock(&self.sources).editor = layer,
            Err(error) => self.editor.tell(MessageType::ERROR, error),
        }
        self.reload_settings();
    }

    pub(super) async fn pull_editor_settings(self: Arc<Self>) {
        let item = ConfigurationItem { scope_uri: None, section: Some(SECTION.to_owned()) };
        let reply =
            self.editor.ask::<WorkspaceConfiguration>(ConfigurationParams { items: vec![item] });
        if let Some(section) = reply.await.unwrap_or_default().pop().filter(Value::is_object) {
            self.set_editor_settings(section);
        }
    }

    /// Changes all of the keys or, if one is wrong, none. `None` removes an override.
    pub(super) fn set_overrides(
        &self,
        uri: &Url,
        changes: BTreeMap<String, Option<String>>,
    ) -> Result<()> {
        self.documents.snapshot(uri)?;
        let mut choices = self.overrides(uri);
        for (key, value) in changes {
            choices.remove(&key);
            if let Some(value) = value {
                layer_of((&key, &value)).map_err(|error| failed(error.message))?;
                choices.insert(key, value);
            }
        }
        self.replace_overrides(uri, choices);
        Ok(())
    }
}

fn layer_of((key, value): (&String, &String)) -> std::result::Result<Layer, ConfigError> {
    Layer::from_assignment(&format!("{key}={value}"))
}
