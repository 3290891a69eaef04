//! What is known of a dump. Tables, rules, the validator and the printer all ask this one value.

pub mod amd;
mod driver;

use std::fmt;
use std::ops::RangeInclusive;

pub use driver::{Driver, Vendor};

use self::amd::AmdFacts;
use crate::Release;

/// Where a dump comes from, worked out once from its text and the log around it.
#[derive(Clone, Debug, PartialEq)]
pub struct Provenance {
    /// The releases that could have printed the text.
    pub releases: RangeInclusive<Release>,
    /// The release whose rules apply. Only a setting can put it outside `releases`.
    pub release: Release,
    pub basis: Basis,
    /// The driver that the log gives away.
    pub driver: Option<Driver>,
    /// The driver's vendor, or else that of the dump's own intrinsics.
    pub vendor: Option<Vendor>,
    /// Lines are missing, so a value may have uses and definitions that are not here.
    pub is_excerpt: bool,
    pub amd: AmdFacts,
}

/// Why a dump is taken for one of its release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// `mesa.release` names it.
    Setting,
    /// The log states it.
    Log,
    /// No other release prints such a text.
    Text,
    /// Of those that the text allows, it fits the printed marks best.
    Marks,
    /// Nothing decides between those that the text allows.
    Newest,
}

/// What the log around a dump says of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Surroundings {
    /// A version that the log states.
    pub release: Option<Release>,
    /// The releases that could have printed the dumps around it.
    pub releases: Option<RangeInclusive<Release>>,
    pub driver: Option<Driver>,
    /// Known also where only a compiler shows that several drivers share.
    pub vendor: Option<Vendor>,
    pub amd: AmdFacts,
}

impl Default for Provenance {
    fn default() -> Self {
        Self::of(Release::REFERENCE)
    }
}

impl Provenance {
    /// That of a whole shader which was built for one release.
    pub fn of(release: Release) -> Self {
        Self::new(release..=release, &Surroundings::default(), None)
    }

    /// Chooses the release: the `setting`, else the log's if the text allows it, else the newest
    /// that the text allows. One that is followed exactly goes before one that is not.
    pub fn new(
        releases: RangeInclusive<Release>,
        around: &Surroundings,
        setting: Option<Release>,
    ) -> Self {
        let shared = around.releases.as_ref().map(|others| {
            *others.start().max(releases.start())..=*others.end().min(releases.end())
        });
        let releases = shared.filter(|shared| !shared.is_empty()).unwrap_or(releases);
        let (first, last) = releases.clone().into_inner();
        let stated = around.release.filter(|release| releases.contains(release));
        let exact = Release::EXACT.into_iter().rfind(|release| releases.contains(release));
        let (release, basis) = match (setting, stated) {
            (Some(release), _) => (release, Basis::Setting),
            (_, Some(release)) => (release, Basis::Log),
            _ if first == last => (first, Basis::Text),
            _ if first > Release::LATEST => (first, Basis::Newest),
            _ => (exact.unwrap_or(last), Basis::Newest),
        };
        let vendor = around.vendor.or(around.driver.and_then(Driver::vendor));
        let (driver, amd) = (around.driver, around.amd.clone());
        Self { releases, release, basis, driver, vendor, is_excerpt: false, amd }
    }

    /// Whether the dump's release has a change that came with Mesa `year`.`minor`.
    pub fn since(&self, year: u8, minor: u8) -> bool {
        self.release >= Release(year, minor)
    }

    /// Whether nothing states the release, and the text allows another.
    pub fn is_assumed(&self) -> bool {
        matches!(self.basis, Basis::Marks | Basis::Newest)
    }

    /// The releases that the dump may be of. A result on which they disagree is not known.
    pub fn possible(&self) -> RangeInclusive<Release> {
        if self.is_assumed() { self.releases.clone() } else { self.release..=self.release }
    }

    /// The release to print as: the nearest to the dump's that could have printed its text.
    pub fn syntax(&self) -> Release {
        self.release.clamp(*self.releases.start(), *self.releases.end())
    }
}

/// The release, and how sure it is.
impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let allowed = match self.releases.clone().into_inner() {
            (Release::OLDEST, Release::FUTURE) => "any release".to_owned(),
            (Release::OLDEST, last) => format!("{last} or earlier"),
            (first, Release::FUTURE) => format!("{first} or later"),
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first} to {last}"),
        };
        write!(f, "Mesa {}", self.release)?;
        match self.basis {
            Basis::Setting if self.release == self.syntax() => {
                write!(f, ", as `mesa.release` says")
            }
            Basis::Setting => write!(f, ", as `mesa.release` says, though the text fits {allowed}"),
            Basis::Log => write!(f, ", as the log says"),
            Basis::Text => Ok(()),
            Basis::Marks => write!(f, ", assumed from the marks (the text fits {allowed})"),
            Basis::Newest => write!(f, ", assumed (the text fits {allowed})"),
        }?;
        match self.release.clamp(Release::REFERENCE, Release::LATEST) {
            nearest if nearest != self.release => write!(f, ", with the rules of {nearest}"),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(first: Release, last: Release, stated: Option<Release>) -> (Release, Basis) {
        let around = Surroundings { release: stated, ..Surroundings::default() };
        let provenance = Provenance::new(first..=last, &around, None);
        (provenance.release, provenance.basis)
    }

    #[test]
    fn the_newest_exact_release_is_assumed() {
        let newest = |first, last| chosen(first, last, None).0;
        assert_eq!(newest(Release(24, 1), Release::FUTURE), Release(26, 2));
        assert_eq!(newest(Release(25, 0), Release(25, 2)), Release(25, 0));
        assert_eq!(newest(Release(25, 3), Release(26, 0)), Release(26, 0));
        assert_eq!(newest(Release(26, 3), Release::FUTURE), Release(26, 3));
    }

    #[test]
    fn a_stated_release_counts_only_if_the_text_allows_it() {
        let stated = |release| chosen(Release(26, 1), Release::FUTURE, Some(release));
        assert_eq!(stated(Release(26, 1)), (Release(26, 1), Basis::Log));
        assert_eq!(stated(Release(25, 0)), (Release(26, 2), Basis::Newest));
    }

    #[test]
    fn a_setting_changes_the_rules_and_not_the_syntax() {
        let old = Release(24, 1)..=Release(24, 3);
        let provenance = Provenance::new(old, &Surroundings::default(), Some(Release(26, 2)));
        assert_eq!((provenance.release, provenance.syntax()), (Release(26, 2), Release(24, 3)));
    }
}
