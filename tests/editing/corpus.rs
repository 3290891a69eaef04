//! Checks on Mesa's real output. They run on the fixtures, or on the corpus that `NIR_CORPUS` names.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use nir_ir::Release;
use nir_text::document::regions;
use nir_text::log::Language;
use nir_text::read::{Reading, read_shader};
use nir_text::{edit, print};

use crate::releases::releases;

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The release that printed a file of the corpus, by its folder.
fn release_of(path: &Path) -> Option<Release> {
    let mut folders = path.iter().filter_map(|folder| folder.to_str());
    match (folders.next()?, folders.next()?) {
        ("logs" | "drivers", folder) => folder.get(..4)?.parse().ok(),
        ("amd" | "divergence" | "tgsi" | "large", _) => Some(Release(25, 0)),
        ("tgsi-22.3", _) => Some(Release(22, 3)),
        ("driver-marks" | "amd-lowered", _) => Some(Release(26, 1)),
        ("mesa-26.2", _) => Some(Release(26, 2)),
        _ => None,
    }
}

/// Each whole dump whose release is known.
fn for_each_dump(mut visit: impl FnMut(&Path, Release, &str, &Reading)) {
    let (corpus, mut count) = (nir_tests::corpus(), 0);
    for path in files(&corpus) {
        let Some(release) = release_of(path.strip_prefix(&corpus).unwrap()) else { continue };
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        for region in regions(text.as_bytes()).filter(|region| region.language == Language::Nir) {
            let reading = read_shader(&text[region.span.clone()]);
            if reading.shader.stage.is_some() {
                visit(&path, release, &text[region.span], &reading);
                count += 1;
            }
        }
    }
    assert!(count >= 20, "only {count} dumps were found");
}

fn written_lines(reading: &Reading) -> impl Iterator<Item = &str> {
    reading.map.origins().map(|line| &reading.map.text()[reading.map.content(line)])
}

/// Votes would hide a wrong clue, so each form of line is also read alone.
#[test]
fn no_real_dump_or_line_excludes_its_release() {
    let (mut seen, mut wrong, mut counts) = (HashSet::new(), Vec::new(), BTreeMap::new());
    for_each_dump(|path, release, _, reading| {
        let (first, last) = reading.shader.provenance.releases.clone().into_inner();
        *counts.entry((release, first, last)).or_insert(0) += 1;
        let form = |line: &str| line.replace(|c: char| c.is_ascii_digit() || c == ' ', "");
        let new = written_lines(reading).filter(|line| seen.insert((release, form(line))));
        let excluding = new.filter(|line| !releases(line).contains(&release));
        wrong.extend(excluding.map(|line| format!("{release}: {line}")));
        if !(first..=last).contains(&release) {
            wrong.push(format!("{}: {first} to {last}", path.display()));
        }
    });
    for ((release, first, last), count) in counts {
        println!("{count} dumps of {release} allow {first} to {last}");
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// From the IR alone, each line has Mesa's words, but for the readings of constants. Those depend on
/// uses that the text hides, such as that of an array's constant index.
#[test]
fn real_dumps_print_as_they_were_written() {
    let (mut total, mut other_readings, mut wrong) = (0, 0, Vec::new());
    for_each_dump(|path, release, text, reading| {
        if release < Release(23, 3) {
            return;
        }
        assert_eq!(edit::rewrite(text, reading, &reading.shader), [], "{}", path.display());
        let mut shader = reading.shader.clone();
        shader.provenance.release = release;
        let written = written_lines(reading).collect_vec();
        for line in print::lines(&shader) {
            let Some(old) = line.origin.line().map(|at| written[at as usize]) else { continue };
            let is_word =
                |word: &&str| !word.starts_with(|c: char| "(=+-".contains(c) || c.is_ascii_digit());
            let names = |text| str::split_whitespace(text).filter(is_word).collect_vec();
            total += 1;
            if old.split_whitespace().eq(line.text.split_whitespace()) {
            } else if old.contains("load_const") || names(old) == names(&line.text) {
                other_readings += 1;
                println!("R {release} {old} => {}", line.text.trim());
            } else {
                wrong.push(format!("{}:\n{old}\n{}", path.display(), line.text.trim()));
            }
        }
    });
    println!("{other_readings} of {total} lines have other readings");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
