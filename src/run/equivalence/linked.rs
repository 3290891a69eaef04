//! Checks a fragment shader together with the stage before it, as the linker changes both at once.
//!
//! The producer runs for three vertices, and the fragment shader between them. A difference is a
//! fault only if there is none while all three are the same vertex: that shows that the two stages
//! belong together, which a log does not say.

use nir_ir::{Shader, Stage};

use super::{Check, Doubt, Equivalence, Witness};
use crate::compare::{Coverage, Pair};
use crate::seeds::{self, Extremes};
use crate::{Executable, Inputs, Mismatch, Options, Place, Trials};

const TRIALS: u64 = 96;
/// After so many, what only the fragment shader reads gets extreme values too.
const ORDINARY_TRIALS: u64 = 32;
/// The producer's rounding is not varied, so more is allowed.
const TOLERANCE: f64 = 1e-3;
const QUAD: u8 = 4;

/// `before` and `after` each have the producer, then the fragment shader. Only the latter's results
/// are compared. `None` if the stages do not fit together.
pub fn linked_equivalence(
    before: [&Shader; 2],
    after: [&Shader; 2],
    check: &Check,
) -> Option<Equivalence> {
    let is_pipeline = |[producer, consumer]: [&Shader; 2]| {
        matches!(producer.stage, Some(Stage::Vertex | Stage::TessEval))
            && consumer.stage == Some(Stage::Fragment)
    };
    if !is_pipeline(before) || !is_pipeline(after) {
        return None;
    }
    let ready = |shader| Executable::new(shader).ok();
    let trials = Trials { tolerance: TOLERANCE, ..check.trials(crate::MAX_LANES) };
    let pair = Pair {
        before: ready(before[1])?,
        after: ready(after[1])?,
        trials,
        has_slopes: true,
        wishes: Vec::new(),
    };
    let producers = [ready(before[0])?, ready(after[0])?];
    let (mut agreed, mut fault, mut coverage) = (0, None, Coverage::default());
    for seed in 0..TRIALS {
        let Some(level) = trial(&pair, &producers, seed, [0, 0, 0]) else { continue };
        if !level.places.is_empty() {
            return None;
        }
        let Some(sloped) = trial(&pair, &producers, seed, [0, 1, 2]) else { continue };
        agreed += 1;
        coverage.tested[0].extend(&sloped.before.reached);
        coverage.tested[1].extend(sloped.after.iter().flat_map(|run| &run.reached));
        fault = fault.or(Some(sloped).filter(|own| !own.places.is_empty()));
    }
    Some(match fault {
        _ if agreed == 0 => Equivalence::Unknown(Doubt::Undefined),
        // Where the text does not tell flat inputs from others, their slopes mean nothing.
        Some(_) if ![before[1], after[1]].into_iter().all(super::unseen::interpolates) => {
            return None;
        }
        Some(mismatch) => Equivalence::Differs(Witness::new(&pair, mismatch, Place::clone).into()),
        None => super::unseen::check_coverage(&pair, &coverage)
            .map_or_else(Equivalence::Unknown, |()| Equivalence::SameOnSamples(agreed)),
    })
}

/// Both runs, with no places if they agree. `None` if they tell nothing.
fn trial(
    pair: &Pair,
    producers: &[Executable; 2],
    seed: u64,
    vertices: [u8; 3],
) -> Option<Mismatch> {
    let options = |lanes| Options {
        max_steps: 100_000,
        cancel: pair.trials.cancel.clone(),
        ..Options::with_lanes(lanes)
    };
    let inputs = Inputs { has_slopes: true, ..Inputs::seeded(seed) };
    let old =
        producers[0].run(&inputs, &options(3)).ok().filter(|run| run.undefined_at.is_none())?;
    let new = producers[1].run(&inputs.replaying(&old), &options(3)).ok()?;
    let extremes = (seed >= ORDINARY_TRIALS)
        .then(|| Extremes { constants: seeds::constants_of(pair.shaders()).into(), share: 4 });
    let (inputs, options) =
        (Inputs { extremes, ..inputs.within(&old, vertices, QUAD) }, options(1));
    let before =
        pair.before.run(&inputs, &options).ok().filter(|run| run.undefined_at.is_none())?;
    let inputs = inputs.replaying(&before);
    let after = pair.after.run(&inputs.within(&new, vertices, QUAD), &options).ok()?;
    let places = pair.differences(&inputs, &options, &before, &after, &mut 0)?;
    let is_telling =
        before.writes.iter().any(|(place, own)| place.slot().is_some() && own.is_defined());
    is_telling.then(|| Mismatch::new(seed, options.launch, before, after, places))
}
