//! What the user chose for each file, kept on disk so that it outlasts the server.
//!
//! Several editors may run at once, so each change rereads the file and replaces it in one step.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tower_lsp::lsp_types::Url;

const VERSION: u32 = 1;

/// Keys and values, as in `--set`.
pub(super) type Choices = BTreeMap<String, String>;

#[derive(Debug, Serialize, Deserialize)]
struct Store {
    version: u32,
    /// By path, since editors spell one file's URI in different ways.
    #[serde(default)]
    files: BTreeMap<PathBuf, Choices>,
}

#[derive(Debug, thiserror::Error)]
#[error("Cannot keep your choices in {}: {cause}", path.display())]
pub(super) struct StoreError {
    path: PathBuf,
    cause: io::Error,
}

pub(super) fn load(uri: &Url) -> Result<Choices, StoreError> {
    let Ok(file) = uri.to_file_path() else { return Ok(Choices::new()) };
    with_store(|_, mut store| Ok(store.files.remove(&file).unwrap_or_default()))
}

/// Only a file that is on disk gets an entry.
pub(super) fn save(uri: &Url, choices: &Choices) -> Result<(), StoreError> {
    let Ok(file) = uri.to_file_path() else { return Ok(()) };
    with_store(|path, mut store| {
        if !choices.is_empty() && file.exists() {
            store.files.insert(file, choices.clone());
        } else if store.files.remove(&file).is_none() {
            return Ok(());
        }
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut new = NamedTempFile::new_in(folder)?;
        new.write_all(toml::to_string(&store).map_err(io::Error::other)?.as_bytes())?;
        new.persist(path)?;
        Ok(())
    })
}

fn with_store<T: Default>(
    work: impl FnOnce(&std::path::Path, Store) -> io::Result<T>,
) -> Result<T, StoreError> {
    let Some(folder) = dirs::data_local_dir() else { return Ok(T::default()) };
    let path = folder.join("nir-lsp").join("choices.toml");
    let read = || {
        if !path.exists() {
            return Ok(Store { version: VERSION, files: BTreeMap::new() });
        }
        let store: Store = toml::from_str(&crate::files::read(&path)?)
            .map_err(|error| io::Error::other(error.message()))?;
        match store.version {
            VERSION => Ok(store),
            _ => Err(io::Error::other("a later nir-lsp wrote it")),
        }
    };
    let result = read().and_then(|store| work(&path, store));
    result.map_err(|cause| StoreError { path, cause })
}
