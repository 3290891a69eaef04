//! Finding the preset and the releases that a dump's printed marks come from.
//!
//! The presets are tried first, then the releases. Each try is a whole analysis, so only those are
//! made that differ in something which this shader's rules asked about.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::Divergence;
use super::marks::Freshness;
use super::options::{Assumption, Basis, Options};
use nir_ir::{Release, Shader};
use nir_settings::divergence::Driver;

/// What a dump's marks gave away while it was as Mesa printed it.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    pub(super) basis: Basis,
    /// `None` if the marks rule out no release.
    pub(super) releases: Option<RangeInclusive<Release>>,
    /// By function, the sorted numbers of the defs that are divergent only by their mark.
    pub(super) unexplained: Vec<Vec<u32>>,
}

impl Fit {
    /// The release to take in place of the one that `shader` has, if its marks speak against that.
    pub fn other_release(&self, shader: &Shader) -> Option<Release> {
        let releases = self.releases_for(shader)?;
        (!releases.contains(&shader.provenance.release)).then_some(*releases.end())
    }

    /// An edit may have changed which releases the text allows.
    pub(super) fn releases_for(&self, shader: &Shader) -> Option<RangeInclusive<Release>> {
        let (fitted, possible) = (self.releases.as_ref()?, shader.provenance.possible());
        let both = *fitted.start().max(possible.start())..=*fitted.end().min(possible.end());
        (!both.is_empty()).then_some(both)
    }
}

pub(super) fn best(shader: &Shader, assumption: Assumption) -> Divergence {
    let first = Divergence::assuming(shader, assumption, Freshness::of(shader), &[]);
    if first.count_marks().printed == 0 {
        return first;
    }
    best_releases(shader, best_preset(shader, first))
}

fn best_preset(shader: &Shader, mut best: Divergence) -> Divergence {
    let (rivals, asked) = (best.assumption.rivals(shader), best.asked.options);
    if best.assumption.basis == Basis::Default {
        best.assumption.basis = Basis::Marks(Driver::Generic);
    }
    let relevant = |driver: &&Driver| driver.options().iter().collect::<Options>().among(asked);
    for &driver in rivals.iter().unique_by(relevant).skip(1) {
        if best.count_marks().differing == 0 {
            break;
        }
        let rival = best.again(shader, best.assumption.with(Basis::Marks(driver), shader));
        if rival.count_marks().differing < best.count_marks().differing {
            best = rival;
        }
    }
    best
}

/// Of the newest run of releases that fit best.
fn best_releases(shader: &Shader, all: Divergence) -> Divergence {
    let count = all.count_marks();
    if all.asked.changes.is_empty() || count.misfits() + count.disputed == 0 {
        return all;
    }
    let analyse = |releases| all.again(shader, all.assumption.within(releases, shader));
    let (first, last) = all.assumption.releases.clone().into_inner();
    let starts = all.asked.changes.iter().copied().chain([first]).sorted().rev();
    let eras = starts.scan(last, |end, start| Some(start..=std::mem::replace(end, before(start))));
    let tries = eras.map(|era| (analyse(era.clone()).count_marks().misfits(), era)).collect_vec();
    let least = tries.iter().map(|(misfits, _)| *misfits).min();
    let is_best = |(misfits, _): &&(usize, _)| Some(*misfits) == least;
    let run = tries.iter().skip_while(|own| !is_best(own)).take_while(is_best);
    match run.map(|(_, era)| era.clone()).reduce(|newer, older| *older.start()..=*newer.end()) {
        Some(releases) if releases != all.assumption.releases => {
            Divergence { has_fitted_releases: true, ..analyse(releases) }
        }
        _ => all,
    }
}

/// Mesa has four releases a year.
pub(super) fn before(Release(year, minor): Release) -> Release {
    minor.checked_sub(1).map_or(Release(year - 1, 3), |minor| Release(year, minor))
}
