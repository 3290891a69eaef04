//! Code as reports, comments and tests hold it: in spans and strings, or as a sketch.

use nir_text::document::Document;

use crate::logs::SMALL;
use crate::{contents, instructions, messages, reprinted, single_spaced, sizes};

macro_rules! reported {
    ($name:literal) => {
        include_str!(concat!("../fixtures/reported/", $name))
    };
}

fn all_messages(text: &str) -> Vec<String> {
    let document = Document::new(text);
    document.dumps().iter().flat_map(|dump| messages(&document.read(dump))).collect()
}

#[test]
fn reports_have_their_defs_and_no_message() {
    let cases: [(&str, &[&str]); 6] = [
        (reported!("after-prototype.nir"), &["NIR 3"]),
        (reported!("code-span-message.nir"), &["NIR 0"]),
        (reported!("elided-result.nir"), &["NIR 2"]),
        (reported!("merged-fences.nir"), &["NIR 2", "NIR 2"]),
        (reported!("prose-after-span.nir"), &["NIR 3"]),
        (reported!("raw-string-brace.nir"), &["NIR 3"]),
    ];
    for (text, expected) in cases {
        assert_eq!(sizes(text), expected, "in {text}");
        assert_eq!(all_messages(text), [""; 0], "in {text}");
    }
    assert_eq!(sizes(reported!("continued-string.tgsi")), ["TGSI 6"]);
}

#[test]
fn a_dump_ends_with_its_string() {
    let quotes = [
        ("auto text = R\"(", ")\";\n}\n"),
        ("check(R\"nir(", ")nir\");\n}\n"),
        ("let text = r#\"", "\"#;\n}\n"),
        ("text = \"\"\"", "\"\"\"\n"),
        ("```", "```\n"),
        ("<pre>", "</pre>\n"),
    ];
    let with_prototype = format!("{SMALL}\ndecl_function helper ()\n");
    for dump in [SMALL, &with_prototype, "32 %1 = fneg %0\n@store_foo (%1)\n"] {
        let expected = contents(&Document::new(dump));
        for (open, close) in quotes {
            for dump in [dump, dump.trim_end()] {
                let text = [open, dump, close].concat();
                assert_eq!(contents(&Document::new(&text)), expected, "in {text}");
            }
        }
    }
}

#[test]
fn a_message_that_is_glued_to_an_instruction_is_left_out() {
    assert_eq!(
        all_messages(reported!("glued-tail.nir")),
        ["warning: this is another program's message, and is left out @ "]
    );
    let glued = [
        ("32 %2 = fneg %1.z", "Aborted (core dumped)"),
        ("32 %2 = fneg %1.z", "Killed"),
        ("32 %2 = fneg %1.y", "app: main.c:12: Assertion failed."),
        ("32 %2 = fneg %1", "Segmentation fault"),
        ("32 %2 = iadd %1, %0 (0x4)", "Aborted"),
        ("32 %2 = @load_sample_id", "Aborted"),
        ("vec1 32 ssa_2 = fneg ssa_1.y", "[1] 4242 abort ./app"),
    ];
    for (code, message) in glued {
        let document = Document::new(&format!("{code}{message}\n"));
        assert_eq!(single_spaced(&document.masked(&document.dumps()[0]).text), code);
    }
    let named = ["32 %1.xOffset = undefined", "32 %2 = fneg %1.xOffset"];
    assert_eq!(instructions(&named.join("\n")), named);
}

#[test]
fn a_sketch_may_place_its_braces_freely() {
    let sketch = |flow: &str| reprinted(&format!("loop {{\n{flow}\n32 %2 = fneg %1\n}}\n"));
    let plain = sketch("if %0 {\nbreak\n} else {\n}");
    for flow in [
        "if %0 { break }",
        "if (%0) {break;}",
        "if %0 { break; } else { }",
        "if %0 {\nbreak\n} else {}",
        "if %0 {\nbreak\nelse {\n}",
        "if %0 {\nbreak\n}\nelse {\n}",
        "if %0\nbreak\nelse\n}",
    ] {
        assert_eq!(sketch(flow), plain, "{flow}");
    }
}

#[test]
fn a_constant_may_stand_in_place_of_its_value() {
    for literal in ["0.25.xxxx", "0.25", "0.25f", "2.5e-1.xxxx", "(0.25).xxxx", "0x3e800000.xxxx"] {
        let reading = nir_text::read::read_shader(&format!("32x4 %2 = fmul %1, {literal}\n"));
        assert_eq!(messages(&reading), [""; 0], "{literal}");
        let body = reading.shader.entry().unwrap();
        let product = &body[body.instrs().last().unwrap()];
        let constant = body[product.src(1)].as_const().unwrap();
        assert_eq!(constant[0].as_uint(), 0x3e80_0000, "{literal}");
    }
}

#[test]
fn only_a_phi_reads_a_value_of_a_later_passage() {
    let later = "\nand then\n\n32 %7 = fneg %2\n";
    assert_eq!(sizes(&format!("32 %2 = phi b0: %1, b3: %7\n{later}")), ["NIR 2"]);
    assert_eq!(sizes(&format!("32 %2 = fadd %1, %7\n{later}")), ["NIR 1"; 2]);
}
