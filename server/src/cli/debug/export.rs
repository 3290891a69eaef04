//! `export`: code that builds the shader with `nir_builder`.

use nir_debug::{ExportForm, TestedPass, export};
use nir_ir::cancel::Cancel;
use nir_passes::Runner;

use super::{FileArgs, LogFile};
use crate::cli::nir::Nir;
use crate::cli::{Outcome, Status};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    source: FileArgs,
    /// A function that returns the shader, or a test for src/compiler/nir/tests
    #[arg(long = "as", value_name = "FORM", value_parser = ["c", "gtest"])]
    form: String,
    /// The pass that the test runs; in a log, by default the one that ran next
    #[arg(long, value_name = "NAME[=key:value,…]")]
    pass: Option<TestedPass>,
}

pub(super) fn run(Args { source, form, pass }: &Args) -> Outcome {
    let form = form.parse()?;
    anyhow::ensure!(form == ExportForm::Gtest || pass.is_none(), "--pass needs --as gtest");
    let file = LogFile::read(&source.file, &source.options)?;
    let dump = file.pick(source.options.shader)?;
    let next = file.log.dumps.iter().find(|it| it.number > dump.number && it.shader == dump.shader);
    let pass = pass.clone().or_else(|| next?.region.pass.as_ref()?.parse().ok());
    let nir = Nir::of(&file.input, dump.into())?.checked()?;
    let mut runner = Runner::new(&file.input.settings, &Cancel::default());
    let code = export(nir.shader(), form, pass.as_ref(), &mut runner);
    source.print(&code.map_err(|failure| nir.refusal("export", failure))?)?;
    Ok(Status::Fine)
}
