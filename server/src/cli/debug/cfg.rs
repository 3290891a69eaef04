//! `cfg`: the control-flow graph as DOT or SVG.

use anyhow::Context;
use nir_analysis::Divergence;
use nir_debug::Graph;

use super::FileArgs;
use crate::cli::nir::Nir;
use crate::cli::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    source: FileArgs,
    /// Print SVG instead of DOT
    #[arg(long, conflicts_with = "json")]
    svg: bool,
    /// Draw this function instead of the entry point
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
}

pub(super) fn run(args: &Args) -> Outcome {
    let input = args.source.input()?;
    let nir = Nir::picked(&input)?;
    let (shader, has_errors) = (nir.shader(), nir.report_errors());
    let index = match &args.function {
        Some(name) => shader.functions.iter().position(|function| function.name == *name),
        None => shader.entry_index(),
    };
    let found = index.and_then(|index| Some((index, shader.functions[index].body.as_ref()?)));
    let name = args.function.as_deref().unwrap_or("an entry point");
    let (index, body) =
        found.with_context(|| format!("dump {} has no code for {name}", nir.dump.number))?;
    let divergence = Divergence::new(shader, &input.settings.divergence);
    output::note(&format!("assuming {}", divergence.assumption));
    let graph = Graph::new(body, divergence.function(index), nir.file_lines());
    if args.source.json {
        output::json(&graph)?;
    } else {
        output::plain(&if args.svg { graph.svg()? } else { graph.dot() })?;
    }
    Ok(Status::found_if(has_errors))
}
