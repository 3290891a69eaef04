//! `nir`: a TGSI program as NIR.

use std::path::PathBuf;

use nir_ide::tgsi::TgsiView;
use nir_ir::Origin;
use nir_ir::cancel::Cancel;
use nir_text::log::Language;
use nir_text::print;
use serde::Serialize;

use super::input::{Input, Options, UnusableShader};
use super::{Outcome, Status, output, report};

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

#[derive(Serialize)]
struct Report {
    nir: String,
    lines: Vec<Option<usize>>,
}

pub(super) fn run(args: &Args) -> Outcome {
    let input = Input::new(&args.file, &args.options)?;
    let dump = input.last_dump(Language::Tgsi)?;
    let shader = TgsiView::new(&dump.text).to_nir(&input.settings, &Cancel::default());
    let shader = shader.map_err(|obstacles| {
        output::aside(&report::render(&report::findings(&input.name(), &dump, &obstacles)));
        let (number, file) = (dump.number, input.name());
        UnusableShader(format!("translation to NIR is not possible for dump {number} of {file}"))
    })?;
    let lines = print::lines(&shader);
    let nir = print::join(&lines);
    if args.json {
        let in_file = |origin: Origin| Some(dump.region.line + origin.line()? as usize + 1);
        output::json(&Report {
            nir,
            lines: lines.iter().map(|line| in_file(line.origin)).collect(),
        })?;
    } else {
        output::plain(&nir)?;
    }
    Ok(Status::Fine)
}
