//! `amd-args`: the AMD target and argument layout in effect, as settings to start from.

use std::path::PathBuf;

use nir_passes::amd::Naming;
use serde_json::{Value, json};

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
        let loads: Vec<_> = abi.namings().map(|naming| load(&naming)).collect();
        output::json(&json!({ "amd": abi.to_settings(), "loads": loads }))
    } else {
        output::plain(&abi.to_toml())
    }?;
    Ok(Status::found_if(has_errors))
}

fn load(naming: &Naming) -> Value {
    let candidates: Vec<_> = naming.candidates.iter().map(|own| &own.name).collect();
    json!({ "base": naming.index, "name": naming.name(), "candidates": candidates })
}
