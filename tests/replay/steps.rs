//! The steps of logs for which we have the pass.

use std::collections::HashSet;
use std::fs::File;
use std::io::read_to_string;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use itertools::Itertools;
use lzma_rust2::XzReader;
use nir_debug::{Log, LogDump, ReadDump};
use nir_ir::Shader;
use nir_passes::Pass;
use rayon::prelude::*;

use crate::likeness::hash;

pub(super) struct Step<'a> {
    pub pass: &'static Pass,
    pub before: &'a Shader,
    /// `before` itself, if Mesa printed no dump.
    pub after: &'a Shader,
    /// The log, and the number of the dump.
    pub place: String,
}

/// Visits each step once, however many logs have it.
pub(super) fn map<T: Send>(folders: &[PathBuf], visit: impl Fn(&Step) -> T + Sync) -> Vec<T> {
    let entries = folders.iter().flat_map(|folder| folder.read_dir().expect("it is a folder"));
    let is_log = |path: &PathBuf| file_name(path).trim_end_matches(".xz").ends_with(".log");
    let logs = entries.map(|entry| entry.unwrap().path()).filter(is_log).collect_vec();
    let seen = Mutex::new(HashSet::new());
    let is_new = |key| seen.lock().unwrap().insert(key);
    logs.par_iter().flat_map_iter(|path| map_log(path, is_new, &visit)).collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn text_of(path: &Path) -> std::io::Result<String> {
    let file = File::open(path)?;
    match file_name(path).ends_with(".xz") {
        true => read_to_string(XzReader::new(file, true)),
        false => read_to_string(file),
    }
}

/// The pass that was broken on purpose, as `expected.json` beside the log has it.
fn faulty_pass(log: &Path) -> Option<String> {
    let text = text_of(&log.with_file_name("expected.json")).ok()?;
    let expected: serde_json::Value = serde_json::from_str(&text).unwrap();
    Some(expected[file_name(log)]["pass"].as_str()?.to_owned())
}

fn map_log<T>(path: &Path, is_new: impl Fn(u64) -> bool, visit: impl Fn(&Step) -> T) -> Vec<T> {
    let (text, faulty) = (text_of(path).unwrap(), faulty_pass(path));
    let (log, wanted) = (Log::of_text(&text), std::env::var("NIR_REPLAY").unwrap_or_default());
    let find = |name: &str| {
        let is_wanted = wanted.split(',').any(|part| name.contains(part));
        let pass = nir_passes::find(name).filter(|pass| is_wanted && !pass.links_stages());
        pass.filter(|_| Some(name) != faulty.as_deref())
    };
    let place = |dump: &LogDump| format!("{}-{}", file_name(path), dump.number);
    let (mut results, mut last_read) = (Vec::new(), None::<(usize, ReadDump)>);
    for (earlier, dump) in log.nir().tuple_windows() {
        let Some(previous) = log.previous(dump) else { continue };
        let is_new =
            |pass: &Pass, after: &LogDump| is_new(hash((pass.name, previous.text(), after.text())));
        // Names with no dump made no progress, but only between two of one shader is it clear on which.
        let between = &text[earlier.region.span.end..dump.region.span.start];
        let idle = between.lines().rev().skip(1).filter(|_| earlier.shader == dump.shader);
        let idle = idle.filter_map(find).filter(|pass| is_new(pass, previous)).collect_vec();
        let active = dump.region.pass.as_deref().and_then(find).filter(|pass| is_new(pass, dump));
        if idle.is_empty() && active.is_none() {
            continue;
        }
        let read = match last_read.take() {
            Some((number, read)) if number == previous.number => read,
            other => previous.read_after(other.as_ref().map(|(_, read)| read)),
        };
        let before = read.shader();
        for pass in idle {
            results.push(visit(&Step { pass, before, after: before, place: place(previous) }));
        }
        if let Some(pass) = active {
            let after = dump.read_after(Some(&read));
            results.push(visit(&Step { pass, before, after: after.shader(), place: place(dump) }));
            last_read = Some((dump.number, after));
        }
    }
    results
}
