//! Commands that lead to another dump.

use itertools::Itertools;
use nir_ide::Direction;
use nir_text::log::Region;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::{Range, ShowDocumentParams, Url};

use super::{Commands, pick};
use crate::lsp::extension::Place;
use crate::lsp::position::line_start;
use crate::lsp::work::failed;

impl Commands<'_> {
    pub(super) async fn go_to_pass(&self, place: Place, direction: Direction) -> Result<()> {
        let uri = place.text_document.uri;
        let line = self.documents.answer(uri.clone(), move |snapshot, _| {
            let dump = snapshot.file.nearest_nir(snapshot.offset(place.position))?;
            Some(dump.neighbour(direction)?.region().line as u32)
        });
        let none = || failed(format!("This shader has no {direction} dump."));
        self.go_to(uri, Some(line_start(line.await?.ok_or_else(none)?))).await
    }

    pub(super) async fn open_dump(&self, uri: Url) -> Result<()> {
        let numbered = self.logs.rows(&uri, |number, region, _| (number, region.clone())).await?;
        if numbered.is_empty() {
            return Err(failed("This file has no NIR or TGSI."));
        }
        let chosen = pick::one_of(self.editor, "Open a dump", numbered, |(number, region)| {
            let Region { language, stage, name, pass, line, .. } = region;
            let words = [stage, name, pass].into_iter().flatten().join(" · ");
            (format!("{number}. {language} {words}"), Some(format!("line {}", line + 1)))
        });
        let Some((number, _)) = chosen.await? else { return Ok(()) };
        self.go_to(self.logs.extract(&uri, number).await?, None).await
    }

    async fn go_to(&self, uri: Url, selection: Option<Range>) -> Result<()> {
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
        self.editor.ask::<ShowDocument>(params).await.map(drop)
    }
}
