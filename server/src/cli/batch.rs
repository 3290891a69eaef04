//! Working through many dumps on every core, in order and in bounded memory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::Context;
use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::input::{Input, Options, Streamed, name_of};
use super::output;

/// What a folder's files must end in to be read. A file that is named is read whatever its ending.
const ENDINGS: [&str; 4] = [".nir", ".tgsi", ".log", ".mda.tar"];

/// What may follow those endings.
const COMPRESSED: [&str; 3] = [".gz", ".xz", ".zst"];

/// Dumps are handed to the cores in batches of about this size.
const BATCH_BYTES: usize = 2 << 20;

#[derive(Default)]
struct Batch {
    dumps: Vec<(Arc<Input>, Streamed)>,
    bytes: usize,
    /// How much of all files has been read.
    position: u64,
}

/// Runs `work` on each dump in `paths`, and hands the results to `take` in order. A file that
/// cannot be read is reported and skipped, and makes the whole an error at the end. Tells whether
/// every path held a dump.
pub(super) fn for_each_dump<T: Send>(
    paths: &[PathBuf],
    options: &Options,
    work: impl Fn(&Input, Streamed) -> T + Sync,
    mut take: impl FnMut(T, &ProgressBar) -> anyhow::Result<()>,
) -> anyhow::Result<bool> {
    let files: Vec<_> = paths.iter().map(|path| files_in(path)).try_collect()?;
    let bar = output::progress(files.iter().flatten().map(|(_, size)| size).sum());
    let (sender, batches) = mpsc::sync_channel::<Batch>(1);
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| read_batches(paths, &files, options, sender, &bar));
        for batch in batches {
            let results: Vec<T> =
                batch.dumps.into_par_iter().map(|(input, dump)| work(&input, dump)).collect();
            results.into_iter().try_for_each(|result| take(result, &bar))?;
            bar.set_position(batch.position);
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The file itself, or a folder's files, each with its size.
pub(super) fn files_in(path: &Path) -> anyhow::Result<Vec<(PathBuf, u64)>> {
    let sized = |path: &Path| (path.to_owned(), path.metadata().map_or(0, |it| it.len()));
    if !path.is_dir() {
        return Ok(vec![sized(path)]);
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let files = entries.filter_map_ok(|entry| is_log(entry.path()).then(|| sized(entry.path())));
    files.try_collect().with_context(|| format!("cannot search {}", path.display()))
}

fn is_log(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let name = COMPRESSED.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    ENDINGS.iter().any(|ending| name.ends_with(ending)) && path.is_file()
}

/// `files` has those of each path.
fn read_batches(
    paths: &[PathBuf],
    files: &[Vec<(PathBuf, u64)>],
    options: &Options,
    sender: mpsc::SyncSender<Batch>,
    bar: &ProgressBar,
) -> anyhow::Result<bool> {
    let (mut batch, mut done) = (Batch::default(), 0);
    // Gives the number of dumps, or `None` if nobody takes them any more.
    let mut read_file = |path: &Path, size: u64| -> anyhow::Result<Option<usize>> {
        let (input, mut count) = (Arc::new(Input::new(path, options)?), 0);
        for dump in input.dumps()? {
            let dump = dump?;
            (batch.position, count) = (done + (dump.region.span.end as u64).min(size), count + 1);
            batch.bytes += dump.text.len();
            batch.dumps.push((input.clone(), dump));
            if batch.bytes >= BATCH_BYTES && sender.send(std::mem::take(&mut batch)).is_err() {
                return Ok(None);
            }
        }
        done += size;
        Ok(Some(count))
    };
    let is_single = files.iter().flatten().count() == 1;
    let (mut unusable, mut all_hold_dumps) = (0_usize, true);
    for (named, files) in paths.iter().zip(files) {
        let (mut dumps, unusable_before) = (0, unusable);
        for (path, size) in files {
            match read_file(path, *size) {
                Ok(Some(count)) => dumps += count,
                Ok(None) => return Ok(all_hold_dumps),
                Err(error) if is_single => return Err(error),
                Err(error) => {
                    unusable += 1;
                    bar.suspend(|| output::error(&format!("{error:#}")));
                }
            }
        }
        if dumps == 0 && unusable == unusable_before {
            all_hold_dumps = false;
            bar.suspend(|| output::error(&format!("{} holds no NIR or TGSI", name_of(named))));
        }
    }
    _ = sender.send(batch);
    anyhow::ensure!(unusable == 0, "{} could not be read", output::counted(unusable, "file"));
    Ok(all_hold_dumps)
}
