//! Reports on a log: what they cover, their first lines, their links, and the tree.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::editor::*;
use crate::second_step::act;

pub(crate) fn first_line(preview: &Value) -> &str {
    assert_eq!(preview["problem"], Value::Null);
    preview["text"].as_str().unwrap().lines().next().unwrap()
}

/// The text of each link, with its target.
pub(crate) fn links(preview: &Value) -> Vec<(String, &Value)> {
    let lines = preview["text"].as_str().unwrap().lines().collect_vec();
    let text = |range: &Value| {
        let number = |end, key| range[end][key].as_u64().unwrap() as usize;
        let line = lines[number("start", "line")].encode_utf16().collect_vec();
        String::from_utf16(&line[number("start", "character")..number("end", "character")]).unwrap()
    };
    list(&preview["links"]).map(|link| (text(&link["range"]), &link["target"])).collect()
}

/// The text of each link, and of the line that it leads to.
fn followed(editor: &Editor, preview: &Value) -> Vec<String> {
    let follow = |(text, target): (String, &Value)| {
        assert_eq!(target["textDocument"]["uri"], editor.uri.as_str());
        let line = editor.text.lines().nth(target["position"]["line"].as_u64().unwrap() as usize);
        format!("{text} → {}", line.unwrap().split_whitespace().join(" "))
    };
    links(preview).into_iter().map(follow).collect()
}

fn verdicts(rows: &Value) -> Vec<&str> {
    list(rows).map(|row| row["verdict"].as_str().unwrap_or("-")).collect()
}

fn dumps_of(editor: &mut Editor, shader: u64) -> Value {
    editor
        .client
        .request("nir/shaderDumps", json!({"textDocument": {"uri": editor.uri}, "shader": shader}))
}

#[test]
fn a_report_says_what_it_is_about_and_links_its_places() {
    let mut editor = Editor::with(extension(), LOG);
    let cases = [
        (
            ("diff", "%23 = fadd"),
            "Diff of nir_opt_algebraic (dump 4, line 85) against nir_opt_dce (dump 3, line 63)",
            "dump 4, after nir_opt_algebraic",
            &["dump 3, line 63 → shader:", "dump 4, line 85 → shader:", "-7", "+9"][..],
        ),
        (
            ("history", "%4 = fsqrt"),
            "History of %4 in nir_lower_io (dump 1, line 3)",
            "%4 in dump 1, after nir_lower_io",
            &["%4 = fsqrt", "dump 3, line 63 → shader:"],
        ),
        (
            ("stats", "%13 = fmul"),
            "Statistics of nir_opt_dce (dump 3, line 63)",
            "dump 3, after nir_opt_dce",
            &["1 nir_lower_io → shader:", "4 nir_opt_algebraic → shader:"],
        ),
        (
            ("bisect", "%4 = imul"),
            "Bisect of all of sample.log (2 shaders)",
            "all of sample.log",
            &["dump 4, line 85 → shader:", "%13 = fmul", "%23 = fadd", "shader 1 → shader:"],
        ),
    ];
    for ((kind, at), heading, subject, places) in cases {
        let preview = editor.preview(at, json!({"kind": kind}));
        assert_eq!((first_line(&preview), &preview["subject"]), (heading, &json!(subject)));
        let followed = followed(&editor, &preview).join("\n");
        assert_holds(&followed, places);
        let named = preview["text"].as_str().unwrap().matches("line ").count();
        assert_eq!(followed.matches("line ").count(), named, "{kind}");
    }
}

#[test]
fn a_link_moves_the_cursor() {
    let mut editor = Editor::with(extension(), LOG);
    let preview = editor.preview("%4 = fsqrt", json!({"kind": "history"}));
    let target =
        links(&preview).into_iter().find(|(text, _)| text.parse::<u32>().is_ok()).unwrap().1;
    editor
        .client
        .begin("workspace/executeCommand", json!({"command": "nir.goTo", "arguments": [target]}));
    let shown = editor.client.serve("window/showDocument", |_| json!({"success": true}));
    assert_eq!(shown["uri"], editor.uri.as_str());
    assert_eq!(shown["selection"]["start"]["line"], editor.line_of("%4 = fsqrt"));
}

#[test]
fn a_plain_client_follows_a_link_as_a_definition() {
    let mut editor = Editor::new(LOG);
    editor.run("%23 = fadd", "Show what this pass changed");
    let report = tower_lsp::lsp_types::Url::from_file_path(editor.shown_file()).unwrap();
    for (character, to) in [(30, "nir_opt_algebraic\n$0shader"), (70, "nir_opt_dce\n$0shader")] {
        let at = json!({"textDocument": {"uri": report}, "position": {"line": 0, "character": character}});
        let found = editor.client.request("textDocument/definition", at);
        assert_eq!(
            (&found[0]["uri"], lines(&found)),
            (&json!(editor.uri), vec![editor.line_of(to)])
        );
    }
}

#[test]
fn the_tree_has_sizes_and_the_verdicts_of_the_shaders_that_were_bisected() {
    let compute = &LOG[LOG.find("nir_opt_cse").unwrap()..LOG.find("nir_opt_dce").unwrap()];
    let mut editor = Editor::with(extension(), &[LOG, compute].concat());
    let shaders = editor.client.request("nir/shaders", editor.document());
    assert_eq!(strings(list(&shaders), "label"), ["1. FRAGMENT tint", "2. COMPUTE count"]);
    assert_eq!(verdicts(&shaders), ["-", "-"]);
    let dumps = dumps_of(&mut editor, 1);
    let rows =
        list(&dumps).map(|row| format!("{} {} {}", row["label"], row["change"], row["hasDiff"]));
    let expected = [
        r#""1. nir_lower_io" null false"#,
        r#""3. nir_opt_dce" -1 true"#,
        r#""4. nir_opt_algebraic" 0 true"#,
    ];
    assert_eq!(rows.take(3).collect_vec(), expected);
    assert_eq!(dumps[1]["place"]["position"]["line"], editor.line_of("nir_opt_dce\n$0shader"));

    let one = editor.preview("fsqrt", json!({"kind": "bisect", "shader": 2}));
    assert_eq!(first_line(&one), "Bisect of shader 2 of sample.log (COMPUTE count)");
    assert_eq!(editor.client.notification("nir/logChanged")["uri"], editor.uri.as_str());
    assert_eq!(verdicts(&editor.client.request("nir/shaders", editor.document())), ["-", "proved"]);

    editor.preview("imul", json!({"kind": "bisect"}));
    let shaders = editor.client.request("nir/shaders", editor.document());
    assert_eq!(verdicts(&shaders), ["differs", "proved"]);
    assert_eq!(verdicts(&dumps_of(&mut editor, 1))[..3], ["-", "proved", "differs"]);
}

#[test]
fn an_edit_takes_the_verdicts_away() {
    let mut editor = Editor::with(extension(), LOG);
    let id = editor.preview("imul", json!({"kind": "bisect"}))["id"].take();
    editor.client.notify("nir/closePreview", json!({"id": id}));
    editor.replace("%23 = fadd", "%23 = fmul");
    assert_eq!(verdicts(&editor.client.request("nir/shaders", editor.document())), ["-", "-"]);
}

#[test]
fn before_and_after_need_no_numbers() {
    let message = "nir: fuse\n\nBefore:\n\n    32 %2 = fmul %0, %1\n    32 %3 = fadd %2, %1\n\n\
        After:\n\n    32 %2 = ffma %0, %1, %1\n\nAnd elsewhere:\n\n    32 %2 = ineg %0\n";
    let mut editor = Editor::with(extension(), message);
    for at in ["fmul", "ffma"] {
        editor.action(at, "Show what this pass changed");
        let diff = editor.preview(at, json!({"kind": "diff"}));
        assert_eq!(first_line(&diff), "Diff of dump 2, line 10 against dump 1, line 5");
    }
}

fn with_progress(text: &str) -> Editor {
    let mut initialize = extension();
    initialize["capabilities"]["window"]["workDoneProgress"] = true.into();
    Editor::with(initialize, text)
}

/// Starts to bisect, and gives the request's id and the token of its progress.
fn begin_bisect(editor: &mut Editor) -> (u64, Value) {
    let mut params = editor.at("fsqrt");
    params["view"] = json!({"kind": "bisect"});
    let id = editor.client.begin("nir/openPreview", params);
    let token =
        editor.client.serve("window/workDoneProgress/create", |_| Value::Null)["token"].take();
    let begin = progress(editor, &token, "begin");
    assert_eq!([&begin["title"], &begin["cancellable"]], [&json!("Bisect"), &json!(true)]);
    (id, token)
}

fn progress(editor: &mut Editor, token: &Value, kind: &str) -> Value {
    let is_it =
        |it: &Value| it["params"]["token"] == *token && it["params"]["value"]["kind"] == kind;
    editor.client.receive(is_it)["params"]["value"].take()
}

#[test]
fn bisect_shows_its_progress_to_the_end() {
    let mut editor = with_progress(LOG);
    let (id, token) = begin_bisect(&mut editor);
    progress(&mut editor, &token, "end");
    assert_holds(&editor.client.response(id)["result"]["text"], &["nir_opt_algebraic"]);
}

#[test]
fn a_cancelled_bisect_has_no_verdict() {
    // Each step needs runs, since the two sums are the same only in value.
    let dump = &LOG[LOG.find("nir_opt_cse").unwrap()..LOG.find("nir_opt_dce").unwrap()];
    let other = dump.replace("= imul", "= umul24");
    let mut editor = with_progress(&(LOG.to_owned() + &[&other, dump].concat().repeat(1000)));
    for by_request in [false, true] {
        let (id, token) = begin_bisect(&mut editor);
        let share = progress(&mut editor, &token, "report");
        assert_holds(&share["message"], &[" of 2003 steps"]);
        assert!(share["percentage"].as_u64().unwrap() < 100);
        if by_request {
            editor.client.notify("$/cancelRequest", json!({"id": id}));
            assert_eq!(editor.client.response(id)["error"]["code"], -32800);
        } else {
            editor.client.notify("window/workDoneProgress/cancel", json!({"token": token}));
            assert_holds(&editor.client.response(id)["result"]["problem"], &["cancelled"]);
        }
        progress(&mut editor, &token, "end");
        assert_eq!(verdicts(&editor.client.request("nir/shaders", editor.document())), ["-", "-"]);
    }
}

#[test]
fn a_culprit_leads_to_its_diff_and_to_the_lanes_of_its_wrong_value() {
    let mut editor = Editor::with(extension(), LOG);
    let report = editor.preview("%4 = imul", json!({"kind": "bisect"}));
    for (title, parts) in [
        ("Diff", ["Diff of nir_opt_algebraic (dump 4", "%23 = fadd"]),
        ("Lanes of the wrong value", ["%23 in dump 4", "bisect's counterexample"]),
        ("Reduce", ["Reduced from nir_opt_algebraic", "fadd"]),
    ] {
        act(&mut editor, &report, title);
        let shown = editor.client.notification("nir/showPreview");
        assert_holds(format!("{} {}", shown["text"], shown["summary"]), &parts);
    }
}

#[test]
fn lanes_shows_an_input_that_all_have_alike_once() {
    let mut editor = Editor::with(extension(), LOG);
    let lanes = editor.preview("%13 = fmul", json!({"kind": "lanes", "inputs": ["VAR0=1,2,3,4"]}));
    let text = lanes["text"].as_str().unwrap();
    let rows = text.lines().filter(|line| line.contains("VARYING_SLOT_VAR0")).collect_vec();
    assert_eq!(rows, ["  VARYING_SLOT_VAR0 = 1.0, 2.0, 3.0, 4.0"]);
}
