//! `nir-lsp`: the language server and the command line, both thin layers over the library.

mod config;
mod files;
mod lsp;

fn main() {
    lsp::serve();
}
