//! `list`: one row for each dump of a log.

use std::path::PathBuf;

use mesa_nir::ide::debug::Grouping;
use mesa_nir::log::Language;
use serde::Serialize;
use serde_json::json;

use super::input::{Input, Options};
use super::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A log or a dump; - for standard input
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
struct Row {
    number: usize,
    /// The same for all dumps of one shader.
    shader: usize,
    line: usize,
    language: Language,
    stage: Option<String>,
    name: Option<String>,
    pass: Option<String>,
    title: Option<String>,
}

pub(super) fn run(args: &Args) -> Outcome {
    let input = Input::new(&args.file, &args.options)?;
    let (mut rows, mut grouping) = (Vec::new(), Grouping::default());
    for dump in input.dumps()? {
        let dump = dump?;
        let shader = grouping.shader_of(&dump.region, &dump.text);
        let region = dump.region;
        let [stage, name, pass, title] = [region.stage, region.name, region.pass, region.title]
            .map(|word| word.map(String::from));
        rows.push(Row {
            number: dump.number,
            shader,
            line: region.line + 1,
            language: region.language,
            stage,
            name,
            pass,
            title,
        });
    }
    if args.json {
        output::json(&json!({ "dumps": rows }))?;
    } else if rows.is_empty() {
        output::note(&format!("{} holds no NIR or TGSI", input.name()));
    } else {
        let heading =
            ["dump", "line", "shader", "language", "stage", "name", "pass"].map(String::from);
        output::table(
            &[heading].into_iter().chain(rows.into_iter().map(cells)).collect::<Vec<_>>(),
        )?;
    }
    Ok(Status::Fine)
}

fn cells(row: Row) -> [String; 7] {
    let [stage, name, pass] =
        [row.stage, row.name, row.pass.or(row.title)].map(|word| word.unwrap_or("-".into()));
    [
        row.number.to_string(),
        row.line.to_string(),
        row.shader.to_string(),
        row.language.to_string(),
        stage,
        name,
        pass,
    ]
}
