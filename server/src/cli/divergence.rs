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
    for dump in input.dumps()? {
        let dump = dump?;
        if dump.region.language != Language::Nir {
            continue;
        }
        let nir = Nir::read(input, dump);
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
    }
    ensure!(!assumptions.is_empty(), "{} holds no NIR", input.name());
    if as_json {
        output::json(&json!({ "values": values }))?;
    }
    Ok(Status::found_if(has_errors))
}

fn describe(nir: &Nir, value: nir::Value) -> Value {
    let result = nir.view.divergence().function(value.function);
    let level = result.value(value.body, value.def);
    let mut entry = json!({"shader": nir.dump.number, "name": value.name, "divergence": level});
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
    let nir = Nir::read(input, input.nir_dump()?);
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
