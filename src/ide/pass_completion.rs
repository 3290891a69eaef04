//! Completion of `NAME=key:value,…` in the strings of `[pipeline]`.

use super::{Completion, CompletionKind, Markdown};
use nir_passes::{Param, ParamKind};

/// What could follow `before`, which is the text of a `nir-lsp.toml` up to the cursor.
pub fn complete_pass(before: &str) -> Vec<Completion> {
    let Some(written) = open_pass_string(before) else { return Vec::new() };
    let word = written.rsplit(['=', ',', ':', '+']).next().unwrap_or_default();
    let item = |label: String, kind, detail: Option<String>, summary: &str| Completion {
        label,
        kind,
        detail,
        documentation: Some(Markdown::of_prose(summary)),
        replaces: before.len() - word.len()..before.len(),
    };
    let key = |param: &Param| {
        let detail = format!("{}; {} by default", param.kind, param.default);
        item(format!("{}:", param.name), CompletionKind::Key, Some(detail), param.summary)
    };
    let values = |&Param { kind, summary, .. }| {
        let value = move |&word: &&str| item(word.into(), CompletionKind::Keyword, None, summary);
        words(kind).iter().map(value)
    };
    let mut found: Vec<_> = match written.split_once('=') {
        None => nir_passes::all()
            .map(|pass| item(pass.name.into(), CompletionKind::Opcode, None, pass.summary))
            .collect(),
        Some((name, args)) => {
            let params = nir_passes::find(name).map_or(&[][..], |pass| pass.params).iter();
            match args.rsplit(',').next().unwrap_or_default().split_once(':') {
                None => params.map(key).collect(),
                Some((key, _)) => {
                    params.filter(|param| param.name == key).flat_map(values).collect()
                }
            }
        }
    };
    found.retain(|item| item.label.contains(word));
    found
}

/// The start of the string that the cursor is in, if that is in the list of passes.
fn open_pass_string(before: &str) -> Option<&str> {
    let (_, list) = before.rsplit_once("passes")?;
    let is_within = !list.contains(']') && list.matches(['"', '\'']).count() % 2 == 1;
    list.rsplit(['"', '\'']).next().filter(|_| is_within)
}

fn words(kind: ParamKind) -> &'static [&'static str] {
    match kind {
        ParamKind::Flag => &["true", "false"],
        ParamKind::Choice(words) | ParamKind::Set(words) => words,
        ParamKind::Number(_) => &[],
    }
}
