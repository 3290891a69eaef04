//! `textDocument/codeAction`: quick fixes, and every command that applies to the dump

use nir_ide::{Action, Dump};
use nir_ir::cancel::Cancel;
use nir_ir::diagnostic::Diagnostic as Found;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::command::Command;
use crate::lsp::commands;
use crate::lsp::diagnostics;
use crate::lsp::documents::Documents;
use crate::lsp::extension::{ApplyFixParams, Place};
use crate::lsp::preview::Previews;
use crate::lsp::snapshot::Snapshot;

struct Offer {
    title: String,
    command: Command,
    fixes: Option<Diagnostic>,
}

pub(crate) async fn handle(
    documents: &Documents,
    previews: &Previews,
    params: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    let uri = params.text_document.uri;
    let previewed = previews.open_views(&uri);
    let of_files = previews.actions_of_files(&uri);
    // The files of previews have a language too, and are no runs to compare.
    let others = documents
        .snapshots()
        .into_iter()
        .filter(|other| other.uri != uri && !previews.is_shown_in(&other.uri));
    let others: Vec<_> = others.collect();
    let actions = documents.answer(uri, move |snapshot, cancel| {
        let (span, position) = (snapshot.span(params.range), params.range.start);
        let dump = snapshot.file.dump_at(span.start)?;
        let fixes = dump.features().actions(dump.within(span)).into_iter();
        let fixes = fixes.map(|fix| quick_fix(snapshot, &dump, fix, position));
        let menu = commands::menu(snapshot, &dump, position, previewed).into_iter();
        let menu = menu.chain(commands::comparisons(snapshot, position, &others));
        let menu = menu.map(|(title, command)| Offer { title, command, fixes: None });
        let only = params.context.only.as_deref();
        let wanted = fixes.chain(menu).filter(|offer| is_wanted(&offer.command.kind(), only));
        let of_files = of_files.into_iter().filter(|_| is_wanted(&CodeActionKind::EMPTY, only));
        let offers = wanted.filter_map(|offer| convert(snapshot, offer, cancel));
        Some(offers.chain(of_files.map(|command| of_command(snapshot, command))).collect())
    });
    actions.await
}

fn quick_fix(snapshot: &Snapshot, dump: &Dump, fix: Action, position: Position) -> Offer {
    let in_file = |found: Found| Found { span: dump.in_file(found.span.clone()), ..found };
    let (place, edits) = (Place::new(snapshot, position), snapshot.edits(dump.start(), fix.edits));
    Offer {
        command: Command::ApplyFix(ApplyFixParams { place, title: fix.title.clone(), edits }),
        title: fix.title,
        fixes: fix.fixes.map(|found| diagnostics::convert(snapshot, in_file(found))),
    }
}

/// A quick fix carries its edit. A pass waits to be chosen, unless the client cannot take an edit
/// then.
fn convert(snapshot: &Snapshot, offer: Offer, cancel: &Cancel) -> Option<CodeActionOrCommand> {
    let (Offer { title, command, fixes }, abilities) = (offer, snapshot.abilities);
    let kind = command.kind();
    let needs_edit = kind != CodeActionKind::EMPTY && !abilities.applies_edits;
    if !abilities.action_literals {
        return (!needs_edit).then(|| command.titled(title).into());
    }
    let (edit, command) = match needs_edit || kind == CodeActionKind::QUICKFIX {
        true => {
            (Some(snapshot.workspace_edit(commands::edits_of(command, snapshot, cancel)?)), None)
        }
        false => (None, Some(command.titled(title.clone()))),
    };
    let (kind, diagnostics) = (Some(kind), fixes.map(|fixed| vec![fixed]));
    Some(CodeAction { title, kind, diagnostics, edit, command, ..Default::default() }.into())
}

fn of_command(snapshot: &Snapshot, command: tower_lsp::lsp_types::Command) -> CodeActionOrCommand {
    if !snapshot.abilities.action_literals {
        return command.into();
    }
    CodeAction { title: command.title.clone(), command: Some(command), ..Default::default() }.into()
}

/// Kinds form a tree, with a dot between levels.
fn is_wanted(kind: &CodeActionKind, only: Option<&[CodeActionKind]>) -> bool {
    let is_under = |wanted: &CodeActionKind| {
        let rest = kind.as_str().strip_prefix(wanted.as_str());
        wanted.as_str().is_empty()
            || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    only.is_none_or(|only| only.iter().any(is_under))
}
