//! The values that a shader reads: given ones, and else ones that follow from a seed.

use std::str::FromStr;

use nir_ir::{Channel, Scalar, Stage};
use rustc_hash::FxHashMap;

use crate::seeds::{Content, Extremes, Usage};
use crate::value::Type;
use crate::{Outcome, Place, Region, Row, Space, Value, texel};

/// Everything that a run can read.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub seed: u64,
    /// A later one wins.
    pub given: Vec<Given>,
    /// Words that an earlier run read or wrote.
    pub(crate) known: FxHashMap<Place, Value>,
    pub(crate) extremes: Option<Extremes>,
    /// A fragment's inputs differ between the vertices of its triangle, even where none is given.
    pub(crate) has_slopes: bool,
    /// What these loads of the entry point find in a word that is not given.
    pub(crate) wishes: Vec<(Channel, Scalar)>,
}

/// Values for consecutive words: `NAME[+BYTES][@LANE]=V,V,…`. An image's name may have a texel's coordinates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Given {
    /// As a [`Row`] has it, or the name of an input or uniform variable.
    pub name: String,
    pub first_word: u64,
    /// `None` for every lane.
    pub lane: Option<u8>,
    /// `None` leaves a word to the seed.
    words: Vec<Option<Literal>>,
    is_reported: bool,
}

/// A word as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    Bits(u32),
    Int(i64),
    /// The bits of a float.
    Float(u32),
}

impl Inputs {
    /// Every input is made up from `seed` and its place.
    pub fn seeded(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The same inputs, with every word that `earlier` read at the value that it had then.
    pub fn replaying(&self, earlier: &Outcome) -> Self {
        let mut inputs = Self { wishes: Vec::new(), ..self.clone() };
        inputs.known.extend(earlier.reads.iter().map(|(place, &value)| (place.clone(), value)));
        inputs
    }

    /// The same seed, with each lane's outputs of an earlier stage as its inputs. An input that
    /// the stage did not write is undefined.
    pub fn fed_by(&self, producer: &Outcome) -> Self {
        let mut next = Self { known: FxHashMap::default(), ..self.clone() };
        let lanes = (0..=u8::MAX).take(producer.lanes.into());
        for (lane, word) in itertools::iproduct!(lanes, VARYING_WORDS) {
            let place = Place { lane: Some(lane), region: Region::of(Space::Input), word };
            next.known.insert(place, producer.varying(lane, word));
        }
        next
    }

    /// The same inputs, for a fragment in the triangle of the first three lanes of `producer`. Its
    /// buffers hold what the producer read.
    pub(crate) fn within(&self, producer: &Outcome, vertices: [u8; 3], lanes: u8) -> Self {
        let mut next = self.clone();
        let shared = producer.reads.iter().filter(|(place, _)| place.lane.is_none());
        next.known.extend(shared.map(|(place, &value)| (place.clone(), value)));
        for (lane, word) in itertools::iproduct!(0..lanes, VARYING_WORDS) {
            for (index, vertex) in [None, Some(1), Some(2)].into_iter().zip(vertices) {
                let (region, value) =
                    (Region { index, ..Region::of(Space::Input) }, producer.varying(vertex, word));
                if word >= 4 * 32 || value.is_defined() {
                    next.known.insert(Place { lane: Some(lane), region, word }, value);
                }
            }
        }
        next
    }

    /// How a word was given, if it was.
    pub(crate) fn literal(&self, place: &Place, stage: Option<Stage>) -> Option<Literal> {
        if self.given.is_empty() {
            return None;
        }
        let (name, word) = place.split(stage);
        self.given.iter().rev().find_map(|given| given.word(&name, word, place.lane))
    }
}

/// The words of the slots after the position.
const VARYING_WORDS: std::ops::Range<u64> = 4..4 * 64;

impl Literal {
    /// A number takes the type of the 32-bit word that it is for.
    pub(crate) fn value(self, usage: Usage, bit_size: u8) -> Value {
        let content = usage.content.filter(|_| bit_size == 32);
        let is_whole = |bits| f32::from_bits(bits).fract() == 0.0;
        let (bits, ty) = match self {
            Self::Int(int) if matches!(content, Some(Content::Float | Content::Magnitude)) => {
                ((int as f32).to_bits(), Type::Float)
            }
            Self::Int(int) => (int as u32, Type::Int),
            Self::Float(bits)
                if content == Some(Content::Int) && usage.is_declared && is_whole(bits) =>
            {
                (f32::from_bits(bits) as i64 as u32, Type::Int)
            }
            Self::Float(bits) => (bits, Type::Float),
            Self::Bits(bits) => (bits, usage.word_type(bit_size)),
        };
        Value::uint(bits.into(), 32).typed(ty)
    }
}

impl Given {
    /// Slots may be named without their prefix: `VAR0` for `VARYING_SLOT_VAR0`.
    pub(crate) fn word(&self, name: &str, word: u64, lane: Option<u8>) -> Option<Literal> {
        let short = name.trim_start_matches("VARYING_SLOT_").trim_start_matches("VERT_ATTRIB_");
        let applies = (self.name == name || self.name == short)
            && self.lane.is_none_or(|own| lane == Some(own));
        *self.words.get(word.checked_sub(self.first_word).filter(|_| applies)? as usize)?
    }

    /// Whether it is a row of a report, and not the user's own.
    pub fn is_reported(&self) -> bool {
        self.is_reported
    }

    pub(crate) fn at(self, name: String, first_word: u64) -> Self {
        Self { name, first_word, ..self }
    }
}

/// A row of a report gives the very bits that were read, whatever they are now used as.
impl TryFrom<&Row> for Given {
    type Error = String;

    fn try_from(row: &Row) -> Result<Self, String> {
        let mut given: Self = format!("{}={}", row.name, row.values.join(",")).parse()?;
        for word in given.words.iter_mut().flatten() {
            *word = Literal::Bits(word.value(Usage::default(), 32).bits() as u32);
        }
        Ok(Self { lane: row.lane.or(given.lane), is_reported: true, ..given })
    }
}

impl FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = text.rsplit_once('=').ok_or("expected NAME=VALUE,VALUE,…")?;
        let (name, lane) = split_number(name.trim(), '@');
        let (name, bytes) = split_number(name, '+');
        if bytes.is_some_and(|bytes| bytes % 4 != 0) {
            return Err(format!("the offset into `{name}` is no multiple of 4"));
        }
        let lane = lane.map(u8::try_from).transpose().map_err(|_| "a run has at most 256 lanes")?;
        let words =
            values.split(',').map(|own| parse_word(own.trim())).collect::<Result<_, _>>()?;
        let (name, texel) = texel::parse(name).unwrap_or((name, 0));
        Ok(Self {
            name: name.into(),
            first_word: texel + bytes.unwrap_or(0) / 4,
            lane,
            words,
            is_reported: false,
        })
    }
}

fn split_number(text: &str, separator: char) -> (&str, Option<u64>) {
    let number = |text: &str| {
        text.strip_prefix("0x")
            .map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16))
            .ok()
    };
    let split = text.rsplit_once(separator).and_then(|(name, text)| Some((name, number(text)?)));
    split.map_or((text, None), |(name, number)| (name, Some(number)))
}

fn parse_word(text: &str) -> Result<Option<Literal>, String> {
    let word = match (text, text.strip_prefix("0x"), text.parse::<i128>()) {
        ("_" | "undef", ..) => return Ok(None),
        ("true", ..) => Some(Literal::Bits(u32::MAX)),
        ("false", ..) => Some(Literal::Bits(0)),
        (_, Some(hex), _) => u32::from_str_radix(hex, 16).ok().map(Literal::Bits),
        (.., Ok(int)) => {
            (i32::MIN.into()..=u32::MAX.into()).contains(&int).then_some(Literal::Int(int as i64))
        }
        _ => text.parse().ok().map(f32::to_bits).map(Literal::Float),
    };
    word.map(Some).ok_or_else(|| format!("`{text}` is no 32-bit float, integer or boolean"))
}

impl Outcome {
    /// Whether the run read any word of `given`.
    pub fn has_read(&self, given: &Given) -> bool {
        self.reads.keys().any(|place| {
            let (name, word) = place.split(self.stage);
            given.word(&name, word, place.lane).is_some()
        })
    }
}
