//! Which shaders of two runs are the same, and where their sizes part.

use std::collections::VecDeque;

use itertools::{EitherOrBoth, Itertools};
use nir_text::log::Language;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::{Census, Series, SizeChart};
use crate::DumpLabel;

/// Pairs shaders of one file, language and stage. The same hash and name decide, and among equals
/// the order. Then a shader whose name changed finds its partner, if no other is left for it. Where
/// two files share no hash at all, as after an edit of the source, hashes do not count.
pub(super) fn pair<'a>(before: &'a Census, after: &'a Census) -> Vec<EitherOrBoth<&'a Series>> {
    let hashes: FxHashSet<_> =
        before.shaders().filter_map(|own| Some((&own.file, own.hash?))).collect();
    let shared = after
        .shaders()
        .filter(|own| own.hash.is_some_and(|hash| hashes.contains(&(&own.file, hash))));
    let hashed: FxHashSet<&String> = shared.map(|own| &own.file).collect();
    let kind = |own: &'a Series| {
        let hash = own.hash.filter(|_| hashed.contains(&own.file));
        (&own.file, own.language == Language::Tgsi, &own.last.stage, hash)
    };

    let mut free = FxHashMap::<_, VecDeque<&Series>>::default();
    after.shaders().for_each(|own| free.entry((kind(own), &own.name)).or_default().push_back(own));
    let partner = |own: &'a Series| {
        (own, free.get_mut(&(kind(own), &own.name)).and_then(VecDeque::pop_front))
    };
    let pairs = before.shaders().map(partner).collect_vec();

    let lost =
        pairs.iter().filter(|(_, partner)| partner.is_none()).counts_by(|(own, _)| kind(own));
    let mut gained = free.into_values().flatten().into_group_map_by(|own| kind(own));
    let renamed = |(own, partner): (&'a Series, Option<&'a Series>)| {
        let is_alone = |left: &&mut Vec<_>| left.len() == 1 && lost[&kind(own)] == 1;
        let partner = partner.or_else(|| gained.get_mut(&kind(own)).filter(is_alone)?.pop());
        partner.map_or(EitherOrBoth::Left(own), |partner| EitherOrBoth::Both(own, partner))
    };
    let pairs = pairs.into_iter().map(renamed).collect_vec();
    let gained = gained.into_values().flatten().sorted_by_key(|own| (&own.file, own.last.dump));
    pairs.into_iter().chain(gained.map(EitherOrBoth::Right)).collect()
}

/// The step from which on one run's shader stays the larger.
#[derive(Clone, Debug, Serialize)]
pub struct Opening {
    /// The pass's dump in each run. One lacks it if the pass made no progress there.
    pub before: Option<DumpLabel>,
    pub after: Option<DumpLabel>,
    /// How many more instructions the second run then has.
    pub gap: i64,
    /// They are the first dumps, so no pass of the logs is the cause.
    pub from_the_start: bool,
}

/// Lines up the two runs by their passes. The gap opens after the last pass that both have and that
/// leaves none, or one the other way. `None` if they end at one size, or have no passes.
pub(super) fn opening(before: &SizeChart, after: &SizeChart) -> Option<Opening> {
    let (old, new) = (&before.0, &after.0);
    let direction = new.last()?.1.cmp(&old.last()?.1);
    if direction.is_eq() || old.len() < 2 || new.len() < 2 {
        return None;
    }
    let [old_passes, new_passes] =
        [old, new].map(|dumps| dumps[1..].iter().map(|own| own.0.pass.clone()).collect_vec());
    let later = capture_diff_slices(Algorithm::Myers, &old_passes, &new_passes)
        .into_iter()
        .flat_map(|op| {
            let [from, to] =
                [op.old_range(), op.new_range()].map(|range| range.map(|at| Some(at + 1)));
            match op {
                DiffOp::Equal { .. } => from.zip(to).collect_vec(),
                _ => from.map(|at| (at, None)).chain(to.map(|at| (None, at))).collect(),
            }
        });
    let (mut sizes, mut opening) = ((0, 0), None);
    for (from, to) in [(Some(0), Some(0))].into_iter().chain(later) {
        sizes = (from.map_or(sizes.0, |at| old[at].1), to.map_or(sizes.1, |at| new[at].1));
        if sizes.1.cmp(&sizes.0) == direction {
            opening.get_or_insert_with(|| Opening {
                before: from.map(|at| old[at].0.clone()),
                after: to.map(|at| new[at].0.clone()),
                gap: sizes.1 as i64 - sizes.0 as i64,
                from_the_start: from == Some(0),
            });
        } else if from.is_some() && to.is_some() {
            opening = None;
        }
    }
    opening
}
