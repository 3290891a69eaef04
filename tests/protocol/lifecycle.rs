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

/// The log is a sparse file, far too long to be read to its end.
#[cfg(unix)]
#[test]
fn long_work_shows_progress_holds_up_nothing_and_can_be_cancelled() {
    use std::os::unix::fs::FileExt;

    let mut initialize = extension();
    initialize["capabilities"]["window"]["workDoneProgress"] = true.into();
    let mut editor = Editor::with(initialize, LOG);
    let path = editor.folder.path().join("endless.log");
    let file = std::fs::File::create(&path).unwrap();
    (0..8192).for_each(|line| file.write_all_at(b"\n", line << 20).unwrap());
    let log =
        json!({"textDocument": {"uri": tower_lsp::lsp_types::Url::from_file_path(path).unwrap()}});

    for (method, code) in [("window/workDoneProgress/cancel", -32803), ("$/cancelRequest", -32800)]
    {
        let id = editor.client.begin("nir/dumps", log.clone());
        let token =
            editor.client.serve("window/workDoneProgress/create", |_| Value::Null)["token"].take();
        let begin = json!({"kind": "begin", "title": "Reading the log", "cancellable": true});
        assert_eq!(
            editor.client.notification("$/progress"),
            json!({"token": token, "value": begin})
        );
        assert_eq!(editor.hints_at("%4 = imul"), ["div"]);

        editor.client.notify(method, json!({"token": token, "id": id}));
        assert_eq!(editor.client.response(id)["error"]["code"], code);
        assert_eq!(
            editor.client.notification("$/progress"),
            json!({"token": token, "value": {"kind": "end"}})
        );
    }
}
