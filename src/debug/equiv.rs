//! The equivalence check on two dumps, and its report.

use std::fmt;

use itertools::Itertools;
use nir_ir::diagnostic::Diagnostic;
use nir_ir::{Origin, Shader};
use nir_run::{Check, Doubt, Equivalence, Launch, Row, Subject, Witness, equivalence};
use nir_text::log::{self, Language};
use nir_tgsi::Program;
use serde::Serialize;

use crate::{DumpLabel, LogDump, ReadDump};

/// The rows of a list that the text of a report shows.
const SHOWN_ROWS: usize = 24;

/// What [`equiv`] found.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Finding {
    Proved,
    SameOnSamples { samples: u64 },
    Differs(Box<Difference>),
    Unknown { reason: String },
}

/// Inputs on which two dumps part, and what comes of them.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub seed: u64,
    pub launch: Launch,
    pub inputs: Vec<Row>,
    /// What the second dump reads instead.
    pub inputs_after: Vec<Row>,
    pub before: Vec<Row>,
    /// `None` if the second does not end.
    pub after: Option<Vec<Row>>,
    /// The name of each result that differs, with its two values.
    pub changes: Vec<[String; 3]>,
    /// The first value that differs on the way to the first of them, in each dump.
    pub parting: Option<[Parting; 2]>,
    /// What only the second run did that leaves its results undefined.
    pub lapse: Option<Lapse>,
    #[serde(skip)]
    pub(crate) witness: Witness,
}

/// An instruction and its value.
#[derive(Clone, Debug, Serialize)]
pub struct Parting {
    /// In its file, from 1.
    pub line: Option<usize>,
    pub value: String,
}

/// A race, say, or a branch on an undefined value.
#[derive(Clone, Debug, Serialize)]
pub struct Lapse {
    /// In its file, from 1.
    pub line: Option<usize>,
    pub what: String,
}

/// A dump in either language, read for a check.
pub(crate) struct Candidate {
    label: DumpLabel,
    code: Code,
    /// Why it cannot be judged.
    pub flaw: Option<String>,
}

enum Code {
    Nir(Box<ReadDump>),
    Tgsi(Program),
}

impl Candidate {
    /// Lines that `earlier` has too are not parsed again.
    pub(crate) fn read(dump: &LogDump, earlier: Option<&Self>) -> Self {
        let (code, is_part, has_errors) = match dump.region.language {
            Language::Nir => {
                let read = dump.read_after(earlier.and_then(Self::read_dump));
                let is_part = read.shader().provenance.is_excerpt;
                let has_errors = !is_part && read.has_errors();
                (Code::Nir(read.into()), is_part, has_errors)
            }
            Language::Tgsi => {
                let source = nir_tgsi::read_masked(&log::mask(&dump.text(), Language::Tgsi));
                let has_errors = source.diagnostics.iter().any(Diagnostic::is_error);
                let is_part = !has_errors && !source.is_whole();
                (Code::Tgsi(source.program), is_part, has_errors)
            }
        };
        let flaws = [
            (dump.region.is_interrupted || dump.region.is_interrupting, "is mixed with another"),
            (is_part, "is not whole"),
            (has_errors, "has errors"),
        ];
        let flaw = flaws.into_iter().find_map(|(holds, flaw)| holds.then_some(flaw));
        let flaw = flaw.map(|flaw| format!("dump {} {flaw}", dump.number));
        Self { label: dump.label(), code, flaw }
    }

    fn read_dump(&self) -> Option<&ReadDump> {
        if let Code::Nir(dump) = &self.code { Some(dump) } else { None }
    }

    /// `None` for TGSI, or for NIR that has a flaw.
    pub(crate) fn shader(&self) -> Option<&Shader> {
        self.read_dump().filter(|_| self.flaw.is_none()).map(ReadDump::shader)
    }

    fn line(&self, origin: Origin) -> Option<usize> {
        match &self.code {
            Code::Nir(dump) => dump.line(origin),
            Code::Tgsi(_) => Some(self.label.line + origin.line()? as usize),
        }
    }
}

/// Whether `after` computes what `before` does.
pub fn equiv(before: &LogDump, after: &LogDump, check: &Check) -> Finding {
    let before = Candidate::read(before, None);
    judge([&before, &Candidate::read(after, Some(&before))], check)
}

pub(crate) fn judge(dumps: [&Candidate; 2], check: &Check) -> Finding {
    if let Some(reason) = dumps.iter().find_map(|dump| dump.flaw.clone()) {
        return Finding::Unknown { reason };
    }
    let restored = [0, 1].map(|side| match (&dumps[side].code, dumps[1 - side].shader()) {
        (Code::Tgsi(program), Some(shader)) => Some(with_exact_floats(program, shader)),
        _ => None,
    });
    let [before, after] = [0, 1].map(|side| match &dumps[side].code {
        Code::Nir(dump) => Subject::Nir(dump.shader()),
        Code::Tgsi(program) => Subject::Tgsi(restored[side].as_ref().map_or(program, |own| &own.0)),
    });
    match equivalence(before, after, check) {
        Equivalence::Differs(_) if restored.iter().flatten().any(|own| !own.1) => {
            let reason = "the results differ, but four decimals do not tell TGSI's constants apart";
            Finding::Unknown { reason: reason.into() }
        }
        verdict => Finding::new(verdict, dumps),
    }
}

/// TGSI prints a float with four decimals. This puts back the shader's constant that prints so, and
/// says whether there was never more than one.
fn with_exact_floats(program: &Program, shader: &Shader) -> (Program, bool) {
    let instrs = shader.instrs().filter_map(|instr| instr.as_const());
    let constants = instrs.flatten().filter(|own| own.bit_size() == 32);
    let constants = constants.map(|own| own.as_float() as f32).filter(|own| !own.is_subnormal());
    let by_text = constants.map(|own| own.abs().to_bits()).unique();
    let by_text = by_text.into_group_map_by(|&bits| format!("{:.4}", f32::from_bits(bits)));
    let (mut program, mut is_certain) = (program.clone(), true);
    let floats =
        program.immediates.iter_mut().filter(|own| own.ty == nir_tgsi::ImmediateType::Flt32);
    for word in floats.flat_map(|own| &mut own.words) {
        let (float, text) = (f32::from_bits(*word), format!("{:.4}", f32::from_bits(*word).abs()));
        match by_text.get(&text).filter(|_| text.parse() == Ok(float.abs())).map(Vec::as_slice) {
            Some(&[only]) => *word = f32::from_bits(only).copysign(float).to_bits(),
            Some(_) => is_certain = false,
            None => {}
        }
    }
    (program, is_certain)
}

impl Finding {
    pub(crate) fn new(verdict: Equivalence, dumps: [&Candidate; 2]) -> Self {
        match verdict {
            Equivalence::Proved => Self::Proved,
            Equivalence::SameOnSamples(samples) => Self::SameOnSamples { samples },
            Equivalence::Differs(witness) => Self::Differs(Difference::new(*witness, dumps).into()),
            Equivalence::Unknown(doubt) => {
                let line = match &doubt {
                    Doubt::Refused(side, refusal) => dumps[*side].line(refusal.origin),
                    Doubt::NotReached(side, origin) => dumps[*side].line(*origin),
                    Doubt::Hazard(origin, _) | Doubt::Suspect(origin) => dumps[1].line(*origin),
                    _ => None,
                };
                let place = line.map(|line| format!(" (line {line})")).unwrap_or_default();
                Self::Unknown { reason: format!("{doubt}{place}") }
            }
        }
    }

    pub fn is_same(&self) -> bool {
        matches!(self, Self::Proved | Self::SameOnSamples { .. })
    }
}

impl Difference {
    fn new(witness: Witness, dumps: [&Candidate; 2]) -> Self {
        let mismatch = &witness.mismatch;
        let parting = witness.parting.as_ref().map(|values| {
            [0, 1].map(|side| Parting {
                line: dumps[side].line(values[side].0),
                value: values[side].1.clone(),
            })
        });
        let lapse = mismatch.after.as_ref().and_then(|run| {
            let hazard = run.hazard.filter(|_| mismatch.before.hazard.is_none());
            let undefined = "a branch or an address rests on an undefined value";
            let (origin, what) = (hazard.map(|(origin, hazard)| (origin, hazard.to_string())))
                .or_else(|| Some((run.undefined_at?, undefined.to_owned())))?;
            Some(Lapse { line: dumps[1].line(origin), what })
        });
        Self {
            lapse,
            seed: mismatch.seed,
            launch: mismatch.launch,
            inputs: mismatch.inputs(),
            inputs_after: mismatch.inputs_after(),
            before: mismatch.before.outputs(),
            after: mismatch.after.as_ref().map(|run| run.outputs()),
            changes: mismatch.changes().collect(),
            parting,
            witness,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proved => {
                writeln!(f, "Proved: both make the same effects from equal expressions.")
            }
            Self::SameOnSamples { samples } => {
                writeln!(f, "The same results on {samples} sets of inputs.")
            }
            Self::Differs(difference) => write!(f, "The results differ.\n{difference}"),
            Self::Unknown { reason } => writeln!(f, "Unknown: {reason}."),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = |line: Option<usize>| line.map(|it| format!(" at line {it}")).unwrap_or_default();
        if let Some(Lapse { line, what }) = &self.lapse {
            writeln!(f, "\nIn the second dump{}, {what}.", at(*line))?;
        }
        if let Some(parting) = &self.parting {
            let [old, new] = parting.each_ref().map(|own| format!("{}{}", own.value, at(own.line)));
            writeln!(f, "\nThe first value to differ is {old}, and then {new}.")?;
        }
        let changes = self
            .changes
            .iter()
            .map(|[name, old, new]| format!("{}: {old} -> {new}", name.escape_debug()));
        match self.after {
            Some(_) => section(f, "Results that change", changes, self.changes.len())?,
            None => writeln!(f, "\nThe second dump does not end.")?,
        }
        let mismatch = &self.witness.mismatch;
        let lane = mismatch.places.first().and_then(|place| place.lane);
        let mut list = |title, rows: &[Row]| {
            let rows = Row::merged(rows.to_vec(), mismatch.before.lanes);
            let shown = rows.iter().filter(|row| row.lane.is_none() || row.lane == lane);
            section(f, title, shown, rows.len())
        };
        list("Inputs", &self.inputs)?;
        if !self.inputs_after.is_empty() {
            list("The second dump reads instead", &self.inputs_after)?;
        }
        Ok(())
    }
}

fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    rows: impl Iterator<Item = impl fmt::Display>,
    total: usize,
) -> fmt::Result {
    let rows = rows.take(SHOWN_ROWS).collect_vec();
    writeln!(f, "\n{title}:{}", if total == 0 { " none" } else { "" })?;
    rows.iter().try_for_each(|row| writeln!(f, "  {row}"))?;
    match total - rows.len() {
        0 => Ok(()),
        rest => writeln!(f, "  … and {rest} more, which --json has"),
    }
}
