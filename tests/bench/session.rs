//! One document in a language server, with a clock on each step.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::client::Client;
use crate::measure::{milliseconds, program};

/// The lines that an editor shows, and asks hints for.
const SCREEN: usize = 60;

pub(crate) struct Session {
    pub client: Client,
    uri: String,
    version: u64,
}

impl Session {
    pub(crate) fn ours() -> Self {
        Self::start(&program(), "nir")
    }

    pub(crate) fn start(program: &str, ending: &str) -> Self {
        let capabilities = json!({"textDocument": {"hover": {"contentFormat": ["markdown"]}}});
        let initialize =
            json!({"capabilities": capabilities, "initializationOptions": {"extension": true}});
        let mut command = Command::new(program);
        // The peer logs every message.
        command.stderr(Stdio::null());
        let (client, _) = Client::start(command, initialize);
        Self { client, uri: format!("file:///benchmark/shader.{ending}"), version: 0 }
    }

    /// Sends the text, and does not wait.
    pub(crate) fn send(&mut self, text: &str) {
        let document = json!({"uri": self.uri, "languageId": "mesa-nir", "version": self.version, "text": text});
        self.client.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    /// The time to the diagnostics of a text that has no errors.
    pub(crate) fn open(&mut self, text: &str) -> f64 {
        milliseconds(|| {
            self.send(text);
            let diagnostics = self.diagnostics();
            assert!(
                diagnostics.as_array().unwrap().iter().all(|found| found["severity"] != 1),
                "{diagnostics}"
            );
        })
    }

    /// Replaces `length` characters, and does not wait.
    pub(crate) fn edit(&mut self, line: usize, column: usize, length: usize, text: &str) {
        let range = json!({"start": {"line": line, "character": column}, "end": {"line": line, "character": column + length}});
        self.change(json!({"range": range, "text": text}));
    }

    pub(crate) fn change(&mut self, change: Value) {
        self.version += 1;
        self.client.inbox.clear();
        let document = json!({"uri": self.uri, "version": self.version});
        self.client.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": [change]}),
        );
    }

    /// Waits for those of the latest version.
    pub(crate) fn diagnostics(&mut self) -> Value {
        let version = self.version;
        let is_current = |message: &Value| {
            message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["version"] == version
        };
        self.client.receive(is_current)["params"]["diagnostics"].take()
    }

    /// The time from an edit to its diagnostics and the hints around it.
    pub(crate) fn keystroke(
        &mut self,
        line: usize,
        column: usize,
        length: usize,
        text: &str,
    ) -> f64 {
        milliseconds(|| {
            self.edit(line, column, length, text);
            self.hints(line);
            self.diagnostics()
        })
    }

    pub(crate) fn hints(&mut self, line: usize) {
        let [start, end] = [line.saturating_sub(SCREEN / 2), line + SCREEN / 2]
            .map(|line| json!({"line": line, "character": 0}));
        let hints =
            self.request("textDocument/inlayHint", json!({"range": {"start": start, "end": end}}));
        assert!(!hints.as_array().unwrap().is_empty());
    }

    /// Adds the document to `params`.
    pub(crate) fn request(&mut self, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri});
        self.client.request(method, params)
    }

    pub(crate) fn peak_megabytes(&self) -> f64 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.client.process.id())).unwrap();
        let peak = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok()
        });
        peak.unwrap() / 1e3
    }
}

/// The line and column of the first `word` after the middle of `text`.
pub(crate) fn middle(text: &str, word: &str) -> (usize, usize) {
    let lines = text.lines().enumerate().skip(text.lines().count() / 2);
    lines.into_iter().find_map(|(line, content)| Some((line, content.find(word)?))).unwrap()
}
