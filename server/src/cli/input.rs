//! A file named on the command line: its settings, and its dumps as a stream.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use itertools::Itertools;
use nir_ir::cancel::Cancel;
use nir_settings::Settings;
use nir_text::log::Language;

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
        let mut is_done = false;
        std::iter::from_fn(move || {
            while !is_done {
                let next = stream.next().with_context(|| self.cannot_read());
                match (next, self.wanted) {
                    (Ok(Some(dump)), Some(wanted)) if dump.number != wanted => {}
                    (Ok(None), Some(wanted)) => {
                        is_done = true;
                        return Some(Err(anyhow!(
                            "{} has no dump {wanted}; it has {}",
                            self.name(),
                            stream.count()
                        )));
                    }
                    (next, wanted) => {
                        is_done = next.is_err() || wanted.is_some();
                        return next.transpose();
                    }
                }
            }
            None
        })
    }

    /// The dump that `--shader` names, or else the last that is NIR.
    pub(super) fn nir_dump(&self) -> anyhow::Result<Streamed> {
        self.last_dump(&[Language::Nir])
    }

    /// The dump that `--shader` names, or else the last in the first of `languages` that the file has.
    pub(super) fn last_dump(&self, languages: &[Language]) -> anyhow::Result<Streamed> {
        let mut lasts: Vec<(Option<Streamed>, usize)> =
            languages.iter().map(|_| (None, 0)).collect();
        for dump in self.dumps()? {
            let dump = dump?;
            if let Some(at) = languages.iter().position(|&own| own == dump.region.language) {
                let (last, count) = &mut lasts[at];
                *count += 1;
                // A stray instruction in a log is no rival to a whole shader.
                if dump.region.has_header
                    || last.as_ref().is_none_or(|last| !last.region.has_header)
                {
                    *last = Some(dump);
                }
            }
        }
        let found = lasts.into_iter().filter_map(|(last, count)| Some((last?, count)));
        let (name, needed) = (self.name(), languages.iter().join(" or "));
        match (found.min_by_key(|(dump, _)| !dump.region.has_header), self.wanted) {
            (None, Some(wanted)) => {
                let other =
                    if languages == [Language::Nir] { Language::Tgsi } else { Language::Nir };
                bail!("dump {wanted} of {name} is {other}, and this command needs {needed}")
            }
            (None, None) => bail!("{name} holds no {needed}"),
            (Some((dump, count)), _) => {
                if count > 1 {
                    output::note(&format!(
                        "taking dump {}, the last of {count} {} shaders; --shader picks another",
                        dump.number, dump.region.language
                    ));
                }
                Ok(dump)
            }
        }
    }
}
