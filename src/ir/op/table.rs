//! What the ALU and intrinsic tables share: rows grouped by name and dated by release.

use std::ops::RangeInclusive;

use super::SURVEYED;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::Release;

pub(super) struct Table<Info> {
    pub entries: Vec<Entry<Info>>,
    pub by_name: FxHashMap<&'static str, usize>,
}

pub(super) struct Entry<Info> {
    pub name: &'static str,
    pub signatures: Vec<Info>,
    /// Which signature is that of the reference release, or else the latest.
    pub reference: usize,
}

/// Gives an enum of opcodes the lookups in its table.
macro_rules! table_lookups {
    ($op:ty, $info:ty, $table:ident) => {
        impl $op {
            pub fn from_name(name: &str) -> Option<Self> {
                $table.by_name.get(name).map(|&index| Self::ALL[index])
            }

            pub fn name(self) -> &'static str {
                $table.entries[self as usize].name
            }

            /// Every signature that the name has had.
            pub fn signatures(self) -> &'static [$info] {
                &$table.entries[self as usize].signatures
            }

            /// The signature in Mesa 25.0, or else the latest.
            pub fn info(self) -> &'static $info {
                let entry = &$table.entries[self as usize];
                &entry.signatures[entry.reference]
            }

            /// Like [`Self::info`], unless `releases` can only have had another signature.
            pub fn info_in(self, releases: &RangeInclusive<Release>) -> &'static $info {
                let mut candidates = [self.info()].into_iter().chain(self.signatures());
                candidates.find(|info| could_apply(&info.releases, releases)).unwrap_or(self.info())
            }
        }

        impl std::fmt::Display for $op {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}
pub(super) use table_lookups;

impl<Info> Table<Info> {
    /// `parse` gets a row's releases and the columns after them.
    pub(super) fn new(
        text: &'static str,
        parse: fn(RangeInclusive<Release>, &[&'static str]) -> Info,
    ) -> Self {
        let rows: Vec<Vec<&str>> =
            text.lines().skip(1).map(|row| row.split('\t').collect()).collect();
        let entries = rows
            .chunk_by(|a, b| a[0] == b[0])
            .map(|rows| Entry {
                name: rows[0][0],
                signatures: rows.iter().map(|row| parse(releases(row[1]), &row[2..])).collect(),
                reference: rows
                    .iter()
                    .position(|row| releases(row[1]).contains(&Release::REFERENCE))
                    .unwrap_or(rows.len() - 1),
            })
            .collect_vec();
        let by_name = entries.iter().enumerate().map(|(i, entry)| (entry.name, i)).collect();
        Self { entries, by_name }
    }
}

fn releases(column: &str) -> RangeInclusive<Release> {
    let (first, last) = column.split_once('-').unwrap_or((column, column));
    first.parse().expect("a release")..=last.parse().expect("a release")
}

/// Whether one of `releases` may have had a signature that the table dates to `listed`. It may have
/// changed anywhere between two of the releases that the tables list.
pub fn could_apply(listed: &RangeInclusive<Release>, releases: &RangeInclusive<Release>) -> bool {
    let before = SURVEYED.iter().rfind(|&surveyed| surveyed < listed.start());
    let after = SURVEYED.iter().find(|&surveyed| surveyed > listed.end());
    before.map_or(releases.end() >= listed.start(), |before| releases.end() > before)
        && after.map_or(releases.start() <= listed.end(), |after| releases.start() < after)
}
