//! `check`: the diagnostics of files and folders.

use std::path::PathBuf;

use nir_ide::tgsi::TgsiView;
use nir_ide::{Features, NirView};
use nir_ir::diagnostic::Severity;
use nir_text::log::Language;
use serde::Serialize;

use super::input::{Input, Options, Streamed};
use super::report::{self, Finding};
use super::{Outcome, Status, batch, output};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Dumps, logs or folders; - for standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Point out needless instructions in TGSI too
    #[arg(long)]
    hints: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Default, Serialize)]
struct Report {
    shaders: Vec<Summary>,
    diagnostics: Vec<Finding>,
}

#[derive(Serialize)]
struct Summary {
    language: Language,
    #[serde(flatten)]
    size: Size,
    file: String,
    line: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Size {
    Defs(usize),
    Instructions(usize),
}

pub(super) fn run(args: &Args) -> Outcome {
    let mut report = Report::default();
    let (mut shaders, mut errors, mut warnings) = (0, 0, 0);
    let all_hold_dumps = batch::for_each_dump(
        &args.paths,
        &args.options,
        |input, dump| check(input, &dump, args),
        |(summary, findings), bar| {
            let count =
                |severity| findings.iter().filter(|finding| finding.severity == severity).count();
            (shaders, errors, warnings) =
                (shaders + 1, errors + count(Severity::Error), warnings + count(Severity::Warning));
            if args.json {
                report.shaders.push(summary);
                report.diagnostics.extend(findings);
            } else if !findings.is_empty() {
                bar.suspend(|| output::painted(&report::render(&findings)))?;
            }
            Ok(())
        },
    )?;
    if args.json {
        output::json(&report)?;
    } else {
        let counts = [(shaders, "shader"), (errors, "error"), (warnings, "warning")];
        output::plain(
            &(counts.map(|(count, noun)| output::counted(count, noun)).join(", ") + "\n"),
        )?;
    }
    Ok(Status::found_if(errors > 0 || !all_hold_dumps))
}

fn check(input: &Input, dump: &Streamed, args: &Args) -> (Summary, Vec<Finding>) {
    let (size, mut diagnostics) = match dump.region.language {
        Language::Nir => {
            let view = NirView::read(&dump.text, &dump.region, &input.settings);
            (Size::Defs(view.reading().def_count()), view.problems().to_vec())
        }
        Language::Tgsi => {
            let view = TgsiView::new(&dump.text);
            (Size::Instructions(view.program().instructions.len()), view.diagnostics().to_vec())
        }
    };
    diagnostics.retain(|diagnostic| {
        args.hints
            || args.json
            || diagnostic.severity != Severity::Hint
            || dump.region.language == Language::Nir
    });
    let (file, region) = (input.name(), &dump.region);
    let findings = report::findings(&file, dump, &diagnostics);
    (Summary { language: region.language, size, file, line: region.line + 1 }, findings)
}
