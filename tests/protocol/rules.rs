//! Python files that hold algebraic rules.

use serde_json::{Value, json};

use crate::editor::*;

const RULES: &str =
    "a = 'a'  # é\nrules = [\n   (('ishl', a, 32), a),\n   (('iadd', a, 0), a),\n]\n";

fn with_rules() -> Editor {
    let mut initialize = plain();
    initialize["initializationOptions"] =
        json!({"rules": true, "settings": {"prove": {"solver": "none"}}});
    let mut editor = Editor::with(initialize, "");
    editor.uri = editor.uri.join("rules.py").unwrap();
    editor.text = RULES.into();
    let item = json!({"uri": editor.uri, "languageId": "python", "version": editor.version, "text": RULES});
    editor.client.notify("textDocument/didOpen", json!({"textDocument": item}));
    editor
}

#[test]
fn a_wrong_rule_is_marked_until_it_is_corrected() {
    let mut editor = with_rules();
    let found =
        std::iter::repeat_with(|| editor.errors()).find(|errors| !errors.is_empty()).unwrap();
    assert_eq!(editor.slice(&found[0]["range"]), "(('ishl', a, 32), a)");
    assert_holds(&found[0]["message"], &["Wrong rule", "a@64 = "]);
    assert_holds(editor.hover("ishl"), &["**wrong**"]);

    editor.replace("32", "64");
    assert_eq!(editor.diagnostics(), json!([]));
    assert_holds(editor.hover("ishl"), &["**proved**", "8, 16, 32 and 64 bits"]);
    assert_eq!(editor.ask("hover", "rules"), Value::Null);

    editor.replace("ishl", "ishll");
    assert_holds(editor.diagnostics(), &["did you mean `ishl`"]);
}

#[test]
fn all_else_is_left_to_the_python_server() {
    let capabilities = with_rules().capabilities.clone();
    let offered: Vec<_> =
        capabilities.as_object().unwrap().keys().filter(|key| key.ends_with("Provider")).collect();
    assert_eq!(offered, ["hoverProvider"]);
}
