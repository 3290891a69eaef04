//! Makes up the inputs that are not given.

use std::sync::Arc;

use itertools::Itertools;
use nir_ir::{BaseType, Instr, Scalar, Shader};

use crate::value::Type;
use crate::{Place, mix};

/// How the first instruction to read a word uses it, so that its value makes sense.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub content: Option<Content>,
    /// A declaration gives the content. Otherwise it is a guess from the uses.
    pub is_declared: bool,
    pub differs_by_lane: bool,
    /// It has a range that passes know and the text does not give.
    pub is_limited: bool,
    /// What the search wants it to be.
    pub wish: Option<Scalar>,
}

/// What a word seems to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Float,
    /// A float that is made an unsigned integer, which leaves a negative one undefined.
    Magnitude,
    Int,
    Bool,
    /// A number that is known to be at most this.
    AtMost(u32),
    /// Part of an address or a descriptor, which must differ from all others.
    Bits,
    /// For AMD, how many vertices and primitives the only wave of a group has.
    WaveInfo,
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

impl Usage {
    /// The type of a word that holds values of this size.
    pub(crate) fn word_type(self, bit_size: u8) -> Type {
        match (self.content, bit_size) {
            (Some(Content::Float | Content::Magnitude), 16) => Type::Halves,
            (Some(Content::Float | Content::Magnitude), 32) => Type::Float,
            (Some(Content::Float | Content::Magnitude) | None, _) => Type::Unknown,
            _ => Type::Int,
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
    (Some((-12.0, 12.0)), (0, 300)),
    (None, (1, 4)),
    (Some((-100.0, 300.0)), (-70_000, 1 << 20)),
];

/// Values at which rewrites tend to go wrong.
#[derive(Clone, Debug)]
pub(crate) struct Extremes {
    /// Those of the shaders.
    pub constants: Arc<[Scalar]>,
    /// How many of 16 words get one.
    pub share: u64,
}

pub(crate) fn constants_of(shaders: [&Shader; 2]) -> Vec<Scalar> {
    let all = shaders.into_iter().flat_map(Shader::instrs).filter_map(Instr::as_const).flatten();
    all.copied().filter(|own| own.bit_size() > 1).unique().collect()
}

/// The value of `bit_size` bits that starts in a word. Narrow values fill the word.
pub(crate) fn bits(
    seed: u64,
    extremes: Option<&Extremes>,
    place: &Place,
    usage: Usage,
    bit_size: u8,
) -> u64 {
    let lane = place.lane.filter(|_| usage.differs_by_lane).unwrap_or(0);
    let dice = mix(mix(seed, lane.into()), place.fingerprint());
    let one =
        |at| usage.wish.unwrap_or_else(|| scalar(seed, extremes, mix(dice, at), usage, bit_size));
    (0..32).step_by(bit_size.into()).fold(0, |bits, at| bits | one(at).as_uint() << at)
}

/// One value, which `dice` picks among those of the seed.
pub(crate) fn scalar(
    seed: u64,
    extremes: Option<&Extremes>,
    dice: u64,
    usage: Usage,
    bit_size: u8,
) -> Scalar {
    if usage.content == Some(Content::Magnitude) && bit_size >= 16 {
        let usage = Usage { content: Some(Content::Float), ..usage };
        let any = scalar(seed, extremes, dice, usage, bit_size);
        let size = any.as_float().abs();
        // Its other users must meet all floats too.
        return match seed % 4 {
            2 => any,
            _ if size.is_nan() || size > 60_000.0 => Scalar::from_float(0.0, bit_size),
            1 if size < 8.0 => Scalar::from_float(8.0 * size, bit_size),
            _ => Scalar::from_float(size, bit_size),
        };
    }
    let extremes = extremes.filter(|own| mix(dice, 1) % 16 < own.share);
    let extreme = extremes.and_then(|own| own.pick(seed, mix(dice, 2), usage, bit_size));
    extreme.unwrap_or_else(|| ordinary(seed, dice, usage, bit_size))
}

fn ordinary(seed: u64, dice: u64, usage: Usage, bit_size: u8) -> Scalar {
    let (floats, (low, high)) = RANGES[(seed % 8) as usize];
    // With no hint, most seeds bet on a float.
    let bet = if seed % 8 == 3 { Content::Int } else { Content::Float };
    let int = low + (dice % (high - low) as u64) as i64;
    match (usage.content.unwrap_or(bet), floats) {
        (Content::WaveInfo, _) => Scalar::from_uint(0x1000_0808 | dice & 0x0101, bit_size),
        // Most of a dispatch lies beyond a count that is small, but not its first workgroup.
        (Content::AtMost(_), _) if seed % 4 == 1 && !usage.differs_by_lane => {
            Scalar::from_uint(0, bit_size)
        }
        (Content::Bool, _) => Scalar::from_bool(dice & 1 == 1, bit_size),
        (Content::Bits, _) => Scalar::from_uint(dice & !0xff, bit_size),
        (Content::AtMost(most), _) => {
            Scalar::from_uint(int.unsigned_abs() % (u64::from(most) + 1), bit_size)
        }
        (Content::Float, Some((low, high))) if bit_size >= 16 => {
            Scalar::from_float(low + (high - low) * fraction(dice), bit_size)
        }
        (Content::Float, None) if bit_size >= 16 => {
            // Each seed draws from three of them, so that ties are common.
            let pick = mix(seed, 0) % 6 + dice % 3;
            Scalar::from_float([-1.0, 0.0, 0.5, 1.0, 2.0, 0.25][pick as usize % 6], bit_size)
        }
        _ => Scalar::from_int(int, bit_size),
    }
}

fn fraction(dice: u64) -> f64 {
    dice as f64 / u64::MAX as f64
}

impl Extremes {
    fn pick(&self, seed: u64, dice: u64, usage: Usage, bit_size: u8) -> Option<Scalar> {
        // One in eight words takes the seed's own dice, so that extremes meet their equals.
        let (kind, dice) = (dice % 8, if dice >> 3 & 7 == 0 { mix(seed, 1) } else { mix(dice, 0) });
        match usage.content {
            Some(Content::AtMost(most)) => {
                let ends = [0, 0, most.into(), dice % (u64::from(most) + 1)];
                Some(Scalar::from_uint(ends[kind as usize % 4], bit_size))
            }
            Some(Content::Bool | Content::Bits | Content::WaveInfo) => None,
            _ if usage.is_limited => None,
            Some(Content::Float) if bit_size >= 16 => Some(self.float(dice, bit_size)),
            // Bits that are only moved or masked may be either.
            None if bit_size >= 16 && kind < 4 => Some(self.float(dice, bit_size)),
            Some(Content::Int) if bit_size >= 16 && kind == 0 => Some(self.float(dice, bit_size)),
            _ => Some(Scalar::from_int(self.int(dice, bit_size), bit_size)),
        }
    }

    fn constant(&self, dice: u64) -> Option<Scalar> {
        self.constants.get((dice % self.constants.len().max(1) as u64) as usize).copied()
    }

    fn int(&self, dice: u64, bit_size: u8) -> i64 {
        let (random, near) = (mix(dice, 1), (mix(dice, 2) % 3) as i64 - 1);
        let (least, shift) = (i64::MIN >> (64 - bit_size), mix(dice, 3) % u64::from(bit_size));
        let constant = self.constant(random).map_or(0, Scalar::as_int);
        match dice % 16 {
            0 | 1 => -1,
            2 | 3 => least,
            4 => !least,
            5 => near,
            6 => (8 << (random % 4)) + near,
            7 | 8 => (1i64 << shift).wrapping_add(near),
            9 | 10 => constant.wrapping_add(near),
            11 => constant.wrapping_mul((random >> 32) as i64 % 5 - 2).wrapping_add(near),
            12 | 13 => random as i64 >> (64 - u64::from(bit_size) + shift),
            _ => random as i64,
        }
    }

    fn float(&self, dice: u64, bit_size: u8) -> Scalar {
        let (random, near) = (mix(dice, 1), (mix(dice, 2) % 3) as i64 - 1);
        let sign = if mix(dice, 3) & 1 == 1 { -1.0 } else { 1.0 };
        let float = |value: f64| Scalar::from_float(value, bit_size);
        let step = |scalar: Scalar, units: i64| {
            Scalar::from_uint(scalar.as_uint().wrapping_add_signed(units), bit_size)
        };
        let constant = self.constant(random).filter(|own| own.bit_size() >= 16);
        let constant = constant.map(Scalar::as_float).filter(|own| own.abs() > 1e-30);
        match (dice % 16, constant) {
            (0 | 1, _) => float(f64::NAN),
            (2..=4, _) => float(sign * 0.0),
            (5, _) => float(sign * f64::INFINITY),
            (6, _) if near == 0 => step(float(sign * f64::INFINITY), -1),
            (6, _) => step(float(sign * 0.0), (random % 1024) as i64 + 1),
            (7..=9, Some(constant)) => step(float(constant), near),
            (10 | 11, Some(constant)) => float(sign * constant * 2.0 * fraction(mix(dice, 4))),
            (7..=12, _) => step(float(sign * [0.5, 1.0, 1.0, 2.0][random as usize % 4]), near),
            (13, _) => step(float(sign * 2f64.powi((random % 34) as i32)), near),
            _ => float(sign * 10f64.powf(fraction(random) * 14.0 - 6.0)),
        }
    }
}
