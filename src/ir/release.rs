//! Mesa's releases.

use std::fmt;
use std::str::FromStr;

/// A Mesa release: `Release(25, 0)` is 25.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub u8, pub u8);

impl Release {
    pub const OLDEST: Self = Self(18, 0);
    /// The oldest release that is followed exactly. Older dumps get its rules.
    pub const REFERENCE: Self = Self(25, 0);
    /// The newest release that is followed exactly. Newer dumps get its rules.
    pub const LATEST: Self = Self(26, 2);
    /// Stands for any release to come.
    pub const FUTURE: Self = Self(u8::MAX, 0);
    /// The releases that are followed exactly, oldest first.
    pub const EXACT: [Self; 2] = [Self::REFERENCE, Self::LATEST];

    /// From the first that is followed exactly to the last. Mesa makes four releases a year.
    pub fn with_own_rules() -> impl DoubleEndedIterator<Item = Self> {
        let count = |Self(year, minor)| year * 4 + minor;
        (count(Self::REFERENCE)..=count(Self::LATEST)).map(|count| Self(count / 4, count % 4))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// A text that names no release.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no Mesa release from {oldest} on, such as \"{latest}\"", oldest = Release::OLDEST, latest = Release::LATEST)]
pub struct NoRelease(String);

impl FromStr for Release {
    type Err = NoRelease;

    /// Reads `26.1`, and full versions such as `26.1.4` or `26.2.0-rc1`.
    fn from_str(text: &str) -> Result<Self, NoRelease> {
        let mut numbers = text.split(['.', '-']).map(str::parse);
        match (numbers.next(), numbers.next()) {
            (Some(Ok(year @ 18..100)), Some(Ok(minor @ ..=3))) => Ok(Self(year, minor)),
            _ => Err(NoRelease(text.to_owned())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_versions_name_their_release() {
        for text in ["26.1", "26.1.4", "26.1.0-rc1", "26.1-devel"] {
            assert_eq!(text.parse().ok(), Some(Release(26, 1)), "{text}");
        }
        for text in ["26", "2.6", "26.14", "latest", ""] {
            assert!(text.parse::<Release>().is_err(), "{text}");
        }
    }
}
