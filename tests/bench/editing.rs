//! From a keystroke to diagnostics and the visible hints, in a real shader of 10,000 lines.

use std::time::Duration;

use serde_json::json;

use crate::measure::{corpus, heading, median, percentile};
use crate::session::{Session, middle};

const KEYSTROKES: usize = 200;

/// A fast typist, so that work which an edit starts is still running at the next.
const PAUSE: Duration = Duration::from_millis(40);

pub(crate) fn run() {
    let text = std::fs::read_to_string(corpus("large/own-10k-lines.nir")).unwrap();
    let (line, column) = middle(&text, "fadd");
    let (brace_line, brace_column) = middle(&text, "{");
    let mut session = Session::ours();
    session.open(&text);
    let swap_opcode = |session: &mut Session, round: usize| {
        session.keystroke(line, column, 4, ["fmul", "fadd"][round % 2])
    };

    heading(&["Edit", "Median (ms)", "95th percentile (ms)"]);
    report("Changing an opcode", &mut session, swap_opcode);
    let typed = "32 %99999 = fadd %1,";
    session.edit(line, 0, 0, "\n");
    report("Typing a broken line", &mut session, |session, round| match round % typed.len() {
        last if last + 1 == typed.len() => session.keystroke(line, 0, last, ""),
        at => session.keystroke(line, at, 0, &typed[at..=at]),
    });
    session.change(json!({ "text": text }));
    session.diagnostics();
    report("Deleting a brace", &mut session, |session, _| {
        let time = session.keystroke(brace_line, brace_column, 1, "");
        session.keystroke(brace_line, brace_column, 0, "{");
        time
    });
    let preview = session.request(
        "nir/openPreview",
        json!({"position": {"line": line, "character": 0}, "view": {"kind": "tgsi"}}),
    );
    assert!(preview["problem"].is_null(), "{}", preview["problem"]);
    report("With the TGSI preview open", &mut session, swap_opcode);
}

fn report(what: &str, session: &mut Session, edit: impl Fn(&mut Session, usize) -> f64) {
    let paced = |round| {
        std::thread::sleep(PAUSE);
        edit(session, round)
    };
    let times: Vec<f64> = (0..KEYSTROKES).map(paced).collect();
    println!("| {what} | {:.1} | {:.1} |", median(times.clone()), percentile(95, times));
}
