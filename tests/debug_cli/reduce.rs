//! `reduce`, with a test and on a log.

use crate::{Folder, LOG};

#[test]
fn a_culprit_and_the_dump_before_it_shrink_together() {
    let folder = Folder::new();
    let report = folder.json("reduce bad.log", 0);
    let text = report["text"].as_str().unwrap();
    assert!([0, 1].iter().all(|&side| report["values"][side]["to"].as_u64() < Some(12)), "{text}");
    assert!(text.contains("phi") && text.contains("bcsel"), "{text}");
    folder.write("small.log", text);
    assert_eq!(folder.json("bisect small.log", 1)["culprit"]["pass"], "nir_opt_peephole_select");
    folder.write("inputs.json", &report["counterexample"].to_string());
    let outputs = [1, 2]
        .map(|dump| folder.json(&format!("run small.log --shader {dump} --inputs inputs.json"), 0));
    assert_ne!(outputs[0]["outputs"], outputs[1]["outputs"]);

    // The difference is still the planted one: with that undone, none is left.
    let select = text.lines().find(|line| line.contains("bcsel")).unwrap();
    let [start, then, otherwise] = select.split(", ").collect::<Vec<_>>()[..] else {
        panic!("{select}")
    };
    folder.write("mended.log", &text.replace(select, &[start, otherwise, then].join(", ")));
    folder.run("equiv mended.log", 0);
}

#[test]
fn without_a_culprit_there_is_nothing_to_reduce() {
    let folder = Folder::new();
    folder.prints("reduce good.log", 2, "finds no culprit");
    folder.prints("reduce loops.nir", 2, "--test");
    folder.write("part.nir", &LOG[..LOG.find("%16 = flt").unwrap()]);
    folder.run("reduce part.nir --test true", 1);
}

#[cfg(unix)]
mod with_a_test {
    use std::os::unix::fs::PermissionsExt;
    use std::process::{Command, Stdio};

    use crate::Folder;

    /// `./test` runs `script`, in which `$nir` is the program under test.
    fn folder(script: &str) -> Folder {
        let folder = Folder::new();
        folder.write(
            "test",
            &format!("#!/bin/sh\nnir='{}'\n{script}\n", env!("CARGO_BIN_EXE_nir-lsp")),
        );
        std::fs::set_permissions(folder.0.path().join("test"), PermissionsExt::from_mode(0o700))
            .unwrap();
        folder
    }

    fn command(folder: &Folder) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
        command.args(["reduce", "loops.nir", "--test", "./test"]).current_dir(folder.0.path());
        command
    }

    #[test]
    fn every_candidate_is_valid_and_the_result_is_the_same_on_any_cores() {
        let folder = folder(
            "cp \"$1\" \"seen-$$.nir\"\ngrep -q ' = phi ' \"$1\" && grep -q 'loop {' \"$1\"",
        );
        let [one, three] = ["1", "3"]
            .map(|cores| command(&folder).env("RAYON_NUM_THREADS", cores).output().unwrap().stdout);
        let text = String::from_utf8(one).unwrap();
        assert_eq!(text.as_bytes(), three);
        assert!(text.matches(" = ").count() <= 3 && text.matches("loop {").count() == 1, "{text}");
        folder.prints("check .", 0, " 0 errors");
    }

    #[test]
    fn tgsi_is_reduced_as_nir() {
        let folder = folder("\"$nir\" tgsi \"$1\" | grep -q SIN");
        folder.write("a.tgsi", crate::tgsi::PROGRAM);
        let text = folder.run("reduce a.tgsi --test ./test", 0);
        assert!(text.contains("fsin") && !text.contains("fmul") && !text.contains("if "), "{text}");
    }

    #[test]
    fn a_test_that_cannot_judge_the_original_is_explained() {
        let line = "reduce loops.nir --test ./test --timeout 1";
        folder("echo 'no such pass' >&2; exit 3").prints(
            line,
            2,
            "rejects the original shader (exit status: 3)",
        );
        folder("echo 'no such pass' >&2; exit 3").prints(line, 2, "\n  no such pass");
        folder("sleep 600").prints(line, 2, "did not end within 1 s");
        Folder::new().prints(line, 2, "`./test` cannot be run");
    }

    #[test]
    fn an_interrupt_prints_the_best_so_far() {
        // It accepts the original and the first candidate, and then interrupts its caller.
        let folder = folder(
            "for n in 1 2; do mkdir $n 2>/dev/null && exit 0; done\nkill -INT $PPID; sleep 600",
        );
        let done =
            command(&folder).env("RAYON_NUM_THREADS", "1").stdin(Stdio::null()).output().unwrap();
        let [text, notes] =
            [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(done.status.code(), Some(2), "{notes}");
        assert!(
            notes.contains("the best so far") && text.contains("loop {") && !text.contains("div "),
            "{notes}{text}"
        );
    }
}
