//! The title that a log gives a dump, and the pass that it names.

use itertools::Itertools;
use smol_str::SmolStr;

use super::cursor::{contains, is_word_byte};
use super::prefix::{self, Shape};
use super::{Clues, Region};
use crate::releases::since;

/// A longer line is no title.
const LONGEST: usize = 300;

/// The members of an archive of `mda` that are named for a place in the compiler, and not a pass.
const SNAPSHOTS: [&str; 5] = ["first", "after_lower_io", "before_simd", "ssa", "out"];

/// The last line that may be the title of a dump yet to come.
#[derive(Clone, Debug, Default)]
pub(super) struct Candidate {
    line: Vec<u8>,
    /// A blank line or a rule came after it.
    is_apart: bool,
}

impl Candidate {
    /// Takes a line of prose, unless it is a rule or a count, which stand between title and dump.
    pub(super) fn offer(&mut self, line: &[u8]) {
        let line = line.trim_ascii_end();
        let is_between = [&b"---"[..], b"===", b"###", b"```", b" errors:"]
            .iter()
            .any(|end| line.ends_with(end));
        self.is_apart = line.is_empty() || is_between && !contains(line, "NIR");
        if self.is_apart {
            return;
        }
        // `mda logfull` breaks a member's path into two lines.
        let rest_of_path = line.strip_prefix(b"# ").filter(|_| self.line.ends_with(b"/"));
        if rest_of_path.is_none() {
            self.line.clear();
        }
        if self.line.len() + line.len() <= LONGEST {
            self.line.extend_from_slice(rest_of_path.unwrap_or(line));
        }
    }

    pub(super) fn clear(&mut self) {
        self.line.clear();
    }

    /// Whether the line is worth keeping while other threads print.
    pub(super) fn is_promising(&self) -> bool {
        let last_word = self.line.rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
        is_identifier(last_word)
            || ["nir_", "NIR", "TGSI"].iter().any(|it| contains(&self.line, it))
    }

    /// A region with all that the title says, for a dump whose first line has this prefix.
    pub(super) fn region(&self, prefix: &[u8]) -> Region {
        let own = &self.line[Shape::of(prefix).length_in(&self.line).unwrap_or(0)..];
        let whole = String::from_utf8_lossy(own);
        let mut region = archive_member(&whole).unwrap_or_else(|| {
            let start = if own.is_empty() { 0 } else { prefix::usual_length(own) };
            let indentation = prefix.len() - prefix.trim_ascii_end().len();
            let is_in_place = !self.is_apart && start <= indentation;
            titled(&String::from_utf8_lossy(&own[start..]), is_in_place)
        });
        region.clues_before.add(Clues::of_traces(own));
        region.clues_before.add(Clues::of_pass(region.pass.as_deref().unwrap_or_default()));
        region
    }
}

/// `is_in_place` tells that the text stands right above the dump, and is not indented.
fn titled(text: &str, is_in_place: bool) -> Region {
    let text = text.split_whitespace().join(" ");
    let text = text.trim_end_matches(['-', ' ']);
    if let Some((_, call)) = text.split_once("method='") {
        return Region { title: call.split('\'').next().map(SmolStr::from), ..Region::default() };
    }
    let pass = match text.strip_prefix("NIR validation failed after ") {
        Some(rest) => rest.split(" in ").next(),
        // A line of assembly, such as `s_endpgm`, has the form of a name but not its place.
        None => Some(text.strip_suffix(" (finished)").unwrap_or(text))
            .filter(|name| is_identifier(name.as_bytes()) && (is_in_place || name.contains("nir"))),
    };
    let is_label = !text.contains(' ') && text.contains(|c: char| c == '_' || c.is_ascii_digit());
    let is_title = pass.is_some()
        || text.ends_with(':') && !is_label
        || text.contains("NIR")
        || text.contains("TGSI");
    let title = is_title.then(|| text.trim_end_matches(':').into());
    Region { title, pass: pass.map(SmolStr::from), ..Region::default() }
}

/// Whether the word could name a function of Mesa's, in C or C++.
fn is_identifier(word: &[u8]) -> bool {
    word.iter().all(|&byte| is_word_byte(byte) || byte == b':')
        && word.contains(&b'_')
        && !word.ends_with(b":")
}

/// Reads `### NAME.mda/FS/NIR16/012-nir_opt_cse`. In a diff of two members, the second counts.
fn archive_member(text: &str) -> Option<Region> {
    let path = text.trim().strip_prefix('#')?.trim_start_matches(['#', ' ']);
    let (object, member) = path.rsplit_once('/')?;
    let (_, within) = object.split_once(".mda/")?;
    let member = member.rsplit(" -> ").next()?;
    let name = member.split_once('-').map(|(_, name)| name);
    Some(Region {
        title: Some(format!("{within}/{member}").into()),
        pass: name.filter(|name| !SNAPSHOTS.contains(name)).map(SmolStr::from),
        variant: Some(object.into()),
        clues_before: since(25, 3).into(),
        ..Region::default()
    })
}
