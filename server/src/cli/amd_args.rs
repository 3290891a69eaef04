//! `amd-args`: the AMD target and argument layout in effect, as settings to start from.

use std::path::PathBuf;

use serde_json::json;

use super::input::{Input, Options};
use super::nir::Nir;
use super::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A dump or a log; - for standard input
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: &Args) -> Outcome {
    let input = Input::new(&args.file, &args.options)?;
    let nir = Nir::read(&input, input.nir_dump()?);
    let has_errors = nir.report_errors();
    let abi = &nir.view.amd().abi;
    if args.json {
        output::json(&json!({ "amd": abi.to_settings() }))
    } else {
        output::plain(&abi.to_toml())
    }?;
    Ok(Status::found_if(has_errors))
}
