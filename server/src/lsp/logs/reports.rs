//! Reports on a log, with their links.

use std::sync::Arc;

use nir_ide::{LaneSetup, LogView, NextStep, PreviewKind, Question, Report, Side};
use ropey::Rope;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{TextDocumentIdentifier, Url};

use super::{Logs, Origin, name_of, view_of};
use crate::lsp::extension::{Link, LogChanged, OpenPreviewParams, Place};
use crate::lsp::outcome::Outcome;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::work::{failed, in_pool};

/// Where a report is asked for.
#[derive(Debug)]
pub(crate) enum Cursor {
    Open { snapshot: Arc<Snapshot>, offset: usize },
    OnDisk { uri: Url, line: usize },
}

/// A [`Cursor`] in terms of the log.
struct Located {
    log: Url,
    view: Arc<LogView>,
    /// A dump's number, and an offset in it.
    cursor: Option<(usize, usize)>,
    /// For a dump in a file of its own: its lines in the log, and its first line in that file.
    extracted: Option<(std::ops::Range<usize>, usize)>,
}

impl Logs {
    pub(crate) async fn report(&self, kind: PreviewKind, cursor: Cursor) -> Result<Outcome> {
        let is_open = matches!(cursor, Cursor::Open { .. });
        let (source, settings) = match &cursor {
            Cursor::Open { snapshot, .. } => {
                (snapshot.uri.clone(), snapshot.file.settings().clone())
            }
            Cursor::OnDisk { uri, .. } => (uri.clone(), self.configuration.settings_for(uri)),
        };
        let Located { log, view, cursor, extracted } = self.locate(&kind, cursor).await?;
        let good = match kind.good_log() {
            Some(uri) => Some(self.around(&Url::parse(uri).map_err(failed)?).await?),
            None => None,
        };
        let is_bisect = matches!(kind, PreviewKind::Bisect { .. } | PreviewKind::Reduce);
        let good_uri = good.as_ref().map(|(uri, _)| uri.clone());
        let (name, good) = (name_of(&log), good.map(|(uri, view)| (name_of(&uri), view)));
        let report = self.editor.with_steps(kind.title(), is_bisect, move |cancel, steps| {
            let good = good.as_ref().map(|(name, view)| (name.as_str(), &**view));
            let question = Question {
                kind: &kind,
                name: &name,
                cursor,
                good,
                settings: &settings,
                solver: crate::solver::find(&settings),
                cancel,
            };
            view.report(&question, |total| steps.count_one_of(total))
        });
        let Report { subject, text, links, next_steps } = report.await?.map_err(failed)?;
        if is_bisect {
            self.editor.announce::<LogChanged>(TextDocumentIdentifier::new(log.clone()));
        }

        let (rope, encoding) = (Rope::from_str(&text), self.editor.abilities().encoding);
        let place = |side, line| match (side, &good_uri, &extracted) {
            (Side::Good, Some(good), _) => Place::at_line(good, line),
            (_, _, Some((lines, first))) if lines.contains(&line) => {
                Place::at_line(&source, first + line - lines.start)
            }
            _ => Place::at_line(&log, line),
        };
        let link = |nir_ide::Link { span, side, line }| Link {
            range: encoding.range(&rope, span),
            target: place(side, line),
        };
        // Only a report can be made of a log that is not open.
        let next_step = |NextStep { title, kind, line }| {
            let place = place(Side::Own, line);
            (kind.is_report() || is_open && place.text_document.uri == source)
                .then(|| (title.to_owned(), OpenPreviewParams { place, view: kind }))
        };
        let next_steps = next_steps.into_iter().filter_map(next_step).collect();
        let links: Vec<_> = links.into_iter().map(link).collect();
        let own = links.iter().filter(|link| link.target.text_document.uri == source);
        let line_map = own.map(|link| (link.target.position.line, link.range.start.line)).collect();
        let preview = nir_ide::Preview { text, line_map, ..Default::default() };
        Ok(Outcome { subject, result: Ok(preview), links, next_steps })
    }

    /// What bisect finds for the shader at `offset`.
    pub(crate) async fn counterexample(
        &self,
        snapshot: Arc<Snapshot>,
        offset: usize,
    ) -> Result<LaneSetup> {
        let kind = PreviewKind::Bisect { shader: None, good: None };
        let settings = snapshot.file.settings().clone();
        let Located { log, view, cursor, .. } =
            self.locate(&kind, Cursor::Open { snapshot, offset }).await?;
        let name = name_of(&log);
        let found = self.editor.with_steps(kind.title(), true, move |cancel, steps| {
            let question = Question {
                kind: &kind,
                name: &name,
                cursor,
                good: None,
                settings: &settings,
                solver: crate::solver::find(&settings),
                cancel,
            };
            view.counterexample(&question, |total| steps.count_one_of(total))
        });
        let found = found.await?;
        self.editor.announce::<LogChanged>(TextDocumentIdentifier::new(log));
        found.map_err(failed)
    }

    async fn locate(&self, kind: &PreviewKind, cursor: Cursor) -> Result<Located> {
        let (snapshot, offset) = match cursor {
            Cursor::Open { snapshot, offset } => (snapshot, offset),
            Cursor::OnDisk { uri, line } => {
                let view = self.view(&uri).await?;
                let cursor = view.dump_near(line).map(|dump| (dump.number, 0));
                return Ok(Located { log: uri, view, cursor, extracted: None });
            }
        };
        let dump = snapshot.file.previewed(kind, offset);
        let cursor = dump.map(|dump| (dump.number(), dump.within(offset..offset).start));
        // The user may have pasted other dumps below the log's.
        if let Some(origin) = Origin::of(&snapshot).filter(|_| cursor.is_none_or(|at| at.0 == 1)) {
            return self.locate_extracted(origin, snapshot, offset).await;
        }
        let log = snapshot.uri.clone();
        Ok(Located { log, view: view_of(snapshot).await?, cursor, extracted: None })
    }

    /// The dump stands in the log as the user has edited it.
    async fn locate_extracted(
        &self,
        origin: Origin,
        snapshot: Arc<Snapshot>,
        offset: usize,
    ) -> Result<Located> {
        let mut view = self.view_behind(&origin).await?;
        let Origin { log, number, checksum } = origin;
        let first = snapshot.file.regions().next().map(|own| (own.span.clone(), own.line));
        let (span, first_line) = first.ok_or_else(|| failed("This document has no NIR."))?;
        let located = in_pool(move |_| {
            let text = snapshot.file.text().byte_slice(span.clone()).to_string();
            let line = view.log().dumps[number - 1].region.line;
            let lines = line..line + text.lines().count();
            if crc32fast::hash(text.as_bytes()) != checksum {
                view = Arc::new(LogView::new(view.log().with_text(number, text)));
            }
            let cursor = Some((number, offset.saturating_sub(span.start)));
            Located { log, view, cursor, extracted: Some((lines, first_line)) }
        });
        located.await
    }
}
