//! Finds where two runs part.
//!
//! It starts at the two stores of a result that differs, and follows a pair of sources that differ
//! for as long as the two instructions have the same opcode. In a loop it sees the last values.

use nir_ir::{Body, Channel, Origin};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compare::Pair;
use crate::sources::sources;
use crate::{Executable, Mismatch, Options, Value};

/// What one lane of a run left behind.
struct Trail<'a> {
    body: &'a Body,
    values: FxHashMap<Channel, Value>,
    stored: Channel,
}

pub(super) fn find(pair: &Pair, mismatch: &Mismatch) -> Option<[(Origin, String); 2]> {
    let trails = [trail(&pair.before, mismatch)?, trail(&pair.after, mismatch)?];
    let chase = |pair: [Channel; 2]| [0, 1].map(|side| trails[side].body.chase_movs(pair[side]));
    let values = |pair: [Channel; 2]| {
        Some([*trails[0].values.get(&pair[0])?, *trails[1].values.get(&pair[1])?])
    };
    let (mut current, mut seen) =
        (chase([trails[0].stored, trails[1].stored]), FxHashSet::default());
    while seen.insert(current) {
        let [old, new] = [0, 1].map(|side| &trails[side].body[current[side].def]);
        let [from, to] = [0, 1].map(|side| trails[side].sources(current[side]));
        let pairs = from.into_iter().zip(to).map(|(from, to)| chase([from, to]));
        let differs = |&pair: &[Channel; 2]| values(pair).is_some_and(|[a, b]| is_far(a, b));
        match pairs.filter(|_| old.opcode_name() == new.opcode_name()).find(differs) {
            Some(next) => current = next,
            None => break,
        }
    }
    let values = values(current)?;
    Some([0, 1].map(|side| (trails[side].body[current[side].def].origin, values[side].to_string())))
}

/// Whether two values differ by more than a regrouping would explain.
fn is_far(a: Value, b: Value) -> bool {
    let (x, y) = (a.scalar.as_float(), b.scalar.as_float());
    let is_near = a.quality == crate::Quality::Rounded && (x - y).abs() <= 1e-5 * x.abs();
    a.is_defined() && a.scalar != b.scalar && !is_near
}

fn trail<'a>(executable: &'a Executable, mismatch: &Mismatch) -> Option<Trail<'a>> {
    let place = mismatch.places.first()?;
    let (lane, mut values) = (place.lane?, FxHashMap::default());
    let (function, body) = (executable.shader.entry_index()?, executable.shader.entry()?);
    let options = Options { launch: mismatch.launch, logs_accesses: true, ..Options::default() };
    let run = executable.trace(&mismatch.replay(), &options, &mut |step| {
        let own = lane.checked_sub(step.first_lane).filter(|&own| step.active.contains(own.into()));
        if let Some(own) = own.filter(|_| step.function == function) {
            let channels = (0..).map(|component| Channel { def: step.instr, component });
            values.extend(channels.zip(step.value(step.instr, own).iter().copied()));
        }
    });
    let store = run.ok()?.accesses.into_iter().rfind(|own| {
        let is_there = (&own.place.region, own.place.word) == (&place.region, place.word);
        own.is_store && own.lane == lane && own.function == function && is_there
    })?;
    let instr = &body[store.channel.def];
    let data = match instr.opcode_name() {
        "store_deref" => 1,
        name if name.contains("image") => 3,
        _ => 0,
    };
    Some(Trail {
        body,
        values,
        stored: Channel { def: instr.srcs().get(data)?.def, ..store.channel },
    })
}

impl Trail<'_> {
    /// The values from which one was computed in this run.
    fn sources(&self, channel: Channel) -> Vec<Channel> {
        let is_taken = |own: &Channel| {
            let is_phi = self.body[channel.def].is_phi();
            self.body[own.def].as_deref().is_none()
                && (!is_phi || self.values.get(own) == self.values.get(&channel))
        };
        sources(self.body, channel).into_iter().filter(is_taken).collect()
    }
}
