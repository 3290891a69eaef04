//! `textDocument/codeLens` and `codeLens/resolve`

use nir_ide::{Lens, PreviewKind};
use nir_ir::cancel::Cancel;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::command::Command as NirCommand;
use crate::lsp::documents::Documents;
use crate::lsp::editor::inert;
use crate::lsp::extension::{OpenPreviewParams, Place};
use crate::lsp::position::line_start;
use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(snapshot: &Snapshot, cancel: &Cancel) -> Option<Vec<CodeLens>> {
    let dumps = snapshot.file.covered().take_while(|_| cancel.check().is_ok());
    Some(dumps.flat_map(|dump| dump.lenses()).map(|lens| convert(snapshot, lens)).collect())
}

/// A lens about TGSI needs the whole pipeline, so its title waits until the lens is in sight.
fn convert(snapshot: &Snapshot, lens: Lens) -> CodeLens {
    let (range, title) = (line_start(lens.line), inert(lens.title));
    let Some(view) = lens.opens else {
        return CodeLens { range, command: Some(Command::new(title, "".into(), None)), data: None };
    };
    let is_slow = matches!(view, PreviewKind::Tgsi { .. } | PreviewKind::CompareTgsi);
    let params = OpenPreviewParams { place: Place::new(snapshot, range.start), view };
    if is_slow {
        CodeLens { range, command: None, data: serde_json::to_value((title, params)).ok() }
    } else {
        CodeLens { range, command: Some(NirCommand::Preview(params).titled(title)), data: None }
    }
}

pub(crate) async fn resolve(documents: &Documents, mut lens: CodeLens) -> Result<CodeLens> {
    let data = lens.data.take().unwrap_or_default();
    let Ok((title, params)) = serde_json::from_value::<(String, OpenPreviewParams)>(data) else {
        return Ok(lens);
    };
    let OpenPreviewParams { place, view } = params.clone();
    let summary = documents.answer(place.text_document.uri, move |snapshot, cancel| {
        let preview = snapshot.file.preview(&view, snapshot.offset(place.position), cancel);
        Some(preview.ok()?.summary)
    });
    let summary = summary.await?.unwrap_or_else(|| "not available".to_owned());
    lens.command = Some(NirCommand::Preview(params).titled(format!("{title}: {summary}")));
    Ok(lens)
}
