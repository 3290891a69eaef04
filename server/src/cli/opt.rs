//! `opt`: a shader after passes.

mod catalogue;

use std::path::PathBuf;

use anyhow::ensure;
use nir_ir::Shader;
use nir_ir::cancel::Cancel;
use nir_passes::{Invocation, Runner};
use nir_text::print;

use super::input::{Input, Options};
use super::nir::Nir;
use super::{Outcome, Status, output};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A dump or a log; - for standard input
    #[arg(required_unless_present = "list")]
    file: Option<PathBuf>,
    /// A pass, as NAME or NAME=key:value,…; give it again for more. By default, pipeline.passes
    #[arg(long = "pass", value_name = "NAME", value_parser = catalogue::PassParser, hide_possible_values = true)]
    passes: Vec<Invocation>,
    /// Write a log as NIR_DEBUG=print does: each pass's name, and the shader if it changed
    #[arg(long)]
    print_each: bool,
    /// Link with the next stage, which is in this file, and print both
    #[arg(long, value_name = "FILE")]
    consumer: Option<PathBuf>,
    /// Link with the next stage, which is the dump with this number
    #[arg(long, value_name = "N")]
    consumer_shader: Option<usize>,
    /// Describe every pass and parameter
    #[arg(long, conflicts_with_all = ["file", "passes"])]
    list: bool,
    /// With --list, print JSON
    #[arg(long, requires = "list")]
    json: bool,
    /// With --list, print Markdown
    #[arg(long, requires = "list", conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: &Args) -> Outcome {
    match &args.file {
        Some(file) => transform(&Input::new(file, &args.options)?, args)?,
        None if args.json => output::json(&catalogue::json())?,
        None if args.markdown => output::plain(&catalogue::markdown())?,
        None => output::painted(&catalogue::text())?,
    }
    Ok(Status::Fine)
}

fn transform(input: &Input, args: &Args) -> anyhow::Result<()> {
    let configured = input.settings.pipeline.passes.iter().map(|pass| pass.parse());
    let passes = if args.passes.is_empty() {
        configured.collect::<Result<_, _>>()?
    } else {
        args.passes.clone()
    };
    ensure!(
        !passes.is_empty(),
        "name a pass with --pass, or list some under [pipeline]; --list shows all"
    );
    let consumer = consumer(input, args)?;
    if let Some(link) = passes.iter().find(|invocation| invocation.pass.links_stages()) {
        ensure!(
            consumer.is_some(),
            "{} links two stages; name the second with --consumer or --consumer-shader",
            link.pass.name
        );
    }
    let nir = Nir::valid(input)?;

    let mut shader = nir.shader().clone();
    let mut next_stage = consumer.as_ref().map(|consumer| consumer.shader().clone());
    let dumps = || std::iter::once(&nir).chain(&consumer);
    for own in dumps() {
        if let Some(conversion) = own.view.conversion() {
            output::note(&format!("this {conversion}"));
        }
    }
    nir_passes::caveats(&passes, &shader, &input.settings)
        .iter()
        .for_each(|caveat| output::note(caveat));
    let both = |shader: &Shader, next_stage: &Option<Shader>| -> String {
        let shaders = std::iter::once(shader).chain(next_stage);
        dumps().zip(shaders).map(|(own, shader)| printed(own, shader)).collect()
    };
    let mut log = if args.print_each { both(&shader, &next_stage) } else { String::new() };
    let first = &raw const shader;
    let mut record = |name: &str, changed: Option<&Shader>| {
        if args.print_each {
            log.extend([name, "\n"]);
            log.extend(changed.map(|changed| {
                let next = consumer.as_ref().filter(|_| !std::ptr::eq(changed, first));
                printed(next.unwrap_or(&nir), changed)
            }));
        }
    };
    let mut runner = Runner::new(&input.settings, &Cancel::default()).observed(&mut record);
    for invocation in &passes {
        let result = match &mut next_stage {
            Some(next_stage) => runner.invoke_linked(invocation, &mut shader, next_stage),
            None => runner.invoke(invocation, &mut shader),
        };
        result.map_err(|failure| nir.refusal(invocation.pass.name, failure))?;
    }
    if !args.print_each {
        log = both(&shader, &next_stage);
    }
    Ok(output::plain(&log)?)
}

/// A dump as it is after passes.
fn printed(dump: &Nir, after: &Shader) -> String {
    let mut after = after.clone();
    dump.view.complete_marks(&mut after);
    print::join(&dump.view.reprinted(&after))
}

fn consumer(producer: &Input, args: &Args) -> anyhow::Result<Option<Nir>> {
    if args.consumer.is_none() && args.consumer_shader.is_none() {
        return Ok(None);
    }
    let options = Options { shader: args.consumer_shader, ..args.options.clone() };
    Nir::valid(&Input::new(args.consumer.as_ref().unwrap_or(&producer.path), &options)?).map(Some)
}
