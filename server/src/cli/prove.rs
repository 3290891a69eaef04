//! `prove`: whether algebraic rules are right.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anstyle::AnsiColor;
use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use nir_ir::cancel::Cancel;
use nir_prove::rule::python::{self, Unread, Written};
use nir_prove::rule::{Counterexample, Difference, Prover, Verdict};
use rayon::prelude::*;
use ropey::Rope;
use serde::Serialize;

use super::input::{Input, Options};
use super::output::{self, counted, inert, paint};
use super::{Outcome, Status};
use crate::checkout::Checkout;
use crate::{files, solver};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A file in the syntax of nir_opt_algebraic.py, or - for standard input
    #[arg(required_unless_present = "rule")]
    file: Option<PathBuf>,
    /// One rule, such as "(('iadd', a, 0), a)"
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["file", "line"])]
    rule: Option<String>,
    /// Take only the rules that start on these lines
    #[arg(long, value_name = "N", value_delimiter = ',')]
    line: Vec<usize>,
    /// The time for each rule
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Override a setting, such as prove.solver=z3
    #[arg(long, value_name = "SECTION.KEY=VALUE")]
    set: Vec<String>,
}

struct Entry {
    line: usize,
    text: String,
    written: Written,
}

pub(super) fn run(args: &Args) -> Outcome {
    let options = Options { set: args.set.clone(), ..Options::default() };
    let input = Input::new(&args.file.clone().unwrap_or_default(), &options)?;
    let entries = args.entries(&input)?;
    let solver = solver::find(&input.settings);
    let time_limit = Duration::from_secs(args.time_limit.into());
    let prover = Prover { solver: solver.as_deref(), time_limit, cancel: &Cancel::default() };

    let bar = output::progress(entries.len() as u64);
    let prove = |entry: &Entry| {
        bar.inc(1);
        let _span = tracing::debug_span!("rule", entry.line).entered();
        entry
            .written
            .rule
            .as_ref()
            .map_or_else(|why| Ok(Verdict::unknown(why)), |it| prover.prove(it))
    };
    let verdicts: Vec<_> =
        entries.par_iter().with_max_len(1).map(prove).collect::<Result<_, _>>()?;
    drop(bar);

    if args.json {
        let rules = entries.iter().zip(&verdicts).map(|(entry, verdict)| Row::new(entry, verdict));
        output::json(&serde_json::json!({
            "solver": solver.as_ref().map(|it| it.program().to_string_lossy()),
            "rules": rules.collect_vec(),
        }))?;
    } else if args.rule.is_some() {
        output::painted(&described(&entries[0], &verdicts[0]))?;
    } else {
        print_file(&input.name(), &entries, &verdicts)?;
    }
    if solver.is_none() && verdicts.iter().any(|it| matches!(it, Verdict::Unknown { .. })) {
        output::note(solver::ADVICE);
    }
    Ok(Status::found_if(verdicts.iter().any(|it| matches!(it, Verdict::Wrong(_)))))
}

impl Args {
    fn entries(&self, input: &Input) -> anyhow::Result<Vec<Entry>> {
        let alone =
            |(line, text): (usize, String)| Entry { line, written: python::rule(&text), text };
        if let Some(text) = &self.rule {
            let entry = alone((1, text.clone()));
            if let Err(why) = &entry.written.rule {
                bail!("--rule: {why}");
            }
            return Ok(vec![entry]);
        }
        let mut entries = match Checkout::of(&input.settings)?.filter(|it| it.holds(&input.path)) {
            Some(checkout) => {
                let rules = checkout.rules(&input.path)?.into_iter().sorted_by_key(|rule| rule.0);
                rules.map(|(line, _, text)| alone((line, text))).collect_vec()
            }
            None => {
                let text = files::read(&input.path).with_context(|| input.cannot_read())?;
                let lines = Rope::from_str(&text);
                let entry = |written: Written| Entry {
                    line: lines.byte_to_line(written.span.start) + 1,
                    text: text[written.span.clone()].split_whitespace().join(" "),
                    written,
                };
                python::rules(&text).into_iter().map(entry).collect()
            }
        };
        ensure!(!entries.is_empty(), "{} holds no algebraic rules", input.name());
        if let Some(line) = self.line.iter().find(|&&line| entries.iter().all(|it| it.line != line))
        {
            bail!("no rule starts on line {line} of {}", input.name());
        }
        entries.retain(|entry| self.line.is_empty() || self.line.contains(&entry.line));
        Ok(entries)
    }
}

fn described(entry: &Entry, verdict: &Verdict) -> String {
    let colour = match verdict {
        Verdict::Proved(_) => AnsiColor::Green,
        Verdict::Wrong(_) => AnsiColor::Red,
        Verdict::Unknown { .. } => AnsiColor::Yellow,
    };
    let mark = if entry.written.is_marked { " (marked XFAIL)" } else { "" };
    let name = paint(colour.on_default().bold(), verdict.name());
    format!("{name}{mark}: {}\n", inert(&verdict.to_string()))
}

/// Each rule that is not proved, and the counts.
fn print_file(name: &str, entries: &[Entry], verdicts: &[Verdict]) -> std::io::Result<()> {
    const MOST_SHOWN_BYTES: usize = 400;
    let is_computed = |entry: &Entry| entry.written.rule == Err(Unread::Computed);
    for (entry, verdict) in entries.iter().zip(verdicts) {
        if !matches!(verdict, Verdict::Proved(_)) && !is_computed(entry) {
            let (shown, rest) =
                entry.text.split_at(entry.text.floor_char_boundary(MOST_SHOWN_BYTES));
            let text =
                paint(output::DIM, &format!("{shown}{}", if rest.is_empty() { "" } else { "…" }));
            output::painted(&format!(
                "{}:{}: {}    {text}\n",
                inert(name),
                entry.line,
                described(entry, verdict)
            ))?;
        }
    }
    let counts = verdicts.iter().counts_by(Verdict::name);
    let count = |name| format!("{} {name}", counts.get(name).unwrap_or(&0));
    let counts = ["proved", "wrong", "unknown"].map(count).join(", ");
    output::plain(&format!("{}: {counts}\n", counted(verdicts.len(), "rule")))?;
    match entries.iter().filter(|entry| is_computed(entry)).count() {
        0 => {}
        count => output::note(&format!(
            "code builds {count} of the unknown ones; `--set mesa.source=CHECKOUT` runs a file of that checkout"
        )),
    }
    Ok(())
}

#[derive(Serialize)]
struct Row<'a> {
    line: usize,
    rule: &'a str,
    verdict: &'static str,
    message: String,
    marked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    over_reals: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    difference: Option<Difference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counterexample: Option<BTreeMap<&'a str, Bits>>,
}

#[derive(Serialize)]
struct Bits {
    bits: u8,
    value: String,
}

impl<'a> Row<'a> {
    fn new(entry: &'a Entry, verdict: &'a Verdict) -> Self {
        let inputs = |example: &'a Counterexample| {
            let inputs = example.inputs.iter().map(|it| (it.name.as_str(), it.value.bits));
            inputs
                .map(|(name, it)| {
                    (name, Bits { bits: it.bit_size(), value: format!("{:#x}", it.as_uint()) })
                })
                .collect()
        };
        Self {
            line: entry.line,
            rule: &entry.text,
            verdict: verdict.name(),
            message: verdict.to_string(),
            marked: entry.written.is_marked,
            over_reals: if let Verdict::Proved(proof) = verdict {
                Some(proof.is_over_reals)
            } else {
                None
            },
            difference: verdict.counterexample().map(|example| example.difference),
            counterexample: verdict.counterexample().map(inputs),
        }
    }
}
