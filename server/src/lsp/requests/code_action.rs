//! `textDocument/codeAction`: quick fixes, and every command that applies to the dump

use nir_ide::{Action, Dump};
use nir_ir::diagnostic::Diagnostic as Found;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::session::Session;
use crate::lsp::snapshot::Snapshot;
use crate::lsp::{commands, diagnostics};

pub(crate) async fn handle(
    session: &Session,
    params: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    let (uri, abilities) = (params.text_document.uri, session.abilities());
    let previewed = session.previewed_passes(&uri);
    let actions = session.answer(uri, move |snapshot, _| {
        let span = snapshot.span(params.range);
        let dump = snapshot.file.dump_at(span.start)?;
        let fixes = dump.features().actions(dump.within(span)).into_iter();
        let fixes = fixes.map(|fix| quick_fix(snapshot, &dump, fix, abilities.versioned_edits));
        let menu = commands::menu(snapshot, &dump, params.range.start, abilities, previewed);
        let actions = fixes.chain(menu.into_iter().map(|(title, command)| CodeAction {
            kind: Some(command.kind()),
            command: Some(command.titled(title.clone())),
            title,
            ..Default::default()
        }));
        let only = params.context.only.as_deref();
        Some(actions.filter(|action| is_wanted(action, only)).map(Into::into).collect())
    });
    actions.await
}

fn quick_fix(snapshot: &Snapshot, dump: &Dump, fix: Action, versioned: bool) -> CodeAction {
    let in_file = |found: Found| Found { span: dump.in_file(found.span.clone()), ..found };
    CodeAction {
        title: fix.title,
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: fix.fixes.map(|found| vec![diagnostics::convert(snapshot, in_file(found))]),
        edit: Some(snapshot.workspace_edit(snapshot.edits(dump.start(), fix.edits), versioned)),
        ..Default::default()
    }
}

fn is_wanted(action: &CodeAction, only: Option<&[CodeActionKind]>) -> bool {
    let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
    only.is_none_or(|only| only.iter().any(|wanted| kind.starts_with(wanted.as_str())))
}
