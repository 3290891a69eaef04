//! `show`: a shader for the terminal, with its divergence, its AMD lowerings and its TGSI.

mod columns;

use std::collections::HashMap;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use nir_ide::amd::AmdView;
use nir_ide::tgsi::TgsiView;
use nir_ir::cancel::Cancel;
use nir_ir::{Body, InstrId, Origin};
use nir_passes::{Failure, Runner};
use nir_settings::Settings;
use nir_text::print::{self, BodyItem, Item, Line};
use nir_tgsi::{Floats, Program, emit};

use self::columns::Cell;
use super::input::{Input, Options};
use super::nir::Nir;
use super::output::{self, BOLD, DIM};
use super::{Outcome, Status};

const DIVERGENT: Style = AnsiColor::Yellow.on_default().bold();
const UNIFORM: Style = AnsiColor::Green.on_default();
const AMD: Style = AnsiColor::Magenta.on_default();
const TGSI: Style = AnsiColor::Cyan.on_default();

const LINES_AT_ONCE: usize = 512;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A dump or a log; - for standard input
    file: PathBuf,
    /// The columns to fill [default: the terminal's, or 160]
    #[arg(long, value_parser = clap::value_parser!(u16).range(40..))]
    width: Option<u16>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: &Args) -> Outcome {
    let input = Input::new(&args.file, &args.options)?;
    let nir = Nir::picked(&input)?;
    let has_errors = nir.report_errors();
    let (shader, divergence, amd) = (nir.marked(), nir.view.divergence(), nir.view.amd());
    let tgsi = if nir.sources.is_some() {
        Ok(TgsiView::new(&nir.dump.text).program().clone())
    } else if !nir.view.obstacles().is_empty() {
        Err("the shader has errors".to_owned())
    } else {
        translate(&nir, &input.settings)
    };

    let (mut left, mut row_of) = (Vec::new(), HashMap::new());
    // The header says little that the heading does not, and would push the code off the screen.
    for line in
        print::lines(&shader).iter().filter(|line| !matches!(line.item, Item::HeaderField(_)))
    {
        let origin =
            nir.sources.as_ref().map_or(line.origin, |sources| sources.origin(line.origin));
        row_of.entry(origin).or_insert(left.len());
        left.push(code(line));
        if let Item::Body(function, BodyItem::Instr(instr)) = line.item
            && let Some(body) = &shader.functions[function].body
        {
            left.extend(amd_notes(amd, function, body, instr, line.depth));
        }
    }
    row_of.remove(&Origin::NONE);
    let right = tgsi.as_ref().map(|program| tgsi_cells(program, &row_of)).unwrap_or_default();

    let tgsi_summary = match &tgsi {
        Ok(program) => format!(
            "{} · {}",
            match nir.sources {
                Some(_) => "the source of this NIR".into(),
                None => input.settings.tgsi.target(nir.shader()).driver.to_string(),
            },
            output::counted(program.instructions.len(), "instruction")
        ),
        Err(reason) => format!("none: {reason}"),
    };
    let heading = [
        ("Release", nir.shader().provenance.to_string()),
        ("Divergence", divergence.assumption.to_string()),
        ("AMD", amd.abi.target.to_string()),
        ("TGSI", tgsi_summary),
    ];
    let heading = heading.map(|(what, assumed)| {
        format!("{} {}\n", output::paint(BOLD, &format!("{what:10}")), output::inert(&assumed))
    });
    let width = args
        .width
        .or(terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0))
        .unwrap_or(160);
    output::painted(&(heading.concat() + "\n"))?;
    for lines in &columns::side_by_side(left, right, width.into()).chunks(LINES_AT_ONCE) {
        output::painted(&lines.collect::<String>())?;
    }
    Ok(Status::found_if(has_errors))
}

fn translate(nir: &Nir, settings: &Settings) -> Result<Program, String> {
    emit::translate(nir.shader().clone(), &mut Runner::new(settings, &Cancel::default())).map_err(
        |failure| match failure {
            Failure::Problems(problems) if !problems.is_empty() => {
                format!("{} (`tgsi` lists all that is in the way)", problems[0].message)
            }
            _ => "it could not be made".to_owned(),
        },
    )
}

fn code(line: &Line) -> Cell {
    let (code, comment) = line.text.split_at(line.text.find("//").unwrap_or(line.text.len()));
    let indent = code.len() - code.trim_start().len();
    let marks = [("div ", DIVERGENT), ("con ", UNIFORM), ("div? ", DIM)];
    let (mark, style) =
        marks.into_iter().find(|(mark, _)| code[indent..].starts_with(mark)).unwrap_or_default();
    Cell::new(indent, [(style, mark), (Style::new(), &code[indent + mark.len()..]), (DIM, comment)])
}

/// The lines under an intrinsic: what it becomes and which arguments that reads, or the name of
/// the argument that it loads.
fn amd_notes(
    amd: &AmdView,
    function: usize,
    body: &Body,
    instr: InstrId,
    depth: usize,
) -> Vec<Cell> {
    let notes: Vec<String> = match amd.lowering(function, body, instr) {
        Some(lowering) => {
            let arguments = lowering.arguments.iter().map(|argument| format!("reads {argument}"));
            lowering.nir.iter().cloned().chain(arguments).chain(lowering.note.clone()).collect()
        }
        None => amd.argument_label(body, instr).into_iter().collect(),
    };
    let lead = |index| if index == 0 { "└ AMD: " } else { "       " };
    let cell = |(index, note): (usize, &String)| {
        Cell::new(4 * depth + 4, [(AMD, lead(index)), (AMD, note)])
    };
    notes.iter().enumerate().map(cell).collect()
}

/// Each line of TGSI, with the row of the NIR that it came from.
fn tgsi_cells(program: &Program, row_of: &HashMap<Origin, usize>) -> Vec<(Option<usize>, Cell)> {
    let origins: HashMap<usize, Origin> = program.line_map().collect();
    let cell = |(index, line)| {
        let row = origins.get(&index).and_then(|origin| row_of.get(origin)).copied();
        (row, Cell::new(0, [(TGSI, line)]))
    };
    program.print(Floats::Decimal).lines().enumerate().map(cell).collect()
}
