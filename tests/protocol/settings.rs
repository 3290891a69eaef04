//! Settings that change while the server runs.

use serde_json::json;

use crate::editor::*;

fn target(editor: &mut Editor) -> String {
    editor.client.request("nir/target", editor.at("imul"))["label"].as_str().unwrap().to_owned()
}

#[test]
fn each_layer_beats_the_one_below() {
    let mut initialize = extension();
    initialize["initializationOptions"]["settings"] =
        json!({"amd": {"gfx": "gfx7", "wave_size": null}});
    let mut editor = Editor::with(initialize, LOG);
    assert_eq!(target(&mut editor), "Mesa 25.0? · gfx7 · wave64 · cs");

    let settings = json!({"nir-lsp": {"amd": {"gfx": "gfx8"}, "trace": {"server": "off"}}});
    editor.client.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
    editor.client.notification("nir/targetChanged");
    assert_holds(target(&mut editor), &["gfx8"]);

    editor.write_settings("[amd]\ngfx = 'gfx9'\n");
    editor.client.notification("nir/targetChanged");
    assert_holds(target(&mut editor), &["gfx9"]);

    for (value, expected) in [(json!("gfx11"), "gfx11"), (json!(null), "gfx9")] {
        let params = json!({"textDocument": {"uri": editor.uri}, "overrides": {"amd.gfx": value}});
        editor.client.request("nir/setOverrides", params);
        assert_holds(target(&mut editor), &[expected]);
    }
}

#[test]
fn choosing_a_target_changes_the_hover_and_refreshes_hints() {
    let mut initialize = plain();
    initialize["capabilities"]["workspace"]["inlayHint"] = json!({"refreshSupport": true});
    let mut editor = Editor::with(initialize, LOG);
    let before = editor.hover("@load_local$0_invocation_id");
    let id = editor.run("imul", "Choose target…");
    editor.client.serve("window/showMessageRequest", |asked| asked["actions"][1].clone());
    editor.client.serve("window/showMessageRequest", |_| json!({"title": "gfx11"}));
    editor.client.response(id);
    editor.client.serve("workspace/inlayHint/refresh", |_| json!(null));
    assert_ne!(editor.hover("@load_local$0_invocation_id"), before);
}

#[test]
fn the_server_asks_for_the_editors_settings() {
    let mut initialize = extension();
    initialize["capabilities"]["workspace"]["configuration"] = json!(true);
    let mut editor = Editor::with(initialize, LOG);
    editor.diagnostics();
    editor.client.serve("workspace/configuration", |_| json!([{"amd": {"wave_size": 32}}]));
    editor.client.notification("nir/targetChanged");
    assert_holds(target(&mut editor), &["wave32"]);
}

#[test]
fn a_fault_in_the_settings_file_is_named_once_and_costs_only_its_key() {
    let mut editor = Editor::new(LOG);
    editor.write_settings("[amd]\ngfz = 'gfx9'\nwave_size = 32\n");
    assert_holds(editor.message(), &["nir-lsp.toml:2", "gfz", "gfx"]);
    editor.client.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert_holds(target(&mut editor), &["gfx10.3 · wave32"]);
    assert!(editor.client.inbox.iter().all(|message| message["method"] != "window/showMessage"));
}

#[test]
fn an_impossible_target_keeps_its_chip() {
    let mut editor = Editor::new(LOG);
    editor.write_settings("[amd]\nwave_size = 32\ngfx = 'gfx9'\n");
    assert_holds(editor.message(), &["nir-lsp.toml:2", "gfx9 has no wave32"]);
    assert_holds(target(&mut editor), &["gfx9 · wave64"]);
}

#[test]
fn passes_are_completed_in_the_settings_file() {
    let mut editor = Editor::new("");
    editor.uri = editor.uri.join("nir-lsp.toml").unwrap();
    editor.text = "[pipeline]\npasses = [\"nir_opt_dc\", \"nir_opt_peephole_select=lim\"]\n".into();
    editor.open();
    for (at, label) in [("nir_opt_dc$0", "nir_opt_dce"), ("=lim$0", "limit:")] {
        let items = editor.ask("completion", at)["items"].take();
        assert_eq!(items[0]["label"], label);
    }
}

#[test]
fn the_release_is_shown_and_can_be_chosen() {
    let mut editor = Editor::with(extension(), "32 %1 = fneg %0\n");
    let label = |editor: &mut Editor| {
        editor.client.request("nir/target", editor.at("fneg"))["label"].take()
    };
    assert_holds(label(&mut editor), &["Mesa 26.2? · "]);
    assert_holds(editor.hover("fneg"), &["For Mesa 26.2, assumed"]);
    let mut params = editor.document();
    params["overrides"] = json!({"mesa.release": "25.0"});
    editor.client.request("nir/setOverrides", params);
    assert_holds(label(&mut editor), &["Mesa 25.0 · "]);
    assert_holds(editor.hover("%1"), &["For Mesa 25.0, as `mesa.release` says."]);
}

#[test]
fn a_choice_outlasts_the_tab() {
    let mut editor = Editor::with(extension(), LOG);
    let params = json!({"textDocument": {"uri": editor.uri}, "overrides": {"amd.gfx": "gfx9"}});
    editor.client.request("nir/setOverrides", params);
    editor.client.notify("textDocument/didClose", editor.document());
    editor.open();
    assert_holds(target(&mut editor), &["gfx9"]);
}

#[test]
fn the_pipeline_reports_on_each_edit_with_no_preview_open() {
    let mut initialize = plain();
    initialize["initializationOptions"] =
        json!({"settings": {"pipeline": {"passes": ["nir_opt_cse"]}}});
    let mut editor = Editor::with(initialize, "32 %1 = @load_ubo (%0, %0)\n32 %2 = fneg %1\n");
    editor.replace("32 %1", "%1");
    let found = std::iter::repeat_with(|| editor.errors()).find(|found| !found.is_empty()).unwrap();
    assert_holds(&found[0]["message"], &["passes need the size"]);
}

#[test]
fn each_fault_in_an_open_settings_file_is_marked() {
    let mut editor = Editor::new("");
    editor.uri = editor.uri.join("nir-lsp.toml").unwrap();
    editor.text = "[amd]\ngfx\u{a0}= 'gfx99'\nwave = 32\n[pipeline]\npasses = ['nir_opt_dce', 'nir_opt_dse']\n[tsgi]\n".into();
    editor.open();
    let errors = editor.errors();
    let marked: Vec<_> = errors.iter().map(|error| editor.slice(&error["range"])).collect();
    assert_eq!(marked, ["'gfx99'", "wave", "'nir_opt_dse'", "tsgi"]);
}

#[test]
fn the_toggle_goes_before_the_setting_and_keeps_a_stale_text() {
    let mut initialize = extension();
    initialize["initializationOptions"]["settings"] = json!({"tgsi": {"optimize": true}});
    let mut editor = Editor::with(initialize, LOG);
    let first = editor.preview("fsqrt", json!({"kind": "tgsi"}));
    let toggled = |editor: &mut Editor, optimize| {
        let view = json!({"kind": "tgsi", "optimize": optimize});
        editor.client.request("nir/changePreview", json!({"id": first["id"], "view": view}))
    };
    let plain = toggled(&mut editor, false);
    assert_eq!((&first["optimized"], &plain["optimized"]), (&json!(true), &json!(false)));
    assert!(!plain["summary"].to_string().contains("optimized"));
    editor.replace("fsqrt %1", "fsqrt %99");
    let stale = toggled(&mut editor, true);
    assert_eq!((&stale["stale"], &stale["text"]), (&json!(true), &plain["text"]));
}

#[test]
fn the_name_of_a_pass_belongs_to_the_dump_after_it() {
    let mut editor = Editor::with(extension(), LOG);
    let preview = editor.preview("nir_opt_algebraic", json!({"kind": "tgsi"}));
    assert!(preview["lineMap"][0][0].as_u64().unwrap() > editor.line_of("nir_opt_algebraic"));
}
