//! `tgsi`: a shader as `tgsi_dump` would print its translation.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use nir_ir::cancel::Cancel;
use nir_passes::Runner;
use nir_settings::tgsi::Start;
use nir_tgsi::{Floats, emit};

use super::input::{Input, Options};
use super::nir::Nir;
use super::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A dump or a log; - for standard input
    file: PathBuf,
    /// Print floats as exact bit patterns
    #[arg(long)]
    hex_floats: bool,
    /// Go past Mesa: fewer moves, instructions and temporaries
    #[arg(long)]
    optimize: bool,
    /// Run the whole pipeline (entry), or only trivialize and emit (registers)
    #[arg(long, value_parser = PossibleValuesParser::new(["entry", "registers"]).try_map(|name| name.parse::<Start>()))]
    from: Option<Start>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: &Args) -> Outcome {
    let mut input = Input::new(&args.file, &args.options)?;
    input.settings.tgsi.optimize |= args.optimize;
    input.settings.tgsi.from = args.from.or(input.settings.tgsi.from);
    let nir = Nir::valid(&input)?;
    let mut runner = Runner::new(&input.settings, &Cancel::default());
    let program = emit::translate(nir.shader().clone(), &mut runner)
        .map_err(|failure| nir.refusal("translation to TGSI", failure))?;
    output::plain(&program.print(if args.hex_floats { Floats::Hex } else { Floats::Decimal }))?;
    Ok(Status::Fine)
}
