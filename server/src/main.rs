//! `nir-lsp`: the language server and the command line, both thin layers over the library.

mod cli;
mod config;
mod files;
mod lsp;

fn main() -> std::process::ExitCode {
    cli::main()
}
