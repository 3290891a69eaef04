//! Picks the inputs on which two shaders are compared.
//!
//! Ordinary values come first. Then more and more words get extreme ones. Inputs that reached a new
//! block are kept, and half of the later trials change a few words of such inputs, which leads on
//! into the branches behind that block. Others are steered past a branch that has always gone one way.

use std::collections::BTreeMap;
use std::sync::Arc;

use nir_ir::{Origin, Scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Pair;
use super::steering::{self, Wishes};
use crate::seeds::{self, Extremes};
use crate::{Hazard, Inputs, Launch, Options, Outcome, Place, Value, mix};

/// The lanes of a short run of a shader whose lanes affect each other.
const FEW_LANES: u8 = 8;
/// So many trials are made whatever they cost, and again after each that reached a new block.
const LEAST_TRIALS: u64 = 16;
/// What each lane may take in code that no run has reached yet.
const LANE_STEPS: u64 = 400;
/// What starting a trial costs, in steps.
const TRIAL_STEPS: u64 = 30;

/// What the trials on which both shaders agreed have shown.
#[derive(Default)]
pub(crate) struct Coverage {
    /// For each shader, the index of each function and block that ran.
    reached: [FxHashSet<(usize, usize)>; 2],
    /// Those that ran in a trial which left no result open, so that a fault in them could show.
    pub tested: [FxHashSet<(usize, usize)>; 2],
    /// For each component of each store, the name of its result unless that was ever compared.
    results: BTreeMap<(Origin, u8), Option<String>>,
    /// One that only the second shader ran into.
    pub new_hazard: Option<(Origin, Hazard)>,
}

impl Coverage {
    /// A result that was written, and that the first shader always left open.
    pub(crate) fn open_result(&self) -> Option<&str> {
        self.results.values().find_map(Option::as_deref)
    }
}

pub(crate) struct Search<'a> {
    pair: &'a Pair<'a>,
    constants: Arc<[Scalar]>,
    /// The inputs that reached a new block.
    parents: Vec<(BTreeMap<Place, Value>, Launch)>,
    steers: Vec<Wishes>,
    trial: u64,
    /// The last trial that did.
    last_news: u64,
    /// The steps of the longest run that ended.
    longest: u64,
    pub steps: u64,
    pub coverage: Coverage,
}

impl<'a> Search<'a> {
    pub(crate) fn new(pair: &'a Pair<'a>) -> Self {
        let mut constants = seeds::constants_of(pair.shaders());
        // A value that is wished for may come from a load through a variable.
        let copies = constants.len().div_ceil(pair.wishes.len().max(1)).max(1);
        constants.extend(pair.wishes.iter().flat_map(|wish| std::iter::repeat_n(wish.1, copies)));
        let constants = constants.into();
        let (parents, steers, coverage) = Default::default();
        Self {
            pair,
            constants,
            parents,
            steers,
            trial: 0,
            last_news: 0,
            longest: 0,
            steps: 0,
            coverage,
        }
    }

    pub(crate) fn next_trial(&mut self) -> Option<(Inputs, Options)> {
        let (trials, seed) = (&self.pair.trials, self.trial);
        let is_patient =
            seed < self.last_news + LEAST_TRIALS && self.steps / 8 < trials.total_steps;
        let is_spent = self.steps > trials.total_steps && !is_patient && seed >= 8;
        if seed >= trials.count || is_spent {
            return None;
        }
        (self.trial, self.steps) = (seed + 1, self.steps + TRIAL_STEPS);
        let mut inputs = Inputs { given: trials.given.clone(), ..Inputs::seeded(seed) };
        let mut launch = self.launch(seed);
        let dice = mix(seed, 0);
        if trials.is_thorough && seed >= 3 && seed % 5 != 0 && !trials.integers_become_floats {
            let share = [2, 6, 10, 16][dice as usize % 4];
            inputs.extremes = Some(Extremes { constants: self.constants.clone(), share });
        }
        inputs.has_slopes = self.pair.has_slopes && seed > 0 && inputs.extremes.is_none();
        if trials.is_thorough && seed >= 6 && dice >> 8 & 1 == 1 && !self.parents.is_empty() {
            (inputs.known, launch) = self.mutated(seed, launch);
        }
        if seed >= 3 && dice >> 9 & 1 == 1 {
            inputs.wishes.clone_from(&self.pair.wishes);
        }
        // Ordinary values elsewhere are the likeliest to give defined results behind the branch.
        if trials.is_thorough && seed >= 4 && seed % 4 < 2 && !self.steers.is_empty() {
            let steer = &self.steers[(seed / 4) as usize % self.steers.len()];
            inputs.wishes.extend(steer);
            inputs.extremes = None;
        }
        // These may hold extremes, and so take the same care.
        if !inputs.known.is_empty() || !inputs.wishes.is_empty() {
            inputs.extremes.get_or_insert(Extremes { constants: self.constants.clone(), share: 0 });
            inputs.has_slopes = false;
        }
        let lanes = u64::from(self.pair.before.lanes_of(launch));
        let mut max_steps = trials.max_steps.saturating_mul(lanes);
        if inputs.extremes.is_some() && self.longest > 0 {
            max_steps = max_steps.min(16 * self.longest + 2_000 + LANE_STEPS * lanes);
        }
        let (cancel, has_stand_ins) = (trials.cancel.clone(), trials.is_thorough);
        Some((inputs, Options { launch, max_steps, cancel, has_stand_ins, ..Options::default() }))
    }

    /// Most words of earlier inputs. The latest tend to have gone deepest.
    fn mutated(&self, seed: u64, launch: Launch) -> (FxHashMap<Place, Value>, Launch) {
        let (count, dice) = (self.parents.len() as u64, mix(seed, 1));
        let (reads, old) = &self.parents[(dice % count).max((dice >> 32) % count) as usize];
        let odds = [2, 4, 8][(dice >> 16) as usize % 3];
        let kept =
            reads.iter().filter(|(place, _)| !mix(seed, place.fingerprint()).is_multiple_of(odds));
        let known = kept.map(|(place, &value)| (place.clone(), value)).collect();
        (known, Launch { last_wave_first: launch.last_wave_first, ..*old })
    }

    fn launch(&self, seed: u64) -> Launch {
        let Pair { before, after, trials, .. } = self.pair;
        let (wave_size, group) = (trials.wave_size, before.workgroup_lanes());
        let launch = |lanes| Launch { wave_size, ..Launch::of(lanes) };
        if !before.has_lane_traffic() && !after.has_lane_traffic() {
            let first = if seed.is_multiple_of(2) { seed / 2 } else { mix(seed, 0) };
            let is_group = before.shader.stage.is_some_and(nir_ir::Stage::has_workgroups);
            let first = first % group.map_or(wave_size.into(), u64::from);
            return Launch { first_invocation: if is_group { first } else { 0 }, ..launch(1) };
        }
        let waves = group.unwrap_or(1).div_ceil(wave_size.into());
        match group {
            _ if !trials.is_thorough => launch(FEW_LANES),
            None => launch(if seed % 4 == 1 { wave_size } else { FEW_LANES.min(wave_size) }),
            Some(_) if before.has_barriers() || after.has_barriers() => {
                let waves = waves.min(u8::MAX.into()) as u8;
                Launch { waves, last_wave_first: seed % 2 == 1, ..launch(wave_size) }
            }
            Some(_) => {
                let first_invocation = seed % u64::from(waves) * u64::from(wave_size);
                Launch { first_invocation, ..launch(wave_size) }
            }
        }
    }

    /// Takes in a trial on which both agreed.
    pub(crate) fn learn(&mut self, before: Outcome, after: &Outcome, launch: Launch) {
        self.longest = self.longest.max(before.steps);
        let coverage = &mut self.coverage;
        // A speculated instruction may wrap or read out of range, as its result is not used.
        let is_fault = |own: &(_, Hazard)| !matches!(own.1, Hazard::Wraps | Hazard::OutOfRange);
        let hazard = after.hazard.filter(is_fault).filter(|_| before.hazard.is_none());
        coverage.new_hazard = coverage.new_hazard.or(hazard);
        for (&store, open) in &before.stored {
            match open {
                None => _ = coverage.results.insert(store, None),
                Some(place) => {
                    _ = coverage.results.entry(store).or_insert_with(|| Some(before.name_of(place)))
                }
            }
        }
        if before.stored.values().all(Option::is_none) {
            coverage.tested[0].extend(&before.reached);
            coverage.tested[1].extend(&after.reached);
        }
        let known = |coverage: &Coverage| coverage.reached[0].len() + coverage.reached[1].len();
        let earlier = known(coverage);
        coverage.reached[0].extend(&before.reached);
        coverage.reached[1].extend(&after.reached);
        if known(coverage) > earlier {
            self.last_news = self.trial;
            self.parents.push((before.reads, launch));
            self.steers = steering::toward_new_blocks(&self.pair.before, &coverage.reached[0]);
        }
    }
}
