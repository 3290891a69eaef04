//! What spans the dumps of a log.

use itertools::Itertools;
use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::editor::*;

fn lens_titles(editor: &mut Editor, needle: &str) -> String {
    let (lenses, line) = (editor.ask_all("codeLens"), editor.line_of(needle));
    let above = list(&lenses).filter(|lens| lens["range"]["start"]["line"] == line);
    let mut resolved = above.map(|lens| editor.client.request("codeLens/resolve", lens.clone()));
    resolved.by_ref().map(|lens| lens["command"]["title"].as_str().unwrap().to_owned()).join(" | ")
}

#[test]
fn lenses_tell_what_a_pass_did_and_compare_tgsi() {
    let mut editor = Editor::new(LOG);
    assert_holds(
        lens_titles(&mut editor, "nir_opt_dce\n$0shader"),
        &["nir_opt_dce: −1 instruction |", "TGSI: softpipe"],
    );
    assert_holds(
        lens_titles(&mut editor, "nir_opt_algebraic\n$0shader"),
        &["Mesa's TGSI: 3 instructions"],
    );
}

#[test]
fn next_and_previous_pass_skip_other_shaders_and_stay_on_the_value() {
    let mut editor = Editor::new(LOG);
    for (from, title, to) in [
        ("nir_lower_io\n$0shader", "Go to next pass", "nir_opt_dce\n$0shader"),
        ("%13 = fmul", "Go to previous pass", "%3 = fmul"),
        ("%3 = fmul", "Go to next pass", "%13 = fmul"),
        // It is gone, so the line above it stands in.
        ("%4 = fsqrt", "Go to next pass", "%13 = fmul"),
    ] {
        editor.run(from, title);
        let shown = editor.client.serve("window/showDocument", |_| json!({"success": true}));
        assert_eq!(shown["selection"]["start"]["line"], editor.line_of(to));
    }
}

#[test]
fn a_dump_is_opened_from_a_log_on_disk_with_its_settings() {
    let mut editor = Editor::with(extension(), "");
    let path = editor.folder.path().join("logs/big.log");
    std::fs::create_dir(path.parent().unwrap()).unwrap();
    std::fs::write(&path, LOG).unwrap();
    std::fs::write(path.with_file_name("nir-lsp.toml"), "amd.gfx = 'gfx8'").unwrap();
    let log = json!({"textDocument": {"uri": Url::from_file_path(path).unwrap()}});

    let dumps = editor.client.request("nir/dumps", log.clone());
    assert_eq!(list(&dumps).map(|dump| &dump["shader"]).take(4).collect_vec(), [1, 2, 1, 1]);
    assert_eq!([&dumps[1]["pass"], &dumps[4]["languageId"]], ["nir_opt_cse", "mesa-tgsi"]);

    editor
        .client
        .begin("workspace/executeCommand", json!({"command": "nir.openDump", "arguments": [log]}));
    editor.client.serve("nir/pick", |_| json!(1));
    let dump = editor.shown_file();
    (editor.uri, editor.text) =
        (Url::from_file_path(&dump).unwrap(), std::fs::read_to_string(dump).unwrap());
    assert!(
        editor.text.contains("nir_opt_cse\nshader: MESA_SHADER_COMPUTE")
            && !editor.text.contains("tint")
    );
    editor.open();
    assert_holds(&editor.client.request("nir/target", editor.at("imul"))["label"], &["gfx8"]);
}

#[test]
fn past_the_cap_the_dumps_in_use_are_covered() {
    let dump = |value| {
        format!("shader: MESA_SHADER_COMPUTE\nimpl main {{\n    32 %{value} = mov %999\n}}\n")
    };
    let mut editor = Editor::new(&(0..300).map(dump).collect::<String>());
    assert_eq!(list(&editor.diagnostics()).len(), 256);
    assert_eq!(editor.hints_at("%299 "), [""; 0]);
    assert_eq!(list(&editor.ask_all("documentSymbol")).len(), 300);

    assert_eq!(list(&editor.ask("inlayHint", "%299 ")).len(), 1);
    assert_eq!(editor.hints_at("%299 "), ["div?"]);
    let found = lines(&editor.diagnostics());
    assert_eq!((found.len(), found.last()), (256, Some(&editor.line_of("%299 "))));
}

#[test]
fn past_the_cap_dead_values_fade_in_the_dumps_in_use() {
    let dump = |value| {
        format!("shader: MESA_SHADER_COMPUTE\nimpl main {{\n    32 %{value} = undefined\n}}\n")
    };
    let mut editor = Editor::new(&(0..300).map(dump).collect::<String>());
    assert_eq!(list(&editor.diagnostics()).len(), 0);
    editor.ask("inlayHint", "%7 ");
    assert_eq!(lines(&editor.diagnostics()), [editor.line_of("%7 ")]);
}

#[test]
fn an_export_is_a_preview_that_is_mapped_by_line() {
    let mut editor = Editor::with(extension(), LOG);
    let view = json!({"kind": "export", "as": "gtest", "pass": "nir_opt_cse"});
    let preview = editor.preview("%4 = imul", view);
    assert_eq!(preview["languageId"], "cpp");
    assert_holds(&preview["text"], &["nir_opt_cse(b->shader);"]);
    let line = preview["text"].as_str().unwrap().lines().position(|line| line.contains("*v4 = "));
    let pair = json!([editor.line_of("%4 = imul"), line]);
    assert!(list(&preview["lineMap"]).any(|own| *own == pair), "{preview}");
}

#[test]
fn the_debuggers_questions_are_previews() {
    let mut editor = Editor::with(extension(), LOG);
    for (kind, at, parts) in [
        ("diff", "%23 = fadd", &["fmul", "fadd"][..]),
        ("bisect", "%13 = fmul", &["nir_opt_algebraic"]),
        ("history", "%4 = fsqrt", &["nir_opt_dce"]),
        ("slice", "%4 = imul", &["imul", "@load_local_invocation_id"]),
        ("lanes", "%4 = imul", &["252"]),
        ("stats", "%4 = imul", &["iadd"]),
        ("cfg", "%4 = imul", &["<svg", "b5"]),
        ("compareTgsi", "%23 = fadd", &["ADD"]),
    ] {
        let preview = editor.preview(at, json!({"kind": kind}));
        assert_eq!(preview["problem"], Value::Null, "{kind}");
        assert_holds(&preview["text"], parts);
    }
}
