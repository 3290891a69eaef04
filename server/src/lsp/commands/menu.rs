//! The commands that are offered in a dump, as code actions.

use nir_ide::{Direction, Dump, PreviewKind};
use tower_lsp::lsp_types::Position;

use crate::lsp::command::Command;
use crate::lsp::extension::{ApplyPassParams, OpenPreviewParams, Place};
use crate::lsp::snapshot::Snapshot;

/// Titles and commands. `previewed` are the passes whose previews are open.
pub(crate) fn menu(
    snapshot: &Snapshot,
    dump: &Dump,
    position: Position,
    previewed: Vec<String>,
) -> Vec<(String, Command)> {
    let Some(trivialize) = dump.trivialize_title() else { return Vec::new() };
    let place = || Place::new(snapshot, position);
    let preview = |view: PreviewKind| {
        (view.action_title(), Command::Preview(OpenPreviewParams { place: place(), view }))
    };
    let apply = |pass| Command::ApplyPass(ApplyPassParams { place: place(), pass });

    let mut menu = vec![(trivialize.to_owned(), Command::Trivialize(place()))];
    menu.extend(dump.preview_kinds().into_iter().map(preview));
    if dump.neighbour(Direction::Next).is_some() {
        menu.push(("Go to next pass".into(), Command::NextPass(place())));
    }
    if dump.neighbour(Direction::Previous).is_some() {
        menu.push(("Go to previous pass".into(), Command::PreviousPass(place())));
    }
    menu.extend(previewed.into_iter().map(|pass| (format!("Apply {pass}"), apply(Some(pass)))));
    if snapshot.abilities.can_pick() {
        menu.push(("Preview pass…".into(), Command::PreviewPass(place())));
        menu.push(("Apply pass…".into(), apply(None)));
        menu.push(("Choose target…".into(), Command::ChooseTarget(place())));
        if snapshot.file.regions().len() > 1 {
            menu.push(("Open dump from log…".into(), Command::OpenDump(place())));
        }
    } else {
        let passes = nir_passes::all().filter(|pass| !pass.links_stages());
        menu.extend(passes.map(|pass| preview(PreviewKind::Pass { pass: pass.name.into() })));
    }
    menu
}
