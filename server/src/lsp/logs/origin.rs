//! The line that ties a dump in a file of its own to its log.
//!
//! It is part of the text, so the tie outlasts the server, a rename and Save As.

use std::fmt;
use std::io::Read;

use nir_debug::LogDump;
use tower_lsp::lsp_types::Url;

use crate::lsp::snapshot::Snapshot;

const LONGEST_LINE: usize = 16 << 10;

/// `// dump 12 of file:///home/me/bad.log (1a2b3c4d)`
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub log: Url,
    pub number: usize,
    /// Of the dump's text in the log, which may be written anew.
    pub checksum: u32,
}

impl Origin {
    pub(super) fn new(log: &Url, dump: &LogDump, text: &str) -> Self {
        Self { log: log.clone(), number: dump.number, checksum: crc32fast::hash(text.as_bytes()) }
    }

    pub(crate) fn of(snapshot: &Snapshot) -> Option<Self> {
        let line = snapshot.file.text().line(0);
        (line.len_bytes() <= LONGEST_LINE).then(|| Self::parse(&line.to_string()))?
    }

    pub(super) fn of_file(uri: &Url) -> Option<Self> {
        let file = std::fs::File::open(super::path_of(uri).ok()?).ok()?;
        let mut head = Vec::new();
        file.take(LONGEST_LINE as u64).read_to_end(&mut head).ok()?;
        Self::parse(String::from_utf8_lossy(&head).lines().next()?)
    }

    fn parse(line: &str) -> Option<Self> {
        let rest = line.trim_start_matches('\u{feff}').trim_end().strip_prefix("// dump ")?;
        let (number, rest) = rest.split_once(" of ")?;
        let (log, checksum) = rest.strip_suffix(')')?.rsplit_once(" (")?;
        // The text may be a stranger's, and opening it must not reach out to another machine.
        let log =
            Url::parse(log).ok().filter(|log| !log.has_host() && !log.path().starts_with("//"))?;
        let checksum = u32::from_str_radix(checksum, 16).ok()?;
        Some(Self { log, number: number.parse().ok()?, checksum })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "// dump {} of {} ({:08x})", self.number, self.log, self.checksum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_reads_back_unless_it_names_another_machine() {
        let log = Url::parse("file:///logs/bad (2).log.xz").unwrap();
        let origin = Origin { log, number: 12, checksum: 0xbeef };
        assert_eq!(Origin::parse(&format!("{origin}\r\n")), Some(origin));
        assert_eq!(Origin::parse("// dump 1 of file://elsewhere/a.log (00000000)"), None);
    }
}
