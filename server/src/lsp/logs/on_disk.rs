//! The indexes of the logs that were last used and are not open.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use nir_ide::LogView;
use nir_ir::Release;
use tower_lsp::jsonrpc::Result;

use crate::index::index;
use crate::lock::lock;
use crate::lsp::editor::Editor;
use crate::lsp::work::failed;

const KEPT: usize = 4;

/// Held while the file is read, so that two requests read it once.
type Slot = Arc<tokio::sync::Mutex<Option<(Stamp, Arc<LogView>)>>>;

/// What an index depends on.
type Stamp = (u64, SystemTime, Option<Release>);

/// The latest first.
#[derive(Debug, Default)]
pub(super) struct OnDisk(Mutex<VecDeque<(PathBuf, Slot)>>);

impl OnDisk {
    pub(super) async fn view(
        &self,
        editor: &Arc<Editor>,
        path: PathBuf,
        release: Option<Release>,
    ) -> Result<Arc<LogView>> {
        let (slot, name) = (self.slot(&path), path.display().to_string());
        let cannot_read = |error| failed(format!("Cannot read {name}: {error}"));
        let mut slot = slot.lock().await;
        let stamp = path.metadata().and_then(|it| Ok((it.len(), it.modified()?, release)));
        let stamp = stamp.map_err(cannot_read)?;
        slot.take_if(|(own, view)| *own != stamp || view.log().check().is_err());
        if let Some((_, view)) = &*slot {
            return Ok(view.clone());
        }
        let log =
            editor.with_progress("Reading the log", move |cancel| index(&path, release, cancel));
        let view = LogView::new(log.await?.map_err(cannot_read)?);
        Ok(slot.insert((stamp, Arc::new(view))).1.clone())
    }

    fn slot(&self, path: &Path) -> Slot {
        let mut recent = lock(&self.0);
        let known = recent.iter().position(|(own, _)| own == path).and_then(|at| recent.remove(at));
        recent.push_front(known.unwrap_or_else(|| (path.to_owned(), Slot::default())));
        recent.truncate(KEPT);
        recent[0].1.clone()
    }
}
