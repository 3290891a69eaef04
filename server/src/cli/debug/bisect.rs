//! `bisect`: the passes of a log that changed the results.

use std::path::PathBuf;

use nir_debug::{Request, bisect};

use super::{FileArgs, LogFile};
use crate::cli::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    source: FileArgs,
    /// A log of the same shaders from a compiler that gets them right
    #[arg(long, value_name = "LOG")]
    good: Option<PathBuf>,
}

pub(super) fn run(Args { source, good }: &Args) -> Outcome {
    let file = LogFile::read(&source.file, &source.options)?;
    anyhow::ensure!(file.log.nir().next().is_some(), "{} holds no NIR", file.input.name());
    let good = good.as_ref().map(|path| LogFile::read(path, &source.options)).transpose()?;
    let only = source.options.shader.map(|number| file.pick(Some(number))).transpose()?;
    let bar = output::progress(0);
    let request = Request {
        only: only.map(|dump| dump.shader),
        good: good.as_ref().map(|good| &good.log),
        settings: Some(&file.input.settings),
        check: file.equivalence(),
    };
    let bisection = bisect(&file.log, &request, |total| {
        bar.set_length(total as u64);
        bar.inc(1);
    })?;
    bar.finish_and_clear();
    good.iter().chain([&file]).try_for_each(LogFile::check)?;
    source.print(&bisection)?;
    Ok(match bisection.has_verdict() {
        true => Status::found_if(bisection.culprit.is_some()),
        false => Status::Undecided,
    })
}
