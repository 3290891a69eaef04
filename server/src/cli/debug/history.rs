//! `history`: the passes that made, changed and removed a value.

use nir_debug::history;
use nir_ir::cancel::Cancel;

use super::{LogFile, ValueArgs};
use crate::cli::nir::Nir;
use crate::cli::{Outcome, Status};

pub(super) fn run(ValueArgs { source, value }: &ValueArgs) -> Outcome {
    let file = LogFile::read(&source.file, &source.options)?;
    let dump = file.pick_nir(source.options.shader)?;
    let nir = Nir::read(&file.input, dump.into());
    let value = nir.value_named(value)?;
    let history = history(&file.log, dump, value.function, value.def, &Cancel::default())?;
    file.check()?;
    source.print(&history)?;
    Ok(Status::Fine)
}
