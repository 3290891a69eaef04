//! From raw text to IR: logs, every era's syntax, damage, and edits.

mod damage;
mod edits;
mod eras;
mod excerpts;
mod limits;
mod logs;
mod patches;
mod prefixes;
mod reported;
mod source_map;
mod surroundings;
mod threads;

use itertools::Itertools;
use nir_analysis::validate;
use nir_ir::diagnostic::Diagnostic;
use nir_text::document::Document;
use nir_text::log::Language;
use nir_text::print;
use nir_text::read::{Reading, read_shader};

macro_rules! pasted {
    ($name:literal) => {
        include_str!(concat!("../fixtures/pasted/", $name))
    };
}
pub(crate) use pasted;

/// A whole 25.0 dump with loops, phis and marks.
const LOOPS: &str = include_str!("../fixtures/nested-loops-marked.nir");

/// Whole dumps with no prefix, of every era.
const DUMPS: [&str; 6] = [
    LOOPS,
    pasted!("v18-registers-modifiers.nir"),
    pasted!("v19-trailing-comma-tex.nir"),
    pasted!("v22-intel-debug.nir"),
    pasted!("v26-hints-float-controls.nir"),
    pasted!("nir-debug-passes.nir"),
];

/// A log with a little of everything.
fn mixed_log() -> String {
    let pieces = [
        pasted!("nir-debug-passes.nir"),
        pasted!("virgl-log.tgsi"),
        pasted!("mail-quoted.nir"),
        pasted!("validation-failure.nir"),
        pasted!("backend-error-lines.nir"),
        pasted!("handwritten-unlabelled.tgsi"),
        pasted!("logcat-prefix.nir"),
        pasted!("diff-markers.nir"),
        pasted!("v18-registers-modifiers.nir"),
        pasted!("pseudo-nir-comment.nir"),
    ];
    pieces.concat()
}

fn single_spaced(line: &str) -> String {
    line.split_whitespace().join(" ")
}

/// What the reader and the validator say.
fn diagnostics(reading: &Reading) -> Vec<Diagnostic> {
    reading.report(validate(&reading.shader))
}

/// Each diagnostic as `severity: message @ the text that it points at`.
fn messages(reading: &Reading) -> Vec<String> {
    let show = |diagnostic: Diagnostic| {
        let place = single_spaced(&reading.map.text()[diagnostic.span]);
        format!("{}: {} @ {place}", diagnostic.severity, diagnostic.message)
    };
    diagnostics(reading).into_iter().map(show).collect()
}

/// The text printed back in today's syntax, without layout. It must have no diagnostic.
#[track_caller]
fn reprinted(text: &str) -> Vec<String> {
    let reading = read_shader(text);
    assert_eq!(messages(&reading), [""; 0], "in {text}");
    print::shader(&reading.shader)
        .lines()
        .map(single_spaced)
        .filter(|line| !line.is_empty())
        .collect()
}

/// Only the instructions of [`reprinted`].
#[track_caller]
fn instructions(text: &str) -> Vec<String> {
    let is_frame = |line: &str| {
        ["decl_", "impl ", "block ", "// ", "}", "shader:"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    reprinted(text).into_iter().filter(|line| !is_frame(line)).collect()
}

/// All that a user can learn of each dump in a text, whatever its layout.
fn contents(document: &Document) -> Vec<String> {
    let describe = |dump: &nir_text::document::Section| {
        let region = &dump.region;
        let content = match region.language {
            Language::Tgsi => single_spaced(&document.masked(dump).text),
            Language::Nir => {
                let reading = document.read(dump);
                format!("{}{:?}", print::shader(&reading.shader), messages(&reading))
            }
        };
        format!("{} {:?} {:?} {:?}\n{content}", region.line, region.stage, region.name, region.pass)
    };
    document.dumps().iter().map(describe).collect()
}

/// For each dump: its language, and the number of its defs or of its lines of TGSI.
#[track_caller]
fn sizes(text: &str) -> Vec<String> {
    let document = Document::new(text);
    let size = |dump: &nir_text::document::Section| match dump.region.language {
        Language::Tgsi => {
            let lines =
                document.masked(dump).text.lines().filter(|line| !line.trim().is_empty()).count();
            format!("TGSI {lines}")
        }
        Language::Nir => {
            let reading = document.read(dump);
            assert!(
                !diagnostics(&reading).iter().any(Diagnostic::is_error),
                "{:?} in {text}",
                messages(&reading)
            );
            format!("NIR {}", reading.def_count())
        }
    };
    document.dumps().iter().map(size).collect()
}
