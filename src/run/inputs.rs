//! The values that a shader reads: given ones, and else ones that follow from a seed.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::{Outcome, Place, Region, Space, Value, mix};
use nir_ir::{BaseType, Scalar, Stage};

/// Everything that a run can read.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub seed: u64,
    /// A later one wins.
    pub given: Vec<Given>,
    /// Words that an earlier run read or wrote.
    pub(super) known: FxHashMap<Place, Value>,
}

/// Values for consecutive words: `NAME[+BYTES][@LANE]=V,V,…`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Given {
    /// As a [`Row`](super::Row) has it, or the name of an input or uniform variable.
    pub name: String,
    pub first_word: u64,
    /// `None` for every lane.
    pub lane: Option<u8>,
    /// `None` leaves a word to the seed.
    pub words: Vec<Option<u32>>,
}

/// How the first instruction to read a word uses it, so that its seeded value makes sense.
#[derive(Clone, Copy, Debug)]
pub(super) struct Usage {
    pub content: Option<Content>,
    pub differs_by_lane: bool,
}

/// What a word seems to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Float,
    Int,
    Bool,
    /// A number that is known to be at most this.
    AtMost(u32),
    /// Part of an address or a descriptor, which must differ from all others.
    Bits,
}

impl From<BaseType> for Content {
    fn from(ty: BaseType) -> Self {
        match ty {
            BaseType::Float => Self::Float,
            BaseType::Bool => Self::Bool,
            BaseType::Int | BaseType::Uint => Self::Int,
        }
    }
}

/// The ranges of seeded floats and integers.
type Ranges = (Option<(f64, f64)>, (i64, i64));

/// Seeds take turns, so that a few of them reach small counts, negative numbers, large thresholds
/// and, with no range, floats that are equal.
const RANGES: [Ranges; 8] = [
    (Some((-2.0, 2.0)), (0, 4)),
    (Some((0.0, 1.0)), (0, 8)),
    (Some((-1.0, 1.0)), (-8, 24)),
    (Some((0.0, 4.0)), (0, 3)),
    (None, (0, 2)),
    (Some((-12.0, 12.0)), (0, 6)),
    (None, (1, 4)),
    (Some((-100.0, 300.0)), (-70_000, 1 << 20)),
];

impl Inputs {
    /// Every input is made up from `seed` and its place.
    pub fn seeded(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The same inputs, with every word that `earlier` read at the value that it had then.
    pub fn replaying(&self, earlier: &Outcome) -> Self {
        Self { known: earlier.reads.clone().into_iter().collect(), ..self.clone() }
    }

    /// The same seed, with each lane's outputs of an earlier stage as its inputs. An input that
    /// the stage did not write is undefined.
    pub fn fed_by(&self, producer: &Outcome) -> Self {
        let mut next = Self { known: FxHashMap::default(), ..self.clone() };
        let lanes = 0..producer.lanes;
        for (lane, word) in itertools::iproduct!(lanes, 4..4 * 64) {
            let at = |region| Place { lane: Some(lane), region, word };
            let written = |region| producer.writes.get(&at(region)).copied();
            let output = written(Region::of(Space::Output))
                .or_else(|| written(Region::indexed(Space::Emitted, 0)));
            next.known.insert(at(Region::of(Space::Input)), output.unwrap_or(Value::undefined(32)));
        }
        next
    }

    /// The value of a word that was given or read before.
    pub(super) fn fixed(&self, place: &Place, stage: Option<Stage>) -> Option<Value> {
        let given = || {
            let (name, word) = place.split(stage);
            self.given.iter().rev().find_map(|given| given.word(&name, word, place.lane))
        };
        let given = (!self.given.is_empty()).then(given).flatten();
        given.map(|word| Value::uint(word.into(), 32)).or_else(|| self.known.get(place).copied())
    }

    /// The seeded value of `bit_size` bits that starts in a word. Narrow values fill the word.
    pub(super) fn seeded_bits(&self, place: &Place, usage: Usage, bit_size: u8) -> u64 {
        let lane = place.lane.filter(|_| usage.differs_by_lane).unwrap_or(0);
        let dice = mix(mix(self.seed, lane.into()), place.fingerprint());
        let (floats, (low, high)) = RANGES[(self.seed % 8) as usize];
        // With no hint, most seeds bet on a float.
        let bet = if self.seed % 8 == 3 { Content::Int } else { Content::Float };
        let int = |dice: u64| low + (dice % (high - low) as u64) as i64;
        let one = |dice: u64| match (usage.content.unwrap_or(bet), floats) {
            (Content::Bool, _) => Scalar::from_bool(dice & 1 == 1, bit_size),
            (Content::Bits, _) => Scalar::from_uint(dice & !0xff, bit_size),
            (Content::AtMost(most), _) => {
                Scalar::from_uint(int(dice).unsigned_abs() % (u64::from(most) + 1), bit_size)
            }
            (Content::Float, Some((low, high))) if bit_size >= 16 => {
                Scalar::from_float(low + (high - low) * (dice as f64 / u64::MAX as f64), bit_size)
            }
            (Content::Float, None) if bit_size >= 16 => {
                // Each seed draws from three of them, so that ties are common.
                let pick = mix(self.seed, 0) % 6 + dice % 3;
                Scalar::from_float([-1.0, 0.0, 0.5, 1.0, 2.0, 0.25][pick as usize % 6], bit_size)
            }
            _ => Scalar::from_int(int(dice), bit_size),
        };
        let parts = (0..32).step_by(bit_size.into());
        parts.fold(0, |bits, at| bits | one(mix(dice, at)).as_uint() << at)
    }
}

impl Given {
    /// Slots may be named without their prefix: `VAR0` for `VARYING_SLOT_VAR0`.
    pub(super) fn word(&self, name: &str, word: u64, lane: Option<u8>) -> Option<u32> {
        let short = name.trim_start_matches("VARYING_SLOT_").trim_start_matches("VERT_ATTRIB_");
        let applies = (self.name == name || self.name == short)
            && self.lane.is_none_or(|own| lane == Some(own));
        *self.words.get(word.checked_sub(self.first_word).filter(|_| applies)? as usize)?
    }
}

impl FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = text.split_once('=').ok_or("expected NAME=VALUE,VALUE,…")?;
        let (name, lane) = split_number(name.trim(), '@');
        let (name, bytes) = split_number(name, '+');
        if bytes.is_some_and(|bytes| bytes % 4 != 0) {
            return Err(format!("the offset into `{name}` is no multiple of 4"));
        }
        if lane.is_some_and(|lane| lane >= super::MAX_LANES.into()) {
            return Err(format!("a wave has at most {} lanes", super::MAX_LANES));
        }
        let words =
            values.split(',').map(|value| parse_word(value.trim())).collect::<Result<_, _>>()?;
        let (first_word, lane) = (bytes.unwrap_or(0) / 4, lane.map(|lane| lane as u8));
        Ok(Self { name: name.into(), first_word, lane, words })
    }
}

fn split_number(text: &str, separator: char) -> (&str, Option<u64>) {
    let split = text.rsplit_once(separator).and_then(|(name, n)| Some((name, n.parse().ok()?)));
    split.map_or((text, None), |(name, number)| (name, Some(number)))
}

fn parse_word(text: &str) -> Result<Option<u32>, String> {
    let word = match (text, text.strip_prefix("0x")) {
        ("_", _) => return Ok(None),
        ("true", _) => Some(u32::MAX),
        ("false", _) => Some(0),
        (_, Some(hex)) => u32::from_str_radix(hex, 16).ok(),
        _ if text.parse::<i128>().is_ok() => {
            text.parse().ok().or_else(|| text.parse().ok().map(i32::cast_unsigned))
        }
        _ => text.parse().ok().map(f32::to_bits),
    };
    word.map(Some).ok_or_else(|| format!("`{text}` is no 32-bit float, integer or boolean"))
}
