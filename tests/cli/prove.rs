//! `prove`, with no solver.

use serde_json::json;

use crate::Folder;

const RULES: &str = "\
open('ran', 'w')
a = 'a'
rules = [
   (('iadd', a, 0), a),
   (('ishl', a, 32),
    a),
]
for size in (8, 16):
   rules += [(('imul', f'a@{size}', 1), a)]
if __name__ == '__main__':
   import nir_algebraic
   print(nir_algebraic.AlgebraicPass('mine', rules).render())
";

const NO_SOLVER: &str = "--set prove.solver=none";

#[test]
fn a_file_is_read_and_not_run() {
    let folder = Folder::with(&[("rules.py", RULES)]);
    folder
        .run(&format!("prove rules.py {NO_SOLVER}"))
        .ends_with(1)
        .prints("rules.py:5: wrong: right at 32 bits, but not at every size: with a@64 = ")
        .prints("3 rules: 1 proved, 1 wrong, 1 unknown")
        .says("mesa.source")
        .says("install z3");
    let report = folder.run(&format!("prove rules.py --json --line 5 {NO_SOLVER}")).json();
    assert_eq!(report["rules"][0]["counterexample"]["a"]["bits"], json!(64));
    assert!(!folder.path("ran").exists());
}

#[test]
fn one_rule_is_taken_from_the_command_line() {
    let folder = Folder::with(&[]);
    let prove = |rule: &str| folder.run(&format!("prove --rule {rule} {NO_SOLVER}"));
    prove("(('ior',a,a),a)").ends_with(0).prints("proved: holds for all inputs at 1, 8,");
    prove("(('ior',a),a)").ends_with(2).says("`ior` takes 2 sources");
    prove("ior").ends_with(2).says("expected `(search, replace)`");
}

#[test]
fn what_cannot_be_used_is_named() {
    let folder = Folder::with(&[("rules.py", RULES), ("other.py", "print(1)")]);
    folder.run("prove other.py").ends_with(2).says("holds no algebraic rules");
    folder.run("prove rules.py --line 2").ends_with(2).says("no rule starts on line 2");
    folder.run("prove rules.py --set mesa.source=missing").ends_with(2).says("cannot read missing");
    folder.run("prove rules.py --set mesa.source=.").ends_with(2).says("is no Mesa checkout");
    folder
        .run("prove --rule (('inot',('ineg',a)),('iadd',a,-1)) --set prove.solver=./missing")
        .ends_with(2)
        .says("the solver `./missing` failed");
}

#[test]
fn a_settings_file_may_not_name_code() {
    for settings in ["[prove]\nsolver = './z3'", "mesa.source = '.'", "mesa = { source = '.' }"] {
        let files = [
            ("rules.py", RULES),
            ("nir-lsp.toml", settings),
            ("src/compiler/nir/nir_opcodes.py", ""),
        ];
        let folder = Folder::with(&files);
        folder.run("prove rules.py").ends_with(2).says("names code to run");
        assert!(!folder.path("ran").exists());
    }
}

#[test]
fn only_a_file_of_the_checkout_is_run() {
    let folder = Folder::with(&[
        ("outside.py", RULES),
        ("mesa/rules.py", RULES),
        ("mesa/broken.py", "\nimport missing_module"),
        ("mesa/src/compiler/nir/nir_opcodes.py", ""),
    ]);
    let prove =
        |file: &str| folder.run(&format!("prove {file} --set mesa.source=mesa {NO_SOLVER}"));
    prove("outside.py").prints("3 rules");
    assert!(!folder.path("ran").exists());
    if std::process::Command::new("python3").arg("-V").output().is_err() {
        prove("mesa/rules.py").ends_with(2).says("cannot run python3");
        return;
    }
    prove("mesa/rules.py")
        .prints("rules.py:5: wrong")
        .prints("4 rules: 3 proved, 1 wrong, 0 unknown");
    prove("mesa/broken.py").ends_with(2).says("No module named 'missing_module'").says("line 2");
}
