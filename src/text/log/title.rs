//! The title that a log gives a dump, and the pass that it names.

use itertools::Itertools;
use smol_str::SmolStr;

use super::cursor::{Cursor, contains};
use super::prefix::{self, Shape};

/// A longer line is no title.
const LONGEST: usize = 300;

/// The last line that may be the title of a dump yet to come.
#[derive(Clone, Debug, Default)]
pub(super) struct Candidate(Vec<u8>);

impl Candidate {
    /// Takes a line of prose, unless it is a rule or a count, which stand between title and dump.
    pub(super) fn offer(&mut self, line: &[u8]) {
        let line = line.trim_ascii_end();
        let is_rule = [b"---", b"===", b"```"].iter().any(|end| line.ends_with(*end))
            && !contains(line, "NIR");
        let is_count = line.ends_with(b" errors:") && !contains(line, "NIR");
        if !is_rule && !is_count && !line.is_empty() {
            self.0.clear();
            if line.len() <= LONGEST {
                self.0.extend_from_slice(line);
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// The title and the pass of a dump whose first line has this prefix.
    pub(super) fn resolve(&self, prefix: &[u8]) -> (Option<SmolStr>, Option<SmolStr>) {
        let own = &self.0[Shape::of(prefix).length_in(&self.0).unwrap_or(0)..];
        let own = if own.is_empty() { own } else { &own[prefix::usual_length(own)..] };
        let text = String::from_utf8_lossy(own).split_whitespace().join(" ");
        let text = text.trim_end_matches(['-', ' ']);
        if let Some((_, call)) = text.split_once("method='") {
            return (call.split('\'').next().map(SmolStr::from), None);
        }
        let pass = pass(text);
        let is_title =
            pass.is_some() || text.ends_with(':') || text.contains("NIR") || text.contains("TGSI");
        (is_title.then(|| text.trim_end_matches(':').into()), pass.map(SmolStr::from))
    }
}

fn pass(title: &str) -> Option<&str> {
    if let Some(rest) = title.strip_prefix("NIR validation failed after ") {
        return Some(rest.split(" in ").next()?.trim());
    }
    let name = title.strip_suffix(" (finished)").unwrap_or(title);
    let mut at = Cursor(name.as_bytes());
    at.run(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte))?;
    (at.is_done() && name.contains('_') && !name.ends_with(':')).then_some(name)
}
