//! Which options the analysis assumes.

use std::fmt;

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::Divergence;
use nir_ir::Shader;
use nir_settings::divergence::{DivergenceOption, DivergenceSettings, Driver};

/// A set of options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Options(u16);

impl Options {
    pub(super) fn contains(self, option: DivergenceOption) -> bool {
        self.0 >> option as u16 & 1 == 1
    }

    pub(super) fn insert(&mut self, option: DivergenceOption) {
        self.0 |= 1 << option as u16;
    }
}

impl<'a> FromIterator<&'a DivergenceOption> for Options {
    fn from_iter<I: IntoIterator<Item = &'a DivergenceOption>>(options: I) -> Self {
        Self(options.into_iter().fold(0, |set, &option| set | 1 << option as u16))
    }
}

/// Where the options come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// `divergence.options`.
    Options,
    /// `divergence.driver`.
    Driver(Driver),
    /// No preset leaves fewer printed marks stale.
    Marks(Driver),
    /// Neither settings nor marks.
    Default,
}

/// The options in effect. It displays as a phrase: "the `aco` preset, which best fits …".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumption {
    pub options: Vec<DivergenceOption>,
    pub basis: Basis,
}

impl Assumption {
    pub(super) fn stated(settings: &DivergenceSettings) -> Option<Self> {
        let listed =
            settings.options.clone().map(|options| Self { options, basis: Basis::Options });
        listed.or(settings.driver.map(|driver| Self::preset(driver, Basis::Driver)))
    }

    fn preset(driver: Driver, basis: fn(Driver) -> Basis) -> Self {
        Self { options: driver.options().to_vec(), basis: basis(driver) }
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = match &self.options[..] {
            [] => "no options".to_owned(),
            options => options.iter().map(|option| format!("`{option}`")).join(", "),
        };
        match self.basis {
            Basis::Options => write!(f, "{options}, from `divergence.options`"),
            Basis::Driver(driver) => {
                write!(f, "the `{driver}` preset ({options}), from `divergence.driver`")
            }
            Basis::Marks(driver) => {
                write!(f, "the `{driver}` preset ({options}), which best fits the printed marks")
            }
            Basis::Default => write!(f, "no driver options; `divergence.driver` sets them"),
        }
    }
}

/// Presets that agree on every option that this shader's rules ask about give the same result, so
/// only the first of them is tried.
pub(super) fn best_fit(shader: &Shader) -> Divergence {
    let assume = |driver| Divergence::assuming(shader, Assumption::preset(driver, Basis::Marks));
    let (mut best, consulted) = assume(Driver::Generic);
    let marks = best.count_marks(shader);
    if marks.printed == 0 {
        best.assumption.basis = Basis::Default;
    }
    let relevant = |driver: &Driver| driver.options().iter().collect::<Options>().0 & consulted.0;
    let mut least_stale = marks.stale;
    for driver in Driver::iter().unique_by(relevant).skip(1) {
        if least_stale == 0 {
            break;
        }
        let (candidate, _) = assume(driver);
        let stale = candidate.count_marks(shader).stale;
        if stale < least_stale {
            (best, least_stale) = (candidate, stale);
        }
    }
    best
}
