//! The registry of passes, for people, programs, the manual and shells.

use std::ffi::OsStr;
use std::fmt::Write;

use clap::builder::{PossibleValue, TypedValueParser};
use itertools::Itertools;
use nir_passes::{Invocation, Param, Pass};
use serde_json::{Value, json};

use crate::cli::output::{BOLD, DIM, paint};

fn sorted() -> impl Iterator<Item = &'static Pass> {
    nir_passes::all().sorted_by_key(|pass| pass.name)
}

fn description(pass: &Pass) -> String {
    let caveat = pass.caveat().map(|caveat| format!(" Ours {caveat}."));
    let renamed = pass.new_name().map(|name| format!(" From Mesa 26.0 on it is {name}."));
    [Some(pass.summary.to_owned()), renamed, caveat].into_iter().flatten().collect()
}

pub(super) fn text() -> String {
    let mut text = String::new();
    for pass in sorted() {
        _ = writeln!(text, "{}\n    {}", paint(BOLD, pass.name), description(pass));
        for Param { name, summary, kind, default } in pass.params {
            _ = writeln!(
                text,
                "      {name}:{default}  {summary} {}",
                paint(DIM, &format!("({kind})"))
            );
        }
    }
    text
}

pub(super) fn json() -> Value {
    let param = |param: &Param| json!({"name": param.name, "summary": param.summary, "takes": param.kind.to_string(), "default": param.default});
    let pass = |pass: &Pass| {
        let params = pass.params.iter().map(param).collect_vec();
        json!({"name": pass.name, "summary": pass.summary, "caveat": pass.caveat(), "links_stages": pass.links_stages(), "params": params})
    };
    json!({ "passes": sorted().map(pass).collect_vec() })
}

pub(super) fn markdown() -> String {
    let mut text = "# Passes\n\n\
        Give a pass as `NAME` or `NAME=key:value,…` to `nir-lsp opt --pass`, to an editor's pass preview, or in\n\
        `[pipeline]`. This page is the output of `nir-lsp opt --list --markdown`.\n\
        [Agreement with Mesa](fidelity.md) has the share of real steps in which each gives Mesa's result.\n"
        .to_owned();
    for pass in sorted() {
        let link = if pass.links_stages() { " It needs a producer and a consumer." } else { "" };
        _ = writeln!(text, "\n## {}\n\n{}{link}", pass.name, description(pass));
        if !pass.params.is_empty() {
            text += "\n| Parameter | Meaning | Takes | Default |\n|---|---|---|---|\n";
        }
        for Param { name, summary, kind, default } in pass.params {
            let default =
                if default.is_empty() { "none".to_owned() } else { format!("`{default}`") };
            _ = writeln!(
                text,
                "| `{name}` | {} | {kind} | {default} |",
                summary.replace('|', "\\|")
            );
        }
    }
    text
}

/// Reads `--pass`, and gives shells the names to complete.
#[derive(Clone)]
pub(super) struct PassParser;

impl TypedValueParser for PassParser {
    type Value = Invocation;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Invocation, clap::Error> {
        str::parse::<Invocation>.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(sorted().map(|pass| PossibleValue::new(pass.name).help(pass.summary))))
    }
}
