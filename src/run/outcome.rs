//! What a run read and wrote.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

use super::{Given, Place, Space, Value};
use nir_ir::{Origin, Stage};

/// The result of a run.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub stage: Option<Stage>,
    pub lanes: u8,
    pub reads: BTreeMap<Place, Value>,
    /// Each lane's last write to each word. What atomics leave belongs to no lane.
    pub writes: BTreeMap<Place, Value>,
    /// The first branch or store that was steered by a value which is not defined. From there on,
    /// a correct compiler may do something else.
    pub undefined_at: Option<Origin>,
    pub steps: u64,
}

/// Up to four neighbouring words, as text that [`Given`] reads back.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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

    /// Whether the run read any word of `given`.
    pub fn has_read(&self, given: &Given) -> bool {
        self.reads.keys().any(|place| {
            let (name, word) = place.split(self.stage);
            given.word(&name, word, place.lane).is_some()
        })
    }

    /// One word's name: `VARYING_SLOT_POS.y`, `ssbo0+20`.
    pub fn name_of(&self, place: &Place) -> String {
        let (name, word) = place.split(self.stage);
        let lane = self.shown_lane(place).map(|lane| format!("@{lane}")).unwrap_or_default();
        match place.slot() {
            Some(_) => format!("{name}.{}{lane}", ["x", "y", "z", "w"][word as usize]),
            None => with_offset(name, word) + &lane,
        }
    }

    fn shown_lane(&self, place: &Place) -> Option<u8> {
        place.lane.filter(|&lane| lane > 0 || self.lanes > 1)
    }

    fn rows(&self, words: &BTreeMap<Place, Value>) -> Vec<Row> {
        let groups =
            words.iter().chunk_by(|(place, _)| (place.lane, &place.region, place.word / 4));
        let rows = groups.into_iter().map(|(_, group)| self.row(&group.collect_vec()));
        rows.collect()
    }

    fn row(&self, words: &[(&Place, &Value)]) -> Row {
        let first = words[0].0;
        let (name, word) = first.split(self.stage);
        let skipped = if first.slot().is_some() { 0 } else { word % 4 };
        let mut values = Vec::new();
        for (place, value) in words {
            values.resize((place.word % 4 - skipped) as usize, "_".into());
            values.push(match place.region.space {
                Space::Discarded => "true".into(),
                Space::Emits => {
                    format!(
                        "{}({})",
                        ["vertex", "end"][value.bits() as usize % 2],
                        value.bits() / 2
                    )
                }
                _ => value.to_string(),
            });
        }
        let name = if first.slot().is_some() { name } else { with_offset(name, word) };
        Row { name, lane: self.shown_lane(first), values }
    }
}

fn with_offset(name: String, word: u64) -> String {
    if word == 0 { name } else { format!("{name}+{}", word * 4) }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lane = self.lane.map(|lane| format!("@{lane}")).unwrap_or_default();
        write!(f, "{}{lane} = {}", self.name.escape_debug(), self.values.join(", "))
    }
}
