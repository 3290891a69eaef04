//! Random edits of the kind that people make to the instructions of a dump.

use std::ops::Range;

use fastrand::Rng;

const OPERATIONS: &[&str] = &[
    "fadd %, %",
    "iadd %, %",
    "fneg %",
    "mov %.x",
    "imull %, %",
    "fadd %,",
    "undefined",
    "load_const (0x00000001)",
    "@load_subgroup_invocation",
    "@load_local_invocation_id",
    "@read_first_invocation (%)",
    "@load_ssbo (%, %) (access=none, align_mul=4, align_offset=0)",
    "@load_scalar_arg_amd (base=0, arg_upper_bound_u32_amd=0)",
    "@load_sample_positions_amd (%, %)",
];

/// Whole lines that may be inserted.
const LINES: &[&str] =
    &["", "// a remark", "@terminate_if (%)", "@what (%)", "break", "}", "...", "32"];

/// Where a line names values.
fn values(line: &str) -> Vec<Range<usize>> {
    let digits = |start: usize| line[start..].bytes().take_while(u8::is_ascii_digit).count();
    let starts = line.match_indices('%').chain(line.match_indices("ssa_"));
    let mut names: Vec<_> =
        starts.map(|(at, sigil)| at..at + sigil.len() + digits(at + sigil.len())).collect();
    names.sort_by_key(|name| name.start);
    names
}

/// The span of `text` to replace, and with what. `None` if no line names a value.
pub fn edit_of_a_line(text: &str, rng: &mut Rng) -> Option<(Range<usize>, String)> {
    let ends = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line))
    });
    let code: Vec<_> = ends.filter(|(_, line)| !values(line).is_empty()).collect();
    let index = rng.choice(0..code.len())?;
    let (start, line) = code[index];
    let (end, names) = (start + line.trim_end().len(), values(line));
    let indent = &line[..line.len() - line.trim_start().len()];
    let ending = &line[line.trim_end().len()..];
    let above = code[index.saturating_sub(12)..index.max(1)].iter();
    let above: Vec<&str> = above.map(|(_, line)| &line[values(line).remove(0)]).collect();
    let value = |rng: &mut Rng| *rng.choice(&above).unwrap();
    let filled = |choices: &[&str], rng: &mut Rng| -> String {
        let parts = rng.choice(choices).unwrap().split_inclusive('%');
        parts.map(|part| part.replace('%', value(rng))).collect()
    };
    let anywhere = start + line.floor_char_boundary(rng.usize(..line.len()));
    let in_text = |span: &Range<usize>| start + span.start..start + span.end;
    Some(match (rng.u8(..16), line.find(" = ")) {
        (0..4, _) => {
            (in_text(rng.choice(&names[names.len().min(2) - 1..])?), value(rng).to_owned())
        }
        (4..7, Some(equals)) => {
            (start + equals + 3..end.max(start + equals + 3), filled(OPERATIONS, rng))
        }
        (7..10, _) => {
            let mark = if line.contains("con ") { "con " } else { "" };
            let (number, operation) = (rng.u32(5000..9000), filled(OPERATIONS, rng));
            (start..start, format!("{indent}{mark}32 %{number} = {operation}{ending}"))
        }
        (10, _) => (start..start, format!("{indent}{}{ending}", filled(LINES, rng))),
        (11, _) => (start..start + line.len(), String::new()),
        (12, _) => (start..end, line.trim_end().replacen("32", ["16", "32x2"][rng.usize(..2)], 1)),
        (13, _) => (start..end, line.trim_end().replace("div ", "con ").replace("fadd", "fmul")),
        (14, _) => (anywhere..end.max(anywhere), String::new()),
        _ => {
            (anywhere..anywhere, rng.choice([" ", "1", "x", ",", "\n", "-", ".", "\r"])?.to_owned())
        }
    })
}
