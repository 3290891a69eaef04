//! `diff` on two folders: each file against the one with the same path.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use itertools::Itertools;
use nir_debug::{LogDiff, diff_logs};
use nir_ir::cancel::Cancel;
use serde::Serialize;

use super::LogFile;
use crate::cli::input::Options;
use crate::cli::{batch, output};

/// It displays as nothing if there is no difference.
#[derive(Serialize)]
pub(super) struct FolderDiff {
    /// Those that both have, and that hold a shader in either.
    files: Vec<FileDiff>,
    only_in_first: Vec<String>,
    only_in_second: Vec<String>,
}

#[derive(Serialize)]
struct FileDiff {
    file: String,
    #[serde(flatten)]
    diff: LogDiff,
}

impl FolderDiff {
    pub(super) fn new(folders: [&Path; 2], options: &Options) -> anyhow::Result<Self> {
        let [first, second] = [files_below(folders[0])?, files_below(folders[1])?];
        let shared = first.intersection(&second).collect_vec();
        let bar = output::progress(shared.len() as u64);
        let compare = |file: &PathBuf| {
            let [old, new] = folders.map(|folder| LogFile::read(&folder.join(file), options));
            let diff = diff_logs(&old?.log, &new?.log, &Cancel::default())?;
            bar.inc(1);
            Ok(FileDiff { file: file.display().to_string(), diff })
        };
        let mut files: Vec<_> = shared.into_iter().map(compare).collect::<anyhow::Result<_>>()?;
        files.retain(|own| !matches!(own.diff, LogDiff::Same { dumps: 0 }));
        let only = |own: &BTreeSet<PathBuf>, other| {
            own.difference(other).map(|file| file.display().to_string()).collect()
        };
        let all = Self {
            files,
            only_in_first: only(&first, &second),
            only_in_second: only(&second, &first),
        };
        ensure!(!all.files.is_empty() || all.differs(), "neither folder holds NIR or TGSI");
        Ok(all)
    }

    pub(super) fn differs(&self) -> bool {
        self.differing().next().is_some()
            || !self.only_in_first.is_empty()
            || !self.only_in_second.is_empty()
    }

    fn differing(&self) -> impl Iterator<Item = &FileDiff> {
        self.files.iter().filter(|own| !matches!(own.diff, LogDiff::Same { .. }))
    }
}

fn files_below(folder: &Path) -> anyhow::Result<BTreeSet<PathBuf>> {
    batch::files_in(folder)?
        .iter()
        .map(|(path, _)| Ok(path.strip_prefix(folder)?.to_owned()))
        .collect()
}

impl fmt::Display for FolderDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.differing()
            .try_for_each(|own| writeln!(f, "diff {}\n{}", own.file.escape_debug(), own.diff))?;
        for (side, files) in [("first", &self.only_in_first), ("second", &self.only_in_second)] {
            files.iter().try_for_each(|file| {
                writeln!(f, "Only in the {side} folder: {}", file.escape_debug())
            })?;
        }
        Ok(())
    }
}
