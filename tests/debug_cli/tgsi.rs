//! The commands on a file that holds only TGSI.

use serde_json::json;

use crate::Folder;

pub(crate) const PROGRAM: &str = "\
FRAG
DCL IN[0], GENERIC[0], PERSPECTIVE
DCL OUT[0], COLOR
DCL CONST[0][0..1]
DCL TEMP[0..2]
  0: MUL TEMP[0], CONST[0][0], CONST[0][1]
  1: MOV TEMP[1], IN[0].wzyx
  2: IF TEMP[1].xxxx :4
  3:   SIN TEMP[0].x, TEMP[0].yyyy
  4: ENDIF
  5: ADD TEMP[2], TEMP[0], TEMP[1]
  6: MOV OUT[0], TEMP[2]
  7: END
";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("a.tgsi", PROGRAM);
    folder
}

#[test]
fn nir_is_valid_and_mapped_by_line() {
    let folder = folder();
    let report = folder.json("nir a.tgsi", 0);
    let text = report["nir"].as_str().unwrap();
    let source =
        |part: &str| &report["lines"][text.lines().position(|line| line.contains(part)).unwrap()];
    assert_eq!([source("fmul"), source("fsin"), source("    if ")], [6, 9, 8]);
    folder.write("a.nir", text);
    folder.prints("check a.nir", 0, "");
    folder.prints("nir a.nir", 2, "holds no TGSI");
    folder.write("part.tgsi", &PROGRAM.replace("  7: END\n", ""));
    for command in ["nir", "show", "divergence", "tgsi", "cfg"] {
        folder.prints(&format!("{command} part.tgsi"), 1, "lines are missing");
    }
}

#[test]
fn the_commands_for_nir_take_it() {
    let folder = folder();
    folder.prints("show a.tgsi", 0, "3:   SIN TEMP[0].x");
    folder.prints("divergence a.tgsi", 0, "con 32x4");
    assert_eq!(folder.json("divergence a.tgsi --why 0:", 0)["divergence"], "uniform");
    let why = folder.json("divergence a.tgsi --why 5:", 0);
    assert_eq!([&why["divergence"], &why["line"]], [&json!("divergent"), &json!(11)]);
    assert_eq!(why["steps"][0]["line"], 7);
    let slice = folder.run("slice a.tgsi 3:", 0);
    assert!(slice.contains("fsin") && !slice.contains("fadd"), "{slice}");
    folder.prints("slice a.tgsi 4:", 2, "no instruction 4 that writes a register");
    folder.prints("cfg a.tgsi", 0, "digraph");
    folder.prints("run a.tgsi --input VAR0=1,2,3,4 --value 1:", 0, "lane 0: 4.0, 3.0, 2.0, 1.0");
    assert!(folder.run("tgsi --optimize a.tgsi", 0).matches(": ").count() < 8);
}
