//! Sizes: a shader's instruction mix and register pressure, and its size from pass to pass.

mod census;
mod compare;
mod pairing;
mod peak;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::Serialize;
use smol_str::SmolStr;

pub use self::census::{Census, Series};
pub use self::compare::{Affected, Comparison, Metric, Program, Sums, compare};
pub use self::pairing::Opening;
pub use self::peak::{LiveValue, Peak};
use crate::log::{DumpLabel, line_ends};
use nir_analysis::liveness::Pressure;
use nir_analysis::{Divergence, Liveness, Names};
use nir_ir::diagnostic::{Diagnostic, counted};
use nir_ir::{Body, Instr, InstrKind, Origin, Shader};
use nir_settings::Settings;
use nir_text::log::{self, Language, Region};
use nir_text::read::read_dump;

const BAR_WIDTH: usize = 40;

/// The figures of one shader, or the sums and peaks of several.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    pub instructions: usize,
    pub ifs: usize,
    pub loops: usize,
    /// By `alu`, `intrinsic`, `tex` and so on; TGSI is one kind.
    pub kinds: BTreeMap<&'static str, usize>,
    pub opcodes: BTreeMap<SmolStr, usize>,
    /// The most 32-bit registers that are live at once. TGSI has none.
    pub pressure: Option<Pressure>,
    /// The most temporaries of TGSI that are live at once.
    pub temporaries: Option<u64>,
    /// Of one shader.
    pub peak: Option<Peak>,
    /// Lines are missing or cannot be read, so the figures are not the shader's.
    pub is_partial: bool,
}

/// Old syntax has no line for a modifier, so it does not count, and nor do missing lines.
fn instrs(body: &Body) -> impl Iterator<Item = &Instr> {
    body.instrs()
        .map(|id| &body[id])
        .filter(|instr| !instr.is_gap() && !instr.as_alu().is_some_and(|alu| alu.as_modifier))
}

/// The instructions of all functions.
pub fn instruction_count(shader: &Shader) -> usize {
    shader.bodies().flat_map(instrs).count()
}

/// What a pass did to the instruction count: `−12 instructions`.
pub fn size_change(before: usize, after: usize) -> String {
    match after.abs_diff(before) {
        0 => "the same number of instructions".into(),
        change if after < before => format!("−{}", counted(change, "instruction")),
        change => format!("+{}", counted(change, "instruction")),
    }
}

fn kind(instr: &Instr) -> &'static str {
    match instr.kind {
        InstrKind::Alu(_) => "alu",
        InstrKind::Intrinsic(_) => "intrinsic",
        InstrKind::Const(_) => "const",
        InstrKind::Undef => "undef",
        InstrKind::Phi(_) => "phi",
        InstrKind::Deref(_) => "deref",
        InstrKind::Tex(_) => "tex",
        InstrKind::Call(_) => "call",
        InstrKind::Jump(_) => "jump",
        InstrKind::ParallelCopy(_) => "parallel_copy",
        InstrKind::Opaque(_) | InstrKind::External => "unknown",
    }
}

impl Stats {
    /// Of a dump in either language. `settings` decide which values count as divergent.
    pub fn of(text: &str, region: &Region, settings: &Settings) -> Self {
        match region.language {
            Language::Nir => Self::of_nir(text, region, settings),
            Language::Tgsi => Self::of_tgsi(text, region),
        }
    }

    fn of_nir(text: &str, region: &Region, settings: &Settings) -> Self {
        let reading = read_dump(text, region, settings.mesa.release, None);
        let shader = &reading.shader;
        let is_partial =
            shader.provenance.is_excerpt || reading.diagnostics.iter().any(Diagnostic::is_error);
        let (mut stats, divergence) =
            (Self { is_partial, ..Self::default() }, Divergence::new(shader, &settings.divergence));
        let line = |origin: Origin| {
            let start = origin.line().map(|_| reading.map.line(origin).start)?;
            Some(region.line + 1 + line_ends(text.as_bytes()).partition_point(|&end| end < start))
        };
        for (index, function) in shader.functions.iter().enumerate() {
            let Some(body) = &function.body else { continue };
            let (liveness, divergence) = (Liveness::new(body), divergence.function(index));
            let points = liveness.pressure(body, divergence);
            stats.raise_pressure(
                points.iter().map(|point| point.1).fold(Pressure::default(), Pressure::max),
            );
            let peak =
                Peak::of_nir((body, Names::of(shader)), (&liveness, &points), divergence, line);
            stats.peak = peak.into_iter().chain(stats.peak).max_by_key(|peak| peak.registers);
            instrs(body).for_each(|instr| stats.count(kind(instr), instr.opcode_name()));
            stats.ifs += body.ifs().count();
            stats.loops += body.loops().count();
        }
        stats
    }

    fn of_tgsi(text: &str, region: &Region) -> Self {
        let source = nir_tgsi::read_masked(&log::mask(text, Language::Tgsi));
        let mut stats = Self { is_partial: !source.is_whole(), ..Self::default() };
        for instruction in &source.program.instructions {
            stats.count("tgsi", instruction.opcode.info().name);
        }
        let count = |name: &str| stats.opcodes.get(name).copied().unwrap_or(0);
        let (ifs, loops) = (count("IF") + count("UIF"), count("BGNLOOP"));
        let peak =
            source.is_whole().then(|| Peak::of_tgsi(&source.program, region.line + 1)).flatten();
        Self { ifs, loops, temporaries: peak.as_ref().map(|peak| peak.registers), peak, ..stats }
    }

    fn count(&mut self, kind: &'static str, opcode: &str) {
        self.instructions += 1;
        *self.kinds.entry(kind).or_default() += 1;
        *self.opcodes.entry(opcode.into()).or_default() += 1;
    }

    fn raise_pressure(&mut self, pressure: Pressure) {
        self.pressure = Some(self.pressure.unwrap_or_default().max(pressure));
    }

    /// Adds the counts of `other`, and keeps the higher pressures.
    pub fn plus(mut self, other: Self) -> Self {
        self.temporaries = self.temporaries.max(other.temporaries);
        self.is_partial |= other.is_partial;
        self.instructions += other.instructions;
        other.pressure.into_iter().for_each(|pressure| self.raise_pressure(pressure));
        self.ifs += other.ifs;
        self.loops += other.loops;
        other.kinds.iter().for_each(|(kind, count)| *self.kinds.entry(kind).or_default() += count);
        for (name, count) in other.opcodes {
            *self.opcodes.entry(name).or_default() += count;
        }
        Self { peak: None, ..self }
    }
}

/// One line for each label, with a bar as long as its count.
fn chart(f: &mut fmt::Formatter<'_>, rows: &[(String, usize)]) -> fmt::Result {
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0).min(60);
    let most = rows.iter().map(|&(_, count)| count).max().unwrap_or(0).max(1);
    rows.iter().try_for_each(|(label, count)| {
        let bar = "█".repeat((count * BAR_WIDTH).div_ceil(most));
        writeln!(f, "  {label:width$} {count:>6} {bar}")
    })
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = self.kinds.iter().sorted_by_key(|&(_, count)| Reverse(count));
        let kinds = kinds.format_with(", ", |(kind, count), f| f(&format_args!("{count} {kind}")));
        writeln!(f, "Instructions: {} ({kinds})", self.instructions)?;
        writeln!(f, "Ifs: {}\nLoops: {}", self.ifs, self.loops)?;
        if let Some(Pressure { uniform, divergent, unknown }) = self.pressure {
            let unknown = if unknown > 0 { format!(", {unknown} unknown") } else { String::new() };
            writeln!(f, "Most live registers: {uniform} uniform, {divergent} divergent{unknown}")?;
        }
        self.temporaries
            .iter()
            .try_for_each(|most| writeln!(f, "Most live temporaries: {most}"))?;
        self.peak.iter().filter(|peak| peak.registers > 0).try_for_each(|peak| peak.fmt(f))?;
        if self.is_partial {
            writeln!(f, "Lines are missing or cannot be read, and these figures are of the rest.")?;
        }
        writeln!(f, "Opcodes:")?;
        let opcodes = self.opcodes.iter().map(|(name, &count)| (name.to_string(), count));
        chart(f, &opcodes.sorted_by_key(|&(_, count)| Reverse(count)).collect_vec())
    }
}

/// The instruction count of each dump of one shader.
#[derive(Clone, Debug, Default)]
pub struct SizeChart(pub Vec<(DumpLabel, usize)>);

impl fmt::Display for SizeChart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |(label, count): &(DumpLabel, usize)| {
            (format!("{:>4} {}", label.dump, label.pass.as_deref().unwrap_or("-")), *count)
        };
        chart(f, &self.0.iter().map(row).collect_vec())
    }
}
