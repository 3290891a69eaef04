//! `equiv`: whether two shaders compute the same.

use nir_debug::{Finding, equiv, equiv_by_layout};
use nir_run::{Check, Given};

use super::{LogFile, PairArgs};
use crate::cli::{Outcome, Status};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    pair: PairArgs,
    /// Fix an input, as for `run`. The others are searched
    #[arg(long, value_name = "NAME=V,…")]
    input: Vec<Given>,
}

pub(super) fn run(args: &Args) -> Outcome {
    let (first, second) = args.pair.read()?;
    let [before, after] = args.pair.pick(&first, second.as_ref())?;
    let check = Check { given: args.input.clone(), ..first.equivalence() };
    let finding = match equiv(before, after, &check) {
        unknown @ Finding::Unknown { .. } => {
            equiv_by_layout(before, after, &first.input.settings, &check).unwrap_or(unknown)
        }
        finding => finding,
    };
    second.iter().chain([&first]).try_for_each(LogFile::check)?;
    args.pair.source.print(&finding)?;
    Ok(match finding {
        Finding::Unknown { .. } => Status::Undecided,
        finding => Status::found_if(!finding.is_same()),
    })
}
