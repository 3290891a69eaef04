//! `reduce`: the smallest shader that a test accepts, or the smallest pair that shows a pass's fault.

mod test;

use std::time::Duration;

use anyhow::{Context, ensure};
use indicatif::{ProgressBar, ProgressFinish};
use nir_debug::{Irreducible, Progress, Reduction, Request, bisect, reduce, reduce_pair};
use nir_ir::cancel::Cancel;
use nir_run::Check;

use self::test::Test;
use super::{FileArgs, LogFile};
use crate::cli::input::UnusableShader;
use crate::cli::nir::Nir;
use crate::cli::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    source: FileArgs,
    /// Keep the candidates for which `COMMAND CANDIDATE_FILE` exits with 0. Without it, reduce the
    /// two dumps around the pass that `bisect` blames
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
    /// A test that takes longer is ended, and rejects its candidate
    #[arg(long, value_name = "SECONDS", default_value_t = 30, requires = "test", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub(super) fn run(args: &Args) -> Outcome {
    let reduction = match &args.test {
        Some(command) => with_test(args, command)?,
        None => around_culprit(&args.source)?,
    };
    output::json_or_plain(args.source.json, &reduction, &reduction.text)?;
    if reduction.finished {
        output::note(&format!("reduced {}", reduction.progress));
    } else {
        output::note(&format!("interrupted; this is the best so far, {}", reduction.progress));
    }
    if let Some(difference) = reduction.counterexample.filter(|_| !args.source.json) {
        output::aside(&output::inert(&difference.to_string()));
    }
    Ok(if reduction.finished { Status::Fine } else { Status::Undecided })
}

fn with_test(args: &Args, command: &str) -> anyhow::Result<Reduction> {
    let input = args.source.input()?;
    let nir = Nir::valid(&input)?;
    let (cancel, bar) = (cancel_on_interrupt()?, spinner());
    let test = Test::new(command, Duration::from_secs(args.timeout.into()), &cancel)?;
    let report = |progress: Progress| bar.set_message(progress.to_string());
    let result = reduce(
        nir.shader(),
        input.settings.mesa.release,
        |text| test.accepts(text),
        &cancel,
        report,
    );
    bar.finish_and_clear();
    match result {
        Ok(reduction) => {
            test.troubles().iter().for_each(|trouble| output::note(trouble));
            Ok(reduction)
        }
        Err(Irreducible::Rejected) => Err(test.why_rejected()),
        Err(reason) => Err(refused(reason)),
    }
}

fn around_culprit(source: &FileArgs) -> anyhow::Result<Reduction> {
    let file = LogFile::read(&source.file, &source.options)?;
    let name = file.input.name();
    ensure!(
        file.is_log(),
        "{name} is no log of passes; --test says what a smaller shader must keep"
    );
    let only = source.options.shader.map(|number| file.pick(Some(number))).transpose()?;
    let check = Check { cancel: cancel_on_interrupt()?, ..file.equivalence() };
    let request = Request { only: only.map(|dump| dump.shader), check, ..Request::default() };
    let bar = spinner();
    bar.set_message("looking for the culprit");
    let bisection = bisect(&file.log, &request, |_| bar.tick())
        .map_err(|cancelled| refused(cancelled.into()))?;
    let culprit = bisection.culprit.with_context(|| {
        format!("`bisect` finds no culprit in {name}; --test says what a smaller shader must keep")
    })?;
    bar.suspend(|| output::note(&format!("the culprit is {}", culprit.wrong)));
    let dumps = [file.pick(Some(culprit.previous.dump))?, file.pick(Some(culprit.wrong.dump))?];
    reduce_pair(dumps, &request.check, |progress| bar.set_message(progress.to_string()))
        .map_err(refused)
}

fn refused(reason: Irreducible) -> anyhow::Error {
    match reason {
        Irreducible::Excerpt | Irreducible::Invalid => UnusableShader(reason.to_string()).into(),
        Irreducible::Cancelled(_) => anyhow::anyhow!("interrupted before anything was reduced"),
        _ => reason.into(),
    }
}

fn spinner() -> ProgressBar {
    ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear)
}

/// From here on, an interrupt cancels the work instead of ending the process.
fn cancel_on_interrupt() -> std::io::Result<Cancel> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut signal = Box::pin(crate::lsp::terminated());
    // Its first poll installs the handlers.
    let early = runtime.block_on(async { futures::future::poll_immediate(&mut signal).await });
    early.transpose()?;
    let cancel = Cancel::default();
    let flag = cancel.clone();
    std::thread::spawn(move || runtime.block_on(signal).map(|()| flag.cancel()));
    Ok(cancel)
}
