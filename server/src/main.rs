//! `nir-lsp`: the language server and the command line, both thin layers over the library.

mod checkout;
mod cli;
mod config;
mod files;
mod index;
mod lsp;
mod solver;
mod stream;

/// Each edit builds and frees a whole IR, on different threads. Tree-sitter allocates here too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    nir_passes::alu::read_checkouts_with(checkout::algebraic_rules);
    cli::main()
}
