//! All storage of one run, as sparse words. A word gets its input value when it is first read.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::inputs::Usage;
use super::{Inputs, Place, Quality, Region, Space, Value};
use nir_ir::{Scalar, Stage};

/// A byte of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Address {
    /// The region's number in this run.
    pub region: u32,
    pub byte: u64,
}

impl Address {
    pub(super) fn plus(self, bytes: u64) -> Self {
        Self { byte: self.byte.wrapping_add(bytes), ..self }
    }
}

/// A region's number, a lane and a word.
type Key = (u32, Option<u8>, u64);

#[derive(Clone, Copy)]
struct Word {
    value: Value,
    /// The lane that wrote it last, and how many barriers had passed by then.
    writer: Option<(u8, u64)>,
}

pub(super) struct Memory<'a> {
    inputs: &'a Inputs,
    stage: Option<Stage>,
    regions: Vec<Region>,
    numbers: FxHashMap<Region, u32>,
    words: FxHashMap<Key, Word>,
    barriers: u64,
    pub reads: BTreeMap<Place, Value>,
    pub writes: BTreeMap<Place, Value>,
}

impl<'a> Memory<'a> {
    pub(super) fn new(inputs: &'a Inputs, stage: Option<Stage>) -> Self {
        let (regions, numbers, words, reads, writes) = Default::default();
        Self { inputs, stage, regions, numbers, words, barriers: 0, reads, writes }
    }

    pub(super) fn size(&self) -> usize {
        self.words.len() + 2 * (self.regions.len() + self.reads.len() + self.writes.len())
    }

    pub(super) fn start_of(&mut self, region: Region) -> Address {
        let region = *self.numbers.entry(region).or_insert_with_key(|region| {
            self.regions.push(region.clone());
            self.regions.len() as u32 - 1
        });
        Address { region, byte: 0 }
    }

    pub(super) fn region(&self, number: u32) -> Option<&Region> {
        self.regions.get(number as usize)
    }

    pub(super) fn barrier(&mut self) {
        self.barriers += 1;
    }

    /// A boolean takes a word. What another lane wrote since the last barrier is a race.
    pub(super) fn load(
        &mut self,
        at: Address,
        lane: u8,
        size: u8,
        usage: &dyn Fn() -> Usage,
    ) -> Value {
        let stored_size = if size == 1 { 32 } else { size };
        let (mut bits, mut quality) = (0u128, Quality::Exact);
        for part in 0..words_covered(at, stored_size) {
            let word = self.word(at, part, lane, stored_size, usage);
            let races = word.writer.is_some_and(|(by, when)| by != lane && when == self.barriers);
            quality = quality.max(if races { Quality::Open } else { Quality::Exact });
            quality = quality.max(word.value.quality);
            bits |= u128::from(word.value.bits()) << (32 * part);
        }
        let bits = (bits >> (at.byte % 4 * 8)) as u64;
        Value {
            scalar: Scalar::from_uint(if size == 1 { (bits != 0).into() } else { bits }, size),
            quality,
        }
    }

    /// `writer` is `None` for an atomic, which cannot race.
    pub(super) fn store(&mut self, at: Address, lane: u8, writer: Option<u8>, value: Value) {
        let scalar = match value.scalar.bit_size() {
            1 => Scalar::from_bool(value.scalar.as_bool(), 32),
            _ => value.scalar,
        };
        let shift = at.byte % 4 * 8;
        let mask = u128::from(u64::MAX >> (64 - scalar.bit_size())) << shift;
        let bits = u128::from(scalar.as_uint()) << shift;
        for part in 0..words_covered(at, scalar.bit_size()) {
            let (mask, bits) = ((mask >> (32 * part)) as u32, (bits >> (32 * part)) as u32);
            let old = (mask != u32::MAX).then(|| {
                self.word(at, part, lane, 32, &|| Usage { content: None, differs_by_lane: true })
                    .value
            });
            let kept =
                old.filter(|old| old.quality != Quality::Undefined).unwrap_or(Value::uint(0, 32));
            let merged = Value::uint((kept.bits() as u32 & !mask | bits).into(), 32);
            let value = merged.at_best(value.quality.max(kept.quality));
            let key = self.key(at, part, lane);
            self.words.insert(key, Word { value, writer: writer.map(|by| (by, self.barriers)) });
            if self.regions[at.region as usize].space.is_result() {
                self.writes.insert(Place { lane: writer, ..self.place(key) }, value);
            }
        }
    }

    /// Ends a vertex or a primitive of a geometry shader. Outputs are not defined after a vertex.
    pub(super) fn emit(&mut self, lane: u8, count: u64, stream: u64, is_vertex: bool) {
        let at = |region, word| Place { lane: Some(lane), region, word };
        let event = Value::uint(stream.wrapping_mul(2) + u64::from(!is_vertex), 32);
        self.writes.insert(at(Region::of(Space::Emits), count), event);
        if !is_vertex {
            return;
        }
        let outputs = at(Region::of(Space::Output), 0)..at(Region::of(Space::Emitted), 0);
        let mut vertex = Vec::new();
        for (place, value) in self.writes.range_mut(outputs) {
            let region =
                Region { space: Space::Emitted, index: Some(count), ..place.region.clone() };
            vertex.push((at(region, place.word), *value));
            *value = value.at_best(Quality::Open);
        }
        self.writes.extend(vertex);
    }

    fn key(&self, at: Address, part: u64, lane: u8) -> Key {
        let is_private = self.regions[at.region as usize].space.is_private(self.stage);
        (at.region, is_private.then_some(lane), at.byte / 4 + part)
    }

    fn place(&self, (region, lane, word): Key) -> Place {
        Place { lane, region: self.regions[region as usize].clone(), word }
    }

    fn word(
        &mut self,
        at: Address,
        part: u64,
        lane: u8,
        size: u8,
        usage: &dyn Fn() -> Usage,
    ) -> Word {
        let key = self.key(at, part, lane);
        if let Some(&word) = self.words.get(&key) {
            return word;
        }
        let place = self.place(key);
        if !place.region.space.has_inputs() {
            return Word { value: Value::undefined(32), writer: None };
        }
        let value = self.inputs.fixed(&place, self.stage).unwrap_or_else(|| {
            let half = if size == 64 { part % 2 } else { 0 };
            let start = Place { word: place.word - half, ..place.clone() };
            Value::uint(self.inputs.seeded_bits(&start, usage(), size) >> (32 * half), 32)
        });
        self.reads.insert(place, value);
        *self.words.entry(key).or_insert(Word { value, writer: None })
    }
}

fn words_covered(at: Address, bit_size: u8) -> u64 {
    (at.byte % 4 * 8 + u64::from(bit_size)).div_ceil(32)
}
