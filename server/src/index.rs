//! The index of a log on disk, which reads a dump again when it is needed.
//!
//! A dump is read from the file itself if that holds its text as it is. The dumps of a compressed
//! file, a pipe or another encoding are copied to a temporary file that has no name.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use nir_debug::{Log, LogDump, Store};
use nir_ir::Release;
use nir_ir::cancel::Cancel;

use crate::files;
use crate::lock::lock;
use crate::stream::{Stream, Streamed};

/// Reads the file once. It waits for the thread pool, so no task of the pool may call it.
pub(crate) fn index(path: &Path, release: Option<Release>, cancel: &Cancel) -> io::Result<Log> {
    let is_file = path.is_file() && !files::is_standard_input(path);
    let original = is_file.then(|| File::open(path)).transpose()?;
    let store = Arc::new(OnDisk(Mutex::new(Files { original, copy: None, dumps: Vec::new() })));
    let regions = Stream::new(files::open(path)?, cancel.clone()).map(|dump| {
        let dump = dump?;
        lock(&store.0).keep(&dump)?;
        Ok(dump.region)
    });
    regions.process_results(|regions| Log::new(regions, store.clone(), release))
}

#[derive(Debug)]
struct OnDisk(Mutex<Files>);

#[derive(Debug)]
struct Files {
    original: Option<File>,
    copy: Option<File>,
    dumps: Vec<Kept>,
}

#[derive(Clone, Copy, Debug)]
struct Kept {
    is_copied: bool,
    start: u64,
    /// The program that wrote the log may be run again while it is in use.
    checksum: u32,
}

impl Store for OnDisk {
    fn text(&self, dump: &LogDump) -> io::Result<String> {
        let mut files = lock(&self.0);
        let kept = files.dumps[dump.number - 1];
        let bytes = files.read(kept, dump.region.span.len())?;
        drop(files);
        if crc32fast::hash(&bytes) != kept.checksum {
            return Err(io::Error::other("the file has changed meanwhile"));
        }
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}

impl Files {
    fn keep(&mut self, dump: &Streamed) -> io::Result<()> {
        let (text, start) = (dump.text.as_bytes(), dump.region.span.start as u64);
        let mut kept = Kept { is_copied: false, start, checksum: crc32fast::hash(text) };
        if self.read(kept, text.len())? != text {
            let copy = match &mut self.copy {
                Some(copy) => copy,
                missing => missing.insert(tempfile::tempfile()?),
            };
            (kept.is_copied, kept.start) = (true, copy.seek(SeekFrom::End(0))?);
            copy.write_all(text)?;
        }
        self.dumps.push(kept);
        Ok(())
    }

    /// Fewer bytes if the file ends before them.
    fn read(&mut self, kept: Kept, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        if let Some(file) = if kept.is_copied { &mut self.copy } else { &mut self.original } {
            file.seek(SeekFrom::Start(kept.start))?;
            file.take(length as u64).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_may_grow_but_not_change_while_it_is_in_use() {
        let dump = "32 %1 = fneg %0\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, dump).unwrap();
        let log = index(file.path(), None, &Cancel::default()).unwrap();

        std::fs::write(&file, [dump, "more\n"].concat()).unwrap();
        assert_eq!(log.dumps[0].text(), dump);
        assert!(log.check().is_ok());

        std::fs::write(&file, dump.replace("fneg", "fabs")).unwrap();
        assert_eq!(log.dumps[0].text(), "");
        let error = log.check().unwrap_err().to_string();
        assert_eq!(error, "dump 1 cannot be read: the file has changed meanwhile");
    }
}
