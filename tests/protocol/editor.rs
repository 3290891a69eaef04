//! An editor with one open document, in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};
use tower_lsp::lsp_types::Url;

use crate::client::Client;

/// Prose, three dumps of a fragment shader around one of a compute shader, and TGSI.
pub(crate) const LOG: &str = include_str!("sample.log");

pub(crate) struct Editor {
    pub client: Client,
    pub capabilities: Value,
    pub folder: TempDir,
    pub uri: Url,
    pub text: String,
    pub version: i32,
    stderr: Stderr,
}

/// Fails the test on a panic in work that was superseded, of which no response tells.
struct Stderr(NamedTempFile);

impl Drop for Stderr {
    fn drop(&mut self) {
        let written = std::fs::read_to_string(self.0.path()).unwrap();
        written
            .lines()
            .skip_while(|line| !line.contains("panicked"))
            .for_each(|line| eprintln!("{line}"));
        assert!(std::thread::panicking() || !written.contains("panicked"));
    }
}

/// The capabilities of a client like Neovim with no plugin.
pub(crate) fn plain() -> Value {
    json!({"capabilities": {
        "workspace": {"applyEdit": true, "workspaceEdit": {"documentChanges": true}},
        "textDocument": {
            "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
            "completion": {"completionItem": {"documentationFormat": ["markdown"]}},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true, "symbolKind": {"valueSet": []}},
            "hover": {"contentFormat": ["markdown", "plaintext"]},
            "publishDiagnostics": {"tagSupport": {"valueSet": [1, 2]}},
            "rename": {"prepareSupport": true},
            "signatureHelp": {"signatureInformation": {
                "documentationFormat": ["markdown"],
                "parameterInformation": {"labelOffsetSupport": true},
            }},
        },
        "window": {"showDocument": {"support": true}, "showMessage": {}},
    }})
}

/// The capabilities of [`plain`], less the one at a JSON pointer.
pub(crate) fn without(pointer: &str) -> Value {
    let mut initialize = plain();
    *initialize["capabilities"].pointer_mut(pointer).unwrap() = Value::Null;
    initialize
}

pub(crate) fn extension() -> Value {
    let mut initialize = plain();
    initialize["initializationOptions"] = json!({"extension": true});
    initialize
}

/// All that the server writes stays in `folder`.
fn start(initialize: Value, folder: &Path, stderr: &Stderr, log: &str) -> (Client, Value) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
    command.envs(["TMPDIR", "HOME", "XDG_DATA_HOME"].map(|name| (name, folder)));
    command.env("NIR_LSP_LOG", log).stderr(stderr.0.reopen().unwrap());
    Client::start(command, initialize)
}

impl Editor {
    pub(crate) fn new(text: &str) -> Self {
        Self::with(plain(), text)
    }

    pub(crate) fn with(initialize: Value, text: &str) -> Self {
        Self::logging(initialize, text, "off")
    }

    /// The server writes a [log](Self::log) of this level.
    pub(crate) fn logging(initialize: Value, text: &str, level: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let stderr = Stderr(NamedTempFile::new().unwrap());
        let (client, capabilities) = start(initialize, folder.path(), &stderr, level);
        let uri = Url::from_file_path(folder.path().join("sample.log")).unwrap();
        let mut editor =
            Self { client, capabilities, folder, uri, text: text.into(), version: 0, stderr };
        editor.open();
        editor
    }

    /// Ends the server as a crash would, and starts another, in which nothing is open.
    pub(crate) fn restart(&mut self, initialize: Value) {
        self.client = start(initialize, self.folder.path(), &self.stderr, "off").0;
    }

    pub(crate) fn write_to_disk(&self) {
        std::fs::write(self.uri.to_file_path().unwrap(), &self.text).unwrap();
    }

    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(self.stderr.0.path()).unwrap()
    }

    pub(crate) fn open(&mut self) {
        self.version += 1;
        let item = json!({"uri": self.uri, "languageId": "mesa-nir", "version": self.version, "text": self.text});
        self.client.notify("textDocument/didOpen", json!({"textDocument": item}));
    }

    pub(crate) fn document(&self) -> Value {
        json!({"textDocument": {"uri": self.uri}})
    }

    pub(crate) fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({"line": before.matches('\n').count(), "character": column})
    }

    pub(crate) fn offset(&self, position: &Value) -> usize {
        let number = |key| position[key].as_u64().unwrap() as usize;
        let start: usize = self.text.split_inclusive('\n').take(number("line")).map(str::len).sum();
        let units = self.text[start..].encode_utf16().take(number("character")).collect_vec();
        start + String::from_utf16(&units).unwrap().len()
    }

    /// The offset of the `$0` in the first match of `needle`, or else of the match.
    pub(crate) fn find(&self, needle: &str) -> usize {
        let start = self.text.find(&needle.replace("$0", ""));
        start.unwrap_or_else(|| panic!("no `{needle}`")) + needle.find("$0").unwrap_or(0)
    }

    pub(crate) fn line_of(&self, needle: &str) -> u64 {
        self.position(self.find(needle))["line"].as_u64().unwrap()
    }

    /// Parameters that serve every request about a place.
    pub(crate) fn at(&self, needle: &str) -> Value {
        let position = self.position(self.find(needle));
        json!({
            "textDocument": {"uri": self.uri},
            "position": position,
            "positions": [position],
            "range": {"start": position, "end": position},
            "context": {"includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false},
        })
    }

    pub(crate) fn ask(&mut self, method: &str, needle: &str) -> Value {
        self.client.request(&format!("textDocument/{method}"), self.at(needle))
    }

    pub(crate) fn ask_all(&mut self, method: &str) -> Value {
        let mut params = self.document();
        params["range"] = json!({"start": self.position(0), "end": self.position(self.text.len())});
        params["options"] = json!({"tabSize": 4, "insertSpaces": true});
        self.client.request(&format!("textDocument/{method}"), params)
    }

    pub(crate) fn hover(&mut self, needle: &str) -> String {
        self.ask("hover", needle)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// The labels of the hints on the line of `needle`.
    pub(crate) fn hints_at(&mut self, needle: &str) -> Vec<String> {
        let line = self.line_of(needle);
        let hints = self.ask_all("inlayHint");
        strings(list(&hints).filter(|hint| hint["position"]["line"] == line), "label")
    }

    pub(crate) fn splice(&mut self, span: std::ops::Range<usize>, text: &str) {
        let range = json!({"start": self.position(span.start), "end": self.position(span.end)});
        self.text.replace_range(span, text);
        self.version += 1;
        let params = json!({
            "textDocument": {"uri": self.uri, "version": self.version},
            "contentChanges": [{"range": range, "text": text}],
        });
        self.client.notify("textDocument/didChange", params);
    }

    pub(crate) fn replace(&mut self, old: &str, new: &str) {
        let start = self.find(old);
        self.splice(start..start + old.len(), new);
    }

    pub(crate) fn apply_edits(&mut self, edits: &Value) {
        let span =
            |edit: &Value| self.offset(&edit["range"]["start"])..self.offset(&edit["range"]["end"]);
        let edits = list(edits).map(|edit| (span(edit), edit["newText"].as_str().unwrap()));
        for (span, text) in edits.sorted_by_key(|(span, _)| span.start).rev() {
            self.splice(span, text);
        }
    }

    pub(crate) fn apply(&mut self, edit: &Value) {
        let change = &edit["documentChanges"][0];
        assert_eq!(change["textDocument"], json!({"uri": self.uri, "version": self.version}));
        self.apply_edits(&change["edits"]);
    }

    /// The next diagnostics of the current version.
    pub(crate) fn diagnostics(&mut self) -> Value {
        let is_current = |message: &Value| {
            message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["uri"] == self.uri.as_str()
                && message["params"]["version"] == self.version
        };
        self.client.receive(is_current)["params"]["diagnostics"].take()
    }

    pub(crate) fn errors(&mut self) -> Vec<Value> {
        list(&self.diagnostics()).filter(|found| found["severity"] == 1).cloned().collect()
    }

    pub(crate) fn action(&mut self, needle: &str, title: &str) -> Value {
        let actions = self.ask("codeAction", needle);
        let action = list(&actions).find(|action| action["title"] == title).cloned();
        action.unwrap_or_else(|| panic!("no `{title}` in {:?}", strings(list(&actions), "title")))
    }

    /// Starts the command of a code action, and gives the request's id.
    pub(crate) fn run(&mut self, needle: &str, title: &str) -> u64 {
        let action = self.action(needle, title);
        self.client.begin("workspace/executeCommand", action["command"].clone())
    }

    pub(crate) fn accept_edit(&mut self) {
        let asked = self.client.serve("workspace/applyEdit", |_| json!({"applied": true}));
        self.apply(&asked["edit"]);
    }

    /// The file that the server asks to show.
    pub(crate) fn shown_file(&mut self) -> PathBuf {
        let asked = self.client.serve("window/showDocument", |_| json!({"success": true}));
        Url::parse(asked["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap()
    }

    pub(crate) fn message(&mut self) -> String {
        self.client.notification("window/showMessage")["message"].as_str().unwrap().to_owned()
    }

    pub(crate) fn preview(&mut self, needle: &str, view: Value) -> Value {
        let mut params = self.at(needle);
        params["view"] = view;
        self.client.request("nir/openPreview", params)
    }

    /// The next change of a preview that is for the current version.
    pub(crate) fn changed_preview(&mut self) -> Value {
        let is_current = |message: &Value| {
            message["method"] == "nir/previewChanged"
                && message["params"]["source"]["version"] == self.version
        };
        self.client.receive(is_current)["params"].take()
    }

    pub(crate) fn write_settings(&self, text: &str) {
        let (new, path) = (self.folder.path().join("new"), self.folder.path().join("nir-lsp.toml"));
        std::fs::write(&new, text).unwrap();
        std::fs::rename(new, path).unwrap();
    }

    /// The text of a range.
    pub(crate) fn slice(&self, range: &Value) -> &str {
        &self.text[self.offset(&range["start"])..self.offset(&range["end"])]
    }
}

pub(crate) fn list(array: &Value) -> std::slice::Iter<'_, Value> {
    array.as_array().unwrap_or_else(|| panic!("{array} is no list")).iter()
}

pub(crate) fn strings<'a>(objects: impl Iterator<Item = &'a Value>, key: &str) -> Vec<String> {
    objects.map(|object| object[key].as_str().unwrap().to_owned()).collect()
}

/// The line on which each range starts.
pub(crate) fn lines(objects: &Value) -> Vec<u64> {
    list(objects).map(|object| object["range"]["start"]["line"].as_u64().unwrap()).collect()
}

#[track_caller]
pub(crate) fn assert_holds(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
