//! Finds the first pass of a log that changed what a shader computes.
//!
//! Each dump is compared with the same shader's dump before it, so a step that cannot be judged
//! costs only itself. A difference is no culprit if something other than a faulty pass explains it:
//! an interface that the text does not tie to the old one, or the linker, which prints no dump.

mod linking;

use std::fmt;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::{DumpLabel, Log, LogDump, ReadDump};
use nir_ir::cancel::{Cancel, Cancelled};
use nir_ir::{Shader, VarMode};
use nir_run::{Mismatch, Row, Trials, Verdict, compare};

/// Parts of the names of passes that bring in state of the API or the hardware, or give up precision.
const CHANGES_BY_DESIGN: [&str; 29] = [
    "ac_nir_lower_tex",
    "alpha_test",
    "alpha_to_",
    "atomics_to_ssbo",
    "clamp_color",
    "fixup_varying_slots",
    "flatshade",
    "fragcolor",
    "lower_abi",
    "lower_bitmap",
    "lower_blend",
    "lower_clip",
    "lower_drawpixels",
    "lower_fog",
    "lower_images",
    "lower_ngg",
    "lower_point_size",
    "lower_ps",
    "lower_resinfo",
    "mediump",
    "opt_varyings",
    "pipeline_layout",
    "pntc_ytransform",
    "sample_pos",
    "texcoord_replace",
    "to_args",
    "to_mem",
    "two_sided",
    "wpos_",
];

/// What [`bisect`] found.
#[derive(Clone, Debug, Serialize)]
pub struct Bisection {
    pub culprit: Option<Culprit>,
    /// How many dumps before the culprit compute what their predecessors do.
    pub checked: usize,
    /// The dumps before the culprit of which that is not known.
    pub unchecked: Vec<Unchecked>,
}

/// The first wrong dump, with inputs on which it goes wrong.
#[derive(Clone, Debug, Serialize)]
pub struct Culprit {
    #[serde(flatten)]
    pub wrong: DumpLabel,
    pub previous: DumpLabel,
    pub seed: u64,
    pub inputs: Vec<Row>,
    pub before: Vec<Row>,
    /// `None` if the wrong dump does not end.
    pub after: Option<Vec<Row>>,
    /// The name of each result that differs, with its two values.
    pub changes: Vec<[String; 3]>,
}

/// A dump that could not be compared with its predecessor.
#[derive(Clone, Debug, Serialize)]
pub struct Unchecked {
    #[serde(flatten)]
    pub label: DumpLabel,
    pub reason: String,
}

enum Finding {
    Same,
    Unchecked(String),
    Different(Box<Mismatch>),
}

/// Two consecutive dumps of one shader.
struct Step<'a> {
    before: &'a LogDump<'a>,
    after: &'a LogDump<'a>,
    finding: Finding,
}

/// Looks at every shader of the log, or only at the one with the number `only`.
pub fn bisect(log: &Log, only: Option<usize>, cancel: &Cancel) -> Result<Bisection, Cancelled> {
    let trials = Trials {
        count: 64,
        max_steps: 10_000,
        total_steps: 40_000,
        cancel: cancel.clone(),
        ..Trials::default()
    };
    let steps = log.steps().into_par_iter().map(|[before, after]| {
        cancel.check()?;
        Ok(Step { before, after, finding: judge(before, after, &trials) })
    });
    let steps: Vec<Step> = steps.collect::<Result<_, _>>()?;
    let mut bisection = Bisection { culprit: None, checked: 0, unchecked: Vec::new() };
    for step in steps.iter().filter(|step| only.is_none_or(|shader| step.after.shader == shader)) {
        cancel.check()?;
        let reason = match &step.finding {
            Finding::Same => None,
            Finding::Unchecked(reason) => Some(reason.clone()),
            Finding::Different(mismatch) => {
                match linking::explain(log, &steps, step, mismatch, &trials) {
                    Some(reason) => Some(reason),
                    None => {
                        return Ok(Bisection {
                            culprit: Some(culprit(step, mismatch)),
                            ..bisection
                        });
                    }
                }
            }
        };
        bisection.checked += usize::from(reason.is_none());
        bisection
            .unchecked
            .extend(reason.map(|reason| Unchecked { label: step.after.label(), reason }));
    }
    Ok(bisection)
}

fn judge(before: &LogDump, after: &LogDump, trials: &Trials) -> Finding {
    let before = before.read();
    let dumps = [&before, &after.read_after(Some(&before))];
    if let Some(broken) = dumps.iter().find(|dump| dump.has_errors()) {
        return Finding::Unchecked(format!("dump {} has errors", broken.label.dump));
    }
    let [old, new] = dumps.map(ReadDump::shader);
    let pass = after.region.pass.as_deref().unwrap_or_default();
    let integers_become_floats = pass.ends_with("int_to_float") || pass.ends_with("bool_to_float");
    let trials = Trials { integers_become_floats, ..trials.clone() };
    let mismatch = match compare(old, new, &trials) {
        Verdict::Same(_) => return Finding::Same,
        Verdict::Refused(_, refusal) => return Finding::Unchecked(refusal.to_string()),
        verdict @ Verdict::Undefined => return Finding::Unchecked(verdict.to_string()),
        Verdict::Different(mismatch) => mismatch,
    };
    // Only where uniforms get their addresses does it show which unit the driver counts in.
    let packed = Trials { packed_uniforms: true, ..trials };
    if (pass.ends_with("lower_io") || pass.ends_with("to_ubo"))
        && matches!(compare(old, new, &packed), Verdict::Same(_))
    {
        return Finding::Same;
    }
    Finding::Unchecked(if CHANGES_BY_DESIGN.iter().any(|part| pass.contains(part)) {
        "the pass changes the interface or the results by design".into()
    } else if let Some(name) = new_uniform(old, new) {
        format!("the uniform `{name}` is new, and its value is not known")
    } else if let Some(region) = &mismatch.unmatched {
        format!("the text does not say what `{region}` is in the other dump")
    } else {
        return Finding::Different(mismatch);
    })
}

fn new_uniform<'a>(old: &Shader, new: &'a Shader) -> Option<&'a str> {
    let known: rustc_hash::FxHashSet<_> =
        old.globals_of(VarMode::Uniform).map(|(_, var)| &var.name).collect();
    new.globals_of(VarMode::Uniform)
        .map(|(_, var)| &var.name)
        .find(|name| !known.contains(name))
        .map(|name| &**name)
}

fn culprit(step: &Step, mismatch: &Mismatch) -> Culprit {
    Culprit {
        wrong: step.after.label(),
        previous: step.before.label(),
        seed: mismatch.seed,
        inputs: mismatch.before.inputs(),
        before: mismatch.before.outputs(),
        after: mismatch.after.as_ref().map(|run| run.outputs()),
        changes: mismatch.changes().collect(),
    }
}

impl fmt::Display for Bisection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.culprit {
            Some(culprit) => writeln!(f, "{culprit}")?,
            None if self.checked == 0 && self.unchecked.is_empty() => {
                return writeln!(
                    f,
                    "No shader has two dumps to compare. NIR_DEBUG=print dumps every pass."
                );
            }
            None => writeln!(f, "No culprit among the dumps that could be checked.")?,
        }
        writeln!(f, "Same results as the dump before: {}", self.checked)?;
        writeln!(f, "Not checked: {}", self.unchecked.len())?;
        for (reason, dumps) in &self.unchecked.iter().chunk_by(|unchecked| &unchecked.reason) {
            match dumps.collect_vec()[..] {
                [first, .., last] => write!(f, "  {} to {}", first.label, last.label)?,
                ref only => write!(f, "  {}", only[0].label)?,
            }
            writeln!(f, ": {reason}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stage = self.wrong.stage.as_deref().unwrap_or_default().to_lowercase();
        writeln!(f, "{} changed what the {stage} shader computes.", self.wrong)?;
        writeln!(f, "The last good dump is {}.", self.previous)?;
        let mut section = |title: &str, rows: &[Row]| {
            writeln!(f, "\n{title}:")?;
            rows.iter().try_for_each(|row| writeln!(f, "  {row}"))
        };
        section(&format!("Inputs, from seed {}", self.seed), &self.inputs)?;
        section("Outputs before", &self.before)?;
        let Some(after) = &self.after else {
            return writeln!(f, "\nAfter it, the run does not end.");
        };
        section("Outputs after", after)?;
        writeln!(f, "\nDifferent: {}", self.changes.iter().map(|[name, ..]| name).format(", "))
    }
}
