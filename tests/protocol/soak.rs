//! Random edits and requests over several documents. `SOAK_STEPS` and `SOAK_SEED` change the run.

use std::collections::VecDeque;

use fastrand::Rng;
use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::editor::*;

#[path = "../generator/edits.rs"]
#[expect(unreachable_pub, reason = "the generator's library exports it")]
mod edits;

const METHODS: &[&str] = &[
    "codeAction",
    "codeLens",
    "completion",
    "declaration",
    "definition",
    "documentHighlight",
    "documentSymbol",
    "foldingRange",
    "formatting",
    "hover",
    "implementation",
    "inlayHint",
    "prepareRename",
    "references",
    "rename",
    "selectionRange",
    "semanticTokens/full",
    "semanticTokens/range",
    "signatureHelp",
];
const VIEWS: &[&str] =
    &["tgsi", "compareTgsi", "pipeline", "cfg", "stats", "diff", "history", "slice"];
const SNIPPETS: &[&str] = &[
    "",
    "\n",
    "}",
    "{",
    "(",
    ")",
    "%1",
    ", ",
    "😀",
    "é",
    " ",
    "@",
    "...",
    "loop {\n",
    "} else {\n",
    "if %2 {\n",
    "break\n",
    "shader: MESA_SHADER_VERTEX\n",
    "FRAG\n",
    "32 %3 = iadd %3, %3\n",
    "\t",
    "9",
    "x",
    "//",
];
const SETTINGS: &[&str] = &["", "[amd", "amd.gfx = 'gfx9'", "pipeline.passes = ['nir_opt_dce']"];

/// The internal error of a request that panicked.
const PANIC: i64 = -32603;

const MOST_PREVIEWS: usize = 6;

const SLOW_EDITS: u64 = 6;

struct Soak {
    editor: Editor,
    /// The documents that are not the editor's current one.
    others: Vec<(Url, String)>,
    unanswered: Vec<u64>,
    /// The open previews, oldest first.
    previews: VecDeque<Value>,
    rng: Rng,
}

impl Soak {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn boundary(&self, offset: usize) -> usize {
        (0..=offset).rfind(|&offset| self.editor.text.is_char_boundary(offset)).unwrap()
    }

    fn edit(&mut self) {
        let start = self.rng.usize(..=self.editor.text.len());
        let length = self.pick(&[0, 0, 1, 1, 3, 20, 200]);
        let span = self.boundary(start)..self.boundary(start + length);
        let line = self.rng.choice(LOG.split_inclusive('\n').collect::<Vec<_>>()).unwrap();
        let text = if self.rng.u8(..4) == 0 { line } else { self.pick(SNIPPETS) };
        self.editor.splice(span, text);
    }

    /// Mostly one that the server can patch.
    fn edit_instruction(&mut self) {
        if let Some((span, text)) = edits::edit_of_a_line(&self.editor.text, &mut self.rng) {
            // The test's editor knows no lone carriage return.
            self.editor.splice(span, &text.replace('\r', ""));
        }
    }

    /// Positions may be past the end, or inside a character.
    fn place(&mut self) -> Value {
        let mut position = || json!({"line": self.rng.u32(..130), "character": self.rng.u32(..60)});
        let mut params = self.editor.at("");
        params["position"] = position();
        params["positions"] = json!([position(), position()]);
        params["range"] = json!({"start": position(), "end": position()});
        params["newName"] = self.pick(&["%40", "x", "", "TEMP[9]"]).into();
        params["options"] = json!({"tabSize": 4, "insertSpaces": true});
        params["view"] = json!({"kind": self.pick(VIEWS)});
        params["version"] = (self.editor.version - self.rng.i32(0..2)).into();
        params
    }

    fn request(&mut self) {
        let place = self.place();
        let (method, params) = match self.rng.u8(..20) {
            0 => ("nir/openPreview".into(), place),
            1 => ("nir/target".into(), place),
            2 => (
                "workspace/executeCommand".into(),
                json!({"command": "nir.trivialize", "arguments": [place]}),
            ),
            _ => (format!("textDocument/{}", self.pick(METHODS)), place),
        };
        let id = self.editor.client.begin(&method, params);
        self.unanswered.push(id);
        if self.rng.u8(..8) == 0 {
            self.editor.client.notify("$/cancelRequest", json!({"id": id}));
        }
    }

    /// The text starts afresh, or it would decay to noise.
    fn reopen(&mut self) {
        self.editor.client.notify("textDocument/didClose", self.editor.document());
        self.request();
        self.editor.text = LOG.into();
        self.editor.open();
    }

    /// Edits a text that is still sound, slowly enough for the server to analyse each version.
    fn type_slowly(&mut self) {
        self.reopen();
        for _ in 0..SLOW_EDITS {
            self.editor.ask_all("inlayHint");
            self.edit_instruction();
        }
    }

    fn switch(&mut self) {
        let index = self.rng.usize(..self.others.len());
        std::mem::swap(&mut self.editor.uri, &mut self.others[index].0);
        std::mem::swap(&mut self.editor.text, &mut self.others[index].1);
    }

    fn step(&mut self) {
        match self.rng.u8(..100) {
            0..2 => self.reopen(),
            2 => {
                let settings = self.pick(SETTINGS);
                self.editor.write_settings(settings);
            }
            3..8 => self.switch(),
            8..16 => self.edit(),
            16..40 => self.edit_instruction(),
            _ => self.request(),
        }
    }

    fn await_answers(&mut self) {
        while !self.unanswered.is_empty() || !self.editor.client.inbox.is_empty() {
            let message = self.editor.client.receive(|_| true);
            assert!(!message.to_string().contains("has a bug"), "{message}\n{}", self.editor.text);
            if message["method"].is_null() {
                assert_ne!(message["error"]["code"], PANIC, "{message}");
                self.unanswered.retain(|&id| message["id"] != id);
                self.previews.extend(message["result"].get("id").cloned());
                if self.previews.len() > MOST_PREVIEWS {
                    self.editor
                        .client
                        .notify("nir/closePreview", json!({"id": self.previews.pop_front()}));
                }
            } else if !message["id"].is_null() {
                self.editor.client.reply(&message, json!({"applied": false}));
            }
        }
    }

    fn assert_equals_a_fresh_open(&mut self) {
        self.editor.client.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
        self.editor.splice(0..0, "");
        let edited = state(&mut self.editor);
        self.editor.client.notify("textDocument/didClose", self.editor.document());
        self.editor.open();
        assert_eq!(edited, state(&mut self.editor), "{}", self.editor.text);
    }

    /// Zero where the system does not tell.
    fn resident_kilobytes(&self) -> u64 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.editor.client.process.id()));
        let status = status.unwrap_or_default();
        let mut words = status.split_whitespace().skip_while(|&word| word != "VmRSS:");
        words.nth(1).map_or(0, |number| number.parse().unwrap())
    }
}

fn state(editor: &mut Editor) -> Vec<Value> {
    let diagnostics = editor.diagnostics();
    let methods =
        ["inlayHint", "documentSymbol", "foldingRange", "semanticTokens/full", "formatting"];
    let mut state = Vec::from(methods.map(|method| editor.ask_all(method)));
    for (offset, _) in editor.text.clone().match_indices(" = ") {
        let mut params = editor.at("");
        params["position"] = editor.position(offset);
        state.push(editor.client.request("textDocument/hover", params));
    }
    state.into_iter().chain([diagnostics]).collect()
}

fn variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn every_request_is_answered_and_the_state_equals_a_fresh_open() {
    const ROUND: u64 = 25;
    let rounds = variable("SOAK_STEPS", 1000) / ROUND;
    let rng = Rng::with_seed(variable("SOAK_SEED", 1));
    let mut soak = Soak {
        editor: Editor::logging(extension(), LOG, "debug"),
        others: Vec::new(),
        unanswered: Vec::new(),
        previews: VecDeque::new(),
        rng,
    };
    for name in ["b.nir", "c.nir"] {
        soak.others.push((soak.editor.uri.clone(), LOG.into()));
        soak.editor.uri = soak.editor.uri.join(name).unwrap();
        soak.editor.open();
    }
    let mut halfway = 0;
    for round in 0..rounds {
        (0..ROUND).for_each(|_| soak.step());
        if round % 4 == 1 {
            soak.type_slowly();
        }
        soak.await_answers();
        if round % 2 == 1 {
            soak.assert_equals_a_fresh_open();
        }
        if round == rounds / 2 {
            halfway = soak.resident_kilobytes();
        }
    }
    let (log, slow_edits) = (soak.editor.log(), rounds / 4 * SLOW_EDITS);
    let [patched, repaired] =
        ["patched", "divergence=true"].map(|word| log.matches(word).count() as u64);
    println!("{patched} edits were patched, and {repaired} had their divergence repaired");
    assert!(patched >= slow_edits / 3 && repaired >= slow_edits / 6, "{patched} and {repaired}");

    let last = soak.resident_kilobytes();
    println!("resident memory: {halfway} kB halfway, {last} kB at the end");
    assert!(last <= halfway + halfway / 4 + 16_000, "memory grew from {halfway} kB to {last} kB");
}
