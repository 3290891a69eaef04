//! Logs that are not open, and the dumps that are opened from them.

use std::io::Write;
use std::path::Path;

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::editor::*;
use crate::reports::{first_line, links};

fn saved(folder: &Path, name: &str, text: &str) -> Url {
    let mut file = std::fs::File::create(folder.join(name)).unwrap();
    match name.ends_with(".gz") {
        true => GzEncoder::new(file, Compression::fast()).write_all(text.as_bytes()),
        false => file.write_all(text.as_bytes()),
    }
    .unwrap();
    Url::from_file_path(folder.join(name)).unwrap()
}

fn place(uri: &Url, line: u64) -> Value {
    json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": 0}})
}

fn report(editor: &mut Editor, method: &str, mut place: Value, view: Value) -> Value {
    place["view"] = view;
    editor.client.request(method, place)
}

/// Runs a command, opens the file that it shows, and gives the line that it selects.
fn go(editor: &mut Editor, command: &str, place: &Value) -> String {
    editor
        .client
        .begin("workspace/executeCommand", json!({"command": command, "arguments": [place]}));
    let shown = editor.client.serve("window/showDocument", |_| json!({"success": true}));
    open(editor, Url::parse(shown["uri"].as_str().unwrap()).unwrap());
    let line = shown["selection"]["start"]["line"].as_u64().unwrap();
    editor.text.lines().nth(line as usize).unwrap().to_owned()
}

fn open(editor: &mut Editor, uri: Url) {
    editor.client.notify("textDocument/didClose", editor.document());
    (editor.text, editor.uri) =
        (std::fs::read_to_string(uri.to_file_path().unwrap()).unwrap(), uri);
    editor.open();
}

fn step(editor: &mut Editor, command: &str) -> String {
    go(editor, command, &editor.at("impl"));
    editor.text.lines().nth(1).unwrap().to_owned()
}

#[test]
fn a_dump_keeps_its_log_also_after_a_restart() {
    for name in ["big.log", "big.log.gz"] {
        let mut first = Editor::with(extension(), "");
        let log = saved(first.folder.path(), name, LOG);
        go(&mut first, "nir.goTo", &place(&log, 2));
        let closed = first.uri.to_file_path().unwrap();
        first.action("impl", "Go to next pass");
        assert_eq!(step(&mut first, "nir.nextPass"), "nir_opt_dce");
        first.client.request("shutdown", Value::Null);
        assert!(!closed.exists());

        let mut editor = Editor::with(extension(), "");
        open(&mut editor, first.uri.clone());
        for (kind, parts) in [
            ("diff", &["Diff of nir_opt_dce (dump 3, line 63)", "fsqrt"][..]),
            ("history", &["History of %13", "nir_lower_io", "nir_opt_algebraic"]),
            ("bisect", &["nir_opt_algebraic (dump 4, line 85) changed"]),
        ] {
            assert_holds(&editor.preview("%13 = fmul", json!({"kind": kind}))["text"], parts);
        }
        assert_eq!(
            editor.client.request("nir/shaders", editor.document())[0]["verdict"],
            "differs"
        );
        assert_eq!(step(&mut editor, "nir.nextPass"), "nir_opt_algebraic");
        assert_eq!(step(&mut editor, "nir.previousPass"), "nir_opt_dce");
    }
}

#[test]
fn links_lead_to_the_same_line_of_a_dumps_own_file() {
    let mut editor = Editor::with(extension(), "");
    let log = saved(editor.folder.path(), "big.log.gz", LOG);
    go(&mut editor, "nir.goTo", &place(&log, 62));
    let (own, history) =
        (editor.uri.clone(), editor.preview("%13 = fmul", json!({"kind": "history"})));
    let links = links(&history);
    assert_eq!(
        *links[0].1,
        json!({"textDocument": {"uri": own}, "position": {"line": 2, "character": 0}, "version": null})
    );
    assert_holds(go(&mut editor, "nir.goTo", links.last().unwrap().1), &["%23 = fadd"]);
    go(&mut editor, "nir.goTo", &place(&log, 70));
    assert_eq!(editor.uri, own);
}

#[test]
fn an_edited_dump_stands_in_for_the_logs() {
    let mut editor = Editor::with(extension(), "");
    let log = saved(editor.folder.path(), "big.log", LOG);
    go(&mut editor, "nir.goTo", &place(&log, 84));
    editor.preview("%23 = fadd", json!({"kind": "diff"}));
    editor.replace("%23 = fadd", "%23 = fmax");
    assert_holds(&editor.changed_preview()["text"], &["fmax"]);

    std::fs::write(editor.uri.to_file_path().unwrap(), &editor.text).unwrap();
    step(&mut editor, "nir.previousPass");
    step(&mut editor, "nir.nextPass");
    assert_holds(&editor.text, &["fmax"]);
}

#[test]
fn a_log_that_was_written_anew_is_not_taken_for_the_old_one() {
    let mut editor = Editor::with(extension(), "");
    let log = saved(editor.folder.path(), "big.log", LOG);
    go(&mut editor, "nir.goTo", &place(&log, 84));
    saved(editor.folder.path(), "big.log", &LOG.replace("%23 = fadd", "%23 = fmul "));
    let diff = editor.preview("%23 = fadd", json!({"kind": "diff"}));
    assert_eq!(diff["problem"], "big.log has changed since this dump was taken from it.");
}

#[test]
fn a_dump_knows_the_release_that_its_log_states() {
    let mut editor = Editor::with(extension(), "");
    let log = saved(editor.folder.path(), "big.log", &format!("Mesa 25.1.3\n{LOG}"));
    go(&mut editor, "nir.goTo", &place(&log, 85));
    editor.client.notification("nir/targetChanged");
    for opcode in ["fmax", "fadd"] {
        assert_holds(
            &editor.client.request("nir/target", editor.at("impl"))["label"],
            &["Mesa 25.1 "],
        );
        editor.replace(
            "impl main {\n",
            &format!("impl main {{\n// {opcode}\n{}\n", "//".repeat(999)),
        );
    }
}

#[test]
fn a_report_needs_no_open_document() {
    let mut editor = Editor::with(extension(), "");
    let log = saved(editor.folder.path(), "big.log.gz", LOG);
    let rows = json!({"textDocument": {"uri": log}, "shader": 1});
    let row = editor.client.request("nir/shaderDumps", rows)[2]["place"].take();
    let diff = report(&mut editor, "nir/openPreview", row.clone(), json!({"kind": "diff"}));
    assert_holds(first_line(&diff), &["Diff of nir_opt_algebraic"]);
    let again = report(&mut editor, "nir/openPreview", row.clone(), json!({"kind": "diff"}));
    assert_eq!(again["id"], diff["id"]);

    report(&mut editor, "nir/restorePreview", row, json!({"kind": "diff"}));
    assert_eq!(editor.client.notification("nir/previewChanged")["text"], diff["text"]);
}

#[test]
fn a_good_and_a_bad_log_are_compared() {
    let mut editor = Editor::with(extension(), "");
    let folder = editor.folder.path().to_owned();
    let bad = saved(&folder, "bad.log", LOG);
    let mut compare = |name, text: &str| {
        let view = json!({"kind": "compareLogs", "good": saved(&folder, name, text)});
        report(&mut editor, "nir/openPreview", place(&bad, 0), view)
    };
    let parted = compare("good.log.gz", &format!("\n{}", LOG.replace("%23 = fadd", "%23 = fmul")));
    assert_eq!(
        first_line(&parted),
        "Comparison of bad.log against good.log.gz: they part at nir_opt_algebraic (dump 4, line 85)."
    );
    for (text, target) in links(&parted) {
        let is_good = text.starts_with('-') || text.ends_with("line 86");
        assert_eq!(target["textDocument"]["uri"] != bad.as_str(), is_good, "{text}");
    }
    assert_eq!(links(&parted).len(), 5);
    assert_holds(first_line(&compare("same.log", LOG)), &["in 5 pairs of dumps"]);
    let cut = &LOG[..LOG.find("nir_opt_algebraic").unwrap()];
    assert_holds(first_line(&compare("cut.log", cut)), &["dump 4", "which only bad.log has"]);
    assert_eq!(compare("empty.log", "")["problem"], "empty.log has no NIR or TGSI.");
}
