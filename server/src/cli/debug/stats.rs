//! `stats`: instruction mix and register pressure of files and folders, a log's sizes by pass, and
//! two runs side by side.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use nir_debug::{Census, DumpLabel, Series, Stats, compare};
use nir_text::log::Language;
use serde::Serialize;
use serde_json::json;

use crate::cli::input::{Input, Options, Streamed, name_of};
use crate::cli::{Outcome, Status, batch, output};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    /// Dumps, logs or folders; - for standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Compare two files, logs or folders shader by shader, as shader-db does
    #[arg(long)]
    compare: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Row<'a> {
    file: &'a str,
    #[serde(flatten)]
    label: DumpLabel,
    language: Language,
    #[serde(flatten)]
    stats: &'a Stats,
}

pub(super) fn run(args: &Args) -> Outcome {
    if args.compare {
        return compare_two(args);
    }
    let (mut rows, mut census) = (Vec::new(), Census::default());
    batch::for_each_dump(&args.paths, &args.options, measure, |(path, dump, stats), _| {
        let (file, Streamed { number, region, .. }) = (name_of(&path), dump);
        if args.json {
            let label = DumpLabel::new(number, &region);
            rows.push(json!(Row { file: &file, label, language: region.language, stats: &stats }));
        }
        census.add(&file, number, &region, stats);
        Ok(())
    })?;
    let total = census.shaders().map(|series| series.stats.clone()).reduce(Stats::plus);
    match total {
        _ if args.json => {
            output::json(&json!({"dumps": rows, "total": total.unwrap_or_default()}))?
        }
        Some(total) => print(&census, &total)?,
        None => {}
    }
    Ok(Status::Fine)
}

fn measure(input: &Input, dump: Streamed) -> (PathBuf, Streamed, Stats) {
    let stats = Stats::of(&dump.text, &dump.region, &input.settings);
    (input.path.clone(), dump, stats)
}

fn compare_two(args: &Args) -> Outcome {
    let [first, second] = &args.paths[..] else {
        bail!("--compare takes two files or two folders")
    };
    ensure!(
        first.is_dir() == second.is_dir(),
        "--compare takes two files or two folders, not one of each"
    );
    let comparison = compare(&census_of(first, args)?, &census_of(second, args)?);
    output::json_or_plain(args.json, &comparison, &comparison)?;
    ensure!(comparison.shared > 0, "the two have no whole shader in common");
    Ok(Status::Fine)
}

/// Its files go by their paths below `root`.
fn census_of(root: &Path, args: &Args) -> anyhow::Result<Census> {
    let mut census = Census::default();
    batch::for_each_dump(&[root.to_owned()], &args.options, measure, |(path, dump, stats), _| {
        let file = path.strip_prefix(root).unwrap_or(&path).display().to_string();
        census.add(&file, dump.number, &dump.region, stats);
        Ok(())
    })?;
    Ok(census)
}

fn print(census: &Census, total: &Stats) -> std::io::Result<()> {
    for Series { file, last, sizes, .. } in
        census.shaders().filter(|series| series.sizes.0.len() > 1)
    {
        let stage = last.stage.as_deref().unwrap_or_default();
        output::plain(&format!("{file}, {stage}, instructions by pass:\n{sizes}\n"))?;
    }
    if census.shaders().len() > 1 {
        let heading = [
            "file",
            "dump",
            "stage",
            "instructions",
            "uniform",
            "divergent",
            "temporaries",
            "peak at line",
        ];
        let cell = |figure: Option<u64>| figure.map_or("-".into(), |figure| figure.to_string());
        let cells = |Series { file, last, stats, .. }: &Series| {
            [
                file.clone(),
                last.dump.to_string(),
                last.stage.as_deref().unwrap_or("-").into(),
                stats.instructions.to_string(),
                cell(stats.pressure.map(|most| most.uniform)),
                cell(stats.pressure.map(|most| most.divergent)),
                cell(stats.temporaries),
                cell(stats.peak.as_ref().and_then(|peak| Some(peak.line? as u64))),
            ]
        };
        output::table(heading, census.shaders().map(cells))?;
        output::plain("\nThe last dumps of these shaders together:\n")?;
    }
    output::plain(&total.to_string())
}
