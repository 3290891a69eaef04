//! `fmt`: a file in Mesa's layout.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use nir_ide::Features;
use nir_ide::tgsi::TgsiView;
use nir_text::edit::{self, TextEdit};
use nir_text::log::Language;
use nir_text::read::read_dump;

use super::input::{Input, Options};
use super::{Outcome, Status, output};
use crate::files;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A dump or a log; - for standard input
    file: PathBuf,
    /// Replace the file
    #[arg(long, conflicts_with = "check")]
    write: bool,
    /// Print nothing, and exit with 1 if formatting would change the file
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: &Args) -> Outcome {
    ensure!(
        !(args.write && files::is_standard_input(&args.file)),
        "--write needs a file, not standard input"
    );
    let input = Input::new(&args.file, &args.options)?;
    let text = files::read(&input.path).with_context(|| input.cannot_read())?;
    let (mut edits, mut is_empty) = (Vec::new(), true);
    for dump in input.dumps_of(text.as_bytes()) {
        let dump = dump?;
        is_empty = false;
        let start = dump.region.span.start;
        let own = match dump.region.language {
            Language::Nir => {
                edit::format(&dump.text, &read_dump(&dump.text, &dump.region, None, None))
            }
            Language::Tgsi => TgsiView::new(&dump.text).format(),
        };
        edits.extend(own.into_iter().map(|TextEdit { span, text }| {
            TextEdit::new(start + span.start..start + span.end, text)
        }));
    }
    // The dumps of two threads may overlap.
    edits.sort_by_key(|edit| edit.span.start);
    let formatted = edit::apply(&text, &edits);
    if is_empty {
        output::note(&format!("{} holds no NIR or TGSI", input.name()));
    }
    if args.check {
        if formatted != text {
            output::note(&format!("{} is not in Mesa's layout", input.name()));
        }
        return Ok(Status::found_if(formatted != text));
    }
    if !args.write {
        // Only a terminal acts on the log's own control characters; a pipe must get them all.
        if io::stdout().is_terminal() {
            output::plain(&formatted)
        } else {
            output::raw(formatted.as_bytes())
        }?;
    } else if formatted != text {
        files::replace_text(&input.path, &formatted)
            .with_context(|| format!("cannot write {}", input.name()))?;
    }
    Ok(Status::Fine)
}
