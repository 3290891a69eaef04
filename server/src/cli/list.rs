//! `list`: one row for each dump of a log.

use std::path::PathBuf;

use nir_debug::Grouping;
use nir_text::log::{Language, Region};
use serde::Serialize;
use serde_json::json;
use smol_str::{SmolStr, ToSmolStr};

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
    stage: Option<SmolStr>,
    name: Option<SmolStr>,
    pass: Option<SmolStr>,
    title: Option<SmolStr>,
    thread: Option<u32>,
    driver: Option<SmolStr>,
    /// The release that the log states.
    release: Option<SmolStr>,
}

pub(super) fn run(args: &Args) -> Outcome {
    let input = Input::new(&args.file, &args.options)?;
    let (mut rows, mut grouping) = (Vec::new(), Grouping::default());
    for dump in input.dumps()? {
        let dump = dump?;
        let shader = grouping.shader_of(&dump.region);
        let Region { line, language, stage, name, pass, title, thread, around, .. } = dump.region;
        let (number, line) = (dump.number, line + 1);
        let driver = around.driver.map(|driver| driver.to_smolstr());
        let release = around.release.map(|release| release.to_smolstr());
        rows.push(Row {
            number,
            shader,
            line,
            language,
            stage,
            name,
            pass,
            title,
            thread,
            driver,
            release,
        });
    }
    if args.json {
        output::json(&json!({ "dumps": rows }))?;
    } else if rows.is_empty() {
        output::note(&format!("{} holds no NIR or TGSI", input.name()));
    } else {
        let heading = ["dump", "line", "shader", "language", "stage", "name", "pass"];
        output::table(heading, rows.iter().map(cells))?;
    }
    Ok(Status::Fine)
}

fn cells(row: &Row) -> [SmolStr; 7] {
    let [number, line, shader] = [row.number, row.line, row.shader].map(|it| it.to_smolstr());
    let words = [row.stage.as_ref(), row.name.as_ref(), row.pass.as_ref().or(row.title.as_ref())];
    let [stage, name, pass] = words.map(|word| word.cloned().unwrap_or("-".into()));
    [number, line, shader, row.language.to_smolstr(), stage, name, pass]
}
