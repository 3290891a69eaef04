//! `export`. Mesa 25.0.7 and 26.2 compile the snapshots' code, and print the fixtures from it.

use serde_json::json;

use crate::Folder;

const FUNCTIONS: &str = include_str!("../fixtures/export/functions-26.2.nir");
const LOWERED: &str = include_str!("../fixtures/export/lowered-25.0.nir");

fn folder_with(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.nir", text);
    folder
}

#[test]
fn c_builds_the_shader_as_its_release_does() {
    insta::assert_snapshot!("functions", folder_with(FUNCTIONS).run("export a.nir --as c", 0));
    insta::assert_snapshot!("lowered", folder_with(LOWERED).run("export a.nir --as c", 0));
}

#[test]
fn a_test_expects_the_text_after_its_pass() {
    let test = folder_with(LOWERED).run("export a.nir --as gtest --pass nir_opt_dce", 0);
    let (code, expected) = test.split_once("check_nir_string").unwrap();
    assert!(code.contains("TEST_F(nir_opt_dce_dump_test, shader)"), "{code}");
    assert!(code.contains("\n   nir_opt_dce(b->shader);") && code.contains("nir_load_ubo("));
    assert!(
        !expected.contains("@load_ubo") && expected.contains("%11 = @quad_swizzle_amd"),
        "{expected}"
    );
}

#[test]
fn the_pass_has_its_name_of_that_release() {
    let line = "export a.nir --as gtest --pass nir_copy_prop";
    folder_with(LOWERED).prints(line, 0, " nir_copy_prop(b->shader);");
    folder_with(FUNCTIONS).prints(line, 0, " nir_opt_copy_prop(b->shader);");
}

#[test]
fn in_a_log_the_test_runs_the_next_pass() {
    Folder::new().prints(
        "export bad.log --shader 2 --as gtest",
        0,
        " nir_opt_peephole_select(b->shader);",
    );
}

#[test]
fn what_is_not_known_is_listed_with_its_line() {
    let report = folder_with(LOWERED).json("export a.nir --as gtest --pass brw_nir_opt", 0);
    assert_eq!(report["release"], json!("25.0"));
    let lines: Vec<_> = report["text"].as_str().unwrap().lines().collect();
    let marks = report["omissions"].as_array().unwrap().iter().map(|omission| {
        let (line, what) = (omission["line"].as_u64().unwrap(), omission["what"].as_str().unwrap());
        assert_eq!(lines[line as usize - 1].trim(), format!("/* FILL IN: {what} */"));
        what
    });
    let marks = marks.collect::<Vec<_>>().join("\n");
    for part in ["options", "constant data", "`Camera`", "dimension", "arguments", "text before it"]
    {
        assert!(marks.contains(part), "no {part} in {marks}");
    }
}

#[test]
fn a_path_may_start_at_a_variable_with_no_name() {
    let folder = folder_with(&FUNCTIONS.replace("lamps", ""));
    folder.prints("export a.nir --as gtest", 0, "// &[1].depth\n");
}

#[test]
fn names_stay_text() {
    let folder = folder_with(&FUNCTIONS.replace("Lamp", "La\"mp"));
    let test = folder.run("export a.nir --as gtest", 0);
    assert!(
        test.contains(r#""shadow)\"map""#) && test.contains(r#"struct_of(b, "La\"mp", 1"#),
        "{test}"
    );
    assert!(test.contains("R\"nir0(\n"), "{test}");
    folder.prints("export a.nir --as gtest --pass exit(1);f", 2, "unknown pass");
    folder.write("a.nir", &FUNCTIONS.replace("VARYING_SLOT_VAR0", "abort"));
    folder.prints("export a.nir --as c", 1, "cannot export the location `abort`");
}

#[test]
fn what_cannot_be_expressed_is_refused_at_its_line() {
    let folder = folder_with(&LOWERED.replace("f2f32", "zorp_xyz"));
    folder.prints("export a.nir --as c", 1, "cannot export `zorp_xyz`");
    folder.write("a.nir", "32 %1 = fneg %0\n");
    folder.prints("export a.nir --as c", 1, "%0, which the text does not define");
}
