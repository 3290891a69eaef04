//! Messages as bytes: long, broken and piled up, over each kind of stream.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::client::{framed, read_message};
use crate::editor::*;

#[test]
fn a_long_message_arrives_whole_and_in_order() {
    let mut editor = Editor::new(&("a \"line\" of prosé\n".repeat(100_000) + LOG));
    editor.replace("imul %3.x", "imul %1");
    assert_eq!(editor.hints_at("%4 = imul"), ["con"]);
}

#[test]
fn a_broken_message_costs_only_itself() {
    let mut editor = Editor::new(LOG);
    let long = format!("[1 2{}]", " ".repeat(2 << 20));
    for (body, code) in [("{\"id\":", -32700), (&long, -32700), ("", -32700), ("[]", -32600)] {
        editor.client.write(&framed(body));
        let response = editor.client.receive(|message| message["error"].is_object());
        assert_eq!((&response["id"], &response["error"]["code"]), (&Value::Null, &json!(code)));
        assert_eq!(editor.hints_at("%4 = imul"), ["div"]);
    }
}

#[test]
fn half_a_surrogate_pair_keeps_the_text_in_step() {
    for padding in [0, 2 << 20] {
        let mut editor = Editor::new(LOG);
        let start = editor.find("%4 = imul");
        let (at, text) = (editor.position(start), "/*\u{fffd}*/ ");
        editor.text.insert_str(start, text);
        editor.version += 1;
        let change = json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {
            "textDocument": {"uri": editor.uri, "version": editor.version},
            "contentChanges": [{"range": {"start": at, "end": at}, "text": text}],
        }});
        let body = change.to_string().replace('\u{fffd}', r"\ud83d") + &" ".repeat(padding);
        editor.client.write(&framed(&body));
        editor.replace(text, "");
        editor.replace("imul %3.x", "imul %1");
        assert_eq!(editor.hints_at("%4 = imul"), ["con"]);
    }
}

#[test]
fn other_headers_are_passed_over() {
    let mut editor = Editor::new(LOG);
    let body = json!({"jsonrpc": "2.0", "id": 99, "method": "shutdown"}).to_string();
    let kind = "Content-Type: application/vscode-jsonrpc; charset=utf-8";
    editor.client.write(&format!("content-length:{}\r\n{kind}\r\n\r\n{body}", body.len()));
    assert_eq!(editor.client.response(99).get("result"), Some(&Value::Null));
}

/// A whole conversation, whose hovers give more than a pipe holds.
fn script() -> String {
    let document = json!({"uri": "file:///a.nir", "languageId": "mesa-nir", "version": 0, "text": "32 %1 = fneg %0"});
    let at = json!({"textDocument": document, "position": {"line": 0, "character": 4}});
    let start = [
        json!({"id": 0, "method": "initialize", "params": {"capabilities": {}}}),
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
    ];
    let hovers =
        (1..=1000).map(|id| json!({"id": id, "method": "textDocument/hover", "params": at}));
    let frame = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        framed(&message.to_string())
    };
    start.into_iter().chain(hovers).map(frame).collect()
}

fn server(input: impl Into<Stdio>) -> std::process::Child {
    Command::new(env!("CARGO_BIN_EXE_nir-lsp")).stdin(input).stdout(Stdio::piped()).spawn().unwrap()
}

fn hover_count(server: std::process::Child) -> usize {
    let output = server.wait_with_output().unwrap().stdout;
    let mut rest = output.as_slice();
    let messages = std::iter::from_fn(|| read_message(&mut rest));
    messages.filter(|message| message["result"]["contents"].is_object()).count()
}

#[test]
fn a_client_may_write_everything_before_it_reads() {
    let mut server = server(Stdio::piped());
    server.stdin.take().unwrap().write_all(script().as_bytes()).unwrap();
    assert_eq!(hover_count(server), 1000);
}

#[test]
fn the_input_may_be_a_file() {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(script().as_bytes()).unwrap();
    file.rewind().unwrap();
    assert_eq!(hover_count(server(file)), 1000);
}

/// Node gives its children sockets.
#[cfg(unix)]
#[test]
fn the_input_may_be_a_socket() {
    let (mut ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    let server = server(std::os::fd::OwnedFd::from(theirs));
    ours.write_all(script().as_bytes()).unwrap();
    drop(ours);
    assert_eq!(hover_count(server), 1000);
}

#[test]
fn the_log_names_each_message_and_holds_no_text() {
    let mut server = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(script().as_bytes()).unwrap();
    input.rewind().unwrap();
    let log = server.env("NIR_LSP_LOG", "debug").stdin(input).output().unwrap().stderr;
    let log = String::from_utf8(log).unwrap();
    assert_holds(&log, &["method=\"textDocument/hover\" id=1000", "time.busy"]);
    assert!(!log.contains("fneg"));
}
