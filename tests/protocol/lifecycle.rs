//! Starting, cancelling and ending.

use serde_json::{Value, json};

use crate::client::{Client, framed};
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
fn null_stands_for_no_parameters() {
    let mut editor = Editor::new(LOG);
    editor.client.write(&framed(r#"{"jsonrpc":"2.0","id":99,"method":"shutdown","params":null}"#));
    assert_eq!(editor.client.response(99).get("result"), Some(&Value::Null));
    editor.client.write(&framed(r#"{"jsonrpc":"2.0","method":"exit","params":null}"#));
    assert_eq!(editor.client.exit_status().code(), Some(0));
}

#[test]
fn every_unknown_request_is_answered() {
    let mut editor = Editor::new(LOG);
    for method in ["$/unheardOf", "unheardOf"] {
        editor.client.notify(method, json!({}));
        let id = editor.client.begin(method, json!({}));
        assert_eq!(editor.client.response(id)["error"]["code"], -32601);
    }
}

#[cfg(unix)]
#[test]
fn the_server_ends_with_the_editors_process() {
    use std::process::{Command, Stdio};

    for is_in_arguments in [true, false] {
        let mut parent = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let (mut server, mut initialize) = (Command::new(env!("CARGO_BIN_EXE_nir-lsp")), plain());
        match is_in_arguments {
            true => _ = server.arg("--stdio").arg(format!("--clientProcessId={}", parent.id())),
            false => initialize["processId"] = parent.id().into(),
        }
        let (mut client, _) = Client::start(server, initialize);
        assert!(client.request("nir/passes", json!({})).is_array());
        parent.wait().unwrap();
        assert_eq!(client.exit_status().code(), Some(1));
    }
}

#[test]
fn a_dump_that_the_user_saved_outlasts_the_server() {
    let mut editor = Editor::new(LOG);
    let [saved, untouched] = [1, 2].map(|number| {
        let mut params = editor.document();
        params["number"] = number.into();
        let uri = editor.client.request("nir/extractDump", params)["uri"].take();
        tower_lsp::lsp_types::Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap()
    });
    std::fs::write(&saved, "my work").unwrap();
    let beside = saved.with_file_name("saved-as.nir");
    std::fs::write(&beside, "more work").unwrap();
    editor.client.request("shutdown", Value::Null);
    editor.client.notify("exit", Value::Null);
    editor.client.exit_status();
    let texts = [saved, beside, untouched].map(|path| std::fs::read_to_string(path).ok());
    assert_eq!(texts, [Some("my work".into()), Some("more work".into()), None]);
}

#[test]
fn a_preview_that_the_user_saved_is_not_overwritten() {
    let mut editor = Editor::new(LOG);
    editor.run("fsqrt", "Open TGSI side by side");
    let saved = editor.shown_file();
    std::fs::write(&saved, "my work").unwrap();
    editor.replace("%3 = fmul", "%3 = fmax");
    assert_holds(editor.message(), &["no longer follows"]);
    editor.run("fsqrt", "Open TGSI side by side");
    assert_holds(std::fs::read_to_string(editor.shown_file()).unwrap(), &["MAX"]);
    assert_eq!(std::fs::read_to_string(saved).unwrap(), "my work");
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
    let unused: Vec<_> = list(announced).filter(|name| !offered.contains(name)).collect();
    // A client with action literals gets fixes as edits. The others are offered by a preview.
    assert_eq!(
        unused,
        [
            "nir.changePreview",
            "nir.changeInput",
            "nir.useCounterexample",
            "nir.lowerToRegisters",
            "nir.applyFix",
            "nir.goTo"
        ]
    );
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
