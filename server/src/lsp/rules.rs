//! Python files that hold algebraic rules: one task for each, which proves a rule at a time.
//! The text is only read. Nothing of it is run.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use dashmap::DashMap;
use nir_ide::rules::{RuleFile, verdict_text};
use nir_prove::Solver;
use nir_prove::rule::{Prover, Rule, Verdict};
use nir_settings::prove::ProveSettings;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::diagnostics::convert;
use super::documents::Versions;
use super::editor::Editor;
use super::snapshot::Snapshot;
use super::work::{failed, in_pool};
use crate::lock::lock;
use crate::solver;

pub(super) const LANGUAGE: &str = "python";

const TIME_LIMIT: Duration = Duration::from_secs(5);

/// A rule that is half typed is not worth a solver's time.
const PAUSE: Duration = Duration::from_millis(150);

#[derive(Debug)]
pub(super) struct Rules {
    editor: Arc<Editor>,
    open: DashMap<Url, Arc<Document>>,
}

#[derive(Debug)]
struct Document {
    versions: Versions,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    file: RuleFile,
    /// The version that `file` is of, and the settings that its verdicts are of.
    version: Option<i32>,
    settings: Option<ProveSettings>,
    solver: Option<Arc<Solver>>,
}

impl Rules {
    pub(super) fn new(editor: Arc<Editor>) -> Self {
        Self { editor, open: DashMap::new() }
    }

    pub(super) fn has(&self, uri: &Url) -> bool {
        self.open.contains_key(uri)
    }

    pub(super) fn open(self: &Arc<Self>, versions: Versions) {
        let uri = versions.borrow().uri.clone();
        let document = Arc::new(Document { versions, state: Mutex::default() });
        self.open.insert(uri.clone(), document.clone());
        tokio::spawn(self.clone().follow(uri, document));
    }

    async fn follow(self: Arc<Self>, uri: Url, document: Arc<Document>) {
        let (mut versions, mut last_error) = (document.versions.clone(), None);
        loop {
            let snapshot = versions.borrow_and_update().clone();
            let work = async {
                // The same fault would come again with each keystroke.
                let error = self.diagnose(&document, &snapshot).await.err().map(|it| it.message);
                if let Some(error) = error.filter(|error| Some(error) != last_error.as_ref()) {
                    self.editor.tell(MessageType::ERROR, &error);
                    last_error = Some(error);
                }
                std::future::pending().await
            };
            tokio::select! {
                changed = versions.changed() => if changed.is_err() { break },
                () = work => {}
            }
        }
        if self.open.remove_if(&uri, |_, open| Arc::ptr_eq(open, &document)).is_some() {
            self.editor.client.publish_diagnostics(uri, Vec::new(), None).await;
        }
    }

    async fn diagnose(&self, document: &Arc<Document>, snapshot: &Arc<Snapshot>) -> Result<()> {
        tokio::time::sleep(PAUSE).await;
        document.read(snapshot).await?;
        self.publish(document, snapshot).await;
        let pending = lock(&document.state).file.pending();
        for rule in pending {
            if let Verdict::Wrong(_) = document.verdict(rule).await? {
                self.publish(document, snapshot).await;
            }
        }
        Ok(())
    }

    async fn publish(&self, document: &Document, snapshot: &Snapshot) {
        let found = lock(&document.state).file.diagnostics();
        let found = found.into_iter().map(|diagnostic| convert(snapshot, diagnostic)).collect();
        let client = &self.editor.client;
        client.publish_diagnostics(snapshot.uri.clone(), found, Some(snapshot.version)).await;
    }

    /// Proves the rule there now, if its turn has not come yet.
    pub(super) async fn hover(&self, at: TextDocumentPositionParams) -> Result<Option<Hover>> {
        let Some(document) = self.open.get(&at.text_document.uri).map(|it| it.clone()) else {
            return Ok(None);
        };
        let snapshot = document.versions.borrow().clone();
        document.read(&snapshot).await?;
        let written = lock(&document.state).file.at(snapshot.offset(at.position)).cloned();
        let Some(written) = written else { return Ok(None) };
        let verdict = match written.rule {
            Ok(rule) => document.verdict(rule).await?,
            Err(why) => Verdict::unknown(why),
        };
        let format = snapshot.abilities.hover_format;
        let contents =
            format.markup(&verdict_text(&verdict), |text| text.render(|_| String::new()));
        Ok(Some(Hover {
            contents: HoverContents::Markup(contents),
            range: Some(snapshot.range(written.span)),
        }))
    }
}

impl Document {
    async fn read(&self, snapshot: &Arc<Snapshot>) -> Result<()> {
        let (settings, version) = (snapshot.file.settings(), Some(snapshot.version));
        let before = {
            let mut state = lock(&self.state);
            if state.settings.as_ref() != Some(&settings.prove) {
                let solver = solver::find(settings);
                *state =
                    State { settings: Some(settings.prove.clone()), solver, ..State::default() };
            }
            (state.version != version).then(|| state.file.clone())
        };
        if let Some(before) = before {
            let text = snapshot.file.text().clone();
            let file = in_pool(move |_| before.with_text(&text.to_string())).await?;
            let mut state = lock(&self.state);
            if state.version < version {
                (state.file, state.version) = (file, version);
            }
        }
        Ok(())
    }

    async fn verdict(&self, rule: Rule) -> Result<Verdict> {
        let solver = {
            let state = lock(&self.state);
            if let Some(verdict) = state.file.verdict(&rule) {
                return Ok(verdict.clone());
            }
            state.solver.clone()
        };
        let own = rule.clone();
        let proof = in_pool(move |cancel| {
            Prover { solver: solver.as_deref(), time_limit: TIME_LIMIT, cancel }.prove(&own)
        });
        let verdict = proof.await?.map_err(failed)?;
        lock(&self.state).file.record(&rule, verdict.clone());
        Ok(verdict)
    }
}
