//! Code actions that edit.

use serde_json::json;

use crate::editor::*;

const PREVIEW_LOWERING: &str = "Preview optimizing and lowering to registers";
const LOWER: &str = "Optimize and lower to registers";
const TRIVIALIZE: &str = "Apply legacy trivialize";

#[test]
fn trivialize_leaves_a_shader_in_ssa_form_alone() {
    let mut editor = Editor::new(LOG);
    editor.run("name: count", TRIVIALIZE);
    assert_holds(editor.message(), &["nothing to trivialize", PREVIEW_LOWERING]);
    assert!(editor.client.inbox.iter().all(|message| message["method"] != "workspace/applyEdit"));
}

#[test]
fn an_old_dump_is_converted_only_after_a_warning() {
    let old = "impl main {\n\tblock block_0:\n\tvec1 32 ssa_0 = undefined\n\tvec1 32 ssa_1 = fneg ssa_0\n\tintrinsic discard () ()\n\tblock block_1:\n}\n";
    let mut editor = Editor::new(old);
    let action =
        editor.action("fneg", "Apply pass… (converts the dump to the syntax of Mesa 25.0)");
    let mut command = action["command"].clone();
    command["arguments"][0]["version"].take();
    command["arguments"][0]["pass"] = json!("nir_opt_dce");
    editor.client.begin("workspace/executeCommand", command);
    editor.client.serve("window/showMessageRequest", |question| {
        assert_holds(question["message"].to_string(), &["converts the dump"]);
        question["actions"][0].clone()
    });
    editor.accept_edit();
    assert_holds(&editor.text, &["@discard", "block b0:"]);
}

#[test]
fn lowering_is_offered_after_its_preview_and_edits_only_its_dump() {
    let mut editor = Editor::new(LOG);
    editor.replace("ige %5, %2 (0x4)", "ige %5, %4");
    editor.run("name: count", PREVIEW_LOWERING);
    editor.shown_file();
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
    let action = editor.action("name: count", TRIVIALIZE);
    editor.replace("Starting", "Started");
    editor.client.request("workspace/executeCommand", action["command"].clone());
    assert_holds(editor.message(), &["has changed"]);
    assert!(editor.client.inbox.iter().all(|message| message["method"] != "workspace/applyEdit"));
}

#[test]
fn a_broken_shader_is_not_rewritten() {
    let mut editor = Editor::new(&LOG.replace("imul %3.x", "imul %99"));
    editor.run("name: count", TRIVIALIZE);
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

#[test]
fn dce_deletes_nothing_of_an_excerpt() {
    let mut editor = Editor::new("32 %3 = fadd %1, %2\n32 %4 = fneg %3\n...\n");
    editor.run("fneg", "Apply pass…");
    editor.client.serve("window/showMessageRequest", |_| json!({"title": "nir_opt_dce"}));
    assert_holds(editor.message(), &["lines outside this excerpt"]);
    assert!(editor.client.inbox.iter().all(|message| message["method"] != "workspace/applyEdit"));
}
