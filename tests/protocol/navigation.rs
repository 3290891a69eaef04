//! Moving around in a log, and typing in it.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::editor::*;

#[test]
fn a_name_means_its_own_dumps() {
    let mut editor = Editor::new(LOG);
    let found = editor.ask("definition", "iadd $0%4, %5");
    assert_eq!(lines(&found), [editor.line_of("%4 = imul")]);
    assert_eq!(editor.slice(&found[0]["range"]), "%4");
    let expected = ["%4 = imul", "%8 = iadd", "@store_ssbo"].map(|it| editor.line_of(it));
    assert_eq!(lines(&editor.ask("references", "$0%4 = imul")), expected);
    let highlights = editor.ask("documentHighlight", "$0%4 = imul");
    assert_eq!(list(&highlights).map(|it| &it["kind"]).collect_vec(), [3, 2, 2]);
}

#[test]
fn variables_and_blocks_have_definitions() {
    let mut editor = Editor::new(LOG);
    assert_eq!(lines(&editor.ask("definition", "&$0color")), [editor.line_of("vec4 color")]);
    assert_eq!(lines(&editor.ask("definition", "$0b4: %7")), [editor.line_of("block b4")]);
}

#[test]
fn rename_stays_within_the_dump() {
    let mut editor = Editor::new(LOG);
    let name = editor.ask("prepareRename", "&$0color");
    assert_eq!(editor.slice(&name), "color");
    let mut params = editor.at("&$0color");
    params["newName"] = "shade".into();
    let edit = editor.client.request("textDocument/rename", params);
    editor.apply(&edit);
    assert_eq!(editor.text, LOG.replacen("color", "shade", 2));
}

#[test]
fn rename_refuses_a_name_that_is_taken() {
    let mut editor = Editor::new(LOG);
    let mut params = editor.at("$0%4 = imul");
    params["newName"] = "%5".into();
    let id = editor.client.begin("textDocument/rename", params);
    assert_holds(&editor.client.response(id)["error"]["message"], &["%5", "taken"]);
}

fn outline(symbols: &Value) -> String {
    let one = |symbol: &Value| match outline(&symbol["children"]).as_str() {
        "" => symbol["name"].as_str().unwrap().to_owned(),
        children => format!("{} ({children})", symbol["name"].as_str().unwrap()),
    };
    list(symbols).map(one).join(", ")
}

#[test]
fn the_outline_has_shaders_passes_functions_and_control_flow() {
    let outline = outline(&Editor::new(LOG).ask_all("documentSymbol"));
    let compute = "2. COMPUTE count, dump 2 (2. nir_opt_cse (main (loop (if %6))))";
    let fragment =
        "1. FRAGMENT tint, dumps 3–4 (3. nir_opt_dce (color, result, main), 4. nir_opt_algebraic (";
    assert_holds(outline, &[compute, fragment, "TGSI FRAG"]);
}

#[test]
fn dumps_and_control_flow_fold() {
    let mut editor = Editor::new(LOG);
    let folds = editor.ask_all("foldingRange");
    let end_of = |needle| {
        let fold = list(&folds).find(|fold| fold["startLine"] == editor.line_of(needle));
        fold.unwrap()["endLine"].as_u64().unwrap()
    };
    assert_eq!(end_of("loop {"), editor.line_of("block b5") - 2);
    assert_eq!(end_of("if %6"), editor.line_of("} else") - 1);
    assert_eq!(end_of("shader: MESA_SHADER_COMPUTE"), editor.line_of("block b6") + 1);
}

#[test]
fn a_selection_grows_from_the_word_to_the_dump() {
    let mut editor = Editor::new(LOG);
    let found = editor.ask("selectionRange", "%7 = i$0add");
    let steps = std::iter::successors(Some(&found[0]), |step| step.get("parent"));
    let starts = steps.map(|step| editor.slice(&step["range"]).trim().lines().next().unwrap());
    let expected = [
        "iadd",
        "32     %7 = iadd %5, %1 (0x1)",
        "block b4:  // preds: b3",
        "loop {",
        "impl main {",
        "shader: MESA_SHADER_COMPUTE",
    ];
    assert_eq!(starts.collect_vec(), expected);
}

#[test]
fn divergent_values_have_a_modifier() {
    let mut editor = Editor::new(LOG);
    let legend = editor.capabilities["semanticTokensProvider"]["legend"].clone();
    assert_eq!(legend["tokenModifiers"], json!(["declaration", "divergent"]));
    let tokens = editor.ask("semanticTokens/range", "%8 = iadd");
    assert_eq!(tokens["data"][0], editor.line_of("%8 = iadd"));
    let numbers = list(&tokens["data"]).map(|number| number.as_u64().unwrap() as usize);
    let described = numbers.tuples().map(|(_, _, _, kind, modifiers)| {
        format!("{} {modifiers}", legend["tokenTypes"][kind].as_str().unwrap())
    });
    assert_eq!(
        described.collect_vec(),
        ["type 0", "variable 3", "function 0", "variable 2", "variable 0"]
    );
    assert!(list(&editor.ask_all("semanticTokens/full")["data"]).len() > 1000);
}

#[test]
fn completion_and_signature_help_know_the_dump() {
    let mut editor = Editor::new(LOG);
    let values = editor.ask("completion", "imul %3.x, %$02");
    assert_eq!(strings(list(&values["items"]), "label"), ["%3", "%2", "%1", "%0"]);
    let help = editor.ask("signatureHelp", "imul %3.x, $0%2");
    assert_holds(&help["signatures"][0]["label"], &["imul"]);
    assert_eq!(help["activeParameter"], 1);
}

#[test]
fn formatting_keeps_the_log_around_the_dumps() {
    let mut editor = Editor::new(LOG);
    editor.replace("32x4  %4 = fsqrt %1", "32x4 %4=fsqrt   %1");
    let edits = editor.ask_all("formatting");
    editor.apply_edits(&edits);
    assert_holds(
        &editor.text,
        &["    32x4  %4 = fsqrt %1\n", "démo 😀\nnir_lower_io\n", "// twice 😀", "Done."],
    );
    assert_eq!(editor.ask_all("formatting"), json!([]));
}
