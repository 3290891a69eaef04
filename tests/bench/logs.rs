//! Logs of 50 to 500 MB, made of copies of a real pass log, each with source hashes of its own.

use std::ffi::OsStr;
use std::io::Write;

use serde_json::json;
use tempfile::NamedTempFile;

use crate::measure::{Cost, command, corpus, heading, median, milliseconds, program};
use crate::session::{Session, middle};

pub(crate) fn run() {
    let log = std::fs::read_to_string(corpus("passes/own-transform.log")).unwrap();
    let repeats = |megabytes: usize| megabytes * 1_000_000 / log.len();
    let [small, large] = [50, 500].map(|megabytes| {
        let mut file = NamedTempFile::new().unwrap();
        for copy in 0..repeats(megabytes) {
            let text = log.replace("source_blake3: {", &format!("source_blake3: {{{copy:#010x}, "));
            file.write_all(text.as_bytes()).unwrap();
        }
        file
    });
    heading(&["Command", "Log (MB)", "Time (ms)", "Memory (MB)", "CPU (%)"]);
    let report = |what: &str, megabytes: usize, cost: Cost| {
        assert_eq!(cost.status, Some(0), "{what}");
        println!(
            "| `{what}` | {megabytes} | {:.0} | {:.0} | {:.0} |",
            cost.milliseconds, cost.megabytes, cost.cpu_percent
        );
    };
    report(
        "grep -c MESA_SHADER",
        500,
        command(3, &[&"grep", &"-c", &"MESA_SHADER", &large.path()]),
    );
    for (name, runs) in [("list", 3), ("check", 1)] {
        for (megabytes, file) in [(50, &small), (500, &large)] {
            report(name, megabytes, command(runs, &[&program(), &name, &file.path()]));
        }
    }
    let of_one_shader: [&[&str]; 3] = [&["diff"], &["history", "%0"], &["bisect"]];
    for words in of_one_shader {
        let program = program();
        let mut all: Vec<&dyn AsRef<OsStr>> = vec![&program, &words[0]];
        let path = large.path();
        all.push(&path);
        all.extend(
            words[1..].iter().chain(&["--shader", "9"]).map(|word| word as &dyn AsRef<OsStr>),
        );
        let cost = command(1, &all);
        let status = cost.status.map(|own| if words[0] == "diff" { own - 1 } else { own });
        report(&format!("{} --shader 9", words[0]), 500, Cost { status, ..cost });
    }
    println!();
    in_the_editor(&log.repeat(repeats(100)));
}

fn in_the_editor(log: &str) {
    let (line, column) = middle(log, "fmul");
    let mut session = Session::ours();
    session.send(log);
    let ready = milliseconds(|| {
        session.hints(line);
        session.request("textDocument/documentSymbol", json!({}))
    });
    let edit = |session: &mut Session, line| {
        median(
            (0..100).map(|round| session.keystroke(line, column, 4, ["fadd", "fmul"][round % 2])),
        )
    };
    let in_log = edit(&mut session, line);

    let lines: Vec<&str> = log.split_inclusive('\n').collect();
    let start = lines[..line].iter().rposition(|line| line.starts_with("shader:")).unwrap();
    let end = line + lines[line..].iter().position(|&line| line == "}\n").unwrap();
    let mut alone = Session::ours();
    alone.open(&lines[start..=end].concat());

    heading(&["A 100 MB log in the editor", "Result"]);
    println!("| From the text's last byte to hints and the outline | {ready:.0} ms |");
    println!("| Peak memory | {:.0} MB |", session.peak_megabytes());
    println!("| An edit, to diagnostics and hints | {in_log:.2} ms |");
    println!("| The same edit in that dump alone | {:.2} ms |", edit(&mut alone, line - start));
}
