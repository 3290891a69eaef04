//! The commands that are offered in a dump, as code actions.

use std::sync::Arc;

use itertools::Itertools;
use nir_ide::{Direction, Dump, PreviewKind};
use tower_lsp::lsp_types::Position;

use crate::lsp::command::{Command, LOWER, TRIVIALIZE};
use crate::lsp::extension::{ApplyPassParams, Place};
use crate::lsp::logs::Origin;
use crate::lsp::snapshot::Snapshot;

/// Titles and commands. `previewed` are the previews that are open.
pub(crate) fn menu(
    snapshot: &Snapshot,
    dump: &Dump,
    position: Position,
    previewed: Vec<PreviewKind>,
) -> Vec<(String, Command)> {
    let conversion = snapshot.file.conversion(dump.start()).map(|warning| format!(" ({warning})"));
    let edit_title = |title: &str| [title, conversion.as_deref().unwrap_or_default()].concat();
    let place = || Place::new(snapshot, position);
    let preview = |view| Command::opening(place(), view);
    if !dump.is_nir() {
        return dump.preview_kinds().into_iter().map(preview).collect();
    }
    let apply = |pass| Command::ApplyPass(ApplyPassParams { place: place(), pass });

    let mut menu = vec![(edit_title(TRIVIALIZE), Command::Trivialize(place()))];
    menu.extend(dump.preview_kinds().into_iter().map(preview));
    // Its log may not have been read yet, and a menu cannot wait for that.
    let is_extracted = dump.number() == 1 && Origin::of(snapshot).is_some();
    if is_extracted {
        let bisect = PreviewKind::Bisect { shader: None, good: None };
        let of_log = [PreviewKind::Diff { against: None }, bisect, PreviewKind::History];
        let own = dump.preview_kinds();
        menu.extend(of_log.into_iter().filter(|kind| !own.contains(kind)).map(preview));
    }
    if is_extracted || dump.neighbour(Direction::Next).is_some() {
        menu.push(("Go to next pass".into(), Command::NextPass(place())));
    }
    if is_extracted || dump.neighbour(Direction::Previous).is_some() {
        menu.push(("Go to previous pass".into(), Command::PreviousPass(place())));
    }
    let applications = previewed.into_iter().filter_map(|view| match view {
        PreviewKind::Pass { pass } => {
            Some((edit_title(&format!("Apply {pass}")), apply(Some(pass))))
        }
        PreviewKind::Registers => Some((edit_title(LOWER), Command::LowerToRegisters(place()))),
        _ => None,
    });
    menu.extend(applications.sorted_by(|a, b| a.0.cmp(&b.0)).dedup_by(|a, b| a.0 == b.0));
    if snapshot.abilities.can_pick() {
        menu.push(("Preview pass…".into(), Command::PreviewPass(place())));
        menu.push((edit_title("Apply pass…"), apply(None)));
        menu.push(("Choose target…".into(), Command::ChooseTarget(place())));
        if is_extracted || snapshot.file.regions().len() > 1 {
            menu.push(("Open dump from log…".into(), Command::OpenDump(place())));
        }
    } else {
        let passes = nir_passes::all().filter(|pass| !pass.links_stages());
        menu.extend(passes.map(|pass| preview(PreviewKind::Pass { pass: pass.name.into() })));
    }
    menu
}

/// One for each of the `others` that holds a dump, by name.
pub(crate) fn comparisons(
    snapshot: &Snapshot,
    position: Position,
    others: &[Arc<Snapshot>],
) -> Vec<(String, Command)> {
    let others = others.iter().filter(|other| other.file.regions().len() > 0);
    let compare =
        |with| Command::opening(Place::new(snapshot, position), PreviewKind::CompareStats { with });
    others.map(|other| other.uri.to_string()).sorted().map(compare).collect()
}
