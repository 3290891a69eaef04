//! Tells the linker's changes from a pass's.
//!
//! Linking moves, merges and drops varyings and prints no dump, so its changes show in whichever
//! dump comes next. A pass works on one shader alone, while the linker keeps two stages in step.

use std::collections::BTreeSet;

use itertools::Itertools;

use nir_ir::Stage;
use nir_passes::opt::dce;
use nir_run::{Check, Executable, Inputs, Mismatch, Options, Place, Space, linked_equivalence};

use super::{Search, Step};
use crate::equiv::Candidate;
use crate::{Finding, Log, LogDump, equiv};

impl Search<'_> {
    /// What a step that differs comes to, if the linker may be the cause.
    pub(super) fn linked(&self, step: &Step, mismatch: &Mismatch) -> Option<Finding> {
        let own = stage(step.after).filter(|own| *own <= Stage::Fragment || *own == Stage::Mesh)?;
        let [producer, consumer] =
            [false, true].map(|is_later| neighbour(self.log, step.after, is_later));
        let unknown = |reason: &str| Some(Finding::Unknown { reason: reason.into() });
        // Stages that run together get few extreme inputs, and so cannot clear what needs one.
        let together = |producer, consumer| {
            self.together(producer, consumer)
                .filter(|own| !(own.is_same() && mismatch.has_extremes))
        };
        if let Some(producer) = producer {
            let together = together(self.meanwhile(step, producer), [step.before, step.after]);
            if together.as_ref().is_some_and(Finding::is_same) {
                return together;
            }
            if self.changed_together(step, producer) || inlines_an_input(step, producer) {
                return together.or(unknown("linking changed its inputs"));
            }
        }
        if own == Stage::Fragment || !self.only_varyings_differ(step) {
            return None;
        }
        if let Some(consumer) = consumer {
            let together = together([step.before, step.after], self.meanwhile(step, consumer));
            // Transform feedback and fixed functions read outputs too.
            let is_generic = |place: &Place| place.slot().is_none_or(|slot| slot >= 32);
            if together.as_ref().is_some_and(Finding::is_same)
                && mismatch.places.iter().all(is_generic)
            {
                return together;
            }
            if self.changed_together(step, consumer) {
                return unknown("linking changed its outputs");
            }
        }
        if drops_unread_outputs(self.log, step, mismatch, consumer) {
            return unknown("linking changed its outputs");
        }
        let [old, new] = [step.before, step.after].map(|dump| Varyings::of(dump).outputs);
        let is_binning =
            new.iter().all(|word| word / 4 < 32) && old.iter().any(|word| word / 4 >= 32);
        unknown("all its varyings are gone, as in a variant for binning").filter(|_| is_binning)
    }

    /// The steps of a shader that change it at a moment when `window` could have.
    fn changes_within(&self, shader: usize, window: &Step) -> Vec<&Step<'_>> {
        let overlaps = |own: &Step| {
            own.before.number < window.after.number && window.before.number < own.after.number
        };
        let own = self.steps.iter().filter(|own| own.after.shader == shader && overlaps(own));
        own.filter(|own| !own.finding(self.check).is_same()).collect()
    }

    /// The other stage's dumps from before and after a link that `step` may show.
    fn meanwhile<'a>(&'a self, step: &Step, other: &'a LogDump) -> [&'a LogDump; 2] {
        let changes = self.changes_within(other.shader, step);
        let differs = |own: &&&Step| matches!(own.finding(self.check), Finding::Differs(_));
        changes.iter().find(differs).map_or([other; 2], |own| [own.before, own.after])
    }

    /// Runs a stage and the fragment shader after it as one. Each has its dump before and after.
    fn together(&self, producer: [&LogDump; 2], consumer: [&LogDump; 2]) -> Option<Finding> {
        let [producer, consumer] =
            [producer, consumer].map(|dumps| dumps.map(|dump| Candidate::read(dump, None)));
        let stages = |side: usize| Some([producer[side].shader()?, consumer[side].shader()?]);
        let verdict = linked_equivalence(stages(0)?, stages(1)?, self.check)?;
        Some(Finding::new(verdict, consumer.each_ref()))
    }

    /// Whether the other shader changed at a moment when this one could have. One link explains one
    /// step of each shader.
    fn changed_together(&self, step: &Step, other: &LogDump) -> bool {
        self.changes_within(other.shader, step).into_iter().any(|partner| {
            let mut rivals = self.changes_within(step.after.shader, partner);
            rivals.retain(|rival| matches!(rival.finding(self.check), Finding::Differs(_)));
            let keeps_interface =
                |rival: &Step| Varyings::of(rival.before) == Varyings::of(rival.after);
            let likeliest = rivals.into_iter().rev().min_by_key(|rival| keeps_interface(rival));
            likeliest.is_some_and(|rival| rival.after.number == step.after.number)
        })
    }

    fn only_varyings_differ(&self, step: &Step) -> bool {
        let ignored_slots = (0..128).filter(|&slot| is_varying(slot)).collect();
        let is_unplaced = |place: &Place| {
            matches!(place.region.space, Space::Output | Space::Emitted) && place.slot().is_none()
        };
        match equiv(step.before, step.after, &Check { ignored_slots, ..self.check.clone() }) {
            Finding::Differs(difference) => {
                difference.after.is_some()
                    && difference.witness.mismatch.places.iter().all(is_unplaced)
            }
            _ => true,
        }
    }
}

fn stage(dump: &LogDump) -> Option<Stage> {
    dump.region.stage.as_ref()?.parse().ok()
}

/// The latest dump so far of the stage before or after that of `dump`.
fn neighbour<'a>(log: &'a Log, dump: &LogDump, is_later: bool) -> Option<&'a LogDump> {
    // Mesh shaders come after fragment shaders in Mesa's order only.
    let rank = |dump: &LogDump| match stage(dump)? {
        Stage::Mesh => Some(Stage::Geometry as i8),
        stage => (stage <= Stage::Fragment).then_some(stage as i8),
    };
    let (own, direction) = (rank(dump)?, if is_later { 1 } else { -1 });
    let earlier = log.nir().rev().filter(|other| other.number < dump.number);
    let distances = earlier.filter_map(|other| Some(((rank(other)? - own) * direction, other)));
    distances
        .filter(|&(distance, _)| distance > 0)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, other)| other)
}

/// Whether an input is gone while one of them needed no varying.
fn inlines_an_input(step: &Step, producer: &LogDump) -> bool {
    let [before, after, producer] = [step.before, step.after, producer].map(Varyings::of);
    after.inputs.len() < before.inputs.len()
        && (!before.inputs.is_disjoint(&producer.redundant)
            || !before.inputs.is_subset(&producer.outputs))
}

fn drops_unread_outputs(
    log: &Log,
    step: &Step,
    mismatch: &Mismatch,
    consumer: Option<&LogDump>,
) -> bool {
    let Some(after) = &mismatch.after else { return false };
    let next = consumer
        .and_then(|own| log.dumps_of(own.shader).find(|next| next.number > step.after.number));
    let [read, written] = [next.or(consumer), Some(step.after)]
        .map(|dump| dump.map(Varyings::of).unwrap_or_default());
    let is_needed = |place: &Place| {
        place.slot().is_some()
            && (read.inputs.contains(&place.word) || written.outputs.contains(&place.word))
    };
    mismatch.places.iter().all(|place| !after.writes.contains_key(place) && !is_needed(place))
}

/// The position and whether a face is the front come from and go to the rasterizer.
fn is_varying(slot: u32) -> bool {
    !matches!(slot, 0 | 24 | 25)
}

/// The words of varyings that a dump's live code was seen to use.
#[derive(Default, PartialEq)]
struct Varyings {
    inputs: BTreeSet<u64>,
    outputs: BTreeSet<u64>,
    /// The outputs that are the same for all vertices, or the same as another.
    redundant: BTreeSet<u64>,
}

impl Varyings {
    fn of(dump: &LogDump) -> Self {
        let dump = dump.read();
        if dump.has_errors() {
            return Self::default();
        }
        let mut shader = dump.reading.shader;
        dce(&mut shader);
        let Ok(executable) = Executable::new(&shader) else { return Self::default() };
        let options = Options { max_steps: 40_000, ..Options::with_lanes(4) };
        let runs = (0..8)
            .filter_map(|seed| executable.run(&Inputs::seeded(seed), &options).ok())
            .collect_vec();
        let is_kept = |place: &Place| place.slot().is_some_and(is_varying);
        let reads = runs.iter().flat_map(|run| run.reads.keys()).filter(|place| is_kept(place));
        let writes = runs
            .iter()
            .enumerate()
            .flat_map(|(seed, run)| run.writes.iter().map(move |write| (seed, write)));
        let by_word = writes
            .filter(|(_, (place, _))| is_kept(place))
            .map(|(seed, (place, value))| (place.word, (seed, value.scalar)))
            .into_group_map();
        let copies = by_word.values().counts();
        let is_redundant = |(_, values): &(_, &Vec<_>)| {
            values.iter().dedup().count() <= runs.len() || copies[values] > 1
        };
        Self {
            inputs: reads.map(|place| place.word).collect(),
            outputs: by_word.keys().copied().collect(),
            redundant: by_word.iter().filter(is_redundant).map(|(&word, _)| word).collect(),
        }
    }
}
