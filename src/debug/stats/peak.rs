//! The line at which the most registers are needed, and what is live there.

use std::cmp::Reverse;
use std::fmt;

use itertools::Itertools;
use nir_analysis::divergence::{BodyDivergence, Level};
use nir_analysis::liveness::registers;
use nir_analysis::{Liveness, Names, Pressure};
use nir_ir::{Body, InstrId, Origin};
use nir_tgsi::{Program, WriteMask};
use serde::Serialize;

/// The text lists so many live values.
const SHOWN: usize = 48;

/// The first instruction after which the most registers are live.
#[derive(Clone, Debug, Serialize)]
pub struct Peak {
    /// In the file, from 1.
    pub line: Option<usize>,
    /// Of 32 bits in NIR, and temporaries in TGSI.
    pub registers: u64,
    pub live: Vec<LiveValue>,
}

/// A value, or the channels of a temporary.
#[derive(Clone, Debug, Serialize)]
pub struct LiveValue {
    pub name: String,
    pub registers: u64,
    /// TGSI has none.
    pub divergence: Option<Level>,
}

impl Peak {
    /// How its text starts.
    pub const TITLE: &str = "Highest pressure";

    /// `points` are the pressures that `liveness` gives.
    pub(super) fn of_nir(
        (body, names): (&Body, Names),
        (liveness, points): (&Liveness, &[(InstrId, Pressure)]),
        divergence: &BodyDivergence,
        line: impl Fn(Origin) -> Option<usize>,
    ) -> Option<Self> {
        let totals =
            points.iter().map(|(at, own)| (*at, own.uniform + own.divergent + own.unknown));
        let (at, total) = totals.min_by_key(|&(_, total)| Reverse(total))?;
        let live = liveness.live_after(at).map(|def| LiveValue {
            name: names.value(body, def),
            registers: registers(body, def),
            divergence: Some(divergence.value(body, def)),
        });
        let live = live.filter(|own| own.registers > 0).collect();
        Some(Self { line: line(body[at].origin), registers: total, live })
    }

    /// `first_line` is that of the program in its file.
    pub(super) fn of_tgsi(program: &Program, first_line: usize) -> Option<Self> {
        let crowd = program.most_live_temporaries()?;
        let live = crowd.live.into_iter().map(|(range, channels)| {
            let name = match range.clone().into_inner() {
                (first, last) if first < last => format!("TEMP[{first}..{last}]"),
                (only, _) if channels == WriteMask::XYZW => format!("TEMP[{only}]"),
                (only, _) => format!("TEMP[{only}].{channels}"),
            };
            let registers = u64::from(range.end() - range.start()) + 1;
            LiveValue { name, registers, divergence: None }
        });
        let live = live.collect_vec();
        let line = program.instructions[crowd.instruction].origin.line();
        let registers = live.iter().map(|own| own.registers).sum();
        Some(Self { line: line.map(|line| first_line + line as usize), registers, live })
    }
}

impl fmt::Display for Peak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.line.map(|line| format!(", after line {line}")).unwrap_or_default();
        writeln!(f, "{}: {}{place}", Self::TITLE, self.registers)?;
        let sorted = self.live.iter().sorted_by_key(|own| Reverse(own.divergence)).collect_vec();
        for values in sorted.chunk_by(|a, b| a.divergence == b.divergence) {
            let level = values[0].divergence;
            let names = values.iter().take(SHOWN).map(|own| match (own.registers, level) {
                (1, _) | (_, None) => own.name.clone(),
                (registers, _) => format!("{} ({registers})", own.name),
            });
            let rest = (values.len() > SHOWN).then(|| format!("and {} more", values.len() - SHOWN));
            let title = level.map_or("live".into(), |level| level.to_string());
            writeln!(f, "  {title}: {}", names.chain(rest).join(", "))?;
        }
        Ok(())
    }
}
