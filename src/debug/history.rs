//! Follows a value through the dumps of its shader, by the same matching that `diff` uses.

use std::fmt;

use serde::Serialize;

use super::diff::align::Alignment;
use super::diff::outline::{Entry, Likeness, Name, Operand, outline};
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
    Moved,
    /// It is gone, and a former user reads the value on the line given. The history goes on with that.
    Replaced,
    /// It is gone, but still counts towards the value on the line given.
    Folded,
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
        let has_moved = alignment.pairs.binary_search(&(earlier.at, self.at)).is_err();
        match alignment.is_kept(earlier.entry(), self.entry()) {
            _ if alignment.origins[self.at] != Some(earlier.at) => {
                Some(self.moment(Event::Replaced))
            }
            true => has_moved.then(|| self.moment(Event::Moved)),
            false => Some(self.moment(Event::Changed)),
        }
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
        let name = Some(Name::Value(function, def));
        let at = sighting.entries.iter().position(|entry| entry.name == name)?;
        Some(Sighting { at, ..sighting })
    };
    let mut events = Vec::new();
    if let Some(backward) = start(None)
        && let Some(forward) = start(Some(&backward.dump))
    {
        let dumps = || log.dumps_of(dump.shader);
        let earlier = dumps().rev().filter(|own| own.number < dump.number);
        look_back(backward, earlier, &mut events, cancel)?;
        events.reverse();
        look_ahead(forward, dumps().filter(|own| own.number > dump.number), &mut events, cancel)?;
    }
    Ok(History { events })
}

/// The line of `to` that stands for a line of `from`, or else for the nearest one above it. Lines
/// are those of the log, from 1.
pub fn counterpart_line(from: &LogDump, line: usize, to: &LogDump) -> Option<usize> {
    let own = Sighting::new(from.read_after(None));
    let other = Sighting::new(to.read_after(Some(&own.dump)));
    let counterparts = Alignment::new(&own.entries, &other.entries).counterparts;
    let line_of = |dump: &Sighting, at: usize| dump.dump.line(dump.entries[at].line.origin);
    let at = (0..own.entries.len()).rfind(|&at| line_of(&own, at).is_some_and(|it| it <= line))?;
    let twin = stand_in(&own, at, &other, &counterparts)
        .or_else(|| counterparts[..at].iter().rev().find_map(|&twin| twin))?;
    line_of(&other, twin)
}

fn look_back<'a>(
    mut later: Sighting,
    dumps: impl Iterator<Item = &'a LogDump>,
    events: &mut Vec<Moment>,
    cancel: &Cancel,
) -> Result<(), Cancelled> {
    for dump in dumps {
        cancel.check()?;
        let mut earlier = Sighting::new(dump.read_after(Some(&later.dump)));
        let alignment = Alignment::new(&earlier.entries, &later.entries);
        let Some(at) = stand_in(&later, later.at, &earlier, &alignment.origins) else {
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
    dumps: impl Iterator<Item = &'a LogDump>,
    events: &mut Vec<Moment>,
    cancel: &Cancel,
) -> Result<(), Cancelled> {
    for dump in dumps {
        cancel.check()?;
        let mut later = Sighting::new(dump.read_after(Some(&earlier.dump)));
        let alignment = Alignment::new(&earlier.entries, &later.entries);
        let Some(at) = stand_in(&earlier, earlier.at, &later, &alignment.counterparts) else {
            let heir = heir(&earlier, &later, &alignment.counterparts);
            later.at = heir.unwrap_or(0);
            events.push(later.moment(heir.map_or(Event::Removed, |_| Event::Folded)));
            break;
        };
        later.at = at;
        events.extend(later.change_since(&earlier, &alignment));
        earlier = later;
    }
    Ok(())
}

/// The value's counterpart in `other`, or else what a user that is in both dumps reads there in its
/// place. `counterparts` lead from `own` to `other`.
fn stand_in(
    own: &Sighting,
    value: usize,
    other: &Sighting,
    counterparts: &[Option<usize>],
) -> Option<usize> {
    let read_instead = |(user, counterpart): (&Entry, &Option<usize>)| {
        let twin = other.entries.get((*counterpart)?)?;
        let is_alike = twin.operands.len() == user.operands.len()
            && twin.key(Likeness::Opcode) == user.key(Likeness::Opcode);
        user.operands.iter().zip(&twin.operands).find_map(|operands| match operands {
            (&Operand::Entry(from), &Operand::Entry(to)) if from == value && is_alike => Some(to),
            _ => None,
        })
    };
    counterparts[value].or_else(|| own.entries.iter().zip(counterparts).find_map(read_instead))
}

/// The nearest line of `later` that stands for something which was computed from the value.
fn heir(earlier: &Sighting, later: &Sighting, counterparts: &[Option<usize>]) -> Option<usize> {
    let mut is_derived = vec![false; earlier.entries.len()];
    is_derived[earlier.at] = true;
    earlier.entries.iter().enumerate().skip(earlier.at + 1).find_map(|(at, entry)| {
        let reads =
            |operand: &Operand| matches!(*operand, Operand::Entry(from) if is_derived[from]);
        is_derived[at] = entry.operands.iter().any(reads);
        is_derived[at].then(|| stand_in(earlier, at, later, counterparts)).flatten()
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
