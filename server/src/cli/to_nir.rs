//! `nir`: a TGSI program as NIR.

use std::path::PathBuf;

use nir_text::log::Language;
use serde_json::json;

use super::input::{Input, Options};
use super::nir::Nir;
use super::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A TGSI program or a log; - for standard input
    file: PathBuf,
    /// Print JSON: the text, and for each of its lines the line of the file that it comes from
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: &Args) -> Outcome {
    let input = Input::new(&args.file, &args.options)?;
    let nir = Nir::of(&input, input.last_dump(&[Language::Tgsi])?)?;
    if args.json {
        let lines: Vec<_> = nir.view.reading().map.origins().map(nir.file_lines()).collect();
        output::json(&json!({"nir": nir.view.text(), "lines": lines}))?;
    } else {
        output::plain(nir.view.text())?;
    }
    Ok(Status::Fine)
}
