//! `slice`: the part of a shader that computes one value.

use nir_debug::{instruction_count, slice};
use nir_text::print;
use serde_json::json;

use super::ValueArgs;
use crate::cli::nir::Nir;
use crate::cli::{Outcome, Status, output};

pub(super) fn run(ValueArgs { source, value }: &ValueArgs) -> Outcome {
    let nir = Nir::valid(&source.input()?)?;
    let value = nir.value_named(value)?;
    anyhow::ensure!(
        nir.shader().entry_index() == Some(value.function),
        "{} is not in the entry point; take a dump from after nir_inline_functions",
        value.name
    );
    let sliced = slice(nir.shader(), value.def);
    let text = print::shader(&sliced);
    if source.json {
        output::json(
            &json!({"name": value.name, "instructions": instruction_count(&sliced), "text": text}),
        )?;
    } else {
        output::plain(&text)?;
    }
    Ok(Status::Fine)
}
