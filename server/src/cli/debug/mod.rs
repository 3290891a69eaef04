//! The debugger's commands.

mod bisect;
mod cfg;
mod diff;
mod equiv;
mod export;
mod folders;
mod history;
mod reduce;
mod run;
mod slice;
mod stats;

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use nir_debug::{Log, LogDump};
use nir_ir::cancel::Cancel;
use nir_run::Check;
use nir_text::log::Language;

use super::input::{FileArgs, Input, Options, Streamed};
use super::{Outcome, output};
use crate::index::index;

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Run NIR or TGSI on given or seeded inputs
    Run(run::Args),
    /// Show what differs between two dumps, logs or folders, whatever their numbering
    Diff(PairArgs),
    /// List the passes that made, changed and removed a value
    History(ValueArgs),
    /// Find the first pass of a log that changed what a shader computes
    Bisect(bisect::Args),
    /// Check whether two shaders compute the same
    Equiv(equiv::Args),
    /// Shrink a shader while a test accepts it, or the two dumps around a faulty pass
    Reduce(reduce::Args),
    /// Print the part of a shader that computes a value
    Slice(ValueArgs),
    /// Print code that builds a shader with nir_builder, or a test of a pass on it
    Export(export::Args),
    /// Draw the control-flow graph
    Cfg(cfg::Args),
    /// Count instructions and live registers, chart a log's sizes by pass, or compare two runs
    Stats(stats::Args),
}

#[derive(Debug, clap::Args)]
pub(super) struct ValueArgs {
    #[command(flatten)]
    source: FileArgs,
    /// The value, as the dump names it. In TGSI, `7:` is what instruction 7 writes
    #[arg(value_name = "%N")]
    value: String,
}

/// Two dumps, of one file or of two.
#[derive(Debug, clap::Args)]
pub(super) struct PairArgs {
    #[command(flatten)]
    source: FileArgs,
    /// The second file. Without it, a dump is compared with the same shader's dump before it
    other: Option<PathBuf>,
    /// Compare with the dump that has this number: in the first file, while --shader is in the second
    #[arg(long, value_name = "N")]
    against: Option<usize>,
}

impl PairArgs {
    fn read(&self) -> anyhow::Result<(LogFile, Option<LogFile>)> {
        let read = |path| LogFile::read(path, &self.source.options);
        Ok((read(&self.source.file)?, self.other.as_deref().map(read).transpose()?))
    }

    fn pick<'a>(
        &self,
        first: &'a LogFile,
        second: Option<&'a LogFile>,
    ) -> anyhow::Result<[&'a LogDump; 2]> {
        let (shader, against) = (self.source.options.shader, self.against);
        if let Some(second) = second {
            let in_log = |file: &LogFile| shader.filter(|_| file.is_log());
            return Ok([first.pick(against.or(in_log(first)))?, second.pick(in_log(second))?]);
        }
        let after = first.pick(shader)?;
        let alone = || {
            let number = after.number;
            format!("dump {number} is its shader's first; name a second file, or --against a dump")
        };
        match against {
            Some(_) => Ok([first.pick(against)?, after]),
            None => first.log.pair(after).with_context(alone),
        }
    }
}

impl Command {
    pub(super) fn run(self) -> Outcome {
        match self {
            Self::Run(args) => run::run(&args),
            Self::Diff(args) => diff::run(&args),
            Self::History(args) => history::run(&args),
            Self::Bisect(args) => bisect::run(&args),
            Self::Equiv(args) => equiv::run(&args),
            Self::Reduce(args) => reduce::run(&args),
            Self::Slice(args) => slice::run(&args),
            Self::Export(args) => export::run(&args),
            Self::Cfg(args) => cfg::run(&args),
            Self::Stats(args) => stats::run(&args),
        }
    }
}

/// A file with all its dumps, whichever one `--shader` names.
struct LogFile {
    input: Input,
    log: Log,
}

impl LogFile {
    fn read(path: &Path, options: &Options) -> anyhow::Result<Self> {
        let input = Input::new(path, &Options { shader: None, ..options.clone() })?;
        let log = index(path, input.settings.mesa.release, &Cancel::default());
        let log = log.with_context(|| input.cannot_read())?;
        Ok(Self { input, log })
    }

    /// Fails if a dump could not be read again, for then nothing that was found holds.
    fn check(&self) -> anyhow::Result<()> {
        self.log.check().with_context(|| self.input.cannot_read())
    }

    fn is_log(&self) -> bool {
        self.log.dumps.len() > 1
    }

    /// The equivalence check that the settings ask for.
    fn equivalence(&self) -> Check {
        let settings = &self.input.settings;
        let wave_size = settings.amd.wave_size.map(|size| u32::from(size) as u8);
        Check { wave_size, solver: crate::solver::find(settings), ..Check::default() }
    }

    /// The dump with this number, or else the last NIR shader, or else the last dump.
    fn pick(&self, number: Option<usize>) -> anyhow::Result<&LogDump> {
        let (name, dumps) = (self.input.name(), &self.log.dumps);
        if let Some(number) = number {
            let missing = || anyhow!("{name} has no dump {number}; it has {}", dumps.len());
            return self.log.get(number).ok_or_else(missing);
        }
        let rank =
            |dump: &&LogDump| (dump.region.has_header, dump.region.language == Language::Nir);
        let last = dumps
            .iter()
            .max_by_key(rank)
            .with_context(|| format!("{name} holds no NIR or TGSI"))?;
        if dumps.len() > 1 {
            output::note(&format!("taking dump {} of {name}; --shader picks another", last.number));
        }
        Ok(last)
    }

    fn pick_nir(&self, number: Option<usize>) -> anyhow::Result<&LogDump> {
        let dump = self.pick(number)?;
        let (number, name) = (dump.number, self.input.name());
        anyhow::ensure!(
            dump.region.language == Language::Nir,
            "dump {number} of {name} is TGSI, and this command needs NIR"
        );
        Ok(dump)
    }
}

impl From<&LogDump> for Streamed {
    fn from(dump: &LogDump) -> Self {
        Self { number: dump.number, region: dump.region.clone(), text: dump.text() }
    }
}
