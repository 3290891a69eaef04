//! The private folder that holds previews and extracted dumps.
//!
//! The user may edit and save these files, or save others beside them. Only a file that still holds
//! what the server wrote is ever replaced or removed.

use std::collections::HashMap;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use tempfile::NamedTempFile;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::work::failed;
use crate::lock::lock;

/// The folder is made for the first file.
#[derive(Debug, Default)]
pub(super) struct TempFiles(Mutex<Option<Folder>>);

#[derive(Debug)]
struct Folder {
    path: PathBuf,
    /// The hash of what was last written to each name.
    written: HashMap<String, u64>,
    hasher: RandomState,
    kept: Vec<PathBuf>,
}

impl Folder {
    fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let path = builder.prefix("nir-lsp-").tempdir()?.keep();
        Ok(Self { path, written: HashMap::new(), hasher: RandomState::new(), kept: Vec::new() })
    }

    fn is_the_users(&self, name: &str) -> bool {
        let differs =
            |bytes: Vec<u8>| self.written.get(name) != Some(&self.hasher.hash_one(&*bytes));
        fs::read(self.path.join(name)).is_ok_and(differs)
    }

    fn write(&mut self, name: &str, text: &str) -> io::Result<PathBuf> {
        let (mut file, path) = (NamedTempFile::new_in(&self.path)?, self.path.join(name));
        file.write_all(text.as_bytes())?;
        file.persist(&path)?;
        self.written.insert(name.to_owned(), self.hasher.hash_one(text.as_bytes()));
        Ok(path)
    }
}

impl TempFiles {
    /// Whether the user has saved something under this name.
    pub(super) fn is_the_users(&self, name: &str) -> bool {
        lock(&self.0).as_ref().is_some_and(|folder| folder.is_the_users(name))
    }

    /// Replaces the file at once, so that an editor never reads half of it. `name` must hold no
    /// text of the user's.
    pub(super) fn write(&self, name: &str, text: &str) -> Result<Url> {
        let path = match &mut *lock(&self.0) {
            Some(folder) => folder.write(name, text),
            missing => Folder::new().and_then(|new| missing.insert(new).write(name, text)),
        };
        uri_of(path.map_err(|error| failed(format!("Cannot write a temporary file: {error}")))?)
    }

    /// Like [`Self::write`], but what the user has saved under this name stays.
    pub(super) fn write_once(&self, name: &str, text: &str) -> Result<Url> {
        let folder = lock(&self.0);
        let saved = folder.as_ref().filter(|it| it.is_the_users(name)).map(|it| it.path.join(name));
        drop(folder);
        saved.map_or_else(|| self.write(name, text), uri_of)
    }

    /// A file that is kept outlasts the server, since the editor's next session opens it again.
    pub(super) fn set_kept(&self, uri: &Url, is_kept: bool) {
        if let (Some(folder), Ok(path)) = (&mut *lock(&self.0), uri.to_file_path()) {
            folder.kept.retain(|own| *own != path);
            folder.kept.extend(is_kept.then_some(path));
        }
    }

    /// The folder stays if the user has saved anything there, or a file is kept.
    pub(super) fn remove_own(&self) {
        let Some(folder) = lock(&self.0).take() else { return };
        let own = folder.written.keys().filter(|name| !folder.is_the_users(name));
        for path in own.map(|name| folder.path.join(name)).filter(|it| !folder.kept.contains(it)) {
            _ = fs::remove_file(path);
        }
        _ = fs::remove_dir(folder.path);
    }
}

fn uri_of(path: PathBuf) -> Result<Url> {
    Url::from_file_path(path).map_err(|()| failed("The temporary folder has no absolute path."))
}
