//! `mesa.source`, with a small checkout of our own. It needs Python.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::editor::*;

const DUMP: &str = "nir_opt_mine\nshader: MESA_SHADER_COMPUTE\nimpl main {\n    block b0:\n    32 %0 = @load_mine\n}\n";

const INTRINSICS: &str = "\
from types import SimpleNamespace as Entry
open(__file__ + '.ran', 'w')
INTR_OPCODES = {}
def add(name):
    INTR_OPCODES[name] = Entry(has_dest=True, dest_components=1, src_components=[], indices=[])
# Added *this* morning.
add('load_mine')
";

fn editor_with(checkout: &Path) -> Editor {
    let mut initialize = plain();
    initialize["initializationOptions"] = json!({"settings": {"mesa": {"source": checkout}}});
    Editor::with(initialize, DUMP)
}

#[test]
fn names_lead_into_the_checkout() {
    if Command::new("python3").arg("-V").output().is_err() {
        return eprintln!("python3 is missing");
    }
    let checkout = tempfile::tempdir().unwrap();
    let nir = checkout.path().join("src/compiler/nir");
    fs::create_dir_all(&nir).unwrap();
    fs::write(nir.join("nir_opcodes.py"), "opcodes = {}").unwrap();
    fs::write(nir.join("nir_intrinsics.py"), INTRINSICS).unwrap();
    fs::write(nir.join("mine.c"), "bool nir_opt_mine(void);\nbool\nnir_opt_mine(void)\n{\n}\n")
        .unwrap();
    let mut editor = editor_with(checkout.path());
    editor.diagnostics();
    assert!(!nir.join("nir_intrinsics.py.ran").exists());

    let parts = ["nir_intrinsics.py:7", "scalar = @load_mine ()", "Added \\*this\\* morning."];
    assert_holds(editor.hover("load_mine"), &parts);
    for (name, file, line) in [("load_mine", "nir_intrinsics.py", 6), ("nir_opt_mine", "mine.c", 2)]
    {
        let found = editor.ask("definition", name);
        assert_holds(&found[0]["uri"], &[file]);
        assert_eq!(lines(&found), [line]);
    }

    fs::write(nir.join("nir_intrinsics.py"), "\nundefined_name").unwrap();
    editor.hover("load_mine");
    assert_holds(editor.message(), &["mesa.source", "NameError", "line 2"]);
}

#[test]
fn a_folder_that_is_no_checkout_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let mut editor = editor_with(folder.path());
    editor.hover("load_mine");
    assert_holds(editor.message(), &["is no Mesa checkout", "nir_opcodes.py"]);
}
