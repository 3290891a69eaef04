//! What a rule may ask about: the options, and the release.

use smallvec::SmallVec;

use super::options::{self, Assumption, Basis, Options};
use nir_ir::{Release, Shader};
use nir_settings::divergence::DivergenceOption;

/// What has made a difference to a shader's rules.
#[derive(Clone, Debug, Default)]
pub(super) struct Asked {
    pub options: Options,
    /// The possible releases that changed a rule.
    pub changes: SmallVec<[Release; 4]>,
}

/// The assumption, for one rule after another.
pub(super) struct Rules<'a> {
    pub shader: &'a Shader,
    pub asked: Asked,
    options: Options,
    is_preset: bool,
    oldest: Release,
    newest: Release,
    /// The release that is being asked.
    release: Release,
    /// What the current rule has asked about, and only some possible releases have.
    change: Option<Release>,
}

/// An answer that a release changed.
pub(super) struct Older<T> {
    pub answer: T,
    pub change: Release,
}

impl<'a> Rules<'a> {
    pub(super) fn new(shader: &'a Shader, assumption: &Assumption) -> Self {
        let (oldest, newest) = assumption.releases.clone().into_inner();
        Self {
            shader,
            asked: Asked::default(),
            options: assumption.options.iter().collect(),
            is_preset: assumption.basis != Basis::Options,
            oldest,
            newest,
            release: newest,
            change: None,
        }
    }

    pub(super) fn has(&mut self, option: DivergenceOption) -> bool {
        self.asked.options.insert(option);
        let is_dated = self.is_preset && options::is_recent(option);
        self.options.contains(option) && (!is_dated || self.since(options::RECENT_OPTIONS))
    }

    /// Whether the release has a change that came with `change`.
    pub(super) fn since(&mut self, change: Release) -> bool {
        if self.oldest < change && change <= self.newest {
            self.change = Some(change);
        }
        self.release >= change
    }

    /// The answer of the newest possible release, and that of the oldest if it is another. No rule
    /// has been changed back, so those between agree with one of the two.
    pub(super) fn ask<T: PartialEq>(
        &mut self,
        rule: impl Fn(&mut Self) -> T,
    ) -> (T, Option<Older<T>>) {
        self.change = None;
        let newest = rule(self);
        let Some(change) = self.change else { return (newest, None) };
        self.release = self.oldest;
        let answer = rule(self);
        self.release = self.newest;
        if answer == newest {
            return (newest, None);
        }
        if !self.asked.changes.contains(&change) {
            self.asked.changes.push(change);
        }
        (newest, Some(Older { answer, change }))
    }
}
