//! What a run read and wrote.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

use nir_ir::{Channel, Origin, Stage};
use rustc_hash::FxHashSet;

use crate::{Place, Region, Space, Value, texel};

/// The result of a run.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub stage: Option<Stage>,
    /// How many ran, in all waves.
    pub lanes: u16,
    pub reads: BTreeMap<Place, Value>,
    /// Each lane's last write to each word. What atomics leave belongs to no lane.
    pub writes: BTreeMap<Place, Value>,
    /// The first branch or store that was steered by a value which is not defined. From there on,
    /// a correct compiler may do something else.
    pub undefined_at: Option<Origin>,
    /// The first instruction that did what passes assume never happens.
    pub hazard: Option<(Origin, Hazard)>,
    pub steps: u64,
    /// The first instruction that ran without being modelled.
    pub(crate) stand_in: Option<String>,
    /// A hash of the rounded values that such instructions made their results from, or 0.
    pub(crate) made_up_from: u64,
    /// For each component of each store of a result: `None` if it wrote a defined value, or else
    /// where it wrote an open one.
    pub(crate) stored: BTreeMap<(Origin, u8), Option<Place>>,
    /// The index of each function and block that ran.
    pub(crate) reached: FxHashSet<(usize, usize)>,
    /// Empty unless the options ask for them.
    pub(crate) accesses: Vec<Accessed>,
}

/// What passes assume never happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Hazard {
    #[strum(to_string = "two lanes race for a word")]
    Race,
    #[strum(to_string = "an access is not aligned as its indices say")]
    Misaligned,
    #[strum(to_string = "an access lies outside its range")]
    OutOfRange,
    #[strum(to_string = "a word is written that a load calls reorderable")]
    NotReadOnly,
    #[strum(to_string = "an instruction wraps that says it does not")]
    Wraps,
}

/// One component that was loaded or stored.
#[derive(Clone, Debug)]
pub(crate) struct Accessed {
    pub function: usize,
    /// For a store, the component of the value that it stores.
    pub channel: Channel,
    pub lane: u8,
    pub place: Place,
    pub value: Value,
    pub is_store: bool,
}

/// Up to four neighbouring words, as text that [`Given`](crate::Given) reads back.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Row {
    pub name: String,
    pub lane: Option<u8>,
    /// `_` for a word that was not touched.
    pub values: Vec<String>,
}

impl Outcome {
    /// What the run read.
    pub fn inputs(&self) -> Vec<Row> {
        self.rows(&self.reads)
    }

    /// What the run wrote.
    pub fn outputs(&self) -> Vec<Row> {
        self.rows(&self.writes)
    }

    /// What a lane hands to the next stage in a word of its output slots.
    pub(crate) fn varying(&self, lane: u8, word: u64) -> Value {
        let written = |region| self.writes.get(&Place { lane: Some(lane), region, word }).copied();
        let emitted = || written(Region::indexed(Space::Emitted, 0));
        written(Region::of(Space::Output)).or_else(emitted).unwrap_or(Value::undefined(32))
    }

    /// One word's name: `VARYING_SLOT_POS.y`, `ssbo0+20`, `image0[3,1].w`.
    pub fn name_of(&self, place: &Place) -> String {
        let (name, word) = place.split(self.stage);
        let lane = self.shown_lane(place).map(|lane| format!("@{lane}")).unwrap_or_default();
        let channel = ["x", "y", "z", "w"][word as usize % 4];
        match has_channels(place) {
            true => format!("{}.{channel}{lane}", located(place, name, word)),
            false => located(place, name, word) + &lane,
        }
    }

    fn shown_lane(&self, place: &Place) -> Option<u8> {
        place.lane.filter(|&lane| lane > 0 || self.lanes > 1)
    }

    pub(crate) fn rows(&self, words: &BTreeMap<Place, Value>) -> Vec<Row> {
        let groups =
            words.iter().chunk_by(|(place, _)| (place.lane, &place.region, place.word / 4));
        let rows = groups.into_iter().map(|(_, group)| self.row(&group.collect_vec()));
        rows.collect()
    }

    fn row(&self, words: &[(&Place, &Value)]) -> Row {
        let first = words[0].0;
        let (name, word) = first.split(self.stage);
        let skipped = if has_channels(first) { 0 } else { word % 4 };
        let mut values = Vec::new();
        for (place, value) in words {
            values.resize((place.word % 4 - skipped) as usize, "_".into());
            values.push(match place.region.space {
                Space::Discarded => "true".into(),
                Space::Emits => {
                    let event = ["vertex", "end"][value.bits() as usize % 2];
                    format!("{event}({})", value.bits() / 2)
                }
                _ => value.to_string(),
            });
        }
        Row { name: located(first, name, word), lane: self.shown_lane(first), values }
    }
}

/// Whether it is one of four words that have one name.
fn has_channels(place: &Place) -> bool {
    place.slot().is_some() || place.region.space == Space::Image
}

/// The name of a place's slot or texel, or of its region with an offset.
fn located(place: &Place, name: String, word: u64) -> String {
    match place.region.space {
        Space::Image => name + &texel::name(word),
        _ if word == 0 || has_channels(place) => name,
        Space::Global => format!("{name}+{:#x}", word * 4),
        _ => format!("{name}+{}", word * 4),
    }
}

impl Row {
    /// With one row, of no lane, for what all `lanes` have alike.
    pub fn merged(rows: Vec<Self>, lanes: u16) -> Vec<Self> {
        let counts = rows.iter().map(|row| (row.name.clone(), row.values.clone())).counts();
        let merged = rows.into_iter().map(|row| {
            let is_common = counts[&(row.name.clone(), row.values.clone())] == usize::from(lanes);
            Self { lane: row.lane.filter(|_| !is_common), ..row }
        });
        merged.unique().sorted_by_key(|row| row.lane).collect()
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lane = self.lane.map(|lane| format!("@{lane}")).unwrap_or_default();
        write!(f, "{}{lane} = {}", self.name.escape_debug(), self.values.join(", "))
    }
}
