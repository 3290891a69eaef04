//! One mistake in a whole dump gets one diagnostic, and no damage causes a panic.

use nir_tests::{cases, steps};
use nir_text::document::Document;
use nir_text::read::read_shader;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{DUMPS, LOOPS, contents, messages, mixed_log};

const SOUND: &str = "shader: MESA_SHADER_FRAGMENT
decl_var shader_out INTERP_MODE_NONE none vec4 ink (FRAG_RESULT_DATA0.xyzw, 0, 0)
decl_function main () (entrypoint)

impl main {
    block b0:  // preds:
    32x4  %0 = @load_frag_coord
    32    %1 = load_const (0x3f000000 = 0.500000)
    32x4  %2 = fmul %0, %1 (0.500000).xxxx
    32    %3 = deref_var &ink (shader_out vec4)
               @store_deref (%3, %2) (wrmask=xyzw, access=none)
               // succs: b1
    block b1:
}
";

/// The messages of the one dump in `text`.
#[track_caller]
fn found(text: &str) -> Vec<String> {
    let document = Document::new(text);
    let [dump] = document.dumps() else { panic!("{} dumps in {text}", document.dumps().len()) };
    messages(&document.read(dump))
}

#[test]
fn a_broken_line_gets_one_error_at_its_place() {
    let cases = [
        ("fmul %0,", "fmul %0", "expected `,` @ %1"),
        ("fmul %0,", "fmul $$,", "expected a source @ $$, %1 (0.500000).xxxx"),
        ("fmul %0, %1 (0.500000).xxxx", "", "expected an opcode after this @ ="),
        ("%2 = fmul", "%2 fmul", "expected `=` @ fmul %0, %1 (0.500000).xxxx"),
        ("%2 = fmul", "= fmul", "expected a value's name @ ="),
        (
            "32x4  %2",
            "33x4  %2",
            "a value has 1, 8, 16, 32 or 64 bits, and at most 16 components @ 33x4",
        ),
        (
            "32x4  %2",
            "32x99999999999  %2",
            "a value has 1, 8, 16, 32 or 64 bits, and at most 16 components @ 32x99999999999",
        ),
        (
            ".xxxx",
            ".xx",
            "`fmul` reads 4 of this source's components here, but the swizzle has 2 @ %1 (0.500000).xx",
        ),
        (".xxxx", ".xq!x", "`xq!x` is no swizzle @ xq!x"),
        ("fmul %0,", "fmul %9,", "`%9` is not defined @ %9"),
        ("fmul %0,", "fmul %99999999999,", "this number is too large @ %99999999999"),
        ("%3 = deref_var", "%1 = deref_var", "`%1` is already defined @ %1"),
        ("= 0.500000)", "= 0.5", "expected at most 16 numbers in parentheses @ (0x3f000000 = 0.5"),
        ("(%3, %2)", "(%3, %2.xyzw)", "only the sources of ALU instructions have swizzles @ xyzw"),
        ("access=none)", "access=none", "expected `)` after this @ access=none"),
        ("INTERP_MODE_NONE ", "", "expected `INTERP_MODE_…` @ (FRAG_RESULT_DATA0.xyzw, 0, 0)"),
        (
            "               // succs",
            "    what is this\n// succs",
            "expected an instruction, a declaration or control flow @ what is this",
        ),
    ];
    for (sound, broken, message) in cases {
        assert_eq!(found(&SOUND.replacen(sound, broken, 1)), [format!("error: {message}")]);
    }
}

#[test]
fn words_after_a_whole_instruction_are_only_a_warning() {
    let remark = found(&SOUND.replace(".xxxx", ".xxxx  goes wrong here"));
    assert_eq!(remark, ["warning: this is not NIR, and is left out @ goes wrong here"]);
}

#[test]
fn a_broken_line_still_defines_its_value() {
    for broken in ["32x4  %2 = fmul %0 ???", "32x  %2 = fmul %0, %0", "32x4  %2"] {
        let reading = read_shader(&SOUND.replace("32x4  %2 = fmul %0, %1 (0.500000).xxxx", broken));
        assert_eq!((reading.def_count(), messages(&reading).len()), (4, 1), "{broken}");
    }
}

#[test]
fn a_line_being_typed_has_at_most_one_diagnostic() {
    for dump in &DUMPS[..5] {
        let mut start = 0;
        for line in dump.split_inclusive('\n').take(45) {
            let is_code = line.starts_with([' ', '\t']);
            for typed in (line.len() - line.trim_start().len() + 1..line.len())
                .step_by(5)
                .filter(|_| is_code)
            {
                let text = format!("{}\n{}", &dump[..start + typed], &dump[start + line.len()..]);
                let found = found(&text);
                assert!(found.len() <= 1, "{found:?} for {}", &line[..typed]);
            }
            start += line.len();
        }
    }
}

#[test]
fn a_deleted_brace_gets_one_diagnostic() {
    for dump in [LOOPS, DUMPS[3], DUMPS[4]] {
        let body = dump.find("impl main").unwrap();
        let end = dump.rfind("\n}").unwrap() + 2;
        for (offset, _) in
            dump[..end].match_indices(['{', '}']).filter(|&(offset, _)| offset > body)
        {
            let line = dump[..offset].rfind('\n').unwrap() + 1
                ..offset + dump[offset..].find('\n').unwrap() + 1;
            for deleted in [offset..offset + 1, line] {
                let found = found(&[&dump[..deleted.start], &dump[deleted.end..]].concat());
                // Without its last brace, a dump is merely cut off.
                let severity = if offset + 2 >= end { "warning" } else { "error" };
                assert!(
                    matches!(&found[..], [only] if only.starts_with(severity)),
                    "{found:?} without {deleted:?}, {:?}",
                    &dump[deleted.clone()]
                );
            }
        }
    }
}

#[test]
fn a_lost_closing_brace_is_put_back_where_it_was() {
    let printed = |text: &str| nir_text::print::shader(&read_shader(text).shader);
    for (offset, _) in LOOPS.match_indices(" }\n") {
        assert_eq!(printed(&[&LOOPS[..offset], &LOOPS[offset + 2..]].concat()), printed(LOOPS));
    }
}

fn with_damaged_lines((source, steps): (String, Vec<u64>)) -> String {
    let splinters: Vec<char> = "{}()[]%@=,.*/-&0r é\u{a0}\0\r\x1b".chars().collect();
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    for mut random in steps.into_iter().map(fastrand::Rng::with_seed) {
        let (line, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
        let place = lines[line].floor_char_boundary(random.usize(..=lines[line].len()));
        match random.u8(..6) {
            0 => _ = lines.remove(line),
            1 => lines.insert(line, lines[other].clone()),
            2 => lines.swap(line, other),
            3 => lines[line].truncate(place),
            4 => lines[line] = lines[line].split_off(place),
            _ => lines[line].insert(place, *random.choice(&splinters).unwrap()),
        }
    }
    lines.join("\n")
}

fn damaged_texts() -> impl Strategy<Value = String> {
    let sources: Vec<String> = DUMPS.into_iter().map(String::from).chain([mixed_log()]).collect();
    (select(sources), steps(8)).prop_map(with_damaged_lines)
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn dropped_doubled_swapped_and_cut_lines_cause_no_panic(text in damaged_texts()) {
        let document = Document::new(&text);
        prop_assert_eq!(contents(&document).len(), document.dumps().len());
        prop_assert!(document.dumps().is_sorted_by(|a, b| {
            a.region.span.end <= b.region.span.start || b.region.may_overlap
        }), "two dumps overlap");
    }
}
