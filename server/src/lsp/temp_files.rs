//! The private folder that holds previews and extracted dumps.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{NamedTempFile, TempDir};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::work::failed;

/// The folder is made for the first file.
#[derive(Debug, Default)]
pub(super) struct TempFiles(Mutex<Option<TempDir>>);

impl TempFiles {
    /// Replaces the file at once, so that an editor never reads half of it. `name` must hold no
    /// text of the user's.
    pub(super) fn write(&self, name: &str, text: &str) -> Result<Url> {
        let path = self.write_path(name, text);
        let path =
            path.map_err(|error| failed(format!("Cannot write a temporary file: {error}")))?;
        Url::from_file_path(path).map_err(|()| failed("The temporary folder has no absolute path."))
    }

    fn write_path(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let mut folder = self.folder();
        let folder: &Path = match &mut *folder {
            Some(folder) => folder.path(),
            missing => missing.insert(private_folder()?).path(),
        };
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        let path = folder.join(name);
        file.persist(&path)?;
        Ok(path)
    }

    pub(super) fn remove_all(&self) {
        self.folder().take();
    }

    fn folder(&self) -> MutexGuard<'_, Option<TempDir>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("nir-lsp-").tempdir()
}
