//! `diff`: what differs between two dumps or two logs.

use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::Context;
use nir_debug::{LogDiff, ReadDump, diff, diff_logs};
use nir_ir::cancel::Cancel;

use super::{FileArgs, LogFile};
use crate::cli::input::UnusableShader;
use crate::cli::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    source: FileArgs,
    /// The second file. Without it, a dump is compared with the same shader's dump before it
    other: Option<PathBuf>,
    /// Compare with the dump that has this number: in the first file, while --shader is in the second
    #[arg(long, value_name = "N")]
    against: Option<usize>,
}

pub(super) fn run(args: &Args) -> Outcome {
    let (options, against) = (&args.source.options, args.against);
    let first = LogFile::read(&args.source.file, options)?;
    let second = args.other.as_ref().map(|path| LogFile::read(path, options)).transpose()?;
    let is_log = |file: &LogFile| file.log.nir().nth(1).is_some();
    let (before, after) = match &second {
        Some(second)
            if options.shader.or(against).is_none() && is_log(&first) && is_log(second) =>
        {
            let parting = diff_logs(&first.log, &second.log, &Cancel::default())?;
            print(args, &parting)?;
            return Ok(Status::found_if(!matches!(parting, LogDiff::Same { .. })));
        }
        Some(second) => {
            let in_log = |file| options.shader.filter(|_| is_log(file));
            (first.pick_nir(against.or(in_log(&first)))?, second.pick_nir(in_log(second))?)
        }
        None => {
            let after = first.pick_nir(options.shader)?;
            let alone = || {
                format!(
                    "dump {} is its shader's first; name a second file, or --against a dump",
                    after.number
                )
            };
            let previous = || first.log.previous(after).with_context(alone);
            (against.map_or_else(previous, |_| first.pick_nir(against))?, after)
        }
    };
    let before = within_limits(before.read())?;
    let difference = diff(&before, &within_limits(after.read_after(Some(&before)))?);
    print(args, &difference)?;
    Ok(Status::found_if(!difference.changes.is_empty()))
}

/// A dump past a limit is not read to its end, so it could seem equal to any other.
fn within_limits(dump: ReadDump) -> Result<ReadDump, UnusableShader> {
    match dump.reading.diagnostics.iter().find(|found| found.code == "limit") {
        Some(limit) => Err(UnusableShader(format!("dump {}: {}", dump.label.dump, limit.message))),
        None => Ok(dump),
    }
}

fn print(args: &Args, report: &(impl std::fmt::Display + serde::Serialize)) -> std::io::Result<()> {
    if args.source.json {
        return output::json(report);
    }
    let style = |line: &str| match line.chars().next() {
        Some('-') => AnsiColor::Red.on_default(),
        Some('+') => AnsiColor::Green.on_default(),
        Some('@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    };
    output::painted(
        &report
            .to_string()
            .lines()
            .map(|line| output::paint(style(line), line) + "\n")
            .collect::<String>(),
    )
}
