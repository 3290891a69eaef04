//! Which releases could have printed a text. No dump says so, but many forms came or went in a
//! known release.

use std::ops::RangeInclusive;

use crate::dialect::Era;
use nir_ir::Release;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Releases {
    pub(super) first: Release,
    pub(super) last: Release,
}

pub(super) const fn since(year: u8, minor: u8) -> Releases {
    Releases { first: Release(year, minor), last: Release::FUTURE }
}

pub(super) const fn until(year: u8, minor: u8) -> Releases {
    Releases { first: Release::OLDEST, last: Release(year, minor) }
}

pub(super) const fn between(first: (u8, u8), last: (u8, u8)) -> Releases {
    Releases { first: Release(first.0, first.1), last: Release(last.0, last.1) }
}

impl Releases {
    pub(super) const ANY: Self = Self { first: Release::OLDEST, last: Release::FUTURE };

    /// Keeps the releases that are in both. Pastes mix eras, so a clue that contradicts the earlier
    /// ones is passed over.
    pub(super) fn narrow(&mut self, clue: Self) {
        let both = Self { first: self.first.max(clue.first), last: self.last.min(clue.last) };
        if both.first <= both.last {
            *self = both;
        }
    }

    pub(super) fn range(self) -> RangeInclusive<Release> {
        self.first..=self.last
    }

    /// The latest era that fits.
    pub(super) fn era(self) -> Era {
        let starts = [
            (Release(23, 3), Era::E),
            (Release(23, 2), Era::D),
            (Release(22, 0), Era::C),
            (Release(18, 2), Era::B),
        ];
        starts.into_iter().find(|&(start, _)| start <= self.last).map_or(Era::A, |(_, era)| era)
    }
}

/// What a header field gives away.
pub(super) fn of_field(key: &str, value: &str) -> Releases {
    match key {
        "shared" => until(22, 3),
        "ubos" => between((20, 2), (22, 3)),
        "local-size" => until(21, 1),
        "workgroup-size" => between((21, 2), (24, 0)),
        "shared-size" => until(24, 0),
        "workgroup_size" => since(24, 1),
        "source_sha1" => between((22, 0), (24, 1)),
        "source_blake3" => since(24, 2),
        "ray queries" => since(22, 0),
        "stage" => between((23, 0), (24, 3)),
        "next_stage" if value.starts_with("MESA") => since(25, 0),
        "internal" if value == "false" => between((23, 2), (24, 3)),
        "inputs" | "outputs" | "uniforms" if value == "0" => until(24, 3),
        "subgroup_size" => between((23, 0), (25, 2)),
        "divergence_analysis_run" => between((23, 0), (25, 0)),
        "prev_stage" => since(25, 2),
        "min_subgroup_size" | "max_subgroup_size" | "api_subgroup_size" => since(25, 3),
        "printfs" => since(26, 0),
        _ => Releases::ANY,
    }
}
