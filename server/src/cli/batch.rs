//! Working through many dumps on every core, in order and in bounded memory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::Context;
use indicatif::ProgressBar;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::input::{Dump, Input, Options};
use super::output;

/// What a folder's files must end in to be read. A file that is named is read whatever its ending.
const ENDINGS: [&str; 3] = ["nir", "tgsi", "log"];

/// Dumps are handed to the cores in batches of about this size.
const BATCH_BYTES: usize = 2 << 20;

#[derive(Default)]
struct Batch {
    dumps: Vec<(Arc<Input>, Dump)>,
    bytes: usize,
    /// How much of all files has been read.
    position: u64,
}

/// Runs `work` on each dump in `paths`, and hands the results to `take` in order. A file that
/// cannot be read is reported and skipped, and makes the whole an error at the end.
pub(super) fn for_each_dump<T: Send>(
    paths: &[PathBuf],
    options: &Options,
    work: impl Fn(&Input, Dump) -> T + Sync,
    mut take: impl FnMut(T, &ProgressBar) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let files = files_in(paths)?;
    let bar = output::progress(files.iter().map(|(_, size)| size).sum());
    let (sender, batches) = mpsc::sync_channel::<Batch>(1);
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| read_batches(&files, options, sender, &bar));
        for batch in batches {
            let results: Vec<T> =
                batch.dumps.into_par_iter().map(|(input, dump)| work(&input, dump)).collect();
            results.into_iter().try_for_each(|result| take(result, &bar))?;
            bar.set_position(batch.position);
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Each file with its size.
fn files_in(paths: &[PathBuf]) -> anyhow::Result<Vec<(PathBuf, u64)>> {
    let is_dump = |path: &Path| {
        path.is_file()
            && path
                .extension()
                .is_some_and(|own| ENDINGS.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
    };
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        for entry in WalkDir::new(path).sort_by_file_name() {
            let found =
                entry.with_context(|| format!("cannot search {}", path.display()))?.into_path();
            files.extend(is_dump(&found).then_some(found));
        }
    }
    let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
    Ok(files.into_iter().map(|path| (path.clone(), size(&path))).collect())
}

fn read_batches(
    files: &[(PathBuf, u64)],
    options: &Options,
    sender: mpsc::SyncSender<Batch>,
    bar: &ProgressBar,
) -> anyhow::Result<()> {
    let (mut batch, mut done, mut unusable) = (Batch::default(), 0, 0_usize);
    for (path, size) in files {
        let mut read_file = || -> anyhow::Result<bool> {
            let (input, mut is_empty) = (Arc::new(Input::new(path, options)?), true);
            for dump in input.dumps()? {
                let dump = dump?;
                (batch.position, is_empty) =
                    (done + (dump.region.span.end as u64).min(*size), false);
                batch.bytes += dump.text.len();
                batch.dumps.push((input.clone(), dump));
                if batch.bytes >= BATCH_BYTES && sender.send(std::mem::take(&mut batch)).is_err() {
                    return Ok(false);
                }
            }
            if is_empty {
                bar.suspend(|| output::note(&format!("{} holds no NIR or TGSI", input.name())));
            }
            Ok(true)
        };
        match read_file() {
            Ok(true) => done += size,
            Ok(false) => return Ok(()),
            Err(error) if files.len() == 1 => return Err(error),
            Err(error) => {
                unusable += 1;
                bar.suspend(|| output::error(&format!("{error:#}")));
            }
        }
    }
    _ = sender.send(batch);
    anyhow::ensure!(unusable == 0, "{} could not be read", output::counted(unusable, "file"));
    Ok(())
}
