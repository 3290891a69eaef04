//! Files as people save them give the clean file's result.

use std::io::Write;

use serde_json::json;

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
        ("CR", text.replace('\n', "\r").into()),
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
    // TOML forbids a CR on its own.
    for (variant, bytes) in variants(text).into_iter().filter(|it| it.0 != "CR" || text != SETTINGS)
    {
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

/// `TALLY`, as gzip, xz, zstd and pzstd write it.
const COMPRESSED: [(&str, &[u8]); 4] = [
    ("gzip", include_bytes!("../fixtures/packed/tally.nir.gz")),
    ("xz", include_bytes!("../fixtures/packed/tally.nir.xz")),
    ("zstd", include_bytes!("../fixtures/packed/tally.nir.zst")),
    ("zstd", include_bytes!("../fixtures/packed/tally.nir.pzst")),
];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in members {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

#[test]
fn compressed_files_are_read_to_their_last_part() {
    let folder = Folder::with(&[]);
    for (name, bytes) in COMPRESSED {
        folder.write("a.log", &bytes.repeat(2));
        let read = folder.run("check a.log").ends_with(0);
        assert_eq!(read.out, "2 shaders, 0 errors, 0 warnings\n", "{name}");
    }
}

#[test]
fn damage_to_a_compressed_file_is_an_error() {
    let folder = Folder::with(&[]);
    for (name, bytes) in COMPRESSED {
        let mut changed = bytes.to_vec();
        changed[bytes.len() / 2] ^= 1;
        for damaged in [&bytes[..bytes.len() / 2], &changed] {
            folder.write("a.log", damaged);
            folder.run("check a.log").ends_with(2).says(&format!("{name} data is damaged or cut"));
        }
    }
    folder.write("a.log", &(0..5).fold(TALLY.into(), |bytes: Vec<u8>, _| gzip(&bytes)));
    folder.run("check a.log").ends_with(2).says("packed more than 4 times");
}

#[test]
fn an_archive_of_mda_has_passes_a_driver_and_a_release() {
    let archive = tar(&[
        ("a.mda/mesa.txt", b"Mesa 26.1.6 (git-0123456789)\n"),
        ("a.mda/CS/SPV", b"\x03\x02\x23\x07\0\0\x01\0"),
        ("a.mda/CS/NIR16/001-first", TALLY.as_bytes()),
        ("a.mda/CS/NIR16/004-nir_opt_cse", TALLY.as_bytes()),
        ("a.mda/CS/BRW16/00-00-start", b"mov(16) %3:D, 0d\n"),
    ]);
    let folder = Folder::with(&[]);
    folder.write("logs/a.mda.tar", &archive);
    folder.write("logs/b.mda.tar.gz", &gzip(&archive));
    let listed = folder.run("list --json logs/a.mda.tar").ends_with(0).json();
    let facts = |index: usize| {
        json!(["title", "pass", "driver", "release"].map(|key| &listed["dumps"][index][key]))
    };
    assert_eq!(facts(0), json!(["CS/NIR16/001-first", null, "brw", "26.1"]));
    assert_eq!(facts(1), json!(["CS/NIR16/004-nir_opt_cse", "nir_opt_cse", "brw", "26.1"]));
    folder.run("check logs").ends_with(0).prints("4 shaders, 0 errors, 0 warnings");
}

#[test]
fn fmt_does_not_write_over_a_packed_file() {
    let untidy = TALLY.replace(" = ", "  =  ");
    let folder = Folder::with(&[]);
    for packed in [gzip(untidy.as_bytes()), tar(&[("a.nir", untidy.as_bytes())])] {
        folder.write("a.nir", &packed);
        folder.run("fmt --write a.nir").ends_with(2).says("unpack it first");
        assert_eq!(std::fs::read(folder.path("a.nir")).unwrap(), packed);
    }
}

#[test]
fn fmt_keeps_a_files_links() {
    let folder = Folder::with(&[("a.nir", &TALLY.replace("%2 = ", "%2  =  "))]);
    std::fs::hard_link(folder.path("a.nir"), folder.path("b.nir")).unwrap();
    folder.run("fmt --write a.nir").ends_with(0);
    assert_eq!(std::fs::read_to_string(folder.path("b.nir")).unwrap(), TALLY);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn check_fails_for_a_named_path_with_no_shader() {
    let files = [("logs/a.nir", TALLY), ("logs/build.log", "done\n"), ("notes/a.txt", TALLY)];
    let folder = Folder::with(&files);
    folder.run("check logs").ends_with(0);
    folder.run("check logs/a.nir logs/build.log").ends_with(1).says("build.log holds no NIR");
    folder.run("check notes").ends_with(1).says("notes holds no NIR");
}

#[test]
fn a_long_log_is_the_same_with_every_line_end() {
    let assembly =
        "\ts_nop 0 ; bf800000 and a remark that makes the line a little longer\n".repeat(40_000);
    let log = [TALLY, &assembly, "disasm:\nnir_opt_dce\n", TALLY].concat();
    let folder = Folder::with(&[]);
    for end in ["\n", "\r\n", "\r"] {
        folder.write("a.log", log.replace('\n', end).as_bytes());
        let listed = folder.run("list --json a.log").ends_with(0).json();
        let facts =
            |index: usize| json!(["line", "driver"].map(|key| &listed["dumps"][index][key]));
        assert_eq!([facts(0), facts(1)], [json!([1, "RADV"]), json!([40_018, "RADV"])], "{end:?}");
    }
}
