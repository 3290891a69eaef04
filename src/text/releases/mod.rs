//! Which releases could have printed a text. No dump says so, but many forms came or went in a
//! known release.

pub(crate) mod clues;
pub(crate) mod names;

use std::ops::RangeInclusive;

use nir_ir::Release;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Releases {
    pub(crate) first: Release,
    pub(crate) last: Release,
}

pub(crate) const fn since(year: u8, minor: u8) -> Releases {
    Releases { first: Release(year, minor), last: Release::FUTURE }
}

pub(crate) const fn until(year: u8, minor: u8) -> Releases {
    Releases { first: Release::OLDEST, last: Release(year, minor) }
}

pub(crate) const fn between(first: (u8, u8), last: (u8, u8)) -> Releases {
    Releases { first: Release(first.0, first.1), last: Release(last.0, last.1) }
}

impl Default for Releases {
    fn default() -> Self {
        Self::ANY
    }
}

impl Releases {
    pub(crate) const ANY: Self = Self { first: Release::OLDEST, last: Release::FUTURE };

    /// Keeps the releases that are in both. A clue that contradicts the earlier ones is passed over.
    pub(crate) fn narrow(&mut self, clue: Self) {
        let both = Self { first: self.first.max(clue.first), last: self.last.min(clue.last) };
        if both.first <= both.last {
            *self = both;
        }
    }

    pub(crate) fn range(self) -> RangeInclusive<Release> {
        self.first..=self.last
    }
}

/// The position of a release among Mesa's four a year. All after the latest share one.
pub(crate) const fn position(Release(year, minor): Release) -> usize {
    const fn count(year: u8, minor: u8) -> usize {
        (year - Release::OLDEST.0) as usize * 4 + minor as usize
    }
    let (own, future) = (count(year, minor), count(Release::LATEST.0, Release::LATEST.1) + 1);
    if own < future { own } else { future }
}

pub(crate) const fn release_at(position: usize) -> Release {
    Release(Release::OLDEST.0 + (position / 4) as u8, (position % 4) as u8)
}
