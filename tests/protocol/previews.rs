//! Previews, as files and as messages.

use std::fs::read_to_string;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::editor::*;

const OPEN: &str = "Open TGSI side by side";

/// Nothing announces a rewritten file.
fn wait_for(path: &Path, part: &str) -> String {
    let reads = (0..6000).map(|_| {
        std::thread::sleep(Duration::from_millis(10));
        read_to_string(path).unwrap()
    });
    reads.into_iter().find(|text| text.contains(part)).expect(part)
}

fn mapped_line(preview: &Value, source_line: u64) -> &str {
    let pair = list(&preview["lineMap"]).find(|pair| pair[0] == source_line).unwrap();
    preview["text"].as_str().unwrap().lines().nth(pair[1].as_u64().unwrap() as usize).unwrap()
}

#[test]
fn a_plain_client_gets_a_private_file_that_follows_edits() {
    let mut editor = Editor::new(LOG);
    editor.run("%3 = fmul", OPEN);
    let path = editor.shown_file();
    assert_holds(read_to_string(&path).unwrap(), &["FRAG\n", "IMM[0]", "softpipe"]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(path.parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    }
    let counterpart = editor.ask("implementation", "%3 = fmul");
    let line = lines(&counterpart)[0] as usize;
    assert_holds(read_to_string(&path).unwrap().lines().nth(line).unwrap(), &["MUL"]);

    editor.replace("%3 = fmul", "%3 = fmax");
    wait_for(&path, "MAX");
    editor.replace("fmax %1", "fmax %77");
    assert_holds(wait_for(&path, "Stale"), &["MAX", "%77"]);

    editor.client.request("shutdown", Value::Null);
    editor.client.notify("exit", Value::Null);
    editor.client.exit_status();
    assert!(!path.parent().unwrap().exists());
}

#[test]
fn a_client_that_never_rereads_gets_a_new_file_for_new_text() {
    let mut editor = Editor::with(without("/window"), LOG);
    let open = |editor: &mut Editor| {
        editor.run("name: tint", OPEN);
        editor.shown_file()
    };
    let first = open(&mut editor);
    assert_eq!(open(&mut editor), first);
    editor.replace("%3 = fmul", "%3 = fmax");
    assert_ne!(open(&mut editor), first);
}

#[test]
fn an_extension_gets_text_line_map_and_staleness() {
    let mut editor = Editor::with(extension(), LOG);
    editor.run("%13 = fmul", OPEN);
    let first = editor.client.notification("nir/showPreview");
    assert_holds(mapped_line(&first, editor.line_of("%13 = fmul")), &["MUL"]);
    assert_holds(&first["summary"], &["softpipe", "instructions"]);
    assert_eq!(editor.preview("%15 = mov", json!({"kind": "tgsi"}))["id"], first["id"]);

    let first_dump = editor.find("nir_lower_io")..editor.find("nir_opt_cse");
    editor.splice(first_dump, "");
    editor.replace("%13 = fmul", "%13 = fmin");
    let changed = editor.changed_preview();
    assert_holds(mapped_line(&changed, editor.line_of("%13 = fmin")), &["MIN"]);

    editor.replace("fmin %11,", "fmin (");
    let stale = editor.changed_preview();
    assert_eq!([&stale["stale"], &stale["text"]], [&json!(true), &changed["text"]]);
    assert_eq!(stale["lineMap"], json!([]));
}

#[test]
fn optimizing_is_a_toggle() {
    let mut editor = Editor::with(extension(), LOG);
    let id = editor.preview("%3 = fmul", json!({"kind": "tgsi"}))["id"].take();
    let view = json!({"kind": "tgsi", "optimize": true});
    let optimized = editor.client.request("nir/changePreview", json!({"id": id, "view": view}));
    assert_eq!(optimized["id"], id);
    assert_holds(&optimized["summary"], &["optimized"]);

    editor.client.notify("nir/closePreview", json!({"id": id}));
    let again = editor.client.begin("nir/changePreview", json!({"id": id, "view": view}));
    assert_eq!(editor.client.response(again)["error"]["code"], -32803);
}

#[test]
fn what_tgsi_cannot_express_is_explained_at_its_instruction() {
    let text = LOG.replace("@load_local_invocation_id", "@load_ray_launch_id");
    let mut editor = Editor::with(extension(), &text);
    assert_eq!(editor.errors().first(), None);
    let preview = editor.preview("name: count", json!({"kind": "tgsi"}));
    assert_eq!(preview["stale"], false);
    assert_holds(&preview["text"], &["load_ray_launch_id"]);
    assert_eq!(lines(&editor.errors().into()), [editor.line_of("@load_ray_launch_id")]);
}

#[test]
fn an_instruction_that_an_excerpt_cuts_short_is_refused() {
    let mut editor = Editor::with(extension(), &LOG.replace("fsqrt %1", "fsqrt\n    ..."));
    let preview = editor.preview("fsqrt", json!({"kind": "tgsi"}));
    assert_holds(&preview["problem"], &[&format!("line {}: ", editor.line_of("fsqrt") + 1)]);
}

#[test]
fn the_pipeline_follows_the_settings_file() {
    let mut editor = Editor::with(extension(), LOG);
    let unset = editor.preview("fsqrt", json!({"kind": "pipeline"}));
    assert_holds(&unset["problem"], &["[pipeline]"]);
    editor.write_settings("[pipeline]\npasses = ['nir_copy_prop', 'nir_opt_dce']\n");
    let preview = editor.changed_preview();
    assert_holds(&preview["original"], &["fsqrt", "mov"]);
    assert_holds(&preview["text"], &["@store_deref (%6, %3)"]);
    assert_holds(&preview["summary"], &["−2 instructions"]);
}

#[test]
fn a_partial_pass_says_so() {
    let mut editor = Editor::with(extension(), LOG);
    let preview =
        editor.preview("fsqrt", json!({"kind": "pass", "pass": "nir_opt_load_store_vectorize"}));
    assert_holds(&preview["summary"], &["no progress", "merges only load_ubo_vec4"]);
}

#[test]
fn a_wrong_pass_gets_the_valid_ones() {
    let mut editor = Editor::with(extension(), LOG);
    let passes = editor.client.request("nir/passes", json!({}));
    assert!(strings(list(&passes), "name").contains(&"nir_opt_dce".to_owned()));
    let mut params = editor.at("fsqrt");
    params["view"] = json!({"kind": "pass", "pass": "nir_opt_dec"});
    let id = editor.client.begin("nir/openPreview", params);
    assert_holds(&editor.client.response(id)["error"]["message"], &["nir_opt_dce"]);
}

#[test]
fn a_preview_says_that_its_source_is_closed_and_follows_it_again() {
    let mut editor = Editor::with(extension(), LOG);
    let id = editor.preview("%13 = fmul", json!({"kind": "tgsi"}))["id"].take();
    editor.client.notify("textDocument/didClose", editor.document());
    let closed = editor.changed_preview();
    assert_eq!((&closed["id"], &closed["stale"]), (&id, &json!(true)));
    assert_holds(&closed["problem"], &["source is closed"]);

    editor.text = editor.text.replace("%13 = fmul", "%13 = fmax");
    editor.open();
    let reopened = editor.changed_preview();
    assert_eq!((&reopened["id"], &reopened["stale"]), (&id, &json!(false)));
    assert_holds(&reopened["text"], &["MAX"]);
}

#[test]
fn tgsi_has_a_live_translation_and_the_debuggers_views() {
    let mut editor = Editor::with(extension(), &LOG[LOG.find("FRAG\n").unwrap()..]);
    assert_holds(editor.hints_at("ADD TEMP").join(" "), &["div"]);
    editor.run("ADD TEMP", "Open NIR side by side");
    let first = editor.client.notification("nir/showPreview");
    assert_eq!(first["languageId"], "mesa-nir");
    let line = editor.line_of("ADD TEMP");
    let mut mapped = list(&first["lineMap"]).filter(|pair| pair[0] == line);
    let text = first["text"].as_str().unwrap();
    let last = text.lines().nth(mapped.next_back().unwrap()[1].as_u64().unwrap() as usize);
    assert_holds(last.unwrap(), &["fadd"]);
    editor.replace("ADD TEMP", "MAX TEMP");
    assert_holds(&editor.changed_preview()["text"], &["fmax"]);
    for (kind, part) in
        [("slice", "fmax"), ("lanes", "lanes 0-63: 2.0"), ("cfg", "<svg"), ("tgsi", "MAX")]
    {
        assert_holds(&editor.preview("MAX TEMP", json!({"kind": kind}))["text"], &[part]);
    }
}

#[test]
fn statistics_are_compared_with_another_open_document() {
    let mut editor = Editor::with(extension(), LOG);
    let text = LOG.replace("  1: MOV OUT[0], TEMP[0]\n", "");
    let uri = editor.uri.join("before.log").unwrap();
    let document = json!({"uri": uri, "languageId": "mesa-nir", "version": 0, "text": text});
    editor.client.notify("textDocument/didOpen", json!({"textDocument": document}));
    editor.run("%3 = fmul", "Compare statistics with before.log");
    let report = editor.client.notification("nir/showPreview");
    assert_holds(&report["text"], &["TGSI instructions HURT:", "2 -> 3 (50.00%)"]);
}

#[test]
fn a_logs_culprit_is_reduced() {
    let mut editor = Editor::with(extension(), include_str!("../../docs/samples/miscompile.log"));
    editor.run("%16 = flt", "Reduce the pass that changed the results");
    let reduced = editor.client.notification("nir/showPreview");
    assert_holds(&reduced["text"], &["nir_opt_peephole_select", "from 38 and 38 values to"]);
    assert_holds(&reduced["text"], &["phi", "bcsel", "@load_push_constant"]);
}
