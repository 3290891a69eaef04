//! Starting, cancelling and ending.

use serde_json::{Value, json};

use crate::editor::*;

#[test]
fn exit_ends_the_process_while_its_input_is_open() {
    for (shuts_down, code) in [(true, 0), (false, 1)] {
        let mut editor = Editor::new(LOG);
        if shuts_down {
            editor.client.request("shutdown", Value::Null);
        }
        editor.client.notify("exit", Value::Null);
        assert_eq!(editor.client.exit_status().code(), Some(code));
    }
}

#[test]
fn a_client_that_vanishes_leaves_no_process_and_no_files() {
    let mut editor = Editor::new(LOG);
    editor.run("fsqrt", "Open TGSI side by side");
    editor.client.receive(|message| message["method"] == "window/showDocument");
    editor.client.close_input();
    editor.client.exit_status();
    assert_eq!(editor.folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_reply_to_a_cancelled_command_does_no_harm() {
    let mut editor = Editor::new(LOG);
    let id = editor.run("fsqrt", "Apply pass…");
    let question =
        editor.client.receive(|message| message["method"] == "window/showMessageRequest");
    editor.client.notify("$/cancelRequest", json!({"id": id}));
    assert_eq!(editor.client.response(id)["error"]["code"], -32800);
    editor.client.reply(&question, json!({"title": "nir_opt_dce"}));
    assert_eq!(editor.hints_at("%4 = imul"), ["div"]);
}

#[test]
fn waiting_commands_hold_up_nothing() {
    let mut editor = Editor::new(LOG);
    for _ in 0..20 {
        editor.run("fsqrt", "Apply pass…");
    }
    editor.replace("imul %3.x", "imul %1");
    assert_eq!(editor.hints_at("%4 = imul"), ["con"]);
}

#[test]
fn closing_clears_diagnostics_and_requests_still_get_answers() {
    let mut editor = Editor::new(LOG);
    editor.diagnostics();
    editor.client.notify("textDocument/didClose", editor.document());
    assert_eq!(
        editor.client.notification("textDocument/publishDiagnostics")["diagnostics"],
        json!([])
    );
    assert_eq!(editor.ask("hover", "imul"), Value::Null);
}

#[test]
fn every_offered_command_is_announced() {
    let mut editor = Editor::new(LOG);
    let actions = editor.ask("codeAction", "%13 = fmul");
    let offered: Vec<_> = list(&actions).map(|action| &action["command"]["command"]).collect();
    let announced = &editor.capabilities["executeCommandProvider"]["commands"];
    assert!(list(announced).all(|name| offered.contains(&name)), "{offered:?}");
    assert!(offered.iter().all(|&name| list(announced).any(|own| own == name)));
}
