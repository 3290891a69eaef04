//! All storage of one run, as sparse words. A word gets its input value when it is first read.

use std::collections::BTreeMap;

use nir_ir::{Scalar, Stage};
use rustc_hash::FxHashMap;

use crate::seeds::{self, Usage};
use crate::value::Type;
use crate::{Hazard, Inputs, Place, Quality, Region, Space, Value};

/// A byte of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    /// The region's number in this run.
    pub region: u32,
    pub byte: u64,
}

impl Address {
    pub(crate) fn plus(self, bytes: u64) -> Self {
        Self { byte: self.byte.wrapping_add(bytes), ..self }
    }
}

/// A region's number, a lane and a word.
type Key = (u32, Option<u8>, u64);

/// Who made an access, and how many barriers of each scope had passed by then.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment {
    lane: u8,
    /// The first lane of its wave.
    wave: u8,
    wave_barriers: u32,
    group_barriers: u32,
}

impl Moment {
    pub(crate) fn start_of_wave(first_lane: u8) -> Self {
        Self { wave: first_lane, ..Self::default() }
    }

    /// Whether they are of two lanes, with no barrier between them that binds both.
    fn races_with(self, other: Self) -> bool {
        self.lane != other.lane
            && self.group_barriers == other.group_barriers
            && (self.wave != other.wave || self.wave_barriers == other.wave_barriers)
    }
}

#[derive(Clone, Copy)]
struct Word {
    value: Value,
    /// The last store that was no atomic.
    writer: Option<Moment>,
    /// The last load, and the one before it of another lane.
    readers: [Option<Moment>; 2],
    is_written: bool,
    /// A load has promised that nothing writes it.
    is_frozen: bool,
}

impl From<Value> for Word {
    fn from(value: Value) -> Self {
        Self { value, writer: None, readers: [None; 2], is_written: false, is_frozen: false }
    }
}

pub(crate) struct Memory<'a> {
    pub inputs: &'a Inputs,
    stage: Option<Stage>,
    /// Lanes that do not run may have written shared memory.
    pub has_other_waves: bool,
    regions: Vec<Region>,
    numbers: FxHashMap<Region, u32>,
    words: FxHashMap<Key, Word>,
    /// The seeded words that all lanes have alike, whatever each first uses them as.
    uniform: FxHashMap<(u32, u64), Value>,
    /// That of the wave that runs. Its lanes count from 0 in every call here.
    pub now: Moment,
    /// What the last access has run into.
    pub hazard: Option<Hazard>,
    pub reads: BTreeMap<Place, Value>,
    pub writes: BTreeMap<Place, Value>,
}

impl<'a> Memory<'a> {
    pub(crate) fn new(inputs: &'a Inputs, stage: Option<Stage>) -> Self {
        let (regions, numbers, words, uniform, reads, writes) = Default::default();
        let (now, hazard, has_other_waves) = (Moment::default(), None, true);
        Self {
            inputs,
            stage,
            has_other_waves,
            regions,
            numbers,
            words,
            uniform,
            now,
            hazard,
            reads,
            writes,
        }
    }

    pub(crate) fn size(&self) -> usize {
        2 * (self.words.len() + self.regions.len() + self.reads.len() + self.writes.len())
    }

    pub(crate) fn start_of(&mut self, region: Region) -> Address {
        let region = *self.numbers.entry(region).or_insert_with_key(|region| {
            self.regions.push(region.clone());
            self.regions.len() as u32 - 1
        });
        Address { region, byte: 0 }
    }

    pub(crate) fn region(&self, number: u32) -> Option<&Region> {
        self.regions.get(number as usize)
    }

    /// The lane's number among all that run.
    pub(crate) fn lane_of_run(&self, lane: u8) -> u8 {
        self.now.wave + lane
    }

    pub(crate) fn place_of(&self, at: Address, lane: u8) -> Place {
        self.place(self.key(at, 0, lane))
    }

    pub(crate) fn barrier(&mut self, binds_group: bool) {
        self.now.wave_barriers += 1;
        self.now.group_barriers += u32::from(binds_group);
    }

    /// Whether a word's value is settled without the seed.
    pub(crate) fn is_fixed(&self, at: Address, lane: u8) -> bool {
        let place = self.place_of(at, lane);
        self.inputs.known.contains_key(&place) || self.inputs.literal(&place, self.stage).is_some()
    }

    pub(crate) fn is_written(&self, at: Address, lane: u8) -> bool {
        self.words.get(&self.key(at, 0, lane)).is_some_and(|word| word.is_written)
    }

    pub(crate) fn is_given(&self, at: Address, lane: u8) -> bool {
        self.inputs.literal(&self.place_of(at, lane), self.stage).is_some()
    }

    /// A boolean takes a word. What another lane wrote since the last barrier is a race.
    pub(crate) fn load(
        &mut self,
        at: Address,
        lane: u8,
        size: u8,
        usage: &dyn Fn() -> Usage,
    ) -> Value {
        let (stored_size, now) = (if size == 1 { 32 } else { size }, self.moment(lane));
        let (mut bits, mut quality, mut ty) = (0u128, Quality::Exact, Type::Unknown);
        for part in 0..words_covered(at, stored_size) {
            let key = self.key(at, part, lane);
            let mut word = self.word(key, part, stored_size, usage);
            if word.writer.is_some_and(|writer| writer.races_with(now)) {
                (quality, self.hazard) = (quality.max(Quality::Open), Some(Hazard::Race));
            }
            if key.1.is_none() {
                let other = word.readers.into_iter().flatten().find(|own| own.lane != now.lane);
                word.readers = [Some(now), other];
                self.words.insert(key, word);
            }
            (quality, ty) = (quality.max(word.value.quality), word.value.ty);
            bits |= u128::from(word.value.bits()) << (32 * part);
        }
        let bits = (bits >> (at.byte % 4 * 8)) as u64;
        let ty = match (ty, size) {
            (Type::Halves, 16) => Type::Float,
            (Type::Int, _) | (_, 32) => ty,
            _ => Type::Unknown,
        };
        let scalar = Scalar::from_uint(if size == 1 { (bits != 0).into() } else { bits }, size);
        Value { scalar, quality, ty }
    }

    /// Notes a load's promise that nothing writes the word that it has just read.
    pub(crate) fn freeze(&mut self, at: Address, lane: u8) {
        let key = self.key(at, 0, lane);
        if let Some(word) = self.words.get_mut(&key).filter(|_| key.1.is_none()) {
            word.is_frozen = true;
            self.hazard = word.is_written.then_some(Hazard::NotReadOnly).or(self.hazard);
        }
    }

    /// An atomic store cannot race, and belongs to no lane.
    pub(crate) fn store(&mut self, at: Address, lane: u8, is_atomic: bool, value: Value) {
        let scalar = match value.scalar.bit_size() {
            1 => Scalar::from_bool(value.scalar.as_bool(), 32),
            _ => value.scalar,
        };
        let ty = match (value.ty, scalar.bit_size()) {
            (Type::Float, 16) => Type::Halves,
            (Type::Float, 64) => Type::Unknown,
            (ty, _) => ty,
        };
        let shift = at.byte % 4 * 8;
        let mask = u128::from(u64::MAX >> (64 - scalar.bit_size())) << shift;
        let bits = u128::from(scalar.as_uint()) << shift;
        let writer = (!is_atomic).then(|| self.moment(lane));
        for part in 0..words_covered(at, scalar.bit_size()) {
            let (mask, bits) = ((mask >> (32 * part)) as u32, (bits >> (32 * part)) as u32);
            let key = self.key(at, part, lane);
            let usage = || Usage { differs_by_lane: true, ..Usage::default() };
            let old = (mask != u32::MAX).then(|| self.word(key, part, 32, &usage).value);
            let kept = old.filter(|old| old.quality != Quality::Undefined);
            let kept = kept.unwrap_or(Value::uint(0, 32));
            let merged = Value::uint((kept.bits() as u32 & !mask | bits).into(), 32);
            let value = merged.typed(ty).at_best(value.quality.max(kept.quality));
            let word = Word { writer, is_written: true, ..value.into() };
            if let Some(old) = self.words.insert(key, word).filter(|_| key.1.is_none()) {
                self.hazard = conflict(old, word, mask == u32::MAX).or(self.hazard);
            }
            if self.regions[at.region as usize].space.is_result(self.stage) {
                let lane = writer.map(|own| own.lane);
                self.writes.insert(Place { lane, ..self.place(key) }, value);
            }
        }
    }

    /// Ends a vertex or a primitive of a geometry shader. Outputs are not defined after a vertex.
    pub(crate) fn emit(&mut self, lane: u8, count: u64, stream: u64, is_vertex: bool) {
        let lane = self.lane_of_run(lane);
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

    fn moment(&self, lane: u8) -> Moment {
        Moment { lane: self.lane_of_run(lane), ..self.now }
    }

    fn key(&self, at: Address, part: u64, lane: u8) -> Key {
        let is_private = self.regions[at.region as usize].space.is_private(self.stage);
        (at.region, is_private.then(|| self.lane_of_run(lane)), at.byte / 4 + part)
    }

    fn place(&self, (region, lane, word): Key) -> Place {
        Place { lane, region: self.regions[region as usize].clone(), word }
    }

    /// `part` says which word of a value of `size` bits it is.
    fn word(&mut self, key: Key, part: u64, size: u8, usage: &dyn Fn() -> Usage) -> Word {
        if let Some(&word) = self.words.get(&key) {
            return word;
        }
        let (place, inputs) = (self.place(key), self.inputs);
        let space = place.region.space;
        let has_inputs = space.has_inputs(self.stage);
        let given = has_inputs.then(|| inputs.literal(&place, self.stage)).flatten();
        if given.is_none() && (!has_inputs || (space == Space::Shared && !self.has_other_waves)) {
            return Value::undefined(32).into();
        }
        let given = given.map(|own| own.value(usage(), size));
        let is_wished = || !inputs.wishes.is_empty() && usage().wish.is_some();
        let value = given
            .or_else(|| inputs.known.get(&place).copied().filter(|_| !is_wished()))
            .unwrap_or_else(|| {
                let (half, usage) = (if size == 64 { part % 2 } else { 0 }, usage());
                let start = Place { word: place.word - half, ..place.clone() };
                let bits = seeds::bits(inputs.seed, inputs.extremes.as_ref(), &start, usage, size);
                let value = Value::uint(bits >> (32 * half), 32).typed(usage.word_type(size));
                match usage.differs_by_lane || key.1.is_none() {
                    true => value,
                    false => *self.uniform.entry((key.0, key.2)).or_insert(value),
                }
            });
        self.reads.insert(place, value);
        *self.words.entry(key).or_insert(value.into())
    }
}

/// What is wrong with replacing one word by another. Lanes may share a word by its bytes.
fn conflict(old: Word, new: Word, is_whole: bool) -> Option<Hazard> {
    let changes = is_whole && old.value.scalar != new.value.scalar;
    let mut earlier = old.readers.into_iter().chain([old.writer]).flatten();
    let races = new.writer.is_some_and(|now| changes && earlier.any(|own| own.races_with(now)));
    races.then_some(Hazard::Race).or(old.is_frozen.then_some(Hazard::NotReadOnly))
}

fn words_covered(at: Address, bit_size: u8) -> u64 {
    (at.byte % 4 * 8 + u64::from(bit_size)).div_ceil(32)
}
