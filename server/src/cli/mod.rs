//! The command line: one short file for each command.

mod amd_args;
mod batch;
mod check;
mod debug;
mod divergence;
mod fmt;
mod generate;
mod input;
mod list;
mod nir;
mod opt;
mod output;
mod prove;
mod report;
mod show;
mod tgsi;
mod to_nir;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::format::FmtSpan;

const EXAMPLES: &str = "\
Examples:
  nir-lsp show dump.nir                      Divergence, AMD lowerings and TGSI
  nir-lsp check logs/                        Errors in every dump below a folder
  nir-lsp list driver.log                    The dumps of a log, numbered
  nir-lsp tgsi --shader 3 --optimize driver.log
  nir-lsp opt --pass nir_opt_cse --pass nir_opt_dce dump.nir
  nir-lsp divergence --why %7 dump.nir       Why a value is divergent
  nir-lsp bisect passes.log                  The pass that changed the results
  nir-lsp prove nir_opt_algebraic.py         Which algebraic rules are wrong
  nir-lsp show --set amd.gfx=navi31 - < dump.nir

Exit status: 0 if all is well; 1 if the input has errors, or a difference or culprit was found;
2 if the call or a file is unusable.";

/// A language server and command line for Mesa's shader IRs, NIR and TGSI.
///
/// With no command it speaks the Language Server Protocol on standard input and output. Settings
/// come from the nearest nir-lsp.toml.
#[derive(Debug, Parser)]
#[command(name = "nir-lsp", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Cli {
    /// Be the language server, as with no arguments
    #[arg(long)]
    stdio: bool,
    /// End the language server when this process has ended
    #[arg(long = "clientProcessId", value_name = "PID")]
    client_process: Option<u32>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Show a shader with its divergence, AMD lowerings and TGSI
    Show(show::Args),
    /// Report errors in files, and in the .nir, .tgsi and .log files of folders
    Check(check::Args),
    /// Print a file in Mesa's layout
    Fmt(fmt::Args),
    /// Print shaders with Mesa's div and con marks
    Divergence(divergence::Args),
    /// Print a shader after passes
    Opt(opt::Args),
    /// Translate a shader to TGSI
    Tgsi(tgsi::Args),
    /// Translate TGSI to NIR
    Nir(to_nir::Args),
    /// Print the AMD target and argument layout in effect
    AmdArgs(input::FileArgs),
    /// List the dumps of a log
    List(list::Args),
    /// Prove algebraic rules, or find their counterexamples
    Prove(prove::Args),
    #[command(flatten)]
    Debug(debug::Command),
    #[command(flatten)]
    Generate(generate::Command),
}

/// How a command that could do its work ends. An error ends it with status 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    /// The input has errors, or a difference or culprit was found.
    Found = 1,
    /// Nothing could be judged.
    Undecided = 2,
}

impl Status {
    fn found_if(is_found: bool) -> Self {
        if is_found { Self::Found } else { Self::Fine }
    }
}

type Outcome = anyhow::Result<Status>;

pub(crate) fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging();
    match cli.command.map_or_else(|| serve(cli.client_process), Command::run) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::error(&format!("{error:#}"));
            ExitCode::from(if error.is::<input::UnusableShader>() { 1 } else { 2 })
        }
    }
}

/// `NIR_LSP_LOG=debug` writes each span and its time to standard error.
fn start_logging() {
    match std::env::var("NIR_LSP_LOG").map(|level| level.parse::<LevelFilter>()) {
        Ok(Ok(level)) => tracing_subscriber::fmt()
            .with_max_level(level)
            .with_span_events(FmtSpan::CLOSE)
            .with_target(false)
            .with_writer(io::stderr)
            .init(),
        Ok(Err(error)) => output::error(&format!("NIR_LSP_LOG: {error}")),
        Err(_) => {}
    }
}

fn serve(client_process: Option<u32>) -> Outcome {
    // The protocol asks for status 1 if the client did not shut the server down.
    Ok(Status::found_if(!crate::lsp::serve(client_process)?))
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Show(args) => show::run(&args),
            Self::AmdArgs(args) => amd_args::run(&args),
            Self::Check(args) => check::run(&args),
            Self::Fmt(args) => fmt::run(&args),
            Self::Divergence(args) => divergence::run(&args),
            Self::Opt(args) => opt::run(&args),
            Self::Tgsi(args) => tgsi::run(&args),
            Self::Nir(args) => to_nir::run(&args),
            Self::List(args) => list::run(&args),
            Self::Prove(args) => prove::run(&args),
            Self::Debug(command) => command.run(),
            Self::Generate(command) => command.run(),
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
