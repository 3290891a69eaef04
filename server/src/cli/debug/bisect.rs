//! `bisect`: the first pass of a log that changed the results.

use nir_debug::bisect;
use nir_ir::cancel::Cancel;

use super::{FileArgs, LogFile};
use crate::cli::{Outcome, Status};

pub(super) fn run(args: &FileArgs) -> Outcome {
    let file = LogFile::read(&args.file, &args.options)?;
    anyhow::ensure!(file.log.nir().next().is_some(), "{} holds no NIR", file.input.name());
    let only = args.options.shader.map(|number| file.pick_nir(Some(number))).transpose()?;
    let bisection = bisect(&file.log, only.map(|dump| dump.shader), &Cancel::default())?;
    args.print(&bisection)?;
    Ok(Status::found_if(bisection.culprit.is_some()))
}
