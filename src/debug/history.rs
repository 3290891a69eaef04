//! Follows a value through the dumps of its shader, by the same matching that `diff` uses.

use std::fmt;

use serde::Serialize;

use super::diff::align::Alignment;
use super::diff::outline::{Entry, Name, Operand, outline};
use super::{DumpLabel, Log, LogDump, ReadDump, Side};
use nir_ir::DefId;
use nir_ir::cancel::{Cancel, Cancelled};

/// What happened to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Event {
    /// It is in the shader's first dump.
    Present,
    Made,
    Changed,
    /// It is gone, and a former user reads the value on the line given.
    Replaced,
    Removed,
}

/// An event, and the dump that first shows it.
#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    pub event: Event,
    #[serde(flatten)]
    pub label: DumpLabel,
    /// The value's line after the event.
    pub instruction: Option<Side>,
}

/// The events of one value, in order.
#[derive(Clone, Debug, Serialize)]
pub struct History {
    pub events: Vec<Moment>,
}

/// A value in one dump.
struct Sighting {
    dump: ReadDump,
    entries: Vec<Entry>,
    at: usize,
}

impl Sighting {
    fn new(dump: ReadDump) -> Self {
        Self { entries: outline(dump.shader()), dump, at: 0 }
    }

    fn entry(&self) -> &Entry {
        &self.entries[self.at]
    }

    fn change_since(&self, earlier: &Self, alignment: &Alignment) -> Option<Moment> {
        (!alignment.agree(earlier.entry(), self.entry())).then(|| self.moment(Event::Changed))
    }

    fn moment(&self, event: Event) -> Moment {
        let line = &self.entry().line;
        let side = Side { line: self.dump.line(line.origin), text: line.text.trim().into() };
        let instruction = (event != Event::Removed).then_some(side);
        Moment { event, label: self.dump.label.clone(), instruction }
    }
}

/// `def` is in the function with the index `function`, as [`LogDump::read`] gives `dump`.
pub fn history(
    log: &Log,
    dump: &LogDump,
    function: usize,
    def: DefId,
    cancel: &Cancel,
) -> Result<History, Cancelled> {
    let start = |earlier: Option<&ReadDump>| {
        let sighting = Sighting::new(dump.read_after(earlier));
        let at = sighting
            .entries
            .iter()
            .position(|entry| entry.name == Some(Name::Value(function, def)))?;
        Some(Sighting { at, ..sighting })
    };
    let mut events = Vec::new();
    if let Some(backward) = start(None)
        && let Some(forward) = start(Some(&backward.dump))
    {
        let dumps = || log.dumps_of(dump.shader);
        look_back(
            backward,
            dumps().rev().filter(|own| own.number < dump.number),
            &mut events,
            cancel,
        )?;
        events.reverse();
        look_ahead(forward, dumps().filter(|own| own.number > dump.number), &mut events, cancel)?;
    }
    Ok(History { events })
}

fn look_back<'a>(
    mut later: Sighting,
    dumps: impl Iterator<Item = &'a LogDump<'a>>,
    events: &mut Vec<Moment>,
    cancel: &Cancel,
) -> Result<(), Cancelled> {
    for dump in dumps {
        cancel.check()?;
        let mut earlier = Sighting::new(dump.read_after(Some(&later.dump)));
        let alignment = Alignment::new(&earlier.entries, &later.entries);
        let Some(at) = alignment.counterparts.iter().position(|&own| own == Some(later.at)) else {
            events.push(later.moment(Event::Made));
            return Ok(());
        };
        earlier.at = at;
        events.extend(later.change_since(&earlier, &alignment));
        later = earlier;
    }
    events.push(later.moment(Event::Present));
    Ok(())
}

fn look_ahead<'a>(
    mut earlier: Sighting,
    dumps: impl Iterator<Item = &'a LogDump<'a>>,
    events: &mut Vec<Moment>,
    cancel: &Cancel,
) -> Result<(), Cancelled> {
    for dump in dumps {
        cancel.check()?;
        let mut later = Sighting::new(dump.read_after(Some(&earlier.dump)));
        let alignment = Alignment::new(&earlier.entries, &later.entries);
        let Some(at) = alignment.counterparts[earlier.at] else {
            let replacement = replacement(&earlier, &later, &alignment);
            later.at = replacement.unwrap_or(0);
            events.push(later.moment(replacement.map_or(Event::Removed, |_| Event::Replaced)));
            break;
        };
        later.at = at;
        events.extend(later.change_since(&earlier, &alignment));
        earlier = later;
    }
    Ok(())
}

/// What a surviving user reads where it read the value.
fn replacement(earlier: &Sighting, later: &Sighting, alignment: &Alignment) -> Option<usize> {
    earlier.entries.iter().zip(&alignment.counterparts).find_map(|(user, counterpart)| {
        let survivor = later
            .entries
            .get((*counterpart)?)
            .filter(|own| own.operands.len() == user.operands.len())?;
        user.operands.iter().zip(&survivor.operands).find_map(|operands| match operands {
            (&Operand::Entry(old), &Operand::Entry(new)) if old == earlier.at => Some(new),
            _ => None,
        })
    })
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Moment { event, label, instruction } in &self.events {
            writeln!(f, "{event} {} {label}", if *event == Event::Present { "in" } else { "by" })?;
            if let Some(Side { line, text }) = instruction {
                writeln!(f, "  {}: {text}", line.unwrap_or(label.line))?;
            }
        }
        Ok(())
    }
}
