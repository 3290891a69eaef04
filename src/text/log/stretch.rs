//! Lets the dumps of a log share their clues.
//!
//! A driver shows itself after its last dump of a shader, and a release in one header out of many.
//! So dumps form stretches, and each knows what its whole stretch gives away. A stretch ends where
//! the clues contradict it, as in a report that compares two releases. It also ends at a size that
//! a reader of a stream can hold, and then hands on what it knows.

use nir_ir::Surroundings;

use super::{Clues, Region};

const LONGEST_BYTES: usize = 6 << 20;

/// Consecutive dumps whose clues agree.
#[derive(Debug, Default)]
pub struct Stretch {
    clues: Clues,
    /// What earlier stretches knew. This one may still turn out to differ.
    inherited: Clues,
    bytes: usize,
}

impl Stretch {
    /// Takes the next dump. If that starts a new stretch, gives the one that has ended.
    pub fn add(&mut self, region: &Region) -> Option<Self> {
        let mut own = region.clues;
        own.add(region.clues_before);
        let goes_on = self.bytes < LONGEST_BYTES
            && self.clues.has_same_release(own)
            && self.clues.has_same_driver(own);
        let ended = (!goes_on)
            .then(|| std::mem::replace(self, Self { inherited: self.known(), ..Self::default() }));
        self.clues.add(own);
        self.bytes += size(region);
        ended
    }

    fn known(&self) -> Clues {
        let mut known = self.clues;
        if known.has_same_release(self.inherited) {
            known.add(self.inherited);
        }
        known
    }

    /// The surroundings of each of this stretch's regions.
    pub fn settle(&self, regions: &[&Region]) -> Vec<Surroundings> {
        let known = self.known();
        let around = |(region, amd): (&&Region, _)| Surroundings {
            amd,
            ..known.surroundings(region.name.as_deref())
        };
        regions.iter().zip(super::amd::facts(regions)).map(around).collect()
    }
}

/// Rounded, so that few edits move the end of a stretch.
fn size(region: &Region) -> usize {
    region.span.len().next_power_of_two()
}

/// Whether one region in place of the other leaves all surroundings as they are.
pub(crate) fn has_same_clues(one: &Region, other: &Region) -> bool {
    let Region { span, line, around, .. } = other.clone();
    size(one) == size(other) && Region { span, line, around, ..one.clone() } == *other
}

/// The surroundings of each region of a whole text.
pub(crate) fn surroundings(regions: &[&Region]) -> Vec<Surroundings> {
    let (mut stretch, mut all) = (Stretch::default(), Vec::with_capacity(regions.len()));
    for (index, region) in regions.iter().enumerate() {
        if let Some(ended) = stretch.add(region) {
            all.extend(ended.settle(&regions[all.len()..index]));
        }
    }
    all.extend(stretch.settle(&regions[all.len()..]));
    all
}
