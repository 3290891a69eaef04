//! `divergence`: shaders with Mesa's marks, or why one value has its mark.

use std::path::PathBuf;

use anyhow::ensure;
use nir_analysis::Divergence;
use nir_analysis::divergence::Level;
use nir_text::log::Language;
use nir_text::print;
use serde_json::{Value, json};

use super::input::{Input, Options};
use super::nir::{self, Nir};
use super::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A dump or a log; - for standard input
    file: PathBuf,
    /// Print the shortest chain of causes for one value
    #[arg(long, value_name = "%N")]
    why: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: &Args) -> Outcome {
    let input = Input::new(&args.file, &args.options)?;
    match &args.why {
        Some(name) => explain(&input, name, args.json),
        None => mark(&input, args.json),
    }
}

fn mark(input: &Input, as_json: bool) -> Outcome {
    let (mut values, mut assumptions, mut has_errors) = (Vec::new(), Vec::new(), false);
    let mut mark_one = |nir: Nir| -> std::io::Result<()> {
        has_errors |= nir.report_errors();
        let divergence = nir.view.divergence();
        let assumption = divergence.assumption.to_string();
        if !assumptions.contains(&assumption) {
            output::note(&format!("assuming {assumption}"));
            assumptions.push(assumption);
        }
        if as_json {
            values.extend(nir.values().map(|value| describe(&nir, value)));
        } else {
            output::plain(&print::join(&nir.view.reprinted(&nir.marked())))?;
        }
        Ok(())
    };
    // TGSI counts only in a file with no NIR, which it would repeat.
    let mut programs = Some(Vec::new());
    for dump in input.dumps()? {
        let dump = dump?;
        if dump.region.language == Language::Nir {
            programs = programs.filter(|_| !dump.region.has_header);
            mark_one(Nir::read(input, dump))?;
        } else if let Some(programs) = &mut programs {
            programs.push(dump);
        }
    }
    let mut refusal = None;
    for dump in programs.into_iter().flatten() {
        match Nir::of(input, dump) {
            Ok(nir) => mark_one(nir)?,
            Err(error) => refusal = Some(error),
        }
    }
    ensure!(!assumptions.is_empty() || refusal.is_some(), "{} holds no NIR or TGSI", input.name());
    if as_json {
        output::json(&json!({ "values": values }))?;
    }
    refusal.map_or(Ok(Status::found_if(has_errors)), Err)
}

fn describe(nir: &Nir, value: nir::Value) -> Value {
    let result = nir.view.divergence().function(value.function);
    let level = result.value(value.body, value.def);
    let mut entry = json!({"shader": nir.dump.number, "name": value.name, "divergence": level});
    if let Some(sources) = &nir.sources {
        let line = sources.origin(value.body[value.def].origin).line();
        entry["line"] = json!(line.map(|line| nir.dump.region.line + line as usize + 1));
    }
    if result.is_disputed(value.def) {
        entry["disputed"] = true.into();
    }
    entry
}

fn verdict(divergence: &Divergence, value: nir::Value) -> String {
    let result = divergence.function(value.function);
    match (result.value(value.body, value.def), result.computed(value.def)) {
        (Level::Uniform, Level::Unknown) => "marked `con`, which this text cannot confirm".into(),
        _ if result.is_disputed(value.def) => "divergent in some releases".into(),
        (level, _) => level.to_string(),
    }
}

fn explain(input: &Input, name: &str, as_json: bool) -> Outcome {
    let nir = Nir::picked(input)?;
    let has_errors = nir.report_errors();
    let value = nir.value_named(name)?;
    let divergence = nir.view.divergence();
    let line = nir.file_lines();
    let steps = divergence.function(value.function).why(nir.shader(), value.body, value.def);
    if as_json {
        let steps: Vec<Value> = steps
            .iter()
            .map(|step| json!({"line": line(step.origin), "text": step.text}))
            .collect();
        let mut report = describe(&nir, value);
        report["steps"] = steps.into();
        output::json(&report)?;
    } else {
        let verdict = verdict(divergence, value);
        let mut text = format!("{} is {verdict}, assuming {}\n", value.name, divergence.assumption);
        for step in &steps {
            let place = line(step.origin).map(|line| format!("{}:{line}: ", input.name()));
            text += &format!("  {}{}\n", place.unwrap_or_default(), step.text);
        }
        output::plain(&text)?;
    }
    Ok(Status::found_if(has_errors))
}
