//! Code actions that edit.

use serde_json::json;

use crate::editor::*;

const LOWER: &str = "Lower to registers and apply legacy trivialize";
const TRIVIALIZE: &str = "Apply legacy trivialize";

#[test]
fn trivialize_edits_its_dump_once() {
    let mut editor = Editor::new(LOG);
    editor.replace("ige %5, %2 (0x4)", "ige %5, %4");
    editor.run("name: count", LOWER);
    editor.accept_edit();
    let (before, after) =
        (LOG.split_once("nir_opt_cse").unwrap().0, LOG.split_once("nir_opt_dce").unwrap().1);
    assert!(editor.text.starts_with(before) && editor.text.ends_with(after));
    assert_holds(&editor.text, &["@decl_reg", "%3 = @load_local_invocation_id"]);
    assert!(!editor.text.contains("phi"));
    assert_eq!(editor.errors().first(), None);

    editor.run("name: count", TRIVIALIZE);
    assert_eq!(editor.message(), "The shader is already trivial.");
}

#[test]
fn an_old_action_never_edits_newer_text() {
    let mut editor = Editor::new(LOG);
    let action = editor.action("name: count", LOWER);
    editor.replace("Starting", "Started");
    editor.client.request("workspace/executeCommand", action["command"].clone());
    assert_holds(editor.message(), &["has changed"]);
    assert!(editor.client.inbox.iter().all(|message| message["method"] != "workspace/applyEdit"));
}

#[test]
fn a_broken_shader_is_not_rewritten() {
    let mut editor = Editor::new(&LOG.replace("imul %3.x", "imul %99"));
    editor.run("name: count", LOWER);
    assert_holds(editor.message(), &[&format!("line {}", editor.line_of("%99") + 1), "%99"]);
}

#[test]
fn a_chosen_pass_is_a_minimal_edit() {
    let mut editor = Editor::new(LOG);
    editor.run("fsqrt", "Apply pass…");
    editor.client.serve("window/showMessageRequest", |_| json!({"title": "nir_opt_dce"}));
    editor.accept_edit();
    assert_eq!(editor.text, LOG.replace("    32x4  %4 = fsqrt %1\n", ""));
}

#[test]
fn a_client_that_cannot_ask_gets_an_action_for_each_pass() {
    let mut editor = Editor::with(without("/window"), LOG);
    editor.run("fsqrt", "Preview nir_opt_dce");
    let text = std::fs::read_to_string(editor.shown_file()).unwrap();
    assert!(text.contains("fmul") && !text.contains("fsqrt"), "{text}");
    editor.action("fsqrt", "Apply nir_opt_dce");
}

#[test]
fn quick_fixes_restore_the_text() {
    for (right, wrong, title) in [
        ("imul %3.x", "imull %3.x", "Change to imul"),
        ("32     %8 = iadd", "16     %8 = iadd", "Change the size to 32"),
    ] {
        let mut editor = Editor::new(&LOG.replace(right, wrong));
        let fix = editor.action(wrong, title);
        editor.apply(&fix["edit"]);
        assert_eq!(editor.text, LOG);
    }
}
