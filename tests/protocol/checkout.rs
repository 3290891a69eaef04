//! `mesa.source`, with a small checkout of our own. It needs Python.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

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

/// The checkout and its folder of NIR, unless there is no Python to read it.
fn checkout_with(intrinsics: &str) -> Option<(TempDir, PathBuf)> {
    if Command::new("python3").arg("-V").output().is_err() {
        eprintln!("python3 is missing");
        return None;
    }
    let checkout = tempfile::tempdir().unwrap();
    let nir = checkout.path().join("src/compiler/nir");
    fs::create_dir_all(&nir).unwrap();
    fs::write(nir.join("nir_opcodes.py"), "opcodes = {}").unwrap();
    fs::write(nir.join("nir_intrinsics.py"), intrinsics).unwrap();
    Some((checkout, nir))
}

fn editor_with(checkout: &Path) -> Editor {
    let mut initialize = plain();
    initialize["initializationOptions"] = json!({"settings": {"mesa": {"source": checkout}}});
    Editor::with(initialize, DUMP)
}

#[test]
fn names_lead_into_the_checkout() {
    let Some((checkout, nir)) = checkout_with(INTRINSICS) else { return };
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

#[test]
fn a_drivers_complaint_stays_with_the_instruction_and_names_what_lowers_it() {
    let mut editor =
        Editor::with(plain(), include_str!("../fixtures/pasted/backend-error-lines.nir"));
    let parts =
        ["Unimplemented NIR instr bit size", "nir_lower_int64", "nir_lower_bitfield_reverse64"];
    assert_holds(editor.hover("bitfield_reverse"), &parts);
    assert_holds(
        editor.hover("fsin"),
        &["Unsupported alu instruction", "lower_sincos", "nir_lower_bit_size"],
    );
    assert_holds(
        editor.hover("load_subgroup_invocation"),
        &["Unknown intrinsic", "knows of no option"],
    );
}

const RULES: &str = "\
import nir_algebraic
a = 'a'
rules = [(('imul', a, 3), ('iadd', ('ishl', a, 1), a), '!options->lower_bitops')]
for op in ['ior', 'ixor']:
    rules += [((op, 'a(is_not_const)', '#b(is_odd)'), ('inot', a))]
rules += [(('ineg', a), ('ineg', ('ineg', ('ineg', a))))]
nir_algebraic.AlgebraicPass('nir_opt_algebraic', rules)
";

const ARITHMETIC: &str = "shader: MESA_SHADER_COMPUTE\nimpl main {\n    block b0:\n    32 %0 = @load_local_invocation_index\n\
    32 %1 = load_const (0x00000003)\n32 %2 = imul %0, %1\n32 %3 = ixor %2, %1\n\
    @store_shared (%3, %0) (base=0, wrmask=x, align_mul=4, align_offset=0)\n}\n";

#[test]
fn the_checkouts_own_rules_are_applied_and_named() {
    let Some((checkout, nir)) = checkout_with("INTR_OPCODES = {}") else { return };
    fs::write(nir.join("nir_opt_algebraic.py"), RULES).unwrap();
    let run = |text: &str, words: &[&str]| {
        let file = checkout.path().join("input.nir");
        fs::write(&file, text).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
        command
            .args(words)
            .arg(file)
            .arg(format!("--set=mesa.source={}", checkout.path().display()));
        let done = command.output().unwrap();
        String::from_utf8([done.stdout, done.stderr].concat()).unwrap()
    };
    let after = run(ARITHMETIC, &["opt", "--pass", "nir_opt_algebraic"]);
    assert_holds(&after, &["= ishl %0", "= inot", "your checkout's rules"]);
    assert_holds(
        run(ARITHMETIC, &["opt", "--pass", "nir_opt_algebraic=lower_bitops:true"]),
        &["= imul"],
    );
    assert_holds(
        run(ARITHMETIC, &["opt", "--pass", "nir_opt_algebraic_late"]),
        &["has no nir_opt_algebraic_late"],
    );
    let endless = ARITHMETIC.replace("ixor %2, %1", "ineg %2");
    assert_holds(run(&endless, &["opt", "--pass", "nir_opt_algebraic"]), &["= ineg"]);

    let named = [
        "line 6 matches nir_opt_algebraic.py:3: (('imul'",
        "line 7 matches nir_opt_algebraic.py:5: (('ixor'",
    ];
    assert_holds(run(&format!("{ARITHMETIC}nir_opt_algebraic\n{after}"), &["diff"]), &named);
    let mut initialize = plain();
    initialize["initializationOptions"] =
        json!({"settings": {"mesa": {"source": checkout.path()}}});
    assert_holds(
        Editor::with(initialize, ARITHMETIC).hover("imul"),
        &["nir_opt_algebraic.py:3", "lower_bitops"],
    );
}
