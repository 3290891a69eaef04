//! `diff`: what differs between two dumps, logs or folders.

use anstyle::{AnsiColor, Style};
use nir_debug::{LogDiff, diff_dumps, diff_logs};
use nir_ir::cancel::Cancel;

use super::folders::FolderDiff;
use super::{LogFile, PairArgs};
use crate::cli::{Outcome, Status, output};

pub(super) fn run(args: &PairArgs) -> Outcome {
    if let Some(other) =
        args.other.as_ref().filter(|other| other.is_dir() && args.source.file.is_dir())
    {
        let options = &args.source.options;
        anyhow::ensure!(
            options.shader.or(args.against).is_none(),
            "--shader and --against name dumps of a file, and these are folders"
        );
        let difference = FolderDiff::new([&args.source.file, other], options)?;
        print(args, &difference)?;
        return Ok(Status::found_if(difference.differs()));
    }
    let (first, second) = args.read()?;
    if let Some(second) = &second
        && args.source.options.shader.or(args.against).is_none()
        && first.is_log()
        && second.is_log()
    {
        let parting = diff_logs(&first.log, &second.log, &Cancel::default())?;
        [&first, second].into_iter().try_for_each(LogFile::check)?;
        print(args, &parting)?;
        return Ok(Status::found_if(!matches!(parting, LogDiff::Same { .. })));
    }
    let [before, after] = args.pick(&first, second.as_ref())?;
    let mut difference = diff_dumps(before, after);
    difference.name_rules([before, after], &first.input.settings).map_err(anyhow::Error::msg)?;
    second.iter().chain([&first]).try_for_each(LogFile::check)?;
    print(args, &difference)?;
    Ok(Status::found_if(!difference.changes.is_empty()))
}

fn print(
    args: &PairArgs,
    report: &(impl std::fmt::Display + serde::Serialize),
) -> std::io::Result<()> {
    if args.source.json {
        return output::json(report);
    }
    let style = |line: &str| match line.chars().next() {
        Some('-') => AnsiColor::Red.on_default(),
        Some('+') => AnsiColor::Green.on_default(),
        Some('>') => AnsiColor::Yellow.on_default(),
        Some('@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    };
    let paint = |line| output::paint(style(line), line) + "\n";
    output::painted(&report.to_string().lines().map(paint).collect::<String>())
}
