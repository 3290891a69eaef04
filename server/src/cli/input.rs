//! A file named on the command line: its settings, and its dumps as a stream.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use itertools::{Either, Itertools};
use nir_ir::cancel::Cancel;
use nir_settings::Settings;
use nir_text::log::Language;
use serde::Serialize;

use super::output;
use crate::config::{self, Layer};
use crate::files;
use crate::stream::Stream;
pub(super) use crate::stream::Streamed;

/// The flags that all commands share.
#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Options {
    /// Take only the dump with this number, as `list` prints it
    #[arg(long, value_name = "N")]
    pub shader: Option<usize>,
    /// Override a setting, such as amd.gfx=gfx9
    #[arg(long, value_name = "SECTION.KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub(super) struct FileArgs {
    /// A dump or a log; - for standard input
    pub file: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub options: Options,
}

impl FileArgs {
    pub(super) fn input(&self) -> anyhow::Result<Input> {
        Input::new(&self.file, &self.options)
    }

    pub(super) fn print(&self, report: &(impl Display + Serialize)) -> io::Result<()> {
        output::json_or_plain(self.json, report, report)
    }
}

/// A shader has errors, which were printed. The command ends with status 1.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct UnusableShader(pub String);

#[derive(Debug)]
pub(super) struct Input {
    pub path: PathBuf,
    pub settings: Settings,
    wanted: Option<usize>,
}

pub(super) fn name_of(path: &Path) -> String {
    if files::is_standard_input(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

impl Input {
    pub(super) fn new(path: &Path, options: &Options) -> anyhow::Result<Self> {
        let file = config::nearest_file(path.parent().unwrap_or(path)).map(|file| {
            let (layer, errors) = Layer::from_file(&file);
            errors.into_iter().next().map_or(Ok(layer), Err)
        });
        let overrides = options.set.iter().map(|assignment| Layer::from_assignment(assignment));
        let layers: Vec<Layer> = file.into_iter().chain(overrides).collect::<Result<_, _>>()?;
        let (settings, conflicts) = config::merge(&layers);
        conflicts.into_iter().next().map_or(Ok(()), Err)?;
        Ok(Self { path: path.to_owned(), settings, wanted: options.shader })
    }

    pub(super) fn name(&self) -> String {
        name_of(&self.path)
    }

    pub(super) fn cannot_read(&self) -> String {
        format!("cannot read {}", self.name())
    }

    /// The dump that `--shader` names, or else all. Only the one being read is in memory.
    pub(super) fn dumps(&self) -> anyhow::Result<impl Iterator<Item = anyhow::Result<Streamed>>> {
        Ok(self.dumps_of(files::open(&self.path).with_context(|| self.cannot_read())?))
    }

    /// Like [`Input::dumps`], for a text that was read already.
    pub(super) fn dumps_of(
        &self,
        text: impl Read,
    ) -> impl Iterator<Item = anyhow::Result<Streamed>> {
        let mut stream = Stream::new(text, Cancel::default());
        let read = |dump: io::Result<Streamed>| dump.with_context(|| self.cannot_read());
        let Some(wanted) = self.wanted else { return Either::Left(stream.map(read)) };
        let found = stream.find(|dump| dump.as_ref().map_or(true, |dump| dump.number == wanted));
        let missing = || anyhow!("{} has no dump {wanted}; it has {}", self.name(), stream.found());
        Either::Right(std::iter::once(found.ok_or_else(missing).and_then(read)))
    }

    /// The dump that `--shader` names, or else the last in the first of `languages` that the file has.
    pub(super) fn last_dump(&self, languages: &[Language]) -> anyhow::Result<Streamed> {
        // A stray instruction in a log is no rival to a whole shader.
        let rank = |dump: &Streamed| (dump.region.has_header, dump.region.language == languages[0]);
        let dumps = self.dumps()?.filter_ok(|dump| languages.contains(&dump.region.language));
        let mut seen = Vec::new();
        let last = dumps.process_results(|dumps| {
            dumps.inspect(|dump| seen.push(dump.region.language)).max_by_key(rank)
        })?;
        let Some(dump) = last else {
            let (name, needed) = (self.name(), languages.iter().join(" or "));
            let Some(wanted) = self.wanted else { bail!("{name} holds no {needed}") };
            let other = if languages == [Language::Nir] { Language::Tgsi } else { Language::Nir };
            bail!("dump {wanted} of {name} is {other}, and this command needs {needed}")
        };
        let (number, language) = (dump.number, dump.region.language);
        let count = seen.into_iter().filter(|&own| own == language).count();
        if count > 1 {
            output::note(&format!(
                "taking dump {number}, the last of {count} {language} shaders; --shader picks another"
            ));
        }
        Ok(dump)
    }
}
