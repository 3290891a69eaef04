//! Finds a lowering that gives two words of data one address.
//!
//! The loads and stores of the two shaders are paired by structure. The second shader runs, each
//! word that it read gets the value of its counterpart, and it runs again until nothing changes.
//! Any layout in which the words stay apart may be the driver's, but none in which two coincide.

use itertools::Itertools;
use nir_ir::{Body, Channel};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Witness, structure};
use crate::compare::{Pair, Search};
use crate::outcome::Accessed;
use crate::sources::sources;
use crate::{Inputs, Mismatch, Options, Outcome, Place, Space};

/// The longest chain of loads in which each gives the address of the next.
const MAX_ROUNDS: usize = 6;
const MAX_TRIALS: usize = 48;

/// For a word of the second shader, those of the first that it stands for.
type Meanings = FxHashMap<Place, Vec<Place>>;

pub(super) fn overlap(pair: &Pair) -> Option<Witness> {
    let links = structure::accesses(&pair.before.shader, &pair.after.shader);
    let (mut search, live) = (Search::new(pair), live_channels(pair.before.shader.entry()?));
    for _ in 0..if links.is_empty() { 0 } else { MAX_TRIALS } {
        let (inputs, options) = search.next_trial()?;
        let options = Options { logs_accesses: true, ..options };
        let Ok(mut before) = pair.before.run(&inputs, &options) else { continue };
        search.steps += 8 * before.steps;
        if before.undefined_at.is_some() || before.hazard.is_some() {
            continue;
        }
        search.learn(before.clone(), &before, options.launch);
        before.accesses.retain(|own| own.is_store || live.contains(&own.channel));
        let inputs = inputs.replaying(&before);
        let Some((mut after, meanings)) = settle(pair, &links, &inputs, &options, &before) else {
            continue;
        };
        if !meanings.values().any(|words| words.iter().array_combinations().any(are_apart)) {
            continue;
        }
        let renamed = |place: Place| match meanings.get(&Place { lane: None, ..place.clone() }) {
            Some(words) => Place { lane: place.lane, ..words[0].clone() },
            None => place,
        };
        let twins: FxHashMap<_, _> =
            after.writes.keys().map(|place| (renamed(place.clone()), place.clone())).collect();
        after.writes =
            after.writes.into_iter().map(|(place, value)| (renamed(place), value)).collect();
        let places = pair.differences(&inputs, &options, &before, &after, &mut search.steps);
        if let Some(places) = places.filter(|places| !places.is_empty()) {
            let mismatch = Mismatch::new(inputs.seed, options.launch, before, after, places);
            let twin = |place: &Place| twins.get(place).unwrap_or(place).clone();
            return Some(Witness::new(pair, mismatch, twin));
        }
    }
    None
}

/// The second shader's run once it reads what the first did. `None` if the first reads data that
/// has no counterpart.
fn settle(
    pair: &Pair,
    links: &[[Channel; 2]],
    inputs: &Inputs,
    options: &Options,
    before: &Outcome,
) -> Option<(Outcome, Meanings)> {
    let (mut fed, old) = (inputs.clone(), by_channel(before));
    for _ in 0..MAX_ROUNDS {
        let after = pair.run_after(&fed, options, before).ok()??;
        let (new, mut meanings) = (by_channel(&after), Meanings::default());
        for (&[from, to], lane) in
            links.iter().cartesian_product((0..=u8::MAX).take(before.lanes.into()))
        {
            let (Some(from), Some(to)) = (old.get(&(from, lane)), new.get(&(to, lane))) else {
                continue;
            };
            for (from, to) in
                from.iter().zip(to).filter(|(own, _)| own.value.scalar.bit_size() == 32)
            {
                let words = meanings.entry(to.place.clone()).or_default();
                words.extend((!words.contains(&from.place)).then(|| from.place.clone()));
            }
        }
        let mut next = inputs.clone();
        let value = |(place, words): (&Place, &Vec<_>)| {
            let first = before.accesses.iter().find(|own| own.place == words[0])?;
            (!first.is_store).then(|| (place.clone(), first.value))
        };
        next.known.extend(meanings.iter().filter_map(value));
        if next.known == fed.known {
            let matched: FxHashSet<_> = meanings.values().flatten().collect();
            let kept: FxHashSet<_> = after.accesses.iter().map(|own| &own.place).collect();
            let loads = before.accesses.iter().filter(|own| !own.is_store).map(|own| &own.place);
            let is_complete = loads
                .filter(|own| own.region.space.has_inputs(before.stage))
                .all(|own| matched.contains(own) || kept.contains(own));
            return is_complete.then_some((after, meanings));
        }
        fed = next;
    }
    None
}

/// The channels on which an effect or a branch depends.
fn live_channels(body: &Body) -> FxHashSet<Channel> {
    let effects = body.instrs().filter(|&id| !body.can_eliminate(id));
    let mut work =
        effects.chain(body.ifs().map(|id| body[id].condition())).map(Channel::from).collect_vec();
    let mut live = FxHashSet::default();
    while let Some(channel) = work.pop() {
        if live.insert(channel) {
            work.extend(sources(body, channel));
        }
    }
    live
}

fn by_channel(run: &Outcome) -> std::collections::HashMap<(Channel, u8), Vec<&Accessed>> {
    run.accesses.iter().into_group_map_by(|access| (access.channel, access.lane))
}

/// Whether two words cannot be one. Two blocks may be declared for one buffer.
fn are_apart([a, b]: [&Place; 2]) -> bool {
    let block = |place: &Place| {
        place.region.name.split(['.', '+']).find(|own| !own.is_empty()).map(String::from)
    };
    a.region.space == b.region.space
        && matches!(a.region.space, Space::Ubo | Space::Ssbo | Space::Push | Space::Image)
        && (a.region.index != b.region.index || block(a) == block(b))
}
