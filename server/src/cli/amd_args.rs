//! `amd-args`: the AMD target and argument layout in effect, as settings to start from.

use nir_passes::amd::Naming;
use nir_text::log::Language;
use serde_json::{Value, json};

use super::input::FileArgs;
use super::nir::Nir;
use super::{Outcome, Status, output};

pub(super) fn run(args: &FileArgs) -> Outcome {
    let input = args.input()?;
    let nir = Nir::read(&input, input.last_dump(&[Language::Nir])?);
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
