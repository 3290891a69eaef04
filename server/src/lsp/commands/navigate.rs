//! Commands that lead to another dump.

use std::sync::Arc;

use itertools::Itertools;
use nir_ide::Direction;
use nir_text::log::Region;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::{Range, ShowDocumentParams, Url};

use super::pick;
use crate::lsp::extension::Place;
use crate::lsp::position::line_start;
use crate::lsp::requests::dumps::Log;
use crate::lsp::session::Session;
use crate::lsp::work::failed;

pub(super) async fn to_pass(session: &Session, place: Place, direction: Direction) -> Result<()> {
    let uri = place.text_document.uri;
    let line = session.answer(uri.clone(), move |snapshot, _| {
        let dump = snapshot.file.nearest_nir(snapshot.offset(place.position))?;
        Some(dump.neighbour(direction)?.region().line as u32)
    });
    let none = || failed(format!("This shader has no {direction} dump."));
    go_to(session, uri, Some(line_start(line.await?.ok_or_else(none)?))).await
}

pub(super) async fn open_dump(session: &Arc<Session>, uri: Url) -> Result<()> {
    let log = Log::new(session, uri);
    let numbered = log.rows(session, |number, region, _| (number, region.clone())).await?;
    if numbered.is_empty() {
        return Err(failed("This file has no NIR or TGSI."));
    }
    let chosen = pick::one_of(session, "Open a dump", numbered, |(number, region)| {
        let Region { language, stage, name, pass, line, .. } = region;
        let words = [stage, name, pass].into_iter().flatten().join(" · ");
        (format!("{number}. {language} {words}"), Some(format!("line {}", line + 1)))
    });
    let Some((number, _)) = chosen.await? else { return Ok(()) };
    go_to(session, log.extract(session, number).await?, None).await
}

async fn go_to(session: &Session, uri: Url, selection: Option<Range>) -> Result<()> {
    let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
    session.ask::<ShowDocument>(params).await.map(drop)
}
