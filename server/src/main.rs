//! `nir-lsp`: the language server and the command line, both thin layers over the library.

mod allocator;
mod checkout;
mod cli;
mod config;
mod files;
mod index;
mod lock;
mod lsp;
mod solver;
mod stream;

fn main() -> std::process::ExitCode {
    nir_passes::alu::read_checkouts_with(checkout::algebraic_rules);
    cli::main()
}
