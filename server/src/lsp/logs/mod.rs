//! Logs, which need not be open, and the dumps that are opened from them as files of their own.

mod extract;
mod on_disk;
mod origin;
mod reports;
mod tree;

use std::path::PathBuf;
use std::sync::Arc;

use nir_ide::LogView;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use self::on_disk::OnDisk;
pub(super) use self::origin::Origin;
pub(super) use self::reports::Cursor;
use super::documents::Documents;
use super::editor::Editor;
use super::settings::Configuration;
use super::snapshot::Snapshot;
use super::temp_files::TempFiles;
use super::work::{failed, in_pool};

#[derive(Debug)]
pub(super) struct Logs {
    editor: Arc<Editor>,
    documents: Arc<Documents>,
    configuration: Arc<Configuration>,
    temp_files: Arc<TempFiles>,
    on_disk: OnDisk,
}

impl Logs {
    pub(super) fn new(
        editor: Arc<Editor>,
        documents: Arc<Documents>,
        configuration: Arc<Configuration>,
        temp_files: Arc<TempFiles>,
    ) -> Self {
        Self { editor, documents, configuration, temp_files, on_disk: OnDisk::default() }
    }

    /// From the open document, or else from the file.
    async fn view(&self, uri: &Url) -> Result<Arc<LogView>> {
        match self.documents.snapshot(uri) {
            Ok(snapshot) => view_of(snapshot).await,
            Err(_) => {
                let (path, settings) = (path_of(uri)?, self.configuration.settings_for(uri));
                self.on_disk.view(&self.editor, path, settings.mesa.release).await
            }
        }
    }

    /// The log of a dump that was opened from one, if that still has the dump.
    async fn view_behind(&self, origin: &Origin) -> Result<Arc<LogView>> {
        let view = self.view(&origin.log).await?;
        let dump = view.log().get(origin.number);
        if dump.is_some_and(|dump| Origin::new(&origin.log, dump, &dump.text()) == *origin) {
            return Ok(view);
        }
        let name = name_of(&origin.log);
        Err(failed(format!("{name} has changed since this dump was taken from it.")))
    }

    /// The log that a document is, or that it was opened from.
    pub(super) async fn around(&self, uri: &Url) -> Result<(Url, Arc<LogView>)> {
        match self.origin(uri) {
            Some(origin) => Ok((origin.log.clone(), self.view_behind(&origin).await?)),
            None => Ok((uri.clone(), self.view(uri).await?)),
        }
    }

    fn origin(&self, uri: &Url) -> Option<Origin> {
        self.documents.snapshot(uri).map_or_else(|_| Origin::of_file(uri), |open| Origin::of(&open))
    }

    /// Whether reports on it need no open document.
    pub(super) fn is_on_disk(&self, uri: &Url) -> bool {
        path_of(uri).is_ok() && Origin::of_file(uri).is_none()
    }
}

async fn view_of(snapshot: Arc<Snapshot>) -> Result<Arc<LogView>> {
    in_pool(move |_| snapshot.file.log()).await
}

/// A pipe or a device might never end.
fn path_of(uri: &Url) -> Result<PathBuf> {
    let path = uri.to_file_path().ok().filter(|path| uri.scheme() == "file" && path.is_file());
    path.ok_or_else(|| failed(format!("{uri} is neither open nor a file.")))
}

fn name_of(uri: &Url) -> String {
    let path = uri.to_file_path().unwrap_or_else(|()| uri.path().into());
    path.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, " ")
}
