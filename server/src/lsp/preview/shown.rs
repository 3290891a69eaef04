//! What the client shows of a preview, and how a new result changes that.

use nir_ide::PreviewKind;
use nir_ir::diagnostic::Diagnostic;
use tower_lsp::lsp_types::VersionedTextDocumentIdentifier;

use crate::lsp::command::{Command, LOWER};
use crate::lsp::editor::inert;
use crate::lsp::extension::{
    ApplyPassParams, ChangePreviewParams, LanesParams, OpenPreviewParams, Place, Preview,
};
use crate::lsp::outcome::Outcome;
use crate::lsp::snapshot::Snapshot;

const SOURCE_CLOSED: &str = "The source is closed. The preview goes on when it is opened again.";

impl Preview {
    pub(super) fn empty(id: u32, OpenPreviewParams { place, view }: OpenPreviewParams) -> Self {
        Self {
            id,
            source: VersionedTextDocumentIdentifier::new(place.text_document.uri, 0),
            position: place.position,
            title: view.title().to_owned(),
            subject: String::new(),
            language_id: view.language_id().to_owned(),
            view,
            text: String::new(),
            summary: String::new(),
            optimized: false,
            stale: false,
            problem: None,
            original: None,
            line_map: Vec::new(),
            links: Vec::new(),
            actions: Vec::new(),
        }
    }

    /// The last good text stays if the new view is one of the same thing.
    pub(super) fn switch_to(&mut self, view: PreviewKind) {
        if (view.title(), view.language_id()) == (self.view.title(), self.view.language_id()) {
            self.view = view;
        } else {
            *self = Self::empty(self.id, OpenPreviewParams { place: self.place(), view });
        }
    }

    /// Takes in a new result, or keeps the last good one. Gives the diagnostics of a refusal.
    pub(super) fn update(&mut self, source: &Snapshot, outcome: Outcome) -> Vec<Diagnostic> {
        self.source.version = source.version;
        let by_default = source.file.settings().tgsi.optimize;
        self.optimized =
            matches!(self.view, PreviewKind::Tgsi { optimize } if optimize.unwrap_or(by_default));
        self.show(outcome)
    }

    /// Like [`Self::update`], for a log that is not open.
    pub(super) fn show(&mut self, outcome: Outcome) -> Vec<Diagnostic> {
        (self.subject, self.links) = (inert(outcome.subject), outcome.links);
        match outcome.result {
            Ok(new) => {
                (self.text, self.original, self.line_map) = (new.text, new.original, new.line_map);
                (self.summary, self.stale, self.problem) = (inert(new.summary), false, None);
                self.offer_actions(new.variants);
                let command = |(title, params)| Command::Preview(params).titled(title);
                self.actions.extend(outcome.next_steps.into_iter().map(command));
                Vec::new()
            }
            Err(refusal) => {
                self.go_stale(inert(&refusal));
                self.offer_actions(Vec::new());
                refusal.diagnostics
            }
        }
    }

    pub(super) fn lose_source(&mut self) {
        self.go_stale(SOURCE_CLOSED.to_owned());
        self.actions.clear();
    }

    fn go_stale(&mut self, problem: String) {
        let had_result = self.stale || self.problem.is_none() && !self.text.is_empty();
        if !had_result {
            self.text = format!("{problem}\n");
        }
        (self.stale, self.problem, self.line_map) = (had_result, Some(problem), Vec::new());
    }

    fn place(&self) -> Place {
        Place::at(&self.source.uri, self.position)
    }

    fn offer_actions(&mut self, variants: Vec<(String, PreviewKind)>) {
        let change = |view| Command::ChangePreview(ChangePreviewParams { id: self.id, view });
        let can_apply = self.problem.is_none() && self.original.as_ref() != Some(&self.text);
        let actions = match self.view.clone() {
            PreviewKind::Tgsi { .. } => {
                let title = if self.optimized { "Stop optimizing" } else { "Optimize" };
                vec![(title.into(), change(PreviewKind::Tgsi { optimize: Some(!self.optimized) }))]
            }
            PreviewKind::Pass { pass } if can_apply => {
                let params = ApplyPassParams { place: self.place(), pass: Some(pass) };
                vec![("Apply".into(), Command::ApplyPass(params))]
            }
            PreviewKind::Registers if can_apply => {
                vec![(LOWER.into(), Command::LowerToRegisters(self.place()))]
            }
            PreviewKind::Cfg => vec![Command::opening(self.place(), PreviewKind::Dot)],
            PreviewKind::Lanes(setup) => vec![
                (
                    "Change an input…".into(),
                    Command::ChangeInput(LanesParams { place: self.place(), setup }),
                ),
                ("Use bisect's counterexample".into(), Command::UseCounterexample(self.place())),
            ],
            _ => Vec::new(),
        };
        let variants = variants.into_iter().map(|(title, view)| (title, change(view)));
        let actions = actions.into_iter().chain(variants);
        self.actions = actions.map(|(title, command)| command.titled(title)).collect();
    }
}
