//! Compiles the generated parser of each grammar.

use std::path::Path;

const GRAMMARS: &[&str] = &["nir", "tgsi"];

fn main() {
    for grammar in GRAMMARS {
        let folder = Path::new(grammar).join("src");
        let parser = folder.join("parser.c");
        println!("cargo:rerun-if-changed={}", parser.display());
        cc::Build::new()
            .std("c11")
            .include(&folder)
            .flag_if_supported("-utf-8")
            .file(parser)
            .compile(&format!("tree-sitter-{grammar}"));
    }
}
