//! What follows a feature's first use: a new name for the file, a new server, the same view again.

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::editor::{Editor, LOG, assert_holds, extension, list, strings};

fn choose(editor: &mut Editor, overrides: Value) {
    let params = json!({"textDocument": {"uri": editor.uri}, "overrides": overrides});
    editor.client.request("nir/setOverrides", params);
}

fn target(editor: &mut Editor) -> Value {
    editor.client.request("nir/target", editor.at("%13 = fmul"))["label"].take()
}

/// A file on disk, with a chosen chip and its TGSI open.
fn at_work() -> (Editor, Value) {
    let mut editor = Editor::with(extension(), LOG);
    editor.write_to_disk();
    choose(&mut editor, json!({"amd.gfx": "gfx9"}));
    let preview = editor.preview("%13 = fmul", json!({"kind": "tgsi"}));
    (editor, preview)
}

/// Gives the old name.
fn take_name(editor: &mut Editor, name: &str) -> Url {
    let new = Url::from_file_path(editor.folder.path().join(name)).unwrap();
    let old = std::mem::replace(&mut editor.uri, new);
    editor.write_to_disk();
    old
}

#[track_caller]
fn assert_goes_on(editor: &mut Editor, preview: &Value) {
    editor.replace("%13 = fmul", "%13 = fmax");
    let changed = editor.changed_preview();
    assert_eq!((&changed["id"], &changed["stale"]), (&preview["id"], &json!(false)));
    assert_eq!(changed["source"]["uri"], editor.uri.as_str());
    assert_holds(&changed["text"], &["MAX"]);
    editor.replace("%13 = fmax", "%13 = fmul");
    assert_holds(target(editor), &["gfx9"]);
}

pub(crate) fn act(editor: &mut Editor, preview: &Value, title: &str) -> u64 {
    let action = list(&preview["actions"]).find(|action| action["title"] == title);
    editor.client.begin("workspace/executeCommand", action.expect(title).clone())
}

#[test]
fn save_as_takes_previews_and_choices_along_whichever_comes_first() {
    for closes_first in [true, false] {
        let (mut editor, preview) = at_work();
        let old = json!({"textDocument": {"uri": take_name(&mut editor, "copy.log")}});
        if closes_first {
            editor.client.notify("textDocument/didClose", old.clone());
        }
        editor.open();
        editor.client.notify("textDocument/didSave", editor.document());
        editor.client.notify("textDocument/didClose", old);
        assert_goes_on(&mut editor, &preview);
    }
}

#[test]
fn a_rename_takes_them_along_whether_or_not_it_is_announced() {
    for is_announced in [true, false] {
        let (mut editor, preview) = at_work();
        let old = take_name(&mut editor, "renamed.log");
        std::fs::remove_file(old.to_file_path().unwrap()).unwrap();
        if is_announced {
            let files = json!({"files": [{"oldUri": old, "newUri": editor.uri}]});
            editor.client.notify("workspace/didRenameFiles", files);
            editor.text += "\n";
        }
        editor.client.notify("textDocument/didClose", json!({"textDocument": {"uri": old}}));
        editor.open();
        assert_goes_on(&mut editor, &preview);
    }
}

#[test]
fn opening_a_copy_takes_nothing_along() {
    let (mut editor, preview) = at_work();
    let original = take_name(&mut editor, "copy.log");
    editor.open();
    assert_holds(target(&mut editor), &["gfx10.3"]);
    editor.uri = original;
    assert_goes_on(&mut editor, &preview);
}

#[test]
fn a_new_server_knows_the_choices_and_restores_a_preview_before_its_source_opens() {
    let (mut editor, _) = at_work();
    editor.replace("shader: MESA", "Two more\nlines\nshader: MESA");
    let last = editor.changed_preview();
    editor.restart(extension());
    let request =
        json!({"textDocument": last["source"], "position": last["position"], "view": last["view"]});
    let restored = editor.client.request("nir/restorePreview", request);
    assert_holds(&restored["problem"], &["source is closed"]);
    editor.open();
    assert_eq!(editor.changed_preview()["subject"], last["subject"]);
    assert_goes_on(&mut editor, &restored);

    choose(&mut editor, json!({"amd.gfx": null}));
    editor.restart(extension());
    editor.open();
    assert_holds(target(&mut editor), &["gfx10.3"]);
}

#[test]
fn stored_choices_that_cannot_be_read_are_left_as_they_are() {
    let (mut editor, _) = at_work();
    let is_store = |entry: &walkdir::DirEntry| entry.file_name() == "choices.toml";
    let store = walkdir::WalkDir::new(&editor.folder).into_iter().flatten().find(is_store).unwrap();
    std::fs::write(store.path(), "version = 2\n").unwrap();
    choose(&mut editor, json!({"amd.gfx": "gfx11"}));
    assert_holds(editor.message(), &["choices.toml", "a later nir-lsp"]);
    assert_holds(target(&mut editor), &["gfx11"]);
    assert_eq!(std::fs::read_to_string(store.path()).unwrap(), "version = 2\n");
}

#[test]
fn choices_are_written_to_the_settings_file_which_keeps_the_rest() {
    let (mut editor, _) = at_work();
    editor.write_settings("\u{feff}# Ours\r\n[amd]\r\ngfx = 'gfx8' # the old card\r\n");
    choose(&mut editor, json!({"mesa.release": "25.0", "tgsi.native_integers": "false"}));
    let params = json!({"command": "nir.chooseTarget", "arguments": [editor.at("%13 = fmul")]});
    let id = editor.client.begin("workspace/executeCommand", params);
    editor.client.serve("nir/pick", |asked| json!(list(&asked["items"]).len() - 1));
    editor.client.response(id);
    let written = std::fs::read_to_string(editor.folder.path().join("nir-lsp.toml")).unwrap();
    assert!(written.starts_with("\u{feff}# Ours\r\n[amd]\r\ngfx = \"gfx9\" # the old card\r\n"));
    assert_holds(&written, &["[tgsi]\r\nnative_integers = false\r\n"]);
    let target = editor.client.request("nir/target", editor.at("%13 = fmul"));
    assert_holds(&target["label"], &["Mesa 25.0 ", "gfx9"]);
    assert!(list(&target["choices"]).all(|choice| choice["overridden"] == false));
}

#[test]
fn the_same_value_from_another_place_is_the_same_preview() {
    let mut editor = Editor::with(extension(), LOG);
    let first = editor.preview("%13 = $0fmul", json!({"kind": "slice"}));
    assert_holds(&first["subject"], &["%13 in dump ", ", after nir_"]);
    assert_eq!(editor.preview("%1$03 = fmul", json!({"kind": "slice"}))["id"], first["id"]);
    assert_ne!(editor.preview("%3 = fmul", json!({"kind": "slice"}))["id"], first["id"]);
}

#[test]
fn a_pass_takes_parameters_and_is_applied_from_its_preview() {
    let mut initialize = extension();
    initialize["initializationOptions"]["prompts"] = true.into();
    let mut editor = Editor::with(initialize, LOG);
    editor.run("fsqrt", "Preview pass…");
    editor.client.serve("nir/pick", |asked| {
        json!(list(&asked["items"]).position(|item| item["label"] == "nir_opt_peephole_select"))
    });
    let first = editor.client.serve("nir/prompt", |_| json!("limit:many"));
    assert_holds(&first["value"], &["limit:"]);
    let second = editor.client.serve("nir/prompt", |_| json!("limit:3"));
    assert_holds(&second["hint"], &["many"]);
    let idle = editor.client.notification("nir/showPreview");
    assert_eq!(idle["view"]["pass"], "nir_opt_peephole_select=limit:3");
    assert_eq!(idle["actions"], json!([]));

    let preview = editor.preview("fsqrt", json!({"kind": "pass", "pass": "nir_opt_dce"}));
    act(&mut editor, &preview, "Apply");
    editor.accept_edit();
    assert!(!editor.text.contains("fsqrt"));
}

#[test]
fn the_graph_is_of_the_function_at_the_cursor_and_can_be_had_as_dot() {
    let helper = "decl_function helper ()\n\nimpl helper {\n    block b0:\n    1 %0 = load_const (true)\n    \
        if %0 {\n        block b1:\n    } else {\n        block b2:\n    }\n    block b3:\n    block b4:\n}\n";
    let main =
        "decl_function main () (entrypoint)\n\nimpl main {\n    block b0:\n    block b1:\n}\n";
    let text = format!("shader: MESA_SHADER_COMPUTE\n{main}\n{helper}");
    let mut editor = Editor::with(extension(), &text);
    assert_eq!(editor.preview("shader:", json!({"kind": "cfg"}))["subject"], "main");
    let graph = editor.preview("if %0", json!({"kind": "cfg"}));
    assert_eq!(graph["subject"], "helper");
    act(&mut editor, &graph, "Show as DOT");
    assert_holds(&editor.client.notification("nir/showPreview")["text"], &["digraph", "b0 -> b2"]);
}

#[test]
fn an_intrinsic_completes_without_its_at_sign() {
    let mut editor = Editor::new(LOG);
    editor.replace("fsqrt %1", "load_subg\n    store_ss");
    for (typed, wanted) in [("load_subg$0", "@load_subgroup_id"), ("store_ss$0", "@store_ssbo")] {
        let labels = strings(list(&editor.ask("completion", typed)["items"]), "label");
        assert!(labels.contains(&wanted.to_owned()), "{labels:?}");
    }
}

const COUNTING: &str = "shader: MESA_SHADER_COMPUTE
decl_function main () (entrypoint)

impl main {
    block b0:
    32 %0 = load_const (0x00000000)
    32 %1 = load_const (0x00000001)
    32 %2 = @load_ubo (%0, %0) (access=none, align_mul=4, align_offset=0, range_base=0, range=4)
    loop {
        block b1:
        32 %3 = phi b0: %0, b4: %5
        1 %4 = uge %3, %2
        if %4 {
            block b2:
            break
        } else {
            block b3:
        }
        block b4:
        32 %5 = iadd %3, %1
    }
    block b5:
    block b6:
}
";

#[test]
fn lanes_takes_other_inputs_and_reaches_every_execution() {
    let mut initialize = extension();
    initialize["initializationOptions"]["prompts"] = true.into();
    let mut editor = Editor::with(initialize, COUNTING);
    let first = editor.preview("%5 = iadd", json!({"kind": "lanes", "inputs": ["ubo0=2"]}));
    assert_holds(&first["text"], &["%5 in each lane", "execution 2 of 2", "ubo0 = 2"]);
    act(&mut editor, &first, "Change an input…");
    editor.client.serve("nir/pick", |_| json!(0));
    assert_eq!(editor.client.serve("nir/prompt", |_| json!("ubo0=40"))["value"], "ubo0=2");
    let longer = editor.client.notification("nir/showPreview");
    assert_eq!(longer["id"], first["id"]);
    act(&mut editor, &longer, "Later executions");
    let last = editor.changed_preview();
    assert_holds(&last["text"], &["execution 33 of 40", "execution 40 of 40"]);
    assert!(!strings(list(&last["actions"]), "title").contains(&"Later executions".to_owned()));
}

#[test]
fn a_plain_client_changes_an_input_from_the_menu_of_the_source() {
    let mut editor = Editor::new(COUNTING);
    editor.run("%2 = ", "Show this value per lane");
    let file = editor.shown_file();
    editor.run("%2 = ", "Lanes of %2: Change an input…");
    editor.client.serve("window/showMessageRequest", |_| json!({"title": "ubo0"}));
    editor.client.serve("window/showMessageRequest", |_| json!({"title": "1"}));
    assert_eq!(editor.shown_file(), file);
    assert_holds(std::fs::read_to_string(file).unwrap(), &["ubo0 = 1\n"]);
}

#[test]
fn lanes_shows_the_counterexample_on_which_a_pass_goes_wrong() {
    let dump = |limit: &str| {
        let body = format!(
            "32 %3 = load_const ({limit})\n    1 %4 = ult %2, %3\n    32 %5 = b2i32 %4\n    \
             @store_ssbo (%5, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)\n    block b1:\n}}\n"
        );
        format!("{}{body}", &COUNTING[..COUNTING.find("loop").unwrap()])
    };
    let log = format!("nir_opt_dce\n{}nir_opt_cse\n{}", dump("0x00012345"), dump("0x00012346"));
    let mut editor = Editor::with(extension(), &log);
    let seeded = editor.preview("%2 = ", json!({"kind": "lanes"}));
    act(&mut editor, &seeded, "Use bisect's counterexample");
    let shown = editor.client.notification("nir/showPreview");
    assert_holds(&shown["summary"], &["bisect's counterexample"]);
    let text = shown["text"].as_str().unwrap();
    assert!(text.contains("ubo0 = 74565") || text.contains("ubo0 = 0x00012345"), "{text}");
}

#[test]
fn another_vendors_log_names_its_driver_until_a_chip_is_chosen() {
    let mut editor = Editor::with(extension(), &LOG.replace("nir_opt_algebraic", "tu_lower_io"));
    assert!(target(&mut editor).as_str().unwrap().ends_with(" · ir3"));
    choose(&mut editor, json!({"amd.gfx": "gfx9"}));
    assert_holds(target(&mut editor), &["gfx9"]);
}
