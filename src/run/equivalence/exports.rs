//! Finds an output that AMD's exports do not carry as it was stored.
//!
//! The text does not say which target a varying gets, or a colour's format, so each output is
//! looked for among all exports by its values. Three findings hold whatever the driver chose:
//! all components are there in another order, a varying is there but for a component, or the
//! position, whose target is fixed, has other values.

use itertools::Itertools;
use nir_ir::{Location, Shader, Stage};

use super::Witness;
use crate::compare::Pair;
use crate::value::Type;
use crate::{Inputs, Mismatch, Options, Outcome, Place, Region, Space, Value};

/// Few of them may give an output whose components all differ.
const SEEDS: u64 = 64;
const POSITION: u64 = 12;
const FIRST_PARAMETER: u64 = 32;

type Vec4 = [Option<Value>; 4];

pub(super) fn misplaced(pair: &Pair) -> Option<Witness> {
    let options =
        Options { max_steps: 100_000, cancel: pair.trials.cancel.clone(), ..Options::default() };
    let mut findings = Vec::new();
    for seed in 0..SEEDS {
        let mut inputs = Inputs::seeded(seed);
        let before = pair.before.run(&inputs, &options).ok()?;
        // For NGG: a group of one wave with one vertex and one primitive, and no culling.
        for (name, bits) in [("merged_wave_info_amd", 0x1000_0101), ("cull_any_enabled_amd", 0)] {
            let place =
                Place { lane: Some(0), region: Region::named(Space::System, name), word: 0 };
            inputs.known.insert(place, Value::uint(bits, 32));
        }
        let mut after = pair.after.run(&inputs.replaying(&before), &options).ok()?;
        let slots = before.writes.keys().filter_map(Place::slot).dedup();
        let faults = slots.filter_map(|slot| {
            Some((slot, wrong_export(&pair.before.shader, slot, &before, &after)?))
        });
        let Some((slot, (target, exported))) =
            faults.collect_vec().pop().filter(|_| before.undefined_at.is_none())
        else {
            continue;
        };
        let mut places = Vec::new();
        for (word, value) in (u64::from(slot) * 4..).zip(exported) {
            let place = Place { lane: Some(0), region: Region::of(Space::Output), word };
            let stored = before.writes.get(&place).copied();
            after.writes.extend(value.map(|value| (place.clone(), value)));
            places.extend((stored.is_some() && !are_close(stored, value)).then_some(place));
        }
        findings.push((Mismatch::new(seed, options.launch, before, after, places), target));
    }
    // One finding may be a coincidence of values.
    let (mismatch, target) =
        findings.into_iter().duplicates_by(|own| own.0.places.clone()).next()?;
    let export = Region { index: target, ..Region::of(Space::Export) };
    let is_packed = is_packed(&words(mismatch.after.as_ref()?, &export, 0));
    let twin = |output: &Place| Place {
        region: export.clone(),
        word: (output.word % 4) >> u8::from(is_packed),
        ..*output
    };
    Some(Witness::new(pair, mismatch, twin))
}

/// The target of the export that carries an output slot wrongly, and what it has.
fn wrong_export(
    shader: &Shader,
    slot: u32,
    before: &Outcome,
    after: &Outcome,
) -> Option<(Option<u64>, Vec4)> {
    let stored = words(before, &Region::of(Space::Output), u64::from(slot) * 4);
    let regions = after.writes.keys().map(|place| &place.region).dedup();
    let targets = regions.filter(|region| region.space == Space::Export && region.name.is_empty());
    let exports =
        targets.map(|region| (region.index, unpacked(words(after, region, 0)))).collect_vec();
    let kept =
        |export: &Vec4| stored.iter().zip(export).filter(|&(&a, &b)| are_close(a, b)).count();
    let count = stored.iter().flatten().count();
    if exports.iter().any(|(_, export)| kept(export) == count) {
        return None;
    }
    let are_distinct = stored.iter().array_combinations().all(|[&a, &b]| !are_close(a, b));
    let is_shuffled =
        |export: &Vec4| stored.iter().all(|&a| export.iter().any(|&b| are_close(a, b)));
    let is_varying = shader.stage != Some(Stage::Fragment)
        && slot >= Location::FIRST_GENERIC_VARYING
        && !has_unlinked_outputs(shader);
    let is_short =
        |export: &Vec4| kept(export) >= 2 && kept(export) == export.iter().flatten().count();
    let wrong = exports.into_iter().find(|(target, export)| {
        is_shuffled(export)
            || (slot == 0 && *target == Some(POSITION))
            || (is_varying && *target >= Some(FIRST_PARAMETER) && is_short(export))
    });
    wrong.filter(|_| are_distinct)
}

fn words(run: &Outcome, region: &Region, first: u64) -> Vec4 {
    let word = |word| run.writes.get(&Place { lane: Some(0), region: region.clone(), word });
    [0, 1, 2, 3].map(|own| word(first + own).copied().filter(|value| value.is_defined()))
}

fn is_packed(words: &Vec4) -> bool {
    words[0].is_some_and(|word| word.ty == Type::Halves)
}

fn unpacked(words: Vec4) -> Vec4 {
    let widened = |half: Value| Value::float(half.scalar.as_float(), 32);
    match is_packed(&words) {
        true => [0, 1, 2, 3].map(|own| Some(widened(words[own / 2]?.halves()[own % 2]))),
        false => words,
    }
}

/// Equal, or so as 16-bit floats.
fn are_close(a: Option<Value>, b: Option<Value>) -> bool {
    a.zip(b).is_some_and(|(a, b)| {
        let (x, y) = (a.scalar.as_float(), b.scalar.as_float());
        a.scalar == b.scalar || (a.ty == Type::Float && (x - y).abs() < 2e-3 * x.abs())
    })
}

/// Whether a generic output is only there for transform feedback.
fn has_unlinked_outputs(shader: &Shader) -> bool {
    let mut stores = shader.instrs().filter_map(|instr| instr.as_intrinsic()?.io_semantics());
    stores.any(|io| {
        io.has("no_varying") && io.location.number() >= Some(Location::FIRST_GENERIC_VARYING)
    })
}
