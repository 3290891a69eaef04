//! The debugger's commands, through the built binary.

mod answers;
mod export;
mod hunt;
mod reduce;
mod stats;
mod tgsi;

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const LOG: &str = include_str!("../../docs/samples/miscompile.log");
const LOOPS: &str = include_str!("../fixtures/nested-loops-marked.nir");

const FALSE_MARK: &str = "\
shader: MESA_SHADER_COMPUTE
workgroup_size: 8, 1, 1
decl_function main () (entrypoint)

impl main {
    con block b0:  // preds:
    div 32    %0 = @load_local_invocation_index
    con 32    %1 = load_const (0x00000001)
    con 32    %2 = ushr %0, %1 (0x1)
                   // succs: b1
    block b1:
}
";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let good = LOG.replace("%16.xxxx, %20, %19", "%16.xxxx, %19, %20");
        let files =
            [("bad.log", LOG), ("good.log", &good), ("loops.nir", LOOPS), ("mark.nir", FALSE_MARK)];
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Standard output, or standard error if there is none.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
        let done = command
            .args(line.split(' '))
            .current_dir(self.0.path())
            .env("NO_COLOR", "1")
            .output()
            .unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(done.status.code(), Some(status), "{line}\n{out}{err}");
        if out.is_empty() { err } else { out }
    }

    #[track_caller]
    fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), status)).unwrap()
    }

    #[track_caller]
    fn prints(&self, line: &str, status: i32, wanted: &str) {
        let text = self.run(line, status);
        assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
    }
}

/// The line, from 1, of the first `text` after the title `pass`.
fn line_after(pass: &str, text: &str) -> usize {
    let mut lines = LOG.lines().zip(1..).skip_while(|&(line, _)| line != pass);
    lines.find(|(line, _)| line.contains(text)).unwrap().1
}

#[test]
fn bisect_names_the_pass_and_run_replays_its_inputs() {
    let folder = Folder::new();
    let clean = folder.json("bisect good.log", 0);
    assert_eq!(
        [&clean["culprit"], &clean["checked"], &clean["unchecked"]],
        [&json!(null), &json!(3), &json!([])]
    );
    let report = folder.json("bisect bad.log", 1);
    let culprit = &report["culprit"];
    assert_eq!(culprit["pass"], "nir_opt_peephole_select");
    assert_eq!(culprit["line"], line_after("nir_opt_peephole_select", "shader:"));
    folder.write("found.json", &report.to_string());
    for (dump, side) in [(2, "before"), (3, "after")] {
        let replay =
            folder.json(&format!("run bad.log --shader {dump} --inputs found.json --seed 5"), 0);
        assert_eq!(replay["outputs"], culprit[side]);
    }
}

#[test]
fn diff_compares_logs_dumps_and_files() {
    let folder = Folder::new();
    assert_eq!(folder.run("diff good.log good.log", 0), "");
    let parting = folder.json("diff good.log bad.log", 1);
    assert_eq!(parting["to"]["pass"], "nir_opt_peephole_select");
    assert_eq!(parting["changes"].as_array().unwrap().len(), 1);
    assert_eq!(
        parting["changes"][0]["after"]["line"],
        line_after("nir_opt_peephole_select", "%71 = bcsel")
    );
    folder.prints("diff bad.log --shader 3", 1, "+    32x4  %71 = bcsel %16.xxxx, %20, %19");
    assert_eq!(folder.run("diff bad.log --shader 3 --against 3", 0), "");
    folder.write(
        "other.nir",
        &FALSE_MARK.replace("%2", "%7").replace("%0", "%2").replace("div ", "con "),
    );
    assert_eq!(folder.run("diff mark.nir other.nir", 0), "");
    folder.prints("diff mark.nir", 2, "is its shader's first");
}

#[test]
fn history_finds_where_a_value_came_and_went() {
    let folder = Folder::new();
    let events = &folder.json("history bad.log %71", 0)["events"];
    assert!(events[0]["instruction"]["text"].as_str().unwrap().contains("phi b1: %19"));
    assert_eq!([&events[1]["event"], &events[1]["pass"]], ["replaced", "nir_opt_peephole_select"]);
    let phi = LOG.lines().find(|line| line.contains("phi b1: %19")).unwrap();
    let name = phi.split_whitespace().nth(1).unwrap();
    folder.prints(
        &format!("history bad.log {name} --shader 1"),
        0,
        "replaced by nir_opt_peephole_select",
    );
    folder.prints("history bad.log %9999", 2, "does not define %9999");
}

#[test]
fn a_slice_checks_and_outputs_its_value() {
    let folder = Folder::new();
    folder.write("slice.nir", &folder.run("slice bad.log %71", 0));
    folder.prints("check slice.nir", 0, "0 errors");
    let inputs = "--input v=1.0,2.0,3.0,4.0 --input k=0.5,0.5,0.5,0.5";
    let whole = folder.json(&format!("run bad.log --value %71 {inputs}"), 0);
    let sliced = folder.json(&format!("run slice.nir {inputs}"), 0);
    assert_eq!(sliced["outputs"][0]["values"], whole["values"][0]["executions"][0]["lanes"][0]);
}

#[test]
fn run_shows_lanes_and_reports_a_false_mark() {
    let folder = Folder::new();
    folder.prints("run mark.nir --lanes 4 --value %2", 1, "lanes 0-1: 0\n    lanes 2-3: 1\n");
    folder.prints(
        "run mark.nir --lanes 4",
        1,
        "line 9: %2 is marked con, but with seed 0 it is 0 in lane 0 and 1 in lane 2",
    );
    folder.prints("run mark.nir --input nothing=1", 0, "did not read the given `nothing`");
    folder.prints("run mark.nir --input v=one", 2, "`one` is no 32-bit float");
    folder.prints("run mark.nir --lanes 65", 2, "65 is not in 1..=64");
    folder.prints("run mark.nir --max-steps 2", 1, "limit of 2 steps; --max-steps raises it");
}

#[test]
fn run_takes_tgsi_and_a_json_file() {
    let folder = Folder::new();
    folder.write(
        "a.tgsi",
        "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\n  0: ADD OUT[0].xy, IN[0], IN[0].yyyy\n  1: END\n",
    );
    folder.write("in.json", r#"{"GENERIC0": [1.5, 2.0]}"#);
    folder.prints("run a.tgsi --inputs in.json", 0, "Outputs:\n  VARYING_SLOT_POS = 3.5, 4.0\n");
}

#[test]
fn cfg_colours_divergent_loops_and_links_blocks_to_lines() {
    let folder = Folder::new();
    folder.prints("cfg loops.nir", 0, "divergent loop");
    let line = LOOPS.lines().position(|line| line.contains("block b3:")).unwrap() + 1;
    folder.prints("cfg loops.nir --svg", 0, &format!("data-block=\"3\" data-line=\"{line}\""));
    let blocks = folder.json("cfg loops.nir", 0)["blocks"].as_array().unwrap().len();
    assert_eq!(blocks, LOOPS.matches("block b").count());
}

#[test]
fn stats_count_a_shader_and_chart_a_log() {
    let folder = Folder::new();
    let total = &folder.json("stats mark.nir", 0)["total"];
    assert_eq!(total["kinds"], json!({"alu": 1, "const": 1, "intrinsic": 1}));
    assert_eq!(total["pressure"]["divergent"], 1);
    folder.prints("stats bad.log", 0, "VERTEX, instructions by pass:\n     1 nir_opt_if");
    assert_eq!(folder.json("stats .", 0)["dumps"].as_array().unwrap().len(), 10);
}

#[test]
fn diff_finds_before_and_after_by_itself() {
    let folder = Folder::new();
    let [before, after] = ["fmul", "fadd"].map(|op| format!("    32 %2 = {op} %0, %1\n"));
    folder.write("plain.txt", &format!("We turn\n\n{before}\ninto this one\n\n{after}"));
    folder.write("reversed.txt", &format!("After:\n\n{after}\nBefore:\n\n{before}"));
    for name in ["plain.txt", "reversed.txt"] {
        let found: Value =
            serde_json::from_str(&folder.run(&format!("diff --json {name}"), 1)).unwrap();
        assert!(found["changes"][0]["after"]["text"].as_str().unwrap().contains("fadd"), "{name}");
    }
}

#[test]
fn dumps_are_read_again_however_the_log_was_saved() {
    let folder = Folder::new();
    let utf16 = format!("\u{feff}{LOG}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let invalid = [&b"\xff "[..], LOG.as_bytes()].concat();
    let clean = folder.run("diff bad.log --shader 3", 1);
    for bytes in [utf16, invalid, LOG.replace('\n', "\r").into_bytes()] {
        std::fs::write(folder.0.path().join("saved.log"), bytes).unwrap();
        assert_eq!(folder.run("diff saved.log --shader 3", 1), clean);
    }
}
