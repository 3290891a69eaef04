//! nir-lsp against LLVM's `mlir-lsp-server`, on the same function in both IRs.

use std::fmt::Write;
use std::ops::Range;

use itertools::Itertools;
use nir_text::{edit, read::read_shader};
use serde_json::{Value, json};

use crate::measure::{heading, median, milliseconds};
use crate::session::{Session, middle};
use crate::shaders::{GROUP, mixed};

const WORK: [&str; 8] = [
    "Open (ms)",
    "Changing an opcode (ms)",
    "Changing a source (ms)",
    "Inserting or deleting a line (ms)",
    "Hover (ms)",
    "Definition (ms)",
    "References (ms)",
    "Peak memory (MB)",
];

struct Server {
    start: fn() -> Session,
    text: fn(usize) -> String,
    /// Two opcodes of one length that can replace each other.
    opcodes: [&'static str; 2],
    takes_whole_text: bool,
}

const OURS: Server =
    Server { start: Session::ours, text: nir, opcodes: ["fadd", "fmul"], takes_whole_text: false };
const PEER: Server = Server {
    start: || Session::start("mlir-lsp-server", "mlir"),
    text: mlir,
    opcodes: ["addf", "mulf"],
    takes_whole_text: true,
};

const SIZES: [usize; 3] = [1_000, 10_000, 100_000];

/// A server with the function open, and its medians so far, in the order of [`WORK`].
struct Subject {
    session: Session,
    /// The parameters of a lookup at a source in the middle of the function.
    source: Value,
    figures: Vec<f64>,
}

pub(crate) fn run() {
    let mut pairs = SIZES.map(|size| {
        let [ours, peer] = open_in_turns(size);
        [OURS.open_and_edit(size, ours), PEER.open_and_edit(size, peer)]
    });
    let subjects = pairs.as_flattened_mut();
    for method in ["hover", "definition", "references"] {
        look_up(subjects, &format!("textDocument/{method}"));
    }
    for subject in subjects {
        subject.figures.push(subject.session.peak_megabytes());
    }
    heading(&["Work", "Instructions", "nir-lsp", "mlir-lsp-server", "Peer / ours"]);
    for (index, work) in WORK.iter().enumerate() {
        for (size, pair) in SIZES.iter().zip(&pairs) {
            let [ours, peer] = pair.each_ref().map(|subject| subject.figures[index]);
            println!("| {work} | {size} | {ours:.2} | {peer:.2} | {:.1} |", peer / ours);
        }
    }
}

/// The median time that each server takes to open the function, in a new process each time.
fn open_in_turns(size: usize) -> [f64; 2] {
    let servers = [OURS, PEER].map(|server| (server.start, (server.text)(size)));
    let turn = |_| servers.each_ref().map(|(start, text)| start().open(text));
    let turns = (0..15).map(turn).collect_vec();
    [0, 1].map(|server| median(turns.iter().map(|turn| turn[server])))
}

/// Servers and sizes take turns: a lookup is so short that the machine's drift would decide.
fn look_up(subjects: &mut [Subject], method: &str) {
    let mut samples = vec![Vec::new(); subjects.len()];
    for _ in 0..21 {
        for (Subject { session, source, .. }, samples) in subjects.iter_mut().zip(&mut samples) {
            let mut once = || assert!(!session.request(method, source.clone()).is_null());
            samples.extend((0..51).map(|_| milliseconds(&mut once)));
        }
    }
    for (subject, samples) in subjects.iter_mut().zip(samples) {
        subject.figures.push(median(samples));
    }
}

impl Server {
    fn open_and_edit(&self, size: usize, open: f64) -> Subject {
        let text = (self.text)(size);
        let mut session = (self.start)();
        session.open(&text);

        let (line, column) = middle(&text, self.opcodes[0]);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let code = text[start..].split_inclusive('\n').next().unwrap();
        let names = code.match_indices('%').map(|(at, _)| {
            at..at + 1 + code[at + 1..].bytes().take_while(u8::is_ascii_digit).count()
        });
        let [def, first, second] = names.collect_array().unwrap();
        let copy = code.replacen(&code[def], &format!("%{}", 2 * size), 1);
        let edits = [
            (column..column + self.opcodes[0].len(), self.opcodes[1]),
            (first, &code[second]),
            (0..0, &copy),
        ];
        let edits = edits.map(|(span, new)| {
            self.edit(&mut session, &text, start + span.start..start + span.end, new)
        });

        let source = json!({"position": {"line": line, "character": column + 6}, "context": {"includeDeclaration": true}});
        Subject { session, source, figures: [open].into_iter().chain(edits).collect() }
    }

    /// The time from an edit, or from taking it back, to diagnostics and our hints. The peer has none.
    fn edit(&self, session: &mut Session, text: &str, span: Range<usize>, new: &str) -> f64 {
        let edited = format!("{}{new}{}", &text[..span.start], &text[span.end..]);
        let position = |text: &str, offset: usize| {
            let column = offset - text[..offset].rfind('\n').unwrap() - 1;
            json!({"line": text[..offset].matches('\n').count(), "character": column})
        };
        let change = |from: &str, span: Range<usize>, new: &str, to: &str| match self
            .takes_whole_text
        {
            true => json!({"text": to}),
            false => {
                json!({"range": {"start": position(from, span.start), "end": position(from, span.end)}, "text": new})
            }
        };
        let changes = [
            change(text, span.clone(), new, &edited),
            change(&edited, span.start..span.start + new.len(), &text[span.clone()], text),
        ];
        let line = text[..span.start].matches('\n').count();
        median(changes.into_iter().cycle().take(22).map(|change| {
            milliseconds(|| {
                session.change(change);
                if !self.takes_whole_text {
                    session.hints(line);
                }
                session.diagnostics()
            })
        }))
    }
}

fn nir(instructions: usize) -> String {
    let text = mixed(instructions);
    edit::apply(&text, &edit::format(&text, &read_shader(&text)))
}

/// The twin of [`mixed`]: the same values and branches, with a block argument for each phi.
fn mlir(instructions: usize) -> String {
    let (mut text, groups) =
        ("func.func @main(%2: f32) -> f32 {\n".to_owned(), instructions / GROUP);
    for group in 0..groups {
        let start = 2 + group * GROUP;
        for value in start + 1..=start + 16 {
            let opcode = ["addf", "mulf"][value % 2];
            _ = writeln!(
                text,
                "  %{value} = arith.{opcode} %{}, %{} : f32",
                value - 1,
                (value - 2).max(start)
            );
        }
        let [last, test, then, otherwise, phi] = [16, 17, 18, 19, 20].map(|offset| start + offset);
        _ = writeln!(
            text,
            "  %{test} = arith.cmpf olt, %{last}, %{start} : f32\n  cf.cond_br %{test}, ^then{group}, ^else{group}\n\
            ^then{group}:\n  %{then} = arith.addf %{last}, %{start} : f32\n  cf.br ^after{group}(%{then} : f32)\n\
            ^else{group}:\n  %{otherwise} = arith.mulf %{last}, %{start} : f32\n  cf.br ^after{group}(%{otherwise} : f32)\n\
            ^after{group}(%{phi}: f32):"
        );
    }
    text + &format!("  return %{} : f32\n}}\n", 2 + groups * GROUP)
}
