//! Finds where two runs part.
//!
//! It starts at the two stores of a result that differs, with their data or, for a store that went
//! elsewhere, their addresses. From there it follows pairs of sources that differ: by their position
//! if the two opcodes are equal, and else by their numbers. It ends at two loads of one word, whose
//! addresses are not to blame. In a loop it sees the last values.

use itertools::iproduct;
use nir_ir::{Body, Channel, Origin};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compare::Pair;
use crate::outcome::Accessed;
use crate::sources::sources;
use crate::{Executable, Inputs, Mismatch, Options, Place, Value};

/// In each shader, an instruction and its value.
pub(super) type Parting = [(Origin, String); 2];

/// What one lane of a run left behind.
struct Trail<'a> {
    body: &'a Body,
    values: FxHashMap<Channel, Value>,
    stores: Vec<Accessed>,
    loads: FxHashMap<Channel, Place>,
}

/// `twin` gives the place at which the second shader writes one of the first's.
pub(super) fn find(
    pair: &Pair,
    mismatch: &Mismatch,
    twin: impl Fn(&Place) -> Place,
) -> Option<Parting> {
    let place = mismatch.places.iter().find(|place| place.lane.is_some())?;
    let runs = [(&pair.before, &mismatch.before), (&pair.after, mismatch.after.as_ref()?)];
    let options = Options { launch: mismatch.launch, logs_accesses: true, ..Options::default() };
    let [old, new] = runs.map(|(executable, run)| {
        Trail::of(executable, &mismatch.replay().replaying(run), &options, place.lane?)
    });
    let trails = [old?, new?];
    let places = [place.clone(), twin(place)];
    let stores = [0, 1].map(|side| trails[side].store_to(&places[side]));
    // A copy, for one, writes without a store.
    if (0..2).any(|side| stores[side].is_none() && runs[side].1.writes.contains_key(place)) {
        return None;
    }
    let of_store = |side: usize| match stores[side] {
        Some(store) => (trails[side].body[store.channel.def].origin, store.value.to_string()),
        None => (Origin::NONE, "not written".to_owned()),
    };
    let start = match stores {
        [Some(old), Some(new)] => trails[0].data(old).zip(trails[1].data(new)).map(Into::into),
        [None, None] => return None,
        _ => moved_address(&trails),
    };
    start.and_then(|start| follow(&trails, start)).or_else(|| Some([0, 1].map(of_store)))
}

/// The parts of an address that differ, in the first store that the two make to different places.
fn moved_address(trails: &[Trail; 2]) -> Option<[Channel; 2]> {
    let mut stores = trails[0].stores.iter().zip(&trails[1].stores);
    let (old, new) = stores.find(|(old, new)| old.place != new.place)?;
    let data = trails[0].data(old)?.def;
    differing_sources(trails, [old.channel, new.channel]).find(|pair| pair[0].def != data)
}

fn follow(trails: &[Trail; 2], start: [Channel; 2]) -> Option<Parting> {
    let (mut current, mut seen) = (past_movs(trails, start), FxHashSet::default());
    while let Some(next) =
        differing_sources(trails, current).next().filter(|&next| seen.insert(next))
    {
        current = past_movs(trails, next);
    }
    let values = values(trails, current)?;
    Some([0, 1].map(|side| (trails[side].body[current[side].def].origin, values[side].to_string())))
}

fn differing_sources(
    trails: &[Trail; 2],
    pair: [Channel; 2],
) -> impl Iterator<Item = [Channel; 2]> {
    let name = |side: usize, own: Channel| {
        let instr = &trails[side].body[own.def];
        (instr.opcode_name(), instr.def.map(|def| def.number), own.component)
    };
    let [from, to] = [0, 1].map(|side| trails[side].sources(pair[side]));
    let [old, new] = [0, 1].map(|side| trails[side].loads.get(&pair[side]));
    let pairs = match name(0, pair[0]).0 == name(1, pair[1]).0 {
        _ if old.is_some() && old == new => Vec::new(),
        true => from.into_iter().zip(to).collect(),
        false => iproduct!(from, to).filter(|&(old, new)| name(0, old) == name(1, new)).collect(),
    };
    let differs = |&pair: &[Channel; 2]| {
        values(trails, past_movs(trails, pair)).is_some_and(|[a, b]| is_far(a, b))
    };
    pairs.into_iter().map(Into::into).filter(differs)
}

fn past_movs(trails: &[Trail; 2], pair: [Channel; 2]) -> [Channel; 2] {
    [0, 1].map(|side| trails[side].body.chase_movs(pair[side]))
}

fn values(trails: &[Trail; 2], pair: [Channel; 2]) -> Option<[Value; 2]> {
    Some([*trails[0].values.get(&pair[0])?, *trails[1].values.get(&pair[1])?])
}

/// Whether two values differ by more than a regrouping would explain.
fn is_far(a: Value, b: Value) -> bool {
    let (x, y) = (a.scalar.as_float(), b.scalar.as_float());
    let is_near = a.quality == crate::Quality::Rounded && (x - y).abs() <= 1e-5 * x.abs();
    a.is_defined() && a.scalar != b.scalar && !is_near
}

impl<'a> Trail<'a> {
    fn of(
        executable: &'a Executable,
        inputs: &Inputs,
        options: &Options,
        lane: u8,
    ) -> Option<Self> {
        let (function, body) = (executable.shader.entry_index()?, executable.shader.entry()?);
        let mut values = FxHashMap::default();
        let run = executable.trace(inputs, options, &mut |step| {
            let own = lane.checked_sub(step.first_lane);
            let own = own.filter(|&own| step.active.contains(own.into()));
            if let Some(own) = own.filter(|_| step.function == function) {
                let channels = (0..).map(|component| Channel { def: step.instr, component });
                values.extend(channels.zip(step.value(step.instr, own).iter().copied()));
            }
        });
        let own = run.ok()?.accesses.into_iter();
        let own = own.filter(|own| own.lane == lane && own.function == function);
        let (stores, loads): (Vec<_>, Vec<_>) = own.partition(|own| own.is_store);
        let loads = loads.into_iter().map(|load| (load.channel, load.place)).collect();
        Some(Self { body, values, stores, loads })
    }

    fn store_to(&self, place: &Place) -> Option<&Accessed> {
        let is_there = |own: &Place| (&own.region, own.word) == (&place.region, place.word);
        self.stores.iter().rfind(|own| is_there(&own.place))
    }

    fn data(&self, store: &Accessed) -> Option<Channel> {
        let instr = &self.body[store.channel.def];
        let src = match instr.opcode_name() {
            "store_deref" => 1,
            name if name.contains("image") => 3,
            _ => 0,
        };
        Some(Channel { def: instr.srcs().get(src)?.def, ..store.channel })
    }

    /// The values from which one was computed in this run. A deref stands for its indices.
    fn sources(&self, channel: Channel) -> Vec<Channel> {
        let is_phi = self.body[channel.def].is_phi();
        let (mut work, mut found) = (sources(self.body, channel), Vec::new());
        work.reverse();
        let mut derefs = FxHashSet::default();
        while let Some(own) = work.pop() {
            if self.body[own.def].as_deref().is_none() {
                let is_taken = !is_phi || self.values.get(&own) == self.values.get(&channel);
                found.extend(is_taken.then_some(own));
            } else if derefs.insert(own.def) {
                work.extend(sources(self.body, own));
            }
        }
        found
    }
}
