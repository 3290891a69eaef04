//! Diagnostics, hints and hovers.

use serde_json::json;

use crate::editor::*;

#[test]
fn a_sound_log_has_no_error_and_dead_values_fade_unless_a_pass_printed_them() {
    assert_eq!(strings(list(&Editor::new(LOG).diagnostics()), "code"), ["needless-move"]);
    let mut editor = Editor::new(&LOG.replace("nir_lower_io\n", ""));
    let found = editor.diagnostics();
    assert!(list(&found).all(|found| found["severity"] != 1), "{found}");
    let faded = list(&found).filter(|found| found["tags"] == json!([1]));
    let faded: Vec<_> = faded.map(|found| editor.slice(&found["range"])).collect();
    assert_eq!(faded, ["32x4  %4 = fsqrt %1"]);
}

#[test]
fn each_def_shows_its_divergence() {
    let mut editor = Editor::new(LOG);
    assert_eq!(editor.hints_at("%4 = imul"), ["div"]);
    assert_eq!(editor.hints_at("%7 = iadd"), ["con"]);
    assert_eq!(editor.hints_at("@store_ssbo"), [""; 0]);
    assert_eq!(editor.hints_at("loop {"), ["4 trips"]);
}

#[test]
fn a_broken_line_costs_only_itself() {
    let mut editor = Editor::new(LOG);
    editor.replace("imul %3.x, %2 (0x4)", "imul %2, (");
    assert_eq!(lines(&editor.errors().into()), [editor.line_of("imul")]);
    assert_eq!(editor.hints_at("%7 = iadd"), ["con"]);
    assert_eq!(editor.hints_at("%8 = iadd"), ["div?"]);
    assert_holds(editor.hover("iadd %4, $0%5"), &["phi"]);
}

#[test]
fn the_hover_of_a_divergent_value_links_its_causes() {
    let mut editor = Editor::new(LOG);
    let source = format!("{}#L{}", editor.uri, editor.line_of("@load_local_invocation_id") + 1);
    assert_holds(editor.hover("$0%8 = iadd"), &["Divergent", "`%4`", &source]);
}

#[test]
fn an_intrinsic_shows_its_amd_lowering() {
    let hover = Editor::new(LOG).hover("@load_local$0_invocation_id");
    assert_holds(hover, &["load_vector_arg_amd", "gfx10.3"]);
}

#[test]
fn tgsi_in_a_log_has_its_own_features() {
    let mut editor = Editor::new(LOG);
    assert_holds(editor.hover("$0ADD TEMP"), &["ADD"]);
    let writes = editor.ask("definition", "OUT[0], $0TEMP[0]");
    assert!(lines(&writes).contains(&editor.line_of("0: ADD")), "{writes}");
    editor.replace("MOV OUT[0]", "MOV OUT[7]");
    assert_eq!(lines(&editor.errors().into()), [editor.line_of("OUT[7]")]);
}

#[test]
fn columns_are_bytes_if_the_client_offers_that() {
    let text = "32 %1 = load_const (0x1)\n32 %2 = /* é😀 */ iadd %1, %1\n";
    for (encoding, column) in [("utf-8", 30), ("utf-16", 27)] {
        let general = json!({"positionEncodings": [encoding]});
        let mut editor = Editor::with(json!({"capabilities": {"general": general}}), text);
        assert_eq!(editor.capabilities["positionEncoding"], encoding);
        let found = editor.ask("references", "$0%1 =");
        assert_eq!(found[2]["range"]["start"], json!({"line": 1, "character": column}));
    }
}

#[test]
fn names_inject_nothing() {
    let name = "[x](command:y)<img>```../../z";
    let mut editor = Editor::with(extension(), &LOG.replace("tint", name).replace("color", name));
    let hover = editor.hover("deref_var &$0[x]");
    assert_holds(&hover, &["````mesa-nir", name]);
    let outside_code: String = hover.split("````").step_by(2).collect();
    assert!(!outside_code.contains(name), "{hover}");
    let graph = editor.preview("fmul", json!({"kind": "cfg"}));
    assert!(!graph["text"].as_str().unwrap().contains("<img>"));

    let mut plain = Editor::new(&editor.text);
    plain.run("fmul", "Open TGSI side by side");
    let path = plain.shown_file();
    assert_eq!(path.ancestors().nth(2), Some(plain.folder.path()));
    assert_eq!(path.file_name().unwrap(), "tgsi-2.tgsi");
}

#[test]
fn marks_that_mesa_did_not_renew_are_no_news_between_passes() {
    let dump = include_str!("../fixtures/nested-loops-marked.nir")
        .replace("con 32      %2 ", "div 32      %2 ");
    let codes = |text: &str| strings(list(&Editor::new(text).diagnostics()), "code");
    assert!(codes(&dump).contains(&"stale-marks".to_owned()));
    assert!(!codes(&format!("nir_opt_cse\n{dump}")).contains(&"stale-marks".to_owned()));
}
