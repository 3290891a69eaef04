//! Clients that announce less than the usual editors.

use serde_json::json;

use crate::editor::*;

fn bare() -> Editor {
    Editor::with(json!({"capabilities": {}}), LOG)
}

#[test]
fn documentation_is_plain_text() {
    let mut editor = bare();
    let hover = editor.ask("hover", "%4 = imul")["contents"].take();
    assert_eq!(hover["kind"], "plaintext");
    assert_holds(&hover["value"], &["%4 = imul"]);
    assert!(!hover["value"].as_str().unwrap().contains(['`', '*', '\\']), "{hover}");
    let completions = editor.ask("completion", "imu$0l");
    let kinds =
        list(&completions["items"]).filter_map(|item| item["documentation"]["kind"].as_str());
    assert_eq!(kinds.collect::<std::collections::BTreeSet<_>>(), ["plaintext"].into());
}

#[test]
fn the_first_format_is_the_preferred_one() {
    let mut initialize = plain();
    initialize["capabilities"]["textDocument"]["hover"]["contentFormat"] =
        json!(["plaintext", "markdown"]);
    assert_eq!(Editor::with(initialize, LOG).ask("hover", "imul")["contents"]["kind"], "plaintext");
}

#[test]
fn parameters_are_named_by_their_text() {
    let help = bare().ask("signatureHelp", "imul %3$0.x")["signatures"][0].take();
    let labels = strings(list(&help["parameters"]), "label");
    assert_eq!(labels.len(), 2);
    assert_holds(&help["label"], &[&labels[0], &labels[1]]);
}

#[test]
fn symbols_are_a_flat_list_of_the_first_kinds() {
    let symbols = bare().ask_all("documentSymbol");
    assert!(
        list(&symbols)
            .all(|symbol| symbol["location"].is_object() && symbol["kind"].as_u64() <= Some(18))
    );
    assert!(
        list(&symbols)
            .any(|symbol| symbol["name"] == "main" && symbol["containerName"].is_string())
    );
}

#[test]
fn preparing_a_rename_is_offered_only_to_those_who_ask() {
    assert_eq!(bare().capabilities["renameProvider"], true);
    assert_eq!(Editor::new(LOG).capabilities["renameProvider"]["prepareProvider"], true);
}

#[test]
fn a_quick_fix_is_a_command_without_action_literals() {
    let mut editor =
        Editor::with(without("/textDocument/codeAction"), &LOG.replacen("fsqrt", "fsqrtt", 1));
    let actions = editor.ask("codeAction", "fsqrtt");
    assert!(list(&actions).all(|action| action["command"].is_string()), "{actions}");
    editor.client.begin("workspace/executeCommand", actions[0].clone());
    editor.accept_edit();
    assert_eq!(editor.text, LOG);
}

#[test]
fn an_action_carries_its_edit_if_a_command_cannot_apply_one() {
    let dead =
        "shader: MESA_SHADER_COMPUTE\nimpl main {\nblock b0:\n32 %0 = undefined\nblock b1:\n}\n";
    let mut editor = Editor::with(without("/workspace/applyEdit"), dead);
    editor.preview("%0", json!({"kind": "pass", "pass": "nir_opt_dce"}));
    let action = editor.action("%0", "Apply nir_opt_dce");
    assert!(action["command"].is_null());
    let command = json!({"command": "nir.applyPass", "arguments": [{"textDocument": {"uri": editor.uri}, "pass": "nir_opt_dce"}]});
    editor.client.request("workspace/executeCommand", command);
    assert_holds(editor.message(), &["code action"]);
    editor.apply(&action["edit"]);
    assert!(!editor.text.contains("%0"));
}
