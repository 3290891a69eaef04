//! Every figure of `docs/performance.md`: `cargo bench -p nir-lsp [-- SECTION…]`.
//!
//! It needs Linux and GNU time. `mlir-lsp-server` must be on `PATH` for the section `peer`, and
//! `NIR_CORPUS` must name the corpus for `editing`, `commands` and `logs`.

#[path = "../protocol/client.rs"]
#[allow(dead_code, reason = "the protocol tests use the rest")]
mod client;
mod commands;
mod editing;
mod logs;
mod measure;
mod peer;
mod scaling;
mod session;
mod shaders;

/// That of the binary, for the sections that call the library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SECTIONS: [(&str, fn()); 7] = [
    ("peer", peer::run),
    ("editing", editing::run),
    ("commands", commands::run),
    ("logs", logs::run),
    ("pass-scaling", scaling::passes),
    ("pass-memory", scaling::pass_memory),
    ("command-scaling", scaling::commands),
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}
