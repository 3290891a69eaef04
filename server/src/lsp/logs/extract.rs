//! Dumps as files of their own, for a log that is too large to open or is compressed.

use std::sync::Arc;

use nir_debug::LogDump;
use nir_ide::{Direction, LogView};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{Location, Position, Range, Url};

use super::{Logs, Origin, view_of};
use crate::lsp::extension::Place;
use crate::lsp::position::line_start;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::work::{failed, in_pool};

/// The [`Origin`], and the dump's title.
const HEADING_LINES: usize = 2;

impl Logs {
    pub(crate) async fn extract(&self, uri: &Url, number: usize) -> Result<Location> {
        let (log, view) = self.around(uri).await?;
        let dump = view.log().get(number);
        let dump = dump.ok_or_else(|| failed(format!("The log has no dump {number}.")))?;
        self.location_in(&log, &view, dump, dump.region.line)
    }

    /// Where an editor can show a place: in its document if that is open, or else in its dump's file.
    pub(crate) async fn location(&self, place: &Place) -> Result<Location> {
        let (uri, line) = (&place.text_document.uri, place.position.line as usize);
        if self.documents.snapshot(uri).is_ok() || self.origin(uri).is_some() {
            return Ok(Location::new(uri.clone(), Range::new(place.position, place.position)));
        }
        let view = self.view(uri).await?;
        let dump = view.dump_near(line).ok_or_else(|| failed("This file has no NIR or TGSI."))?;
        self.location_in(uri, &view, dump, line)
    }

    /// The place in the same shader's next or previous dump that stands for the cursor's.
    pub(crate) async fn neighbour(
        &self,
        snapshot: Arc<Snapshot>,
        position: Position,
        direction: Direction,
    ) -> Result<Option<Location>> {
        let (origin, uri) = (Origin::of(&snapshot), snapshot.uri.clone());
        let view = match &origin {
            Some(origin) => self.view_behind(origin).await?,
            None => view_of(snapshot.clone()).await?,
        };
        let (log, number) = (view.clone(), origin.as_ref().map(|origin| origin.number));
        let found = in_pool(move |_| {
            let here = snapshot.file.nearest_nir(snapshot.offset(position))?;
            let dump = log.log().get(number.unwrap_or(here.number()))?;
            let within = (position.line as usize).saturating_sub(here.region().line);
            let (other, line) = log.neighbour(dump, dump.region.line + within, direction)?;
            Some((other.number, line))
        });
        let location = |(number, line): (usize, usize)| match &origin {
            Some(origin) => {
                self.location_in(&origin.log, &view, &view.log().dumps[number - 1], line)
            }
            None => Ok(Location::new(uri, line_start(line as u32))),
        };
        found.await?.map(location).transpose()
    }

    /// Gives a dump that was just opened the settings of its log, and then what the log tells of it.
    pub(crate) fn adopt(self: &Arc<Self>, opened: &Snapshot) {
        let Some(origin) = Origin::of(opened) else { return };
        let (this, uri) = (self.clone(), opened.uri.clone());
        self.temp_files.set_kept(&uri, true);
        self.configuration.inherit(uri.clone(), origin.log.clone());
        self.configuration.reload_settings();
        tokio::spawn(async move {
            // Without its log it is a dump like any other, and commands that need the log say why.
            let Ok(view) = this.view_behind(&origin).await else { return };
            let around = view.log().dumps[origin.number - 1].region.around.clone();
            this.documents.set_surroundings(&uri, around);
            this.editor.refresh_target();
        });
    }

    /// A file that is open already, or that the user has saved changes to, is not written again.
    fn location_in(
        &self,
        log: &Url,
        view: &LogView,
        dump: &LogDump,
        line: usize,
    ) -> Result<Location> {
        let text = dump.text();
        view.log().check().map_err(failed)?;
        let (origin, region) = (Origin::new(log, dump, &text), &dump.region);
        let at = |uri, first_line: usize| {
            Location::new(uri, line_start((first_line + line.saturating_sub(region.line)) as u32))
        };
        let mut open = self.documents.snapshots().into_iter();
        if let Some(open) = open.find(|open| Origin::of(open).as_ref() == Some(&origin)) {
            return Ok(at(open.uri.clone(), open.file.regions().next().map_or(0, |own| own.line)));
        }
        let title = region.pass.as_ref().or(region.title.as_ref()).cloned().unwrap_or_default();
        let text = format!("{origin}\n{title}\n{text}");
        Ok(at(self.temp_files.write_once(&file_name(dump, &origin), &text)?, HEADING_LINES))
    }
}

/// `dump-12-nir_opt_cse-1a2b3c4d.nir`
fn file_name(dump: &LogDump, origin: &Origin) -> String {
    let pass = dump.region.pass.iter().flat_map(|pass| pass.chars().chain(['-']));
    let pass: String =
        pass.filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).take(64).collect();
    let tag = crc32fast::hash(origin.to_string().as_bytes());
    let extension = dump.region.language.to_string().to_lowercase();
    format!("dump-{}-{pass}{tag:08x}.{extension}", dump.number)
}
