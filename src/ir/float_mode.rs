//! The header's `float_controls_execution_mode`.
//!
//! It has three bits for each demand: for 16-, 32- and 64-bit floats. Which demands there are, and
//! their order, depends on the release.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::{FloatControls, HeaderKey, Release, Shader};

/// What a shader demands of all its floats of one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode {
    /// From 26.0 on, only instructions carry these.
    pub preserved: FloatControls,
    pub flushes_denorms: bool,
    pub rounds_toward_zero: bool,
}

/// The modes of 16-, 32- and 64-bit floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatModes(pub [FloatMode; 3]);

#[derive(Clone, Copy, PartialEq)]
enum Demand {
    SignedZero,
    Inf,
    Nan,
    KeepDenorms,
    FlushDenorms,
    ToNearest,
    TowardZero,
}

use Demand::*;

/// Each order of the demands, from the lowest bits up, with the first release that has it.
const LAYOUTS: [(Release, &[Demand]); 3] = [
    (Release::OLDEST, &[KeepDenorms, FlushDenorms, SignedZero, Inf, Nan, ToNearest, TowardZero]),
    (Release(24, 2), &[SignedZero, Inf, Nan, KeepDenorms, FlushDenorms, ToNearest, TowardZero]),
    (Release(26, 0), &[KeepDenorms, FlushDenorms, ToNearest, TowardZero]),
];

impl FloatModes {
    /// What the header means in each release that the dump may be of. Never empty.
    pub fn possible(shader: &Shader) -> SmallVec<[Self; 1]> {
        let bits = shader.header.number(HeaderKey::FloatControlsExecutionMode).unwrap_or(0);
        let layout_of = |release| LAYOUTS.iter().rposition(|own| own.0 <= release).unwrap_or(0);
        let (first, last) = shader.provenance.possible().into_inner();
        let mut layouts =
            LAYOUTS[layout_of(first)..=layout_of(last).max(layout_of(first))].to_vec();
        if layouts.iter().any(|own| could_print(own.1, bits)) {
            layouts.retain(|own| could_print(own.1, bits));
        }
        layouts.iter().map(|own| Self::read(own.1, bits)).unique().collect()
    }

    fn read(layout: &[Demand], bits: u128) -> Self {
        Self([0, 1, 2].map(|size| {
            let has = |demand| sizes_with(layout, bits, demand) >> size & 1 == 1;
            let preserved = [
                (SignedZero, FloatControls::PRESERVE_SIGNED_ZERO),
                (Inf, FloatControls::PRESERVE_INF),
                (Nan, FloatControls::PRESERVE_NAN),
            ];
            let preserved = preserved.into_iter().filter(|own| has(own.0)).map(|own| own.1);
            FloatMode {
                preserved: preserved.collect(),
                flushes_denorms: has(FlushDenorms),
                rounds_toward_zero: has(TowardZero),
            }
        }))
    }

    /// A size that no float has makes no demands.
    pub fn at(self, bit_size: u8) -> FloatMode {
        let position = [16, 32, 64].iter().position(|&own| own == bit_size);
        position.map(|position| self.0[position]).unwrap_or_default()
    }
}

fn sizes_with(layout: &[Demand], bits: u128, demand: Demand) -> u128 {
    layout.iter().position(|&own| own == demand).map_or(0, |at| bits >> (3 * at) & 7)
}

/// No shader has a bit that its release lacks, or two demands that exclude each other.
fn could_print(layout: &[Demand], bits: u128) -> bool {
    let clash = |a, b| sizes_with(layout, bits, a) & sizes_with(layout, bits, b) != 0;
    bits >> (3 * layout.len()) == 0
        && !clash(KeepDenorms, FlushDenorms)
        && !clash(ToNearest, TowardZero)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Provenance, Surroundings};

    fn singles(bits: &str, first: Release, last: Release) -> Vec<FloatMode> {
        let mut shader = Shader::new(None);
        shader.header.set(HeaderKey::FloatControlsExecutionMode, bits);
        shader.provenance = Provenance::new(first..=last, &Surroundings::default(), None);
        FloatModes::possible(&shader).iter().map(|modes| modes.at(32)).collect()
    }

    #[test]
    fn the_release_decides_what_a_bit_means() {
        let (old, new) = (Release(25, 0), Release(26, 2));
        let keeps_inf =
            FloatMode { preserved: FloatControls::PRESERVE_INF, ..FloatMode::default() };
        let flushes = FloatMode { flushes_denorms: true, ..FloatMode::default() };
        assert_eq!(singles("0x10", old, old), [keeps_inf]);
        assert_eq!(singles("0x10", new, new), [flushes]);
        assert_eq!(singles("0x10", old, new), [keeps_inf, flushes]);
    }

    #[test]
    fn a_reading_that_contradicts_itself_is_not_possible() {
        let keeps_all =
            FloatMode { preserved: FloatControls::PRESERVE_ALL, ..FloatMode::default() };
        assert_eq!(singles("0x92", Release(24, 1), Release::FUTURE), [keeps_all]);
    }
}
