//! Two runs side by side, in the form of shader-db's reports.

use std::fmt;

use itertools::{EitherOrBoth, Itertools};
use nir_text::log::Language;
use serde::Serialize;
use smol_str::SmolStr;

use super::pairing::{Opening, opening, pair};
use super::{Census, Series};
use crate::DumpLabel;

type Measure = fn(&Series) -> Option<u64>;

/// Less is better for each. The first two are the sizes, which a log also has for each pass.
const METRICS: [(&str, Measure); 7] = [
    ("instructions", |own| {
        (own.language == Language::Nir).then_some(own.stats.instructions as u64)
    }),
    ("TGSI instructions", |own| {
        (own.language == Language::Tgsi).then_some(own.stats.instructions as u64)
    }),
    ("ifs", |own| Some(own.stats.ifs as u64)),
    ("loops", |own| Some(own.stats.loops as u64)),
    ("uniform registers", |own| Some(own.stats.pressure?.uniform)),
    ("divergent registers", |own| own.stats.pressure.map(|most| most.divergent + most.unknown)),
    ("temporaries", |own| own.stats.temporaries),
];
const SIZES: usize = 2;

/// What [`compare`] found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    /// How many shaders were compared.
    pub shared: usize,
    pub metrics: Vec<Metric>,
    /// Only the first run has these.
    pub lost: Vec<Program>,
    pub gained: Vec<Program>,
    /// In one of the runs, the last dump of these has errors or lacks lines.
    pub not_compared: Vec<Program>,
}

/// One figure, over the shaders that have it in both runs.
#[derive(Clone, Debug, Serialize)]
pub struct Metric {
    pub name: &'static str,
    pub total: Sums,
    /// Of the shaders in which it changed.
    pub affected: Sums,
    /// The greatest change comes last.
    pub helped: Vec<Affected>,
    pub hurt: Vec<Affected>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Sums {
    pub before: u64,
    pub after: u64,
}

/// A shader whose figure changed.
#[derive(Clone, Debug, Serialize)]
pub struct Affected {
    /// As the second run has it.
    #[serde(flatten)]
    pub program: Program,
    #[serde(flatten)]
    pub figures: Sums,
    pub opening: Option<Opening>,
}

/// A shader, by its last dump.
#[derive(Clone, Debug, Serialize)]
pub struct Program {
    /// Below the folder that was named. Empty if a file was.
    pub file: String,
    pub name: Option<SmolStr>,
    #[serde(flatten)]
    pub label: DumpLabel,
}

impl From<&Series> for Program {
    fn from(series: &Series) -> Self {
        Self { file: series.file.clone(), name: series.name.clone(), label: series.last.clone() }
    }
}

/// Compares the last dumps of the shaders that both runs have.
pub fn compare(before: &Census, after: &Census) -> Comparison {
    let (mut comparison, mut shared) = (Comparison::default(), Vec::new());
    for shaders in pair(before, after) {
        match shaders {
            EitherOrBoth::Left(own) => comparison.lost.push(own.into()),
            EitherOrBoth::Right(own) => comparison.gained.push(own.into()),
            EitherOrBoth::Both(old, new) if old.stats.is_partial || new.stats.is_partial => {
                comparison.not_compared.push(new.into());
            }
            EitherOrBoth::Both(old, new) => shared.push((old, new)),
        }
    }
    let metrics = (0..METRICS.len()).filter_map(|index| Metric::new(index, &shared));
    Comparison { shared: shared.len(), metrics: metrics.collect(), ..comparison }
}

impl Metric {
    fn new(index: usize, shared: &[(&Series, &Series)]) -> Option<Self> {
        let (name, measure) = METRICS[index];
        let figures = shared.iter().filter_map(|&(old, new)| {
            Some((old, new, Sums { before: measure(old)?, after: measure(new)? }))
        });
        let total = figures.clone().map(|own| own.2).reduce(Sums::plus)?;
        let changed = figures.filter(|(.., own)| own.before != own.after);
        let affected = changed.clone().map(|own| own.2).fold(Sums::default(), Sums::plus);
        let changed = changed.sorted_by(|a, b| a.2.change().abs().total_cmp(&b.2.change().abs()));
        let changed = changed.map(|(old, new, figures)| Affected {
            program: new.into(),
            figures,
            opening: (index < SIZES).then(|| opening(&old.sizes, &new.sizes)).flatten(),
        });
        let (helped, hurt) = changed.partition(|own| own.figures.after < own.figures.before);
        Some(Self { name, total, affected, helped, hurt })
    }
}

impl Sums {
    fn plus(self, other: Self) -> Self {
        Self { before: self.before + other.before, after: self.after + other.after }
    }

    /// In per cent.
    fn change(self) -> f64 {
        100.0 * (self.after as f64 - self.before as f64) / self.before as f64
    }
}

impl fmt::Display for Sums {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> {}", self.before, self.after)?;
        match self.change() {
            change if !change.is_finite() => Ok(()),
            change if change != 0.0 && change.abs() < 0.01 => f.write_str(" (<.01%)"),
            change => write!(f, " ({change:.2}%)"),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [Some(&*self.file), self.label.stage.as_deref(), self.name.as_deref()];
        for word in words.into_iter().flatten().filter(|word| !word.is_empty()) {
            write!(f, "{} ", word.escape_debug())?;
        }
        write!(f, "(dump {})", self.label.dump)
    }
}

impl fmt::Display for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a gap of {:+} ", self.gap)?;
        match (&self.before, &self.after) {
            _ if self.from_the_start => f.write_str("is there from the first dump on"),
            (Some(old), Some(new)) => {
                write!(f, "opens at {new}, which is dump {} in the first log", old.dump)
            }
            (Some(old), None) => write!(f, "opens at {old}, which only the first log has"),
            (None, new) => {
                write!(f, "opens at {}, which only the second log has", new.iter().format(""))
            }
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Metric { name, helped, hurt, .. } in &self.metrics {
            for (verdict, all) in
                [("helped", helped), ("HURT", hurt)].into_iter().filter(|own| !own.1.is_empty())
            {
                for Affected { program, figures, opening } in all {
                    writeln!(f, "{name} {verdict}:   {program}: {figures}")?;
                    opening.iter().try_for_each(|opening| writeln!(f, "    {opening}"))?;
                }
                writeln!(f)?;
            }
        }
        let unpaired = [
            ("LOST:  ", &self.lost),
            ("GAINED:", &self.gained),
            ("NOT COMPARED:", &self.not_compared),
        ];
        for (title, all) in unpaired.iter().filter(|own| !own.1.is_empty()) {
            all.iter().try_for_each(|program| writeln!(f, "{title} {program}"))?;
            writeln!(f)?;
        }
        for Metric { name, total, affected, helped, hurt } in
            self.metrics.iter().filter(|own| own.total.before + own.total.after > 0)
        {
            writeln!(f, "total {name} in shared programs: {total}")?;
            writeln!(f, "{name} in affected programs: {affected}")?;
            writeln!(f, "helped: {}\nHURT: {}\n", helped.len(), hurt.len())?;
        }
        let counted = unpaired.iter().take(if self.not_compared.is_empty() { 2 } else { 3 });
        counted.into_iter().try_for_each(|(title, all)| writeln!(f, "{title} {}", all.len()))
    }
}
