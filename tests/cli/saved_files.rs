//! Files as people save them give the clean file's result.

use crate::{Folder, TALLY};

const TGSI: &str =
    "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\n  0: ADD OUT[0], IN[0], IN[0].yxzw\n  1: END\n";
const SETTINGS: &str = "[amd]\n    gfx = \"gfx9\"\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn variants(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("BOM", format!("\u{feff}{text}").into()),
        ("UTF-16LE", utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(text, u16::to_be_bytes)),
        ("tabs", text.replace("    ", "\t").into()),
        ("no-break spaces", text.replace(' ', "\u{a0}").into()),
        ("no last line end", text.trim_end().into()),
        ("an invalid byte", [b"# caf\xe9\n", text.as_bytes()].concat()),
    ]
}

/// Runs `line` with each variant of the file `name`.
fn assert_variants_agree(name: &str, text: &str, line: &str) {
    let folder = Folder::with(&[("a.nir", TALLY), (name, text)]);
    let clean = folder.run(line).ends_with(0);
    for (variant, bytes) in variants(text) {
        folder.write(name, &bytes);
        assert_eq!(folder.run(line), clean, "{variant}");
    }
}

#[test]
fn nir() {
    assert_variants_agree("a.nir", TALLY, "divergence a.nir");
}

#[test]
fn tgsi() {
    assert_variants_agree("a.tgsi", TGSI, "check a.tgsi");
    assert_variants_agree("a.tgsi", TGSI, "run a.tgsi");
}

#[test]
fn settings() {
    assert_variants_agree("nir-lsp.toml", SETTINGS, "amd-args a.nir");
}

#[test]
fn fmt_writes_a_file_back_as_it_was_saved() {
    let folder = Folder::with(&[]);
    let untidy = variants(&TALLY.replace("%2 = iadd", "%2   =  iadd"));
    for ((variant, tidy), (_, untidy)) in variants(TALLY).into_iter().zip(untidy) {
        folder.write("a.nir", &untidy);
        folder.run("fmt --write a.nir").ends_with(0);
        let written = std::fs::read(folder.path("a.nir")).unwrap();
        match variant {
            "tabs" => assert_eq!(written, TALLY.as_bytes()),
            "no-break spaces" => {
                assert_eq!(String::from_utf8(written).unwrap().replace('\u{a0}', " "), TALLY)
            }
            _ => assert_eq!(written, tidy, "{variant}"),
        }
    }
}
