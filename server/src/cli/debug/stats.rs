//! `stats`: instruction mix and register pressure of files and folders, and a log's sizes by pass.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nir_debug::{DumpLabel, Grouping, SizeChart, Stats};
use nir_text::log::Language;
use nir_text::read::read_dump;
use serde::Serialize;
use serde_json::json;

use crate::cli::input::{Input, Options, Streamed};
use crate::cli::{Outcome, Status, batch, output};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    /// Dumps, logs or folders; - for standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Row {
    file: String,
    #[serde(flatten)]
    label: DumpLabel,
    language: Language,
    #[serde(flatten)]
    stats: Stats,
}

/// A shader's last dump, and for NIR the sizes of all.
struct Series {
    last: Row,
    sizes: SizeChart,
}

pub(super) fn run(args: &Args) -> Outcome {
    let (mut rows, mut shaders) = (Vec::new(), BTreeMap::<(usize, bool), Series>::new());
    let (mut grouping, mut file) = (Grouping::default(), String::new());
    batch::for_each_dump(&args.paths, &args.options, measure, |(row, dump), _| {
        if row.file != file {
            file.clone_from(&row.file);
            grouping.start_file();
        }
        let key = (grouping.shader_of(&dump.region), row.language == Language::Tgsi);
        if args.json {
            rows.push(json!(row));
        }
        let mut sizes = shaders.remove(&key).map(|series| series.sizes).unwrap_or_default();
        sizes.0.push((row.label.clone(), row.stats.instructions));
        shaders.insert(key, Series { last: row, sizes });
        Ok(())
    })?;
    let mut total = Stats::default();
    shaders.values().for_each(|series| total.add(&series.last.stats));
    if args.json {
        output::json(&json!({"dumps": rows, "total": total}))?;
    } else if !shaders.is_empty() {
        print(&shaders.into_values().collect::<Vec<_>>(), &total)?;
    }
    Ok(Status::Fine)
}

fn measure(input: &Input, dump: Streamed) -> (Row, Streamed) {
    let language = dump.region.language;
    let stats = match language {
        Language::Nir => Stats::of_nir(
            &read_dump(&dump.text, &dump.region, input.settings.mesa.release, None).shader,
            &input.settings.divergence,
        ),
        Language::Tgsi => {
            let masked = nir_text::log::mask(&dump.text, Language::Tgsi);
            Stats::of_tgsi(&nir_tgsi::read_masked(&masked).program)
        }
    };
    (
        Row {
            file: input.name(),
            label: DumpLabel::new(dump.number, &dump.region),
            language,
            stats,
        },
        dump,
    )
}

fn print(shaders: &[Series], total: &Stats) -> std::io::Result<()> {
    for Series { last, sizes } in shaders.iter().filter(|series| series.sizes.0.len() > 1) {
        let stage = last.label.stage.as_deref().unwrap_or_default();
        output::plain(&format!("{}, {stage}, instructions by pass:\n{sizes}\n", last.file))?;
    }
    if shaders.len() > 1 {
        let heading = ["file", "dump", "stage", "instructions", "uniform", "divergent"];
        let cells = |Series { last: Row { file, label, stats, .. }, .. }: &Series| {
            let stage = label.stage.as_deref().unwrap_or("-");
            let [uniform, divergent] = stats.pressure.map_or(["-"; 2].map(String::from), |most| {
                [most.uniform, most.divergent].map(|count| count.to_string())
            });
            [
                file.clone(),
                label.dump.to_string(),
                stage.into(),
                stats.instructions.to_string(),
                uniform,
                divergent,
            ]
        };
        output::table(heading, shaders.iter().map(cells))?;
        output::plain("\nThe last dumps of these shaders together:\n")?;
    }
    output::plain(&total.to_string())
}
