//! `run`: a shader's outputs for given or seeded inputs.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use itertools::Itertools;
use nir_debug::{LaneValues, false_uniforms, is_marked_uniform, lane_values};
use nir_ir::Origin;
use nir_ir::limits;
use nir_run::{Executable, Given, Inputs, MAX_LANES, Reason, Refusal, Row};
use nir_text::log::{self, Language};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FileArgs, LogFile};
use crate::cli::input::{Dump, UnusableShader};
use crate::cli::nir::Nir;
use crate::cli::{Outcome, Status, output, report};
use crate::files;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    source: FileArgs,
    /// Give an input, such as VAR0=0.5,1.0, ubo0+16=3 or vertex_id_zero_base@2=7
    #[arg(long, value_name = "NAME=V,…")]
    input: Vec<Given>,
    /// Take inputs from a JSON file: {"NAME": [V, …]}, or what --json prints
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// Decides the inputs that are not given
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Run a wave of this many lanes
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_LANES)))]
    lanes: u8,
    /// Show a value in each lane
    #[arg(long, value_name = "%N")]
    value: Vec<String>,
    /// Give up after this many steps
    #[arg(long, value_name = "N", default_value_t = limits::RUN_STEPS)]
    max_steps: u64,
}

#[derive(Serialize)]
struct Report {
    seed: u64,
    inputs: Vec<Row>,
    outputs: Vec<Row>,
    values: Vec<NamedValues>,
    /// Each with its line, where it has one.
    warnings: Vec<(Option<usize>, String)>,
}

#[derive(Serialize)]
struct NamedValues {
    name: String,
    #[serde(flatten)]
    lanes: LaneValues,
}

type Lines<'a> = &'a dyn Fn(Origin) -> Option<usize>;

pub(super) fn run(args: &Args) -> Outcome {
    let file = LogFile::read(&args.source.file, &args.source.options)?;
    let dump = Dump::from(file.pick(args.source.options.shader)?);
    let wave_size = file.input.settings.amd.wave_size.map(|size| u32::from(size) as u8);
    let wave_size = wave_size.unwrap_or(MAX_LANES).max(args.lanes);
    let options = nir_run::Options {
        wave_size,
        max_steps: args.max_steps,
        ..nir_run::Options::with_lanes(args.lanes)
    };
    let (report, has_false_mark) = match dump.region.language {
        Language::Nir => run_nir(args, &Nir::read(&file.input, dump), &options)?,
        Language::Tgsi => (run_tgsi(args, &file.input.name(), &dump, &options)?, false),
    };
    args.source.print(&report)?;
    Ok(Status::found_if(has_false_mark))
}

fn run_nir(args: &Args, nir: &Nir, options: &nir_run::Options) -> anyhow::Result<(Report, bool)> {
    let obstacles = nir.view.obstacles();
    nir.report(&obstacles);
    ensure!(obstacles.is_empty(), UnusableShader(format!("dump {} has errors", nir.dump.number)));
    let lines = nir.file_lines();
    let refused = |refusal| refused(refusal, &lines);
    let executable = Executable::new(nir.shader()).map_err(refused)?;
    let (mut report, inputs) = execute(args, &executable, options, &lines)?;
    for name in &args.value {
        let value = nir.value_named(name)?;
        let lanes = lane_values(&executable, (value.function, value.def), &inputs, options)
            .map_err(refused)?;
        report.values.push(NamedValues { name: value.name.into(), lanes });
    }
    let check = || false_uniforms(nir.shader(), is_marked_uniform, &inputs, options);
    let problems =
        (options.lanes > 1).then(check).transpose().map_err(refused)?.unwrap_or_default();
    report
        .warnings
        .extend(problems.iter().map(|own| (lines(own.site.origin), own.message.clone())));
    Ok((report, !problems.is_empty()))
}

fn run_tgsi(
    args: &Args,
    file: &str,
    dump: &Dump,
    options: &nir_run::Options,
) -> anyhow::Result<Report> {
    ensure!(args.value.is_empty(), "--value needs NIR, and dump {} is TGSI", dump.number);
    let mut source = nir_tgsi::read_masked(&log::mask(&dump.text, Language::Tgsi));
    source.diagnostics.retain(|diagnostic| diagnostic.is_error());
    output::aside(&report::render(&report::findings(file, dump, &source.diagnostics)));
    ensure!(
        source.diagnostics.is_empty(),
        UnusableShader(format!("dump {} has errors", dump.number))
    );
    let lines = |origin: Origin| Some(dump.region.line + origin.line()? as usize + 1);
    let executable =
        Executable::new(&source.program).map_err(|refusal| refused(refusal, &lines))?;
    Ok(execute(args, &executable, options, &lines)?.0)
}

fn execute(
    args: &Args,
    executable: &Executable,
    options: &nir_run::Options,
    lines: Lines,
) -> anyhow::Result<(Report, Inputs)> {
    let from_file = args.inputs.as_deref().map(read_inputs).transpose()?.unwrap_or_default();
    let written = from_file.iter().chain(&args.input);
    let mut inputs = Inputs::seeded(args.seed);
    inputs.given = written.clone().map(|given| executable.resolve(given.clone())).collect();
    let outcome = executable.run(&inputs, options).map_err(|refusal| refused(refusal, lines))?;
    let unread = written.zip(&inputs.given).filter(|(_, given)| !outcome.has_read(given));
    let unread =
        unread.map(|(given, _)| (None, format!("the run did not read the given `{}`", given.name)));
    let undefined = outcome.undefined_at.map(|origin| {
        (
            lines(origin),
            "a branch or an address rests on an undefined value, so other results are as right"
                .into(),
        )
    });
    let warnings = unread.chain(undefined).collect();
    let report = Report {
        seed: args.seed,
        inputs: outcome.inputs(),
        outputs: outcome.outputs(),
        values: Vec::new(),
        warnings,
    };
    Ok((report, inputs))
}

fn refused(refusal: Refusal, lines: Lines) -> anyhow::Error {
    let place = lines(refusal.origin).map(|line| format!("line {line}: ")).unwrap_or_default();
    let advice =
        if matches!(refusal.reason, Reason::StepLimit(_)) { "; --max-steps raises it" } else { "" };
    UnusableShader(format!("{place}{refusal}{advice}")).into()
}

fn read_inputs(path: &Path) -> anyhow::Result<Vec<Given>> {
    let parse = || {
        let json: serde_json::Map<String, Value> = serde_json::from_str(&files::read(path)?)?;
        let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let words = |values: &Value| {
            values.as_array().map_or_else(|| word(values), |all| all.iter().map(word).join(","))
        };
        let texts: Vec<String> = match json
            .get("inputs")
            .or(json.get("culprit").and_then(|own| own.get("inputs")))
        {
            Some(rows) => Vec::<Row>::deserialize(rows)?.iter().map(Row::to_string).collect(),
            None => json.iter().map(|(name, values)| format!("{name}={}", words(values))).collect(),
        };
        texts
            .iter()
            .map(|text| text.parse().map_err(|error| anyhow!("{error}")))
            .collect::<anyhow::Result<_>>()
    };
    parse().with_context(|| format!("cannot take inputs from {}", path.display()))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (title, rows) in [("Inputs", &self.inputs), ("Outputs", &self.outputs)] {
            writeln!(f, "{title}:{}", if rows.is_empty() { " none" } else { "" })?;
            rows.iter().try_for_each(|row| writeln!(f, "  {row}"))?;
        }
        self.values.iter().try_for_each(|value| write!(f, "{}:\n{}", value.name, value.lanes))?;
        self.warnings.iter().try_for_each(|(line, message)| match line {
            Some(line) => writeln!(f, "warning: line {line}: {message}"),
            None => writeln!(f, "warning: {message}"),
        })
    }
}
