//! `run`: a shader's outputs for given or seeded inputs.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use itertools::Itertools;
use nir_debug::{LaneValues, false_uniforms, is_marked_uniform, lane_values};
use nir_ir::Origin;
use nir_ir::limits;
use nir_run::{Executable, Given, Inputs, Launch, MAX_LANES, Reason, Refusal, Row};
use nir_text::log::{self, Language};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FileArgs, LogFile};
use crate::cli::input::{Streamed, UnusableShader};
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
    /// Run a wave of this many lanes [default: 1, or as the report in --inputs has it]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_LANES)))]
    lanes: Option<u8>,
    /// Show a value in each lane. In TGSI, `7:` is what instruction 7 writes
    #[arg(long, value_name = "%N")]
    value: Vec<String>,
    /// Leave out the first executions of each --value
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
    /// Give up after this many steps
    #[arg(long, value_name = "N", default_value_t = limits::RUN_STEPS)]
    max_steps: u64,
}

#[derive(Serialize)]
struct Report {
    seed: u64,
    launch: Launch,
    inputs: Vec<Row>,
    /// `None` for an excerpt.
    outputs: Option<Vec<Row>>,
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

/// What to run on, from the command line and `--inputs`.
struct Setup {
    given: Vec<Given>,
    options: nir_run::Options,
}

pub(super) fn run(args: &Args) -> Outcome {
    let file = LogFile::read(&args.source.file, &args.source.options)?;
    let dump = Streamed::from(file.pick(args.source.options.shader)?);
    file.check()?;
    let from_file = args.inputs.as_deref().map(|path| {
        read_inputs(path, args.source.options.shader)
            .with_context(|| format!("cannot take inputs from {}", path.display()))
    });
    let (mut given, reported) = from_file.transpose()?.unwrap_or_default();
    given.extend(args.input.iter().cloned());
    let launch = reported.filter(|_| args.lanes.is_none()).unwrap_or_else(|| {
        let lanes = args.lanes.unwrap_or(1);
        Launch {
            wave_size: file.equivalence().wave_size.unwrap_or(MAX_LANES).max(lanes),
            ..Launch::of(lanes)
        }
    });
    let options = nir_run::Options { launch, max_steps: args.max_steps, ..Default::default() };
    let setup = Setup { given, options };
    let (report, has_false_mark) = match dump.region.language {
        Language::Tgsi if args.value.is_empty() => {
            (run_tgsi(args, &file.input.name(), &dump, &setup)?, false)
        }
        _ => run_nir(args, &Nir::of(&file.input, dump)?, &setup)?,
    };
    args.source.print(&report)?;
    Ok(Status::found_if(has_false_mark))
}

/// The lines that a part of a shader lacks may change any result.
fn not_whole(dump: &Streamed, advice: &str) -> UnusableShader {
    UnusableShader(format!(
        "lines of dump {} are missing, so its outputs are not known{advice}",
        dump.number
    ))
}

fn run_nir(args: &Args, nir: &Nir, setup: &Setup) -> anyhow::Result<(Report, bool)> {
    let (options, is_excerpt) = (&setup.options, nir.shader().provenance.is_excerpt);
    ensure!(
        !is_excerpt || !args.value.is_empty(),
        not_whole(&nir.dump, "; --value shows what the lines that are there compute")
    );
    let obstacles = nir.view.obstacles();
    nir.report(&obstacles);
    ensure!(obstacles.is_empty(), UnusableShader(format!("dump {} has errors", nir.dump.number)));
    let lines = nir.file_lines();
    let refused = |refusal| refused(refusal, &lines);
    let executable = Executable::new(nir.shader()).map_err(refused)?;
    let (mut report, inputs) = execute(args, &executable, setup, &lines)?;
    if is_excerpt {
        report.outputs = None;
        report
            .warnings
            .push((None, "lines are missing, and these values are those of the rest alone".into()));
    }
    for name in &args.value {
        let value = nir.value_named(name)?;
        let lanes =
            lane_values(&executable, (value.function, value.def), &inputs, options, args.skip)
                .map_err(refused)?;
        report.values.push(NamedValues { name: value.name.into(), lanes });
    }
    if options.launch.lanes <= 1 || is_excerpt {
        return Ok((report, false));
    }
    let marks =
        false_uniforms(nir.shader(), is_marked_uniform, &inputs, options).map_err(refused)?;
    report.warnings.extend(marks.iter().map(|own| (lines(own.site.origin), own.message.clone())));
    Ok((report, !marks.is_empty()))
}

fn run_tgsi(args: &Args, file: &str, dump: &Streamed, setup: &Setup) -> anyhow::Result<Report> {
    let mut source = nir_tgsi::read_masked(&log::mask(&dump.text, Language::Tgsi));

    source.diagnostics.retain(|diagnostic| diagnostic.is_error());
    output::aside(&report::render(&report::findings(file, dump, &source.diagnostics)));
    ensure!(
        source.diagnostics.is_empty(),
        UnusableShader(format!("dump {} has errors", dump.number))
    );
    ensure!(source.is_whole(), not_whole(dump, ""));
    let lines = |origin: Origin| Some(dump.region.line + origin.line()? as usize + 1);
    let executable =
        Executable::new(&source.program).map_err(|refusal| refused(refusal, &lines))?;
    Ok(execute(args, &executable, setup, &lines)?.0)
}

fn execute(
    args: &Args,
    executable: &Executable,
    Setup { given, options }: &Setup,
    lines: Lines,
) -> anyhow::Result<(Report, Inputs)> {
    let mut inputs = Inputs::seeded(args.seed);
    inputs.given = given.iter().map(|given| executable.resolve(given.clone())).collect();
    let outcome = executable.run(&inputs, options).map_err(|refusal| refused(refusal, lines))?;
    // A report of two shaders has the inputs of both.
    let unread = given
        .iter()
        .zip(&inputs.given)
        .filter(|(_, own)| !own.is_reported() && !outcome.has_read(own));
    let unread =
        unread.map(|(given, _)| (None, format!("the run did not read the given `{}`", given.name)));
    let undefined = outcome.undefined_at.map(|origin| {
        (
            lines(origin),
            "a branch or an address rests on an undefined value, so other results are as right"
                .into(),
        )
    });
    let hazard = outcome.hazard.map(|(origin, hazard)| (lines(origin), hazard.to_string()));
    let fewer = (outcome.lanes < options.launch.lanes.into() && args.lanes.is_some())
        .then(|| (None, format!("the workgroup has only {} invocations", outcome.lanes)));
    let warnings = unread.chain(undefined).chain(hazard).chain(fewer).collect();
    let report = Report {
        seed: args.seed,
        launch: options.launch,
        inputs: outcome.inputs(),
        outputs: Some(outcome.outputs()),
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

/// The inputs of a file, and for a report also its launch. `dump` is the one that is run.
fn read_inputs(path: &Path, dump: Option<usize>) -> anyhow::Result<(Vec<Given>, Option<Launch>)> {
    let json: serde_json::Map<String, Value> = serde_json::from_str(&files::read(path)?)?;
    let report = json.get("culprit").and_then(Value::as_object).unwrap_or(&json);
    if let Some(rows) = report.get("inputs") {
        let mut rows = Vec::<Row>::deserialize(rows)?;
        let culprit = report.get("dump").and_then(Value::as_u64);
        let is_later = culprit.zip(dump).is_some_and(|(culprit, dump)| dump as u64 >= culprit);
        if let Some(others) = report.get("inputs_after").filter(|_| is_later) {
            rows.extend(Vec::<Row>::deserialize(others)?);
        }
        let given: Result<_, _> = rows.iter().map(Given::try_from).collect();
        let launch = report.get("launch").map(Launch::deserialize).transpose()?;
        return Ok((given.map_err(|error| anyhow!("{error}"))?, launch));
    }
    ensure!(
        !json.contains_key("culprit") && !json.contains_key("verdict"),
        "it reports no difference"
    );
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let words = |values: &Value| {
        values.as_array().map_or_else(|| word(values), |all| all.iter().map(word).join(","))
    };
    let given: Result<_, String> =
        json.iter().map(|(name, values)| format!("{name}={}", words(values)).parse()).collect();
    Ok((given.map_err(|error| anyhow!("{error}"))?, None))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outputs = self.outputs.as_ref().map(|rows| ("Outputs", rows));
        for (title, rows) in [("Inputs", &self.inputs)].into_iter().chain(outputs) {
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
