//! Commands that lead to another dump.

use itertools::Itertools;
use nir_ide::Direction;
use nir_text::log::Region;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::{Location, ShowDocumentParams, Url};

use super::{Commands, pick};
use crate::lsp::extension::Place;
use crate::lsp::work::failed;

impl Commands<'_> {
    pub(super) async fn go_to_pass(&self, place: Place, direction: Direction) -> Result<()> {
        let snapshot = self.documents.snapshot(&place.text_document.uri)?;
        let found = self.logs.neighbour(snapshot, place.position, direction).await?;
        self.go_to(found.ok_or_else(|| failed(format!("This shader has no {direction} dump.")))?)
            .await
    }

    pub(super) async fn open_dump(&self, uri: Url) -> Result<()> {
        let (_, view) = self.logs.around(&uri).await?;
        let dumps = view.log().dumps.iter().collect_vec();
        if dumps.is_empty() {
            return Err(failed("This file has no NIR or TGSI."));
        }
        let chosen = pick::one_of(self.editor, "Open a dump", dumps, |dump| {
            let Region { language, stage, name, pass, line, .. } = &dump.region;
            let words = [stage, name, pass].into_iter().flatten().join(" · ");
            (format!("{}. {language} {words}", dump.number), Some(format!("line {}", line + 1)))
        });
        let Some(number) = chosen.await?.map(|dump| dump.number) else { return Ok(()) };
        self.go_to(self.logs.extract(&uri, number).await?).await
    }

    pub(super) async fn go_to(&self, Location { uri, range }: Location) -> Result<()> {
        let (take_focus, selection) = (Some(true), Some(range));
        let params = ShowDocumentParams { uri, external: None, take_focus, selection };
        self.editor.ask::<ShowDocument>(params).await.map(drop)
    }
}
