//! A prefix on every line, or another way of saving the file, changes no result.

use nir_text::document::Document;

use crate::{DUMPS, contents, pasted};

/// Each gives the prefix of line `n`.
const PREFIXES: &[fn(usize) -> String] = &[
    |_| "MESA: info: ".into(),
    |n| format!("MESA-INTEL: {}: ", ["warning", "error"][n % 2]),
    |n| format!("06-01 10:02:{:02}.456 {:5}  731 I MESA    : ", n % 60, 990 + n),
    |n| format!("I/MESA    ({:5}): ", 990 + n),
    |n| format!("{} 01 10:02:03 host app[700]: ", ["Jun", "Jul"][n / 9 % 2]),
    |n| format!("2025-06-01T10:02:03.{n:07}Z "),
    |n| format!("2025-06-01T10:02:03.{n:07}Z [{n:4}.5] MESA: info: "),
    |n| format!("[worker-{n:x}] <gpu> | "),
    |n| format!("{n:5}  "),
    |n| format!("{n:5}: "),
    |n| format!("{n:5}\t"),
    |n| format!("dump.txt:{n}:"),
    |_| "compositor: ".into(),
    |_| "> ".into(),
    |_| ">> > ".into(),
    |_| " * ".into(),
    |_| "// ".into(),
    |_| "# ".into(),
    |_| "+".into(),
    |_| "-".into(),
    |_| "        ".into(),
    |_| "\x1b[32mMESA\x1b[0m: info: ".into(),
];

fn texts() -> impl Iterator<Item = &'static str> {
    let tgsi = pasted!("virgl-log.tgsi");
    DUMPS
        .into_iter()
        .chain([pasted!("validation-failure.nir"), &tgsi[tgsi.find("FRAG").unwrap()..]])
}

#[test]
fn a_prefix_on_every_line_changes_nothing() {
    for text in texts() {
        let expected = contents(&Document::new(text));
        for prefix in PREFIXES {
            let prefixed: String = text
                .lines()
                .enumerate()
                .map(|(n, line)| format!("{}{line}\n", prefix(n)))
                .collect();
            assert_eq!(contents(&Document::new(&prefixed)), expected, "with {:?}", prefix(0));
        }
    }
}

/// As `grep --color` marks what it finds.
fn coloured(text: &str, found: &str) -> String {
    text.replace(found, &format!("\x1b[01;31m\x1b[K{found}\x1b[m\x1b[K"))
}

#[test]
fn other_ways_of_saving_change_nothing() {
    let variants: &[fn(&str) -> String] = &[
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace(' ', "\u{a0}"),
        |text| text.replace("    ", "\t"),
        |text| text.replace('\n', "  \n"),
        |text| text.trim_end().into(),
        |text| text.replace('&', "&amp;").replace('>', "&gt;").replace('<', "&lt;"),
        |text| text.lines().map(|line| format!("\x1b[1;31m{line}\x1b[0m\n")).collect(),
        |text| coloured(text, "a"),
        |text| coloured(text, "1"),
        |text| coloured(text, "_"),
        |text| text.lines().map(|line| crate::single_spaced(line) + "\n").collect(),
    ];
    for text in texts() {
        for (index, variant) in variants.iter().enumerate() {
            // A message quotes its place, where blanks stand for colours.
            let read = |text: &str| contents(&Document::new(text)).concat().replace(" .w", ".w");
            assert_eq!(read(&variant(text)), read(text), "variant {index}");
        }
    }
}

#[test]
fn words_that_are_glued_to_one_line_cost_the_next_lines_nothing() {
    for (text, words) in itertools::iproduct!(&DUMPS[..5], ["done", "Compiling shader", "note: ok"])
    {
        let expected = contents(&Document::new(text));
        let sized_defs = text.match_indices('\n').map(|(end, _)| end + 1).filter(|&start| {
            let line = text[start..].lines().next().unwrap_or_default().trim();
            line.contains(" = ")
                && ["32", "con", "div", "vec"].iter().any(|it| line.starts_with(it))
        });
        // After a comma, the words read as the rest of a wrapped line.
        for start in sized_defs.filter(|&start| !text[..start].trim_end().ends_with(',')) {
            let glued = format!("{}{words} {}", &text[..start], &text[start..]);
            assert_eq!(contents(&Document::new(&glued)), expected, "in\n{glued}");
        }
    }
}
